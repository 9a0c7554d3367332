"""Resources are tagged with their owner, and production's data is protected from deletion."""

import re
from collections.abc import Iterator
from itertools import pairwise

from lakegauge_policies.buckets import OCI_BUCKET, S3_BUCKETS
from lakegauge_policies.model import UNKNOWN, Resource, Stack, rule


def _types(cloud: str, **modules: str) -> list[str]:
    """Pulumi's names for the types: `Kms="Key"` is `oci:Kms/key:Key`."""
    return [
        f"{cloud}:{module.rstrip('_')}/{name[0].lower()}{name[1:]}:{name}"
        for module, names in modules.items()
        for name in names.split()
    ]


_HOLD_DATA = [
    OCI_BUCKET,
    *S3_BUCKETS,
    *_types("oci", Core="Volume", Database="AutonomousDatabase", DataCatalog="Catalog", Kms="Key Vault"),
    *_types("aws", dynamodb="Table", kms="Key", rds="Cluster Instance", redshift="Cluster"),
]
_TAKE_TAGS = [
    *_HOLD_DATA,
    *_types(
        "oci",
        Core="Instance Subnet Vcn",
        DataIntegration="Workspace",
        Events="Rule",
        Functions="Application Function",
        Identity="DynamicGroup Policy",
        Logging="Log LogGroup",
        Monitoring="Alarm",
        Ons="NotificationTopic Subscription",
        ResourceScheduler="Schedule",
        Vault="Secret",
    ),
    *_types(
        "aws",
        cloudwatch="EventRule LogGroup MetricAlarm",
        ec2="Instance Subnet Vpc",
        iam="Policy Role User",
        lambda_="Function",
        secretsmanager="Secret",
        sns="Topic",
    ),
]


@rule(
    *_TAKE_TAGS,
    why="Nobody dares to change or delete what nobody owns, and its cost lands on no team.",
    fix="Add the tags owner and environment (free-form tags in OCI).",
)
def resources_are_tagged(resource: Resource, _: Stack) -> Iterator[str]:
    known = UNKNOWN not in (resource.read("freeformTags"), resource.read("tags"))
    if known and (missing := [tag for tag in ("owner", "environment") if not resource.tags.get(tag)]):
        yield f"it has no {' or '.join(missing)} tag"


@rule(
    *_HOLD_DATA,
    why="A rename in the program, or a destroy of the wrong stack, deletes an unprotected resource.",
    fix="Give it the resource option protect=True.",
)
def production_data_is_protected(resource: Resource, _: Stack) -> Iterator[str]:
    names = resource.stack, resource.tags.get("environment") or ""
    if any(map(_means_production, names)) and not resource.protected:
        yield "it holds production data and is not protected"


def _means_production(name: str) -> bool:
    """True of `prod-eu` and `euProd2`, and not of `pre-prod` or `products`."""
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name)]
    return any(
        word in ("prod", "production", "prd", "live") and before not in ("non", "pre")
        for before, word in pairwise(["", *words])
    )
