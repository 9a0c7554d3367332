"""UNLOAD and COPY between PostgreSQL and the S3 stand-in, by the rules of Redshift's manual."""

import gzip
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from lakegauge.cloud.aws import AwsKeys
from lakegauge_sandbox.aws import AccessDeniedError, AwsStandIn
from lakegauge_sandbox.aws.bucket_access import BucketAccess, file_contents
from lakegauge_sandbox.redshift.statements import BulkStatement, parse_copy, parse_unload
from lakegauge_sandbox.redshift.wire import Backend, Field, RedshiftError

PRINCIPAL = "redshift.amazonaws.com"

_ARROW_TYPES = {20: pa.int64(), 23: pa.int32(), 25: pa.string(), 701: pa.float64(), 1043: pa.string()}
_FEWEST_MB, _MOST_MB = 5, 6.2 * 1024
_LONGEST_TEXT = 65535


@dataclass
class Bulk:
    aws: AwsStandIn
    region: str
    external_id: str
    default_role: str | None = None

    def run(self, backend: Backend, sql: str) -> None:
        verb = sql.split(None, 1)[0].upper()
        try:
            if verb == "FETCH":
                raise RedshiftError("Fetch size exceeds the limit of 1000 for a single node configuration")
            if verb == "SET":
                raise RedshiftError("Redshift's manual has no SET TRANSACTION", "0A000")
            if verb == "TRUNCATE":
                backend.run(f"{sql}; COMMIT")  # the trap: it commits all that came before
            elif verb == "COPY":
                self._copy(backend, parse_copy(sql))
            else:
                self._unload(backend, parse_unload(sql))
        except (AccessDeniedError, FileNotFoundError) as refusal:
            raise RedshiftError(f"S3ServiceException:{refusal},Status 403") from None
        except (pa.ArrowInvalid, gzip.BadGzipFile):
            raise RedshiftError("Spectrum Scan Error. The file is not of the stated format") from None

    def _unload(self, backend: Backend, statement: BulkStatement) -> None:
        megabytes = float(statement.options.get("MAXFILESIZE", f"{_MOST_MB} MB").split()[0])
        if not _FEWEST_MB <= megabytes <= _MOST_MB:
            raise RedshiftError("MAXFILESIZE must be between 5 MB and 6.2 GB", "22023")
        s3 = self._access(statement)
        if s3.keys_under(statement.key):
            raise RedshiftError("Specified unload destination on S3 is not empty")
        schema = _schema(backend.columns(statement.subject))
        with _scratch_file(backend) as path:
            backend.run(f"COPY ({statement.subject}\n) TO '{path}' (FORMAT csv, HEADER)")
            rows = _read_csv(pa.memory_map(str(path)), schema, header=True)
        ending = "parquet" if statement.parquet else "gz"
        for number, content in enumerate(file_contents(rows, megabytes * 2**20, parquet=statement.parquet)):
            s3.write(f"{statement.key}{number:04}_part_00.{ending}", content)
        backend.run(f"SET redshift.unloaded = {len(rows)}")

    def _copy(self, backend: Backend, statement: BulkStatement) -> None:
        columns = backend.columns(f"SELECT * FROM {statement.subject}")
        for content in _listed_files(self._access(statement), statement):
            if statement.parquet:
                rows = pq.read_table(pa.py_buffer(content))
            else:
                rows = _read_csv(pa.py_buffer(gzip.decompress(content)), _schema(columns), header=False)
                if "EMPTYASNULL" not in statement.options:
                    rows = pa.table([column.fill_null("") for column in rows.columns], rows.schema)
            _check_fit(rows, columns)
            with _scratch_file(backend) as path:
                pyarrow.csv.write_csv(rows, path)
                backend.run(f"COPY {statement.subject} FROM '{path}' (FORMAT csv, HEADER)")

    def _access(self, statement: BulkStatement) -> BucketAccess:
        s3 = BucketAccess(self._keys(statement), statement.bucket)
        if s3.region != statement.options.get("REGION", self.region):
            raise RedshiftError(
                "S3ServiceException:The bucket you are attempting to access must be addressed "
                "using the specified endpoint,Status 301"
            )
        return s3

    def _keys(self, statement: BulkStatement) -> AwsKeys:
        match statement.options:
            case {"IAM_ROLE": _, "ACCESS_KEY_ID": _}:
                raise RedshiftError("Cannot specify both IAM_ROLE and ACCESS_KEY_ID", "42601")
            case {"ACCESS_KEY_ID": key, "SECRET_ACCESS_KEY": secret}:
                return AwsKeys(key, secret, statement.options.get("SESSION_TOKEN"))
            case {"IAM_ROLE": named}:
                if not (role := self.default_role if named.lower() == "default" else named):
                    raise RedshiftError("Cannot find default IAM role on this cluster")
                try:
                    return self.aws.assume(role, PRINCIPAL, self.external_id)
                except AccessDeniedError:
                    raise RedshiftError(f"User is not authorized to assume IAM Role {role}") from None
        raise RedshiftError("Credentials are required", "42601")


def _listed_files(s3: BucketAccess, statement: BulkStatement) -> Iterator[bytes]:
    if "MANIFEST" not in statement.options:
        if not (keys := s3.keys_under(statement.key)):
            raise RedshiftError("The specified S3 prefix does not exist")
        yield from map(s3.read, keys)
        return
    for entry in json.loads(s3.read(statement.key))["entries"]:
        try:
            content = s3.read(entry["url"].removeprefix(f"s3://{statement.bucket}/"))
        except FileNotFoundError:
            if entry.get("mandatory"):
                raise
            continue
        if statement.parquet and entry.get("meta", {}).get("content_length") != len(content):
            raise RedshiftError(
                "Spectrum Scan Error. Code 15003: the manifest lacks the file's content_length"
            )
        yield content


def _check_fit(rows: pa.Table, columns: list[Field]) -> None:
    """Columns go by position, and a text column's width is in bytes."""
    types = [pa.string() if pa.types.is_large_string(type_) else type_ for type_ in rows.schema.types]
    if types != _schema(columns).types:
        raise RedshiftError("Spectrum Scan Error. Code 15007: the file has an incompatible Parquet schema")
    for values, column, type_ in zip(rows.columns, columns, types, strict=True):
        width = min(column.modifier - 4, _LONGEST_TEXT) if column.modifier > 0 else 256
        if type_ == pa.string() and (pc.max(pc.binary_length(values)).as_py() or 0) > width:
            raise RedshiftError(f"The data in column {column.name} is longer than the table allows", "22001")


def _schema(columns: list[Field]) -> pa.Schema:
    for column in columns:
        if column.type not in _ARROW_TYPES:
            raise RedshiftError(f"The stand-in moves no column of the type of {column.name}", "0A000")
    return pa.schema([(column.name, _ARROW_TYPES[column.type]) for column in columns])


def _read_csv(content: pa.Buffer | pa.NativeFile, schema: pa.Schema, *, header: bool) -> pa.Table:
    return pyarrow.csv.read_csv(
        content,
        pyarrow.csv.ReadOptions(column_names=schema.names, skip_rows=int(header), block_size=2**23),
        pyarrow.csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(
            column_types=schema, null_values=[""], strings_can_be_null=True, quoted_strings_can_be_null=False
        ),
    )


@contextmanager
def _scratch_file(backend: Backend) -> Iterator[Path]:
    with NamedTemporaryFile(dir=backend.folder) as file:
        Path(file.name).chmod(0o666)  # PostgreSQL may be another user; the folder is private to it
        yield Path(file.name)
