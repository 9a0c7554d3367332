"""An AWS user with one policy and one access key, for those who cannot assume a role."""

from typing import NamedTuple

import pulumi_aws as aws
from pulumi import Input, Output

from pulumi_lakegauge.component import Component, Tags


class AwsIamOptions(NamedTuple):
    """Options for every AWS user and role that a component makes."""

    permissions_boundary: str | None = None
    """The ARN of a policy that limits them."""
    key_version: int = 1
    """Raise it to replace their access keys."""


class AwsUser(NamedTuple):
    name: Output[str]
    access_key_id: Output[str]
    secret_access_key: Output[str]


def make_aws_user(
    parent: Component,
    options: AwsIamOptions,
    tags: Tags | None,
    *,
    label: str,
    policy_name: str,
    policy: Input[str],
    key_name: str,
) -> AwsUser:
    """The key is made after the policy, so that it works as soon as it is handed out."""
    user = aws.iam.User(
        parent.logical_name,
        name=parent.cloud_name(label),
        permissions_boundary=options.permissions_boundary,
        tags=tags,
        opts=parent.child_options(),
    )
    attached = aws.iam.UserPolicy(
        parent.logical_name, name=policy_name, user=user.name, policy=policy, opts=parent.child_options()
    )
    # A key with another name is a new resource, which Pulumi makes before it deletes the old one.
    key = aws.iam.AccessKey(
        key_name if options.key_version == 1 else f"{key_name}-v{options.key_version}",
        user=user.name,
        opts=parent.child_options(depends_on=[attached], additional_secret_outputs=["secret"]),
    )
    return AwsUser(user.name, Output.secret(key.id), key.secret)
