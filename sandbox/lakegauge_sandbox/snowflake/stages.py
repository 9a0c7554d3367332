"""How the account reaches S3: storage integrations, named stages and keys."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from lakegauge.cloud.aws import AwsKeys
from lakegauge_sandbox.aws import AwsStandIn
from lakegauge_sandbox.aws.bucket_access import BucketAccess
from lakegauge_sandbox.snowflake.session import SnowflakeError

PRINCIPAL = "arn:aws:iam::210987654321:user/snowflake-sandbox"
EXTERNAL_ID = "SANDBOX_SFCRole=1_c2FuZGJveA=="

_CREATE_INTEGRATION = re.compile(
    r"CREATE STORAGE INTEGRATION (\w+) TYPE = EXTERNAL_STAGE STORAGE_PROVIDER = 'S3' ENABLED = TRUE "
    r"STORAGE_AWS_ROLE_ARN = '([^']+)' STORAGE_ALLOWED_LOCATIONS = \((.+)\)"
)
_CREATE_STAGE = re.compile(r"CREATE STAGE (\w+) URL = '([^']+)' STORAGE_INTEGRATION = (\w+)")


@dataclass
class Stages:
    aws: AwsStandIn
    _integrations: dict[str, tuple[str, list[str]]] = field(default_factory=dict)
    _stages: dict[str, tuple[str, str]] = field(default_factory=dict)

    def define(self, sql: str) -> bool:
        """Serve a statement that creates an integration or a stage. False for any other."""
        if integration := _CREATE_INTEGRATION.fullmatch(sql):
            self._integrations[integration[1].upper()] = integration[2], re.findall("'(.+?)'", integration[3])
        elif stage := _CREATE_STAGE.fullmatch(sql):
            self._stages[stage[1].upper()] = stage[2], stage[3]
        return bool(integration or stage)

    def access(self, location: str, options: Mapping[str, str]) -> tuple[BucketAccess, str]:
        """The bucket behind a URL or a stage, and the path in it."""
        url, integration = location.strip("'"), options.get("STORAGE_INTEGRATION")
        if url.startswith("@"):
            name, _, path = url[1:].partition("/")
            if integration or "AWS_KEY_ID" in options or _folded(name) not in self._stages:
                raise SnowflakeError(f"Stage {name} does not exist, or is given credentials.", 2003, "02000")
            root, integration = self._stages[_folded(name)]
            url = root + path
        bucket, _, path = url.removeprefix("s3://").partition("/")
        if integration:
            return BucketAccess(self._assume(_folded(integration), url), bucket), path
        keys = AwsKeys(
            options.get("AWS_KEY_ID", ""), options.get("AWS_SECRET_KEY", ""), options.get("AWS_TOKEN")
        )
        return BucketAccess(keys, bucket), path

    def _assume(self, integration: str, url: str) -> AwsKeys:
        if integration not in self._integrations:
            raise SnowflakeError(
                f"Integration '{integration}' does not exist or not authorized.", 2003, "02000"
            )
        role, allowed = self._integrations[integration]
        if not any(place == "*" or url.startswith(place) for place in allowed):
            raise SnowflakeError(
                f"Location '{url}' is not allowed by integration {integration}.", 3127, "42601"
            )
        return self.aws.assume(role, PRINCIPAL, EXTERNAL_ID)


def _folded(name: str) -> str:
    return name[1:-1] if name.startswith('"') else name.upper()
