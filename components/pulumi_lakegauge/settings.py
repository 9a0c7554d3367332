"""The options of a deployment that are no part of its spec."""

from typing import Annotated, Literal

import pulumi
from pydantic import BeforeValidator, Field

from lakegauge.spec.base import Model, matching
from pulumi_lakegauge.aws_user import AwsIamOptions
from pulumi_lakegauge.bundle import PlatformName
from pulumi_lakegauge.function import LogDays, Memory

Tag = Annotated[
    str, matching(r"[\w .:/=+@-]{1,256}", "a tag has at most 256 letters, digits, spaces and _.:/=+@-.")
]
TagName = Annotated[
    str,
    matching(
        r"(?!aws:)[A-Za-z0-9_:/=+@-]{1,100}", "a tag's name has at most 100 letters, digits and _:/=+@-."
    ),
]
_AS_NUMBER = BeforeValidator(lambda given: int(given) if str(given).isdigit() else given)
_MAX_OWN_TAGS = 7  # OCI takes ten free-form tags on a resource, and lakegauge sets three.


class Settings(Model):
    """The `lakegauge:` keys of a stack file, other than the spec and the secrets."""

    owner: Tag | None = None
    """The `owner` tag. The project's name, by default."""
    environment: Tag | None = None
    """The `environment` tag. The stack's name, by default."""
    tags: Annotated[dict[TagName, Tag], Field(max_length=_MAX_OWN_TAGS)] = {}
    """Tags of your own, for every resource that takes tags."""
    platform: PlatformName = "x86"
    """The function's processor: `x86` or `arm`. `host` builds for the deploying machine."""
    memory: Annotated[Memory, _AS_NUMBER] = 2048
    """The function's memory, in MB."""
    keep_days: Annotated[int, Field(ge=30)] = 400
    """The age at which reports and profiles expire. The sweep renews those that are a baseline."""
    keep_versions_days: Annotated[int, Field(ge=1)] = 30
    """How long the data bucket keeps an old version of a record or a history."""
    log_days: Annotated[LogDays, _AS_NUMBER] = 30
    """How long the function's log is kept."""
    bucket_key: Annotated[str, matching(r"ocid1\.key\.[a-z0-9._-]+", "give a key's OCID.")] | None = None
    """A key of your own in OCI Vault, with which the data bucket is encrypted."""
    aws_permissions_boundary: (
        Annotated[str, matching(r"arn:[\w-]+:iam::(\d{12}|aws):policy/\S+", "give an IAM policy's ARN.")]
        | None
    ) = None
    """The boundary of every AWS user and role that the stack makes."""
    aws_key_version: Annotated[int, Field(ge=1)] = 1
    """Raise it to replace every AWS access key that the stack has made."""
    iam: Literal["manage", "export"] = "manage"
    """With `export`, the stack makes no OCI IAM resource, and tells an administrator what to add."""
    protect: bool = True
    """Whether Pulumi refuses to delete the buckets, the vault and the key."""

    @property
    def all_tags(self) -> dict[str, str]:
        standard = {
            "owner": self.owner or pulumi.get_project(),
            "environment": self.environment or pulumi.get_stack(),
            "managed-by": "lakegauge",
        }
        # AWS refuses a user with two tags that differ only in case, so your `Owner` replaces `owner`.
        taken = {name.lower() for name in self.tags}
        return {name: tag for name, tag in standard.items() if name not in taken} | self.tags

    @property
    def aws_iam_options(self) -> AwsIamOptions:
        return AwsIamOptions(self.aws_permissions_boundary, self.aws_key_version)
