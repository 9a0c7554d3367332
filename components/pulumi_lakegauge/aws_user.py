"""An AWS user with one policy and one access key, for those who cannot assume a role."""

from typing import NamedTuple

import pulumi_aws as aws
from pulumi import Input, Output

from pulumi_lakegauge.component import AwsUsers, Component, Tags


class AwsUser(NamedTuple):
    name: Output[str]
    access_key_id: Output[str]
    secret_access_key: Output[str]


def make_aws_user(
    parent: Component,
    users: AwsUsers,
    tags: Tags | None,
    *,
    label: str,
    policy_name: str,
    policy: Input[str],
    key_name: str,
) -> AwsUser:
    """The key is made last, so that whoever gets it can use it."""
    user = aws.iam.User(
        parent.logical_name,
        name=parent.cloud_name(label),
        permissions_boundary=users.permissions_boundary,
        tags=tags,
        opts=parent.child_options(),
    )
    attached = aws.iam.UserPolicy(
        parent.logical_name, name=policy_name, user=user.name, policy=policy, opts=parent.child_options()
    )
    key = aws.iam.AccessKey(
        users.key_name(key_name),
        user=user.name,
        opts=parent.child_options(depends_on=[attached], additional_secret_outputs=["secret"]),
    )
    return AwsUser(user.name, Output.secret(key.id), key.secret)
