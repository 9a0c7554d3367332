"""The S3 bucket through which caches are loaded, and everyone's way into it."""

from collections.abc import Collection

import pulumi_aws as aws
from pulumi import Output, ResourceOptions

from lakegauge.spec import Spec
from pulumi_lakegauge import staging_access as access
from pulumi_lakegauge.aws_user import AwsIamOptions, make_aws_user
from pulumi_lakegauge.component import Component, Tags, plain_errors
from pulumi_lakegauge.staging_steps import admin_steps, with_roles

_KEEP_DAYS = 3


class StagingBucket(Component):
    """Makes what the caches lack: a bucket, a role for each warehouse, and a key for lakegauge itself."""

    bucket: Output[str] | None
    spec: Output[Spec]
    """The spec with those buckets and roles filled in."""
    secrets: dict[str, dict[str, Output[str]]]
    """lakegauge's own key, by owner and name."""
    admin_steps: Output[dict[str, list[str]]]

    def __init__(
        self,
        name: str,
        *,
        spec: Spec,
        region: str,
        have_keys: Collection[str] = (),
        iam_options: AwsIamOptions | None = None,
        protect: bool = False,
        tags: Tags | None = None,
        opts: ResourceOptions | None = None,
    ) -> None:
        """`have_keys` are the warehouses, and `aws` for lakegauge itself, that were given an AWS key."""
        with plain_errors():
            trusts = {
                owner: access.trust_policy(owner, warehouse)
                for owner, warehouse in access.remote_warehouses(spec).items()
                if warehouse.needs_role and owner not in have_keys
            }
            # Build it once with the longest name, to refuse a policy that is too long before any resource.
            access.own_policy(_with_bucket(spec, "x" * 63, region), region)
        super().__init__(name, opts)
        self._region, self._tags = region, dict(tags or {})
        self._iam_options = iam_options or AwsIamOptions()
        self.bucket = None if all(cache.bucket for cache in spec.caches.values()) else self._bucket(protect)
        self._with_buckets = Output.from_input(self.bucket).apply(
            lambda made: _with_bucket(spec, made, region)
        )
        roles = Output.from_input({owner: self._role(owner, trust) for owner, trust in trusts.items()})
        self.secrets = {} if "aws" in have_keys else {"aws": self._own_key()}
        self.spec = Output.all(self._with_buckets, roles).apply(lambda known: with_roles(*known))
        self.admin_steps = Output.all(self.spec, roles).apply(
            lambda known: admin_steps(known[0], known[1], region, is_own_key_given="aws" in have_keys)
        )
        self.register_outputs({"bucket": self.bucket, "admin_steps": self.admin_steps})

    def _bucket(self, protect: bool) -> Output[str]:
        name, region = self.logical_name, self._region
        bucket = aws.s3.Bucket(
            name,
            bucket=self.cloud_name("staging", salt=region),
            region=region,
            force_destroy=True,  # it holds only copies in transit
            tags=self._tags | {"purpose": "staging"},
            opts=self.child_options(protect=protect or None),
        )
        common = {"bucket": bucket.bucket, "region": region}
        # A bucket has one of each setting, so deleting the old one last would delete the new one.
        setting = self.child_options(delete_before_replace=True)
        block = aws.s3.BucketPublicAccessBlock(
            name,
            **common,
            block_public_acls=True,
            block_public_policy=True,
            ignore_public_acls=True,
            restrict_public_buckets=True,
            opts=setting,
        )
        aws.s3.BucketPolicy(
            name,
            **common,
            policy=bucket.bucket.apply(lambda made: access.tls_only_policy(made, region)),
            opts=setting.merge(ResourceOptions(depends_on=[block])),  # S3 refuses to write both at once
        )
        encryption = {"apply_server_side_encryption_by_default": {"sse_algorithm": "AES256"}}
        aws.s3.BucketServerSideEncryptionConfiguration(name, **common, rules=[encryption], opts=setting)
        expiry = {
            "id": "leftovers",
            "status": "Enabled",
            "filter": {"prefix": ""},
            "expiration": {"days": _KEEP_DAYS},
            "abort_incomplete_multipart_upload": {"days_after_initiation": 1},
        }
        aws.s3.BucketLifecycleConfiguration(name, **common, rules=[expiry], opts=setting)
        made: Output[str] = bucket.bucket
        return made

    def _role(self, warehouse: str, trust: str) -> Output[str]:
        name = f"{self.logical_name}-{warehouse}"
        role = aws.iam.Role(
            name,
            name=self.cloud_name(f"for-{warehouse}"),
            assume_role_policy=trust,
            permissions_boundary=self._iam_options.permissions_boundary,
            tags=self._tags,
            opts=self.child_options(),
        )
        policy = self._with_buckets.apply(lambda spec: access.warehouse_policy(spec, warehouse, self._region))
        aws.iam.RolePolicy(name, name="staging", role=role.name, policy=policy, opts=self.child_options())
        arn: Output[str] = role.arn
        return arn

    def _own_key(self) -> dict[str, Output[str]]:
        """Make a user and an access key. The function runs in OCI, so it cannot assume a role."""
        user = make_aws_user(
            self,
            self._iam_options,
            self._tags,
            label="loader",
            policy_name="staging",
            policy=self._with_buckets.apply(lambda spec: access.own_policy(spec, self._region)),
            key_name=self.logical_name,
        )
        return {"access_key_id": user.access_key_id, "secret_access_key": user.secret_access_key}


def _with_bucket(spec: Spec, bucket: str | None, region: str) -> Spec:
    caches = {
        name: cache if cache.bucket else cache.model_copy(update={"bucket": bucket, "region": region})
        for name, cache in spec.caches.items()
    }
    return spec.model_copy(update={"caches": caches})
