"""The one place that builds AWS clients. `AWS_ENDPOINT_URL` redirects them, as it does any AWS tool."""

import logging
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Self

from lakegauge.cloud.secrets import Secrets
from lakegauge.errors import SpecError
from lakegauge.extras import needs_extra


@dataclass(frozen=True)
class AwsKeys:
    access_key_id: str = field(repr=False)
    secret_access_key: str = field(repr=False)
    session_token: str | None = field(default=None, repr=False)

    @classmethod
    def from_s3fs(cls, options: Mapping[str, Any] | None) -> Self | None:
        return (
            cls(options["key"], options["secret"], options.get("token"))
            if options and "key" in options
            else None
        )

    def for_s3fs(self) -> dict[str, str | None]:
        return {"key": self.access_key_id, "secret": self.secret_access_key, "token": self.session_token}


def stored_keys(secrets: Secrets, owner: str) -> AwsKeys | None:
    """The keys that are kept for `aws`, which is lakegauge itself, or for a warehouse."""
    key, secret, token = (
        secrets.get(owner, part) for part in ("access_key_id", "secret_access_key", "session_token")
    )
    if key and secret:
        return AwsKeys(key.decode(), secret.decode(), token.decode() if token else None)
    if key or secret:
        missing = secrets.where(owner, "secret_access_key" if key else "access_key_id")
        raise SpecError(f"Only half of an AWS key is given. Give {missing} too.")
    return None


def ambient_keys() -> AwsKeys:
    """Where the AWS CLI finds them, for a library that would look in fewer places."""
    with needs_extra("aws"):
        from botocore.session import Session

    if not (found := Session().get_credentials()):
        raise SpecError("There are no AWS credentials. Sign in, or give the secret aws.access_key_id.")
    return AwsKeys(*found.get_frozen_credentials()[:3])


def bucket_region(bucket: str, keys: AwsKeys) -> str:
    """HeadBucket needs only the grant that listing does."""
    headers = aws_client("s3", keys=keys).head_bucket(Bucket=bucket)["ResponseMetadata"]["HTTPHeaders"]
    return str(headers.get("x-amz-bucket-region", "us-east-1"))


def s3_endpoint() -> str | None:
    return os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")


def keep_out_of_debug_logs(*libraries: str) -> None:
    """These log keys at DEBUG, so only a level set on their own logger may turn that on."""
    for logger in map(logging.getLogger, libraries):
        if logger.level == logging.NOTSET and logger.isEnabledFor(logging.DEBUG):
            logger.setLevel(logging.INFO)


def aws_client(service: str, region: str | None = None, keys: AwsKeys | None = None) -> Any:
    """Without keys, it finds credentials where the AWS CLI does."""
    with needs_extra("aws"):
        from botocore.config import Config
        from botocore.session import Session

    keep_out_of_debug_logs("botocore")
    session = sharing_models(Session())
    if keys:
        session.set_credentials(keys.access_key_id, keys.secret_access_key, keys.session_token)
    return session.create_client(
        service, region, config=Config(connect_timeout=10, retries={"mode": "standard"})
    )


def sharing_models(session: Any) -> Any:
    """Each botocore session would read the services' models anew, which takes longer than most calls do."""
    session.register_component("data_loader", _service_models())
    return session


@cache
def _service_models() -> Any:
    from botocore.loaders import create_loader

    return create_loader()
