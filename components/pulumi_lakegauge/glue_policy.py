"""The AWS policy under which ADW reads a lake: its Glue databases, their files, and nothing else."""

import json
import re
from collections.abc import Iterable

from lakegauge.errors import SpecError
from lakegauge.spec import Lake

MAX_POLICY_CHARACTERS = 2_048  # IAM's limit for a user's inline policies

_GLUE_ACTIONS = [
    "glue:GetDatabase",
    "glue:GetDatabases",
    "glue:GetPartitions",
    "glue:GetTable",
    "glue:GetTables",
]


def reader_policy(name: str, lake: Lake, caller_arn: str, locations: Iterable[str]) -> str:
    _, partition, _, _, caller_account, *_ = caller_arn.split(":")
    glue = f"arn:{partition}:glue:{lake.glue_region}:{lake.catalog_id or caller_account}"
    databases = sorted(lake.tables)
    folders = _outermost(_folder(name, location) for location in locations)
    statements = [
        _allow(
            _GLUE_ACTIONS,
            [f"{glue}:catalog"]
            + [f"{glue}:database/{database}" for database in databases]
            + [f"{glue}:table/{database}/*" for database in databases],
        ),
        _allow(["s3:GetObject"], [f"arn:{partition}:s3:::{folder}*" for folder in folders]),
    ]
    buckets: dict[str, list[str]] = {}
    for folder in folders:
        bucket, _, prefix = folder.partition("/")
        buckets.setdefault(f"arn:{partition}:s3:::{bucket}", []).append(f"{prefix}*")
    statements.append(_allow(["s3:GetBucketLocation"], list(buckets)))
    statements += [
        _allow(["s3:ListBucket"], [bucket]) | {"Condition": {"StringLike": {"s3:prefix": prefixes}}}
        for bucket, prefixes in buckets.items()
    ]
    policy = json.dumps({"Version": "2012-10-17", "Statement": statements}, separators=(",", ":"))
    if len(policy) > MAX_POLICY_CHARACTERS:
        raise SpecError(
            f"lakes.{name}: its policy has {len(policy):,} characters, "
            f"and AWS allows {MAX_POLICY_CHARACTERS:,}. "
            "Give a few common prefixes as `locations`, or split the lake."
        )
    return policy


def _allow(actions: list[str], resources: list[str]) -> dict[str, object]:
    return {"Effect": "Allow", "Action": actions, "Resource": resources}


def _folder(name: str, location: str) -> str:
    """`bucket/prefix/`. Glue's locations are other people's text, and a policy gives *, ? and $ a meaning."""
    if not (found := re.fullmatch(r"s3[an]?://([a-z0-9][a-z0-9.-]+(/[^*?$]*)?)", location)):
        raise SpecError(f"lakes.{name}: {location!r} is no plain S3 location. Give the lake's `locations`.")
    return found[1].rstrip("/") + "/"


def _outermost(folders: Iterable[str]) -> list[str]:
    kept: list[str] = []
    for folder in sorted(folders):
        if not (kept and folder.startswith(kept[-1])):
            kept.append(folder)
    return kept
