"""Buckets are private, encrypted and reached over TLS, and staged files do not pile up.

OCI encrypts every bucket and serves TLS only, so those two rules look at S3 alone.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from lakegauge_policies.model import UNKNOWN, Resource, Stack, known_items, of_type, rule

OCI_BUCKET = "oci:ObjectStorage/bucket:Bucket"
S3_BUCKETS = ("aws:s3/bucket:Bucket", "aws:s3/bucketV2:BucketV2")

_IS_FALSE = ("Bool", ["false"])


def _s3_setting(name: str) -> tuple[str, ...]:
    """The types of one setting of an S3 bucket, in both versions of the provider."""
    return tuple(f"aws:s3/bucket{name}{version}:Bucket{name}{version}" for version in ("", "V2"))


def _attached(bucket: Resource, stack: Stack, *types: str) -> list[Resource]:
    return [part for part in of_type(stack, *types) if part.refers_to(bucket, "bucket", "bucket", "name")]


@rule(
    OCI_BUCKET,
    *S3_BUCKETS,
    *_s3_setting("Acl"),
    why="Anyone who learns a public bucket's name can read it.",
    fix="Use the access type NoPublicAccess or the ACL private, and grant access through IAM.",
)
def buckets_are_private(bucket: Resource, _: Stack) -> Iterator[str]:
    if (access := bucket.read("accessType")) not in (None, UNKNOWN, "NoPublicAccess"):
        yield f"its access type is {access}"
    if (acl := bucket.read("acl")) in ("public-read", "public-read-write", "authenticated-read"):
        yield f"its ACL is {acl}"
    for grant in known_items(bucket.read("grants")) + known_items(bucket.read("accessControlPolicy.grants")):
        grantee = grant.get("grantee", grant)  # a bucket's own grants have no level for it
        if isinstance(grantee, Mapping) and "/groups/global/" in (group := grantee.get("uri") or ""):
            yield f"its ACL has a grant to {group.rpartition('/')[2]}"


@rule(
    *S3_BUCKETS,
    why="Without the block, one careless policy or ACL opens the bucket to everyone.",
    fix="Attach a BucketPublicAccessBlock with all four settings true.",
    needs_stack=True,
)
def buckets_block_public_access(bucket: Resource, stack: Stack) -> Iterator[str]:
    if not (blocks := _attached(bucket, stack, *_s3_setting("PublicAccessBlock"))):
        yield "it has no public access block"
    for setting in ("blockPublicAcls", "blockPublicPolicy", "ignorePublicAcls", "restrictPublicBuckets"):
        if not all(block.read(setting) for block in blocks):
            yield f"its public access block leaves {setting} off"


@rule(
    *S3_BUCKETS,
    why="Encryption that the program does not declare can be changed without a preview showing it.",
    fix="Attach a BucketServerSideEncryptionConfiguration.",
    needs_stack=True,
)
def buckets_are_encrypted(bucket: Resource, stack: Stack) -> Iterator[str]:
    if not any(
        part.get("rules")
        for part in _attached(bucket, stack, *_s3_setting("ServerSideEncryptionConfiguration"))
    ):
        yield "it declares no encryption"


@rule(
    *S3_BUCKETS,
    why="S3 also answers plain HTTP, which shows the data to the network.",
    fix="Attach a BucketPolicy that denies everyone s3:* on its objects when aws:SecureTransport is false.",
    needs_stack=True,
)
def buckets_demand_tls(bucket: Resource, stack: Stack) -> Iterator[str]:
    policies = [part.document("policy") for part in _attached(bucket, stack, *_s3_setting("Policy"))]
    if not any(
        policy is None or any(map(_denies_http, known_items(policy.get("Statement")))) for policy in policies
    ):
        yield "it accepts requests without TLS"


def _denies_http(statement: Mapping[str, Any]) -> bool:
    tests = {
        key.lower(): (operator, [str(value).lower() for value in known_items(values)])
        for operator, keys in statement.get("Condition", {}).items()
        for key, values in keys.items()
    }
    # AWS advises this exemption for its own services. Any other condition would let some requests through.
    if tests.get("aws:principalisawsservice") == _IS_FALSE:
        del tests["aws:principalisawsservice"]
    return (
        statement.get("Effect") == "Deny"
        and statement.get("Principal") in ("*", {"AWS": "*"}, {"AWS": ["*"]})
        and not {"*", "s3:*"}.isdisjoint(known_items(statement.get("Action")))
        and any(arn == "*" or arn.partition("/")[2] == "*" for arn in known_items(statement.get("Resource")))
        and tests == {"aws:securetransport": _IS_FALSE}
    )


@rule(
    OCI_BUCKET,
    *S3_BUCKETS,
    why="A killed load leaves its files behind, and they are a full copy of the data.",
    fix="Attach an enabled lifecycle rule that deletes objects after a few days.",
    needs_stack=True,
)
def staging_expires(bucket: Resource, stack: Stack) -> Iterator[str]:
    if bucket.tags.get("purpose") != "staging" and not bucket.name.lower().endswith("staging"):
        return
    oci_lifecycle = "oci:ObjectStorage/objectLifecyclePolicy:ObjectLifecyclePolicy"
    rules = [
        part.read("rules")
        for part in _attached(bucket, stack, oci_lifecycle, *_s3_setting("LifecycleConfiguration"))
    ]
    if UNKNOWN not in rules and not any(_deletes_objects(one) for some in rules for one in known_items(some)):
        yield "nothing in this staging bucket expires"


def _deletes_objects(lifecycle: Mapping[str, Any]) -> bool:
    if "isEnabled" in lifecycle:  # only OCI has this key
        of_objects = (lifecycle.get("target") or "objects") == "objects"
        return bool(lifecycle["isEnabled"]) and lifecycle.get("action") == "DELETE" and of_objects
    expiration = lifecycle.get("expiration") or {}
    return lifecycle.get("status") == "Enabled" and (expiration == UNKNOWN or bool(expiration.get("days")))
