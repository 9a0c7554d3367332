"""The staging bucket. Every key that is listed, written or deleted lies in one run's own folder."""

import io
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import pyarrow.parquet as pq

from lakegauge.cache.errors import CacheError
from lakegauge.cloud.aws import AwsKeys, aws_client
from lakegauge.extras import needs_extra
from lakegauge.warehouses.bulk import RunFolder

_OLD_REGION_NAMES = {None: "us-east-1", "": "us-east-1", "EU": "eu-west-1"}
_DELETIONS_IN_A_CALL = 1000


class StagingArea:
    def __init__(self, name: str, region: str | None, keys: AwsKeys | None) -> None:
        self.name = name
        self.region = region or self._ask_region(keys)
        self._s3 = aws_client("s3", self.region, keys)

    def files(self, folder: RunFolder) -> dict[str, int]:
        """Sizes, by name within the folder."""
        with self._reported("s3:ListBucket"):
            pages = self._s3.get_paginator("list_objects_v2").paginate(Bucket=self.name, Prefix=folder.key)
            return {
                found["Key"].removeprefix(folder.key): found["Size"]
                for page in pages
                for found in page.get("Contents", ())
            }

    def write(self, folder: RunFolder, name: str, content: bytes) -> None:
        with self._reported("s3:PutObject"):
            self._s3.put_object(Bucket=self.name, Key=folder.key + name, Body=content)

    def count_parquet_rows(self, folder: RunFolder, files: Mapping[str, int]) -> int:
        """From the footers alone."""
        rows = 0
        for key in (folder.key + name for name, size in files.items() if size):
            footer_size = int.from_bytes(self._tail(key, 8)[:4], "little")
            rows += pq.read_metadata(io.BytesIO(self._tail(key, footer_size + 8))).num_rows
        return rows

    def clear(self, folder: RunFolder) -> None:
        objects = [{"Key": folder.key + name} for name in self.files(folder)]
        for start in range(0, len(objects), _DELETIONS_IN_A_CALL):
            with self._reported("s3:DeleteObject"):
                some = {"Objects": objects[start : start + _DELETIONS_IN_A_CALL], "Quiet": True}
                if failures := self._s3.delete_objects(Bucket=self.name, Delete=some).get("Errors"):
                    raise CacheError(
                        f"The files in {folder.url} could not be deleted: {failures[0]['Code']}."
                    )

    def _tail(self, key: str, size: int) -> bytes:
        with self._reported("s3:GetObject"):
            found = self._s3.get_object(Bucket=self.name, Key=key, Range=f"bytes=-{size}")
            return bytes(found["Body"].read())

    def _ask_region(self, keys: AwsKeys | None) -> str:
        with self._reported("s3:GetBucketLocation"):
            location = aws_client("s3", keys=keys).get_bucket_location(Bucket=self.name)["LocationConstraint"]
        return _OLD_REGION_NAMES.get(location, location)

    @contextmanager
    def _reported(self, action: str) -> Iterator[None]:
        with needs_extra("aws"):
            from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError

        try:
            yield
        except NoCredentialsError:
            raise CacheError(
                f"lakegauge has no AWS credentials for the bucket {self.name}. "
                "Give the secrets access_key_id and secret_access_key of `aws`, or set up the AWS CLI."
            ) from None
        except ClientError as error:
            code = error.response["Error"]["Code"]
            is_denied = code == "AccessDenied"
            advice = f"lakegauge needs {action} there" if is_denied else "Check its name and the key"
            raise CacheError(f"The bucket {self.name} answered {code}. {advice}.") from None
        except BotoCoreError as error:
            raise CacheError(
                f"The bucket {self.name} could not be reached: {type(error).__name__}."
            ) from None
