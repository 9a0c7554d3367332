"""A result as the connector expects it."""

from base64 import b64encode
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from fakesnow.arrow import to_ipc, to_sf
from fakesnow.statement_type import SELECT

from lakegauge_sandbox.snowflake.session import Columns

_DML = 0x3000
_UTC = 1440  # offsets are sent in minutes, plus a day


def result(columns: Columns, rows: pa.Table) -> dict[str, Any]:
    told = {"rowtype": columns, "total": len(rows), "parameters": [{"name": "TIMEZONE", "value": "UTC"}]}
    if columns[0]["name"].startswith("number of rows"):
        counts = [[str(column[0]) for column in rows.columns]]
        return {**told, "statementTypeId": _DML, "queryResultFormat": "json", "rowset": counts}
    encoded = b64encode(to_ipc(_encoded(columns, rows))).decode() if len(rows) else ""
    return {**told, "statementTypeId": SELECT, "queryResultFormat": "arrow", "rowsetBase64": encoded}


def _encoded(columns: Columns, rows: pa.Table) -> pa.Table:
    """fakesnow's encoding, except for timestamps, whose NULLs it loses."""
    encoded = to_sf(rows, columns)
    for position, values in enumerate(rows.columns):
        if pa.types.is_timestamp(values.type):
            encoded = encoded.set_column(
                position, encoded.field(position), _split(values, encoded.field(position))
            )
    return encoded


def _split(times: pa.ChunkedArray, field: pa.Field) -> pa.StructArray:
    microseconds = times.cast(pa.timestamp("us", times.type.tz)).cast(pa.int64()).fill_null(0).to_numpy()
    seconds, fraction = divmod(microseconds, 10**6)
    parts = [seconds, fraction * 1000, [_UTC] * len(times)]
    arrays = [pa.array(values, part.type) for values, part in zip(parts, field.type, strict=False)]
    return pa.StructArray.from_arrays(
        arrays, fields=list(field.type), mask=pc.is_null(times).combine_chunks()
    )
