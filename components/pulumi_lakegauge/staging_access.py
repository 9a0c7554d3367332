"""Who may do what in the staging buckets, derived from the declared caches."""

from collections.abc import Iterable

from lakegauge.errors import SpecError
from lakegauge.spec import Cache, Spec
from lakegauge.spec.caches import RUN_FOLDER
from lakegauge.spec.warehouses import RemoteWarehouse
from pulumi_lakegauge import aws_policy

_OWN_ACTIONS = ["s3:GetObject", "s3:PutObject", "s3:AbortMultipartUpload", "s3:DeleteObject"]


def remote_warehouses(spec: Spec) -> dict[str, RemoteWarehouse]:
    """The warehouses that caches use, except DuckDB, which runs inside lakegauge and shares its key."""
    used = {name for cache in spec.caches.values() for name in cache.warehouses.values()}
    return {
        name: one
        for name, one in spec.warehouses.items()
        if name in used and isinstance(one, RemoteWarehouse)
    }


def folders(caches: Iterable[Cache]) -> list[str]:
    """Each as BUCKET/PREFIX/."""
    return sorted({f"{cache.bucket}/{cache.prefix}".rstrip("/") + "/" for cache in caches})


def caches_of(spec: Spec, warehouse: str) -> list[Cache]:
    return [cache for cache in spec.caches.values() if warehouse in cache.warehouses.values()]


def warehouse_policy(spec: Spec, name: str, region: str) -> str:
    """A source writes its caches' folders, and a target only reads them."""
    warehouse = remote_warehouses(spec)[name]
    reading, writing = list(warehouse.s3_read_actions), list(warehouse.s3_write_actions)
    caches = caches_of(spec, name)
    written = folders(cache for cache in caches if cache.source_warehouse == name)
    read = [folder for folder in folders(caches) if folder not in written]
    statements = [
        aws_policy.allow_on_objects(reading + writing, _run_prefixes(written), region),
        aws_policy.allow_on_objects(reading, _run_prefixes(read), region),
    ]
    listing = aws_policy.allow_listing(_run_prefixes(folders(caches)), region)
    return aws_policy.document([*(one for one in statements if one["Resource"]), *listing])


def own_policy(spec: Spec, region: str) -> str:
    """What lakegauge itself may do: write, read and clean up the files of every cache."""
    prefixes = _run_prefixes(folders(spec.caches.values()))
    return aws_policy.user_document(
        [
            aws_policy.allow_on_objects(_OWN_ACTIONS, prefixes, region),
            *aws_policy.allow_listing(prefixes, region),
        ],
        spec_key="caches",
        advice="Let the caches share buckets and prefixes.",
    )


def trust_policy(name: str, warehouse: RemoteWarehouse) -> str:
    """Snowflake and ADW show their AWS identity only once the role exists. Until then it trusts nobody."""
    statement: aws_policy.Statement = {"Effect": "Allow", "Action": "sts:AssumeRole"}
    if warehouse.aws_services:
        statement["Principal"] = {"Service": warehouse.aws_services}
    elif not warehouse.trust:
        statement |= {"Effect": "Deny", "Principal": {"Service": "s3.amazonaws.com"}}
    elif warehouse.trust.principal:
        statement["Principal"] = {"AWS": warehouse.trust.principal}
    else:
        raise SpecError(f"warehouses.{name}.trust.principal: this is required.")
    if warehouse.trust:
        statement["Condition"] = {"StringEquals": {"sts:ExternalId": warehouse.trust.external_id}}
    return aws_policy.document([statement])


def tls_only_policy(bucket: str, region: str) -> str:
    statement = {
        "Effect": "Deny",
        "Principal": "*",
        "Action": "s3:*",
        "Resource": [aws_policy.s3_arn(path, region) for path in (bucket, f"{bucket}/*")],
        "Condition": {"Bool": {"aws:SecureTransport": "false"}},
    }
    return aws_policy.document([statement])


def _run_prefixes(cache_folders: Iterable[str]) -> list[str]:
    """Each load stages its files in a folder of its own, and nothing else in the bucket is granted."""
    return [folder + RUN_FOLDER for folder in cache_folders]
