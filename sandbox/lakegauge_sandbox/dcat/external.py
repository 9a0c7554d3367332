"""The external table that a Glue table becomes: its name, and the view behind it."""

import re

from lakegauge.warehouses.adw.session import ORACLE
from lakegauge_sandbox.adw import OracleError
from lakegauge_sandbox.dcat.connections import GlueTable, Name

DEFAULT_CONNECTION = "DEFAULT"

_TYPES = {
    "bigint": "DECIMAL(19,0)",
    "binary": "BLOB",
    "boolean": "DECIMAL(1,0)",
    "date": "TIMESTAMP_S",
    "double": "DOUBLE",
    "float": "FLOAT",
    "int": "DECIMAL(10,0)",
    "smallint": "DECIMAL(5,0)",
    "string": "VARCHAR",
    "timestamp": "TIMESTAMP",
    "tinyint": "DECIMAL(3,0)",
}


def external_name(connection: str, table: GlueTable) -> Name:
    named = [] if connection == DEFAULT_CONNECTION else [connection]
    schema = "_".join([*named, table["DatabaseName"], _location(table).partition("/")[0]])
    return f"GLUE${_folded(schema)}", _folded(table["Name"])


def view_query(connection: str, table: GlueTable) -> str:
    """A column that Glue has and a file lacks is NULL."""
    stored = table["StorageDescriptor"].get("Columns", [])
    columns = {ORACLE.quote(c["Name"]): _type(c["Type"]) for c in [*stored, *table.get("PartitionKeys", [])]}
    selected = ", ".join(f"CAST({name} AS {kind}) AS {name.upper()}" for name, kind in columns.items())
    nothing = ", ".join(f"NULL AS {name}" for name in columns)
    files = _text(f"lake://{connection}/{_location(table)}/**")
    parameters = table.get("Parameters", {})
    match parameters.get("classification") or _format_of(table):
        case "parquet":
            rows = f"read_parquet({files}, union_by_name = true, hive_partitioning = true)"
        case "csv":
            names, skip = (
                ", ".join(_text(c["Name"]) for c in stored),
                int(parameters.get("skip.header.line.count", 0)),
            )
            rows = f"read_csv({files}, names = [{names}], header = false, skip = {skip}, all_varchar = true)"
        case other:
            raise OracleError(20000, f"The format {other} is not supported")
    return f"SELECT {selected} FROM (FROM {rows} UNION ALL BY NAME SELECT {nothing} WHERE false)"


def _location(table: GlueTable) -> str:
    location: str = table.get("StorageDescriptor", {}).get("Location", "")
    if not location.startswith("s3://"):
        raise OracleError(20006, "The table is not stored in S3")
    return location.removeprefix("s3://").rstrip("/")


def _format_of(table: GlueTable) -> str:
    """A table that Athena or Spark made has no crawler's classification, only Hive's class names."""
    reader: str = table["StorageDescriptor"].get("InputFormat", "unknown")
    return {"MapredParquetInputFormat": "parquet", "TextInputFormat": "csv"}.get(
        reader.split(".")[-1], reader
    )


def _type(glue_type: str) -> str:
    if re.fullmatch(r"decimal\(\d+, ?\d+\)", glue_type):
        return glue_type
    if re.fullmatch(r"(var)?char\(\d+\)", glue_type):
        return "VARCHAR"
    if glue_type not in _TYPES:
        raise OracleError(20000, f"The type {glue_type} is not supported")
    return _TYPES[glue_type]


def _folded(name: str) -> str:
    return re.sub(r"\W", "_", name).upper()


def _text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
