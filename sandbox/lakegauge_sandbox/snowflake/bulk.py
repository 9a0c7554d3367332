"""COPY INTO, in both directions, with the defaults that the manual gives. Unknown options are refused."""

import re
from collections.abc import Collection, Mapping
from uuid import uuid4

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from lakegauge_sandbox.aws import AccessDeniedError
from lakegauge_sandbox.aws.bucket_access import BucketAccess, file_contents
from lakegauge_sandbox.snowflake.session import Session, SnowflakeError
from lakegauge_sandbox.snowflake.stages import Stages

Options = Mapping[str, str]

_LOCATION = r"(?P<location>'(?:s3://|@)[^']+')"
_ACCESS = r"(?:STORAGE_INTEGRATION = \S+|CREDENTIALS = \([^()]*\))"
_UNLOAD = re.compile(
    rf"COPY INTO {_LOCATION} FROM (?P<query>\(.+?\))\s+(?P<options>(?:{_ACCESS}\s+)?FILE_FORMAT .+)",
    re.DOTALL,
)
_LOAD = re.compile(
    rf"COPY INTO (?P<table>.+?) FROM {_LOCATION}\s+(?P<options>(?:{_ACCESS}\s+)?FILES .+)", re.DOTALL
)
_OPTION = re.compile(r"""(\w+) = (?:'([^']*)'|\(([^()]*)\)|("[^"]+"|\w+))\s*""")
_GROUP = re.compile(r"(?:FILE_FORMAT|CREDENTIALS) = \(((?:[^()]|\([^()]*\))*)\)")

_ALWAYS = {"TYPE", "NULL_IF", "STORAGE_INTEGRATION", "AWS_KEY_ID", "AWS_SECRET_KEY", "AWS_TOKEN"}
_UNLOAD_OPTIONS = {*_ALWAYS, "COMPRESSION", "HEADER", "INCLUDE_QUERY_ID", "MAX_FILE_SIZE"}
_LOAD_OPTIONS = {*_ALWAYS, "FILES", "MATCH_BY_COLUMN_NAME", "ON_ERROR", "FORCE", "USE_LOGICAL_TYPE"}
_MOST_FILES, _MOST_BYTES = 1000, 5 * 2**30


def copy_into(session: Session, stages: Stages, sql: str) -> str:
    """Does the work, and returns a query that gives the statement's result."""
    try:
        if unload := _UNLOAD.fullmatch(sql):
            options = _options(unload["options"], _UNLOAD_OPTIONS)
            return _unload(session, unload["query"], *stages.access(unload["location"], options), options)
        if load := _LOAD.fullmatch(sql):
            options = _options(load["options"], _LOAD_OPTIONS)
            return _load(session, load["table"], *stages.access(load["location"], options), options)
    except AccessDeniedError as refusal:
        raise SnowflakeError(f"Failure using stage area. Cause: [{refusal}]", 91003, "22000") from None
    except FileNotFoundError as missing:
        raise SnowflakeError(f"Remote file was not found. {missing}", 100112, "22000") from None
    raise SnowflakeError("SQL compilation error: the stand-in does not know this form of COPY.")


def _options(text: str, known: Collection[str]) -> Options:
    if re.search(rf"(?s)FILE_FORMAT.*{_ACCESS}", text):
        raise SnowflakeError("SQL compilation error: the credentials come before the file format.")
    flat = _GROUP.sub(r"\1", text)
    options = {found[1]: found[found.lastindex or 0] for found in _OPTION.finditer(flat)}
    if unknown := [*(name for name in options if name not in known), *_OPTION.sub("", flat).split()]:
        raise SnowflakeError(f"SQL compilation error: invalid parameter '{unknown[0]}'", 1008, "22023")
    return options


def _unload(session: Session, query: str, s3: BucketAccess, path: str, options: Options) -> str:
    most_bytes = int(options.get("MAX_FILE_SIZE", 2**24))
    if not 0 < most_bytes <= _MOST_BYTES:
        raise SnowflakeError("SQL compilation error: invalid value for 'MAX_FILE_SIZE'", 1008, "22023")
    columns, rows = session.run(f"SELECT * FROM {query}")
    parquet = options["TYPE"] == "PARQUET"
    if parquet and any(column["type"] == "timestamp_tz" for column in columns):
        raise SnowflakeError("TIMESTAMP_TZ and LTZ types are not supported for Parquet.", 100171, "22000")
    if not parquet and options.get("NULL_IF") != "":
        rows = pa.table(
            [values.cast(pa.string()).fill_null(r"\N") for values in rows.columns], rows.column_names
        )
    if options.get("HEADER") != "TRUE":
        rows = rows.rename_columns([f"_COL_{number}" for number in range(rows.num_columns)])
    stem, ending = f"{path}data_{uuid4()}", "snappy.parquet" if parquet else "csv.gz"
    s3.require_deleting(stem)  # an unload removes the files of its own failed tries
    for number, content in enumerate(file_contents(rows, most_bytes, parquet=parquet)):
        s3.write(f"{stem}_0_{number}.{ending}", content)
    return f'SELECT {len(rows)} AS "rows_unloaded", 0 AS "input_bytes", 0 AS "output_bytes"'


def _load(session: Session, table: str, s3: BucketAccess, path: str, options: Options) -> str:
    names = re.findall("'([^']+)'", options.get("FILES", ""))
    if not 0 < len(names) <= _MOST_FILES:
        raise SnowflakeError("SQL compilation error: FILES takes 1 to 1000 names", 1008, "22023")
    if options["TYPE"] != "PARQUET" or options.get("MATCH_BY_COLUMN_NAME") != "CASE_INSENSITIVE":
        raise SnowflakeError("SQL compilation error: the stand-in loads only Parquet, by name", 2019, "0A000")
    rows = pa.concat_tables(pq.ParquetFile(pa.py_buffer(s3.read(path + name))).read() for name in names)
    if options.get("USE_LOGICAL_TYPE") != "TRUE" and any(map(pa.types.is_temporal, rows.schema.types)):
        raise SnowflakeError(
            "Times would be read in the wrong unit without USE_LOGICAL_TYPE", 100071, "22000"
        )
    found = {name.upper(): _nulled(rows[name], options) for name in rows.column_names}
    wanted = [column["name"] for column in session.run(f"SELECT * FROM {table} LIMIT 0")[0]]
    unmatched = pa.nulls(len(rows), pa.string())  # the trap: no error
    session.insert(table, pa.table({name: found.get(name.upper(), unmatched) for name in wanted}))
    return f'SELECT \'LOADED\' AS "status", {len(rows)} AS "rows_loaded"'


def _nulled(values: pa.ChunkedArray, options: Options) -> pa.ChunkedArray:
    if options.get("NULL_IF") == "" or values.type not in (pa.string(), pa.large_string()):
        return values
    return pc.if_else(pc.equal(values, r"\N"), None, values)
