"""S3 as the warehouse stand-ins see it: under their own keys or role, but without the HTTP in between."""

import gzip
import io
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
from moto.s3.models import s3_backends

from lakegauge.cloud.aws import AwsKeys
from lakegauge_sandbox.aws.identities import ACCOUNT, AccessDeniedError, identify

_WORKERS = 2


class BucketAccess:
    """Raises AccessDeniedError where S3 answers 403, and FileNotFoundError where it answers 404."""

    def __init__(self, keys: AwsKeys, bucket: str) -> None:
        identity = identify(keys.access_key_id)
        if not identity or identity.keys != keys:
            raise AccessDeniedError("The AWS Access Key Id you provided does not exist in our records")
        self._identity, self._bucket, self._s3 = identity, bucket, s3_backends[ACCOUNT]["aws"]
        if bucket not in self._s3.buckets:
            raise FileNotFoundError("The specified bucket does not exist")

    @property
    def region(self) -> str:
        return str(self._s3.buckets[self._bucket].region_name)

    def keys_under(self, prefix: str) -> list[str]:
        self._need("s3:ListBucket", "", {"s3:prefix": prefix})
        return sorted(key for key in self._s3.buckets[self._bucket].keys if key.startswith(prefix))

    def read(self, key: str) -> bytes:
        self._need("s3:GetObject", f"/{key}")
        if (found := self._s3.get_object(self._bucket, key)) is None:
            raise FileNotFoundError(f"The specified key does not exist: {key}")
        return bytes(found.value)

    def write(self, key: str, content: bytes) -> None:
        self._need("s3:PutObject", f"/{key}")
        self._s3.put_object(self._bucket, key, content)

    def require_deleting(self, key: str) -> None:
        self._need("s3:DeleteObject", f"/{key}")

    def _need(self, action: str, path: str, context: dict[str, str] | None = None) -> None:
        if not self._identity.may(action, f"arn:aws:s3:::{self._bucket}{path}", context):
            raise AccessDeniedError("Access Denied")


def file_contents(rows: pa.Table, most_bytes: float, *, parquet: bool) -> Iterator[bytes]:
    """The files of a parallel unload, as Parquet or gzipped CSV: several, and none for no rows."""
    files = max(_WORKERS, int(rows.nbytes // most_bytes) + 1)
    size = max(1, -(-len(rows) // files))
    for start in range(0, len(rows), size):
        part, sink = rows.slice(start, size), io.BytesIO()
        if parquet:
            pq.write_table(part, sink, use_dictionary=False, write_statistics=False)
        else:
            pyarrow.csv.write_csv(
                part, sink, pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
            )
        yield sink.getvalue() if parquet else gzip.compress(sink.getvalue(), 1)
