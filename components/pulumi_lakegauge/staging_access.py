"""Who may do what in the staging buckets, derived from the declared caches."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from lakegauge.errors import SpecError
from lakegauge.spec import Cache, Spec
from lakegauge.spec.caches import RUN_FOLDER
from lakegauge.spec.warehouses import AdwWarehouse, RedshiftWarehouse, SnowflakeWarehouse

Remote = AdwWarehouse | RedshiftWarehouse | SnowflakeWarehouse
Statement = dict[str, Any]

_READ = ["s3:GetObject"]
_WRITE = [*_READ, "s3:PutObject", "s3:AbortMultipartUpload"]
_LONGEST_USER_POLICY = 2_048
_PARTITIONS = {"cn-": "aws-cn", "us-gov-": "aws-us-gov"}


def remote_warehouses(spec: Spec) -> dict[str, Remote]:
    """Those that caches use, less DuckDB, which runs inside lakegauge."""
    used = {name for cache in spec.caches.values() for name in cache.warehouses.values()}
    return {name: one for name, one in spec.warehouses.items() if name in used and one.kind != "duckdb"}


def needs_role(warehouse: Remote) -> bool:
    """Whether the stack is to make one. `trust` says so where the role's user has a name already."""
    if warehouse.kind == "redshift":
        return not warehouse.iam_role
    named = (
        warehouse.credential if warehouse.kind == "adw" else warehouse.storage_integration or warehouse.stage
    )
    return bool(warehouse.trust) or not named


def folders(caches: Iterable[Cache]) -> list[str]:
    return sorted({f"{cache.bucket}/{cache.prefix}".rstrip("/") + "/" for cache in caches})


def caches_of(spec: Spec, warehouse: str) -> list[Cache]:
    return [cache for cache in spec.caches.values() if warehouse in cache.warehouses.values()]


def warehouse_policy(spec: Spec, name: str, region: str) -> str:
    """A source writes its caches' folders, and a target only reads them."""
    versions = ["s3:GetObjectVersion"] if spec.warehouses[name].kind == "snowflake" else []
    caches = caches_of(spec, name)
    written = folders(cache for cache in caches if cache.source_warehouse == name)
    read = [folder for folder in folders(caches) if folder not in written]
    statements = [
        _on_objects(_WRITE + versions, written, region),
        _on_objects(_READ + versions, read, region),
    ]
    return _document([*(one for one in statements if one["Resource"]), *_on_buckets(folders(caches), region)])


def own_policy(spec: Spec, region: str) -> str:
    every = folders(spec.caches.values())
    policy = _document(
        [_on_objects([*_WRITE, "s3:DeleteObject"], every, region), *_on_buckets(every, region)]
    )
    if len(policy) > _LONGEST_USER_POLICY:
        raise SpecError(
            "caches: their buckets and prefixes are too many for one AWS policy. Let them share some."
        )
    return policy


def trust_policy(name: str, warehouse: Remote) -> str:
    """Snowflake and ADW tell who they are only once the role exists. Until then it trusts nobody."""
    statement: Statement = {"Effect": "Allow", "Action": "sts:AssumeRole"}
    if warehouse.kind == "redshift":
        serverless = (
            ["redshift-serverless.amazonaws.com"] if ".redshift-serverless." in warehouse.host else []
        )
        statement["Principal"] = {"Service": ["redshift.amazonaws.com", *serverless]}
    elif not warehouse.trust:
        statement |= {"Effect": "Deny", "Principal": {"Service": "s3.amazonaws.com"}}
    elif warehouse.trust.principal:
        statement["Principal"] = {"AWS": warehouse.trust.principal}
    else:
        raise SpecError(f"warehouses.{name}.trust.principal: this is required.")
    if warehouse.trust:
        statement["Condition"] = {"StringEquals": {"sts:ExternalId": warehouse.trust.external_id}}
    return _document([statement])


def tls_only_policy(bucket: str, region: str) -> str:
    statement = {
        "Effect": "Deny",
        "Principal": "*",
        "Action": "s3:*",
        "Resource": [_arn(bucket, region), _arn(f"{bucket}/*", region)],
        "Condition": {"Bool": {"aws:SecureTransport": "false"}},
    }
    return _document([statement])


def _on_objects(actions: list[str], places: Sequence[str], region: str) -> Statement:
    resources = [_arn(f"{place}{RUN_FOLDER}*", region) for place in places]
    return {"Effect": "Allow", "Action": actions, "Resource": resources}


def _on_buckets(places: Sequence[str], region: str) -> list[Statement]:
    prefixes: dict[str, list[str]] = {}
    for bucket, _, prefix in (place.partition("/") for place in places):
        prefixes.setdefault(_arn(bucket, region), []).append(f"{prefix}{RUN_FOLDER}*")
    listings = [
        {
            "Effect": "Allow",
            "Action": "s3:ListBucket",
            "Resource": arn,
            "Condition": {"StringLike": {"s3:prefix": some}},
        }
        for arn, some in prefixes.items()
    ]
    return [*listings, {"Effect": "Allow", "Action": "s3:GetBucketLocation", "Resource": list(prefixes)}]


def _arn(path: str, region: str) -> str:
    partition = next((name for start, name in _PARTITIONS.items() if region.startswith(start)), "aws")
    return f"arn:{partition}:s3:::{path}"


def _document(statements: list[Statement]) -> str:
    return json.dumps({"Version": "2012-10-17", "Statement": statements}, separators=(",", ":"))
