"""What PostgreSQL and Redshift, which descends from it, have in common."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import pyarrow as pa

from lakegauge.warehouses.contract import TEXT_LEFT_OUT

# information_schema shows no key to a user who may only select, and Redshift cannot unnest an array.
KEYS_SQL = """
SELECT s.nspname, t.relname, k.conname, n, CAST(k.contype AS VARCHAR), c.attname,
  ps.nspname, pt.relname, pc.attname
FROM pg_constraint k CROSS JOIN generate_series(1, 32) positions(n)
JOIN pg_class t ON t.oid = k.conrelid JOIN pg_namespace s ON s.oid = t.relnamespace
JOIN pg_attribute c ON c.attrelid = k.conrelid AND c.attnum = k.conkey[n]
LEFT JOIN pg_class pt ON pt.oid = k.confrelid LEFT JOIN pg_namespace ps ON ps.oid = pt.relnamespace
LEFT JOIN pg_attribute pc ON pc.attrelid = k.confrelid AND pc.attnum = k.confkey[n]
WHERE k.contype IN ('p', 'u', 'f')"""
OUT_OF_RANGE = "a value is beyond the range of its type in Python or Arrow. Cast it in the query."

# These classes of SQLSTATE speak of the statement or the session. Any other may quote a row.
_TELLS_NO_DATA = ("08", "0A", "25", "28", "2B", "3D", "3F", "40", "42", "53", "54", "55", "57")


def explain_sqlstate(code: str, message: str | None, log: str) -> tuple[str, str]:
    if code.startswith(_TELLS_NO_DATA):
        return f"{message} ({code}).", code
    return f"error {code}. {TEXT_LEFT_OUT}: see {log}.", code


def as_batches(rows: Iterator[Sequence[Any]], size: int, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    while batch := list(islice(rows, size)):
        yield pa.record_batch(list(map(_array, zip(*batch, strict=True), schema.types)), schema=schema)


def _array(values: Sequence[Any], kind: pa.DataType) -> pa.Array:
    """A decimal may be wanted as a float, and a value of any type as text."""
    wanted = {pa.float64(): float, pa.string(): str}.get(kind)
    if wanted and not isinstance(next((it for it in values if it is not None), None), wanted):
        values = [value if value is None else wanted(value) for value in values]
    return pa.array(values, kind)
