"""Who an access key belongs to, read from moto's IAM and STS."""

from collections.abc import Mapping
from dataclasses import dataclass

from moto.core import DEFAULT_ACCOUNT_ID
from moto.iam.models import iam_backends
from moto.sts.models import sts_backends

from lakegauge.cloud.aws import AwsKeys
from lakegauge_sandbox.aws.policies import permits

ACCOUNT: str = DEFAULT_ACCOUNT_ID
ADMIN = AwsKeys("SANDBOXADMINISTRATOR", "good-only-in-the-sandbox")

_EVERYTHING = '{"Statement": {"Effect": "Allow", "Action": "*", "Resource": "*"}}'


class AccessDeniedError(Exception):
    """AWS would refuse this."""


@dataclass(frozen=True)
class Identity:
    keys: AwsKeys
    policies: tuple[str, ...]

    def may(self, action: str, resource: str, context: Mapping[str, str] | None = None) -> bool:
        return permits(self.policies, action, resource, context or {})


def identify(access_key_id: str) -> Identity | None:
    """The holder of an active key: the administrator, a user, or a session of a role."""
    if access_key_id == ADMIN.access_key_id:
        return Identity(ADMIN, (_EVERYTHING,))
    iam = iam_backends[ACCOUNT]["aws"]
    for user in list(iam.users.values()):
        for key in user.access_keys:
            if key.access_key_id == access_key_id and key.status == "Active":
                return Identity(AwsKeys(access_key_id, key.secret_access_key), tuple(user.policies.values()))
    for session in sts_backends[ACCOUNT]["aws"].assumed_roles:
        if session.access_key_id == access_key_id:
            keys = AwsKeys(access_key_id, session.secret_access_key, session.session_token)
            return Identity(keys, tuple(iam.get_role_by_arn(session.role_arn).policies.values()))
    return None
