"""The one place that builds AWS clients. `AWS_ENDPOINT_URL` redirects them, as it does any AWS tool."""

from dataclasses import dataclass, field
from typing import Any

from lakegauge.extras import needs_extra


@dataclass(frozen=True)
class AwsKeys:
    access_key_id: str = field(repr=False)
    secret_access_key: str = field(repr=False)
    session_token: str | None = field(default=None, repr=False)


def aws_client(service: str, region: str | None = None, keys: AwsKeys | None = None) -> Any:
    """A boto3 client. Without keys it finds credentials where boto3 always does."""
    with needs_extra("aws"):
        import boto3
        from botocore.config import Config

    session = boto3.Session(
        aws_access_key_id=keys and keys.access_key_id,
        aws_secret_access_key=keys and keys.secret_access_key,
        aws_session_token=keys and keys.session_token,
    )
    return session.client(service, region, config=Config(connect_timeout=10, retries={"mode": "standard"}))
