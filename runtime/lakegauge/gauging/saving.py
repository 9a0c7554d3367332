"""Save the rows behind some findings in one file, as Parquet or CSV."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from lakegauge.disk import replacing
from lakegauge.errors import SpecError
from lakegauge.metrics import ColumnType
from lakegauge.readers.spill import Block, Spill

CHECK_COLUMN = "lakegauge_check"
_FORMULA = r"^([=+\-@\t\r])"


def is_csv(path: Path) -> bool:
    if path.suffix.lower() not in (".csv", ".parquet"):
        raise SpecError(f"Rows are saved as Parquet or CSV, so end {path.name} with .parquet or .csv.")
    return path.suffix.lower() == ".csv"


def save_rows(path: Path, found: Sequence[tuple[str, Block]], spill: Spill) -> None:
    """Each block comes with its finding's title. A query's own columns are null in all other rows."""
    types = {CHECK_COLUMN: pa.string()}

    def tables() -> Iterator[pa.Table]:
        for title, block in found:
            rows = _without_intervals(spill.read(block))
            names = [
                it.name if types.setdefault(it.name, it.type) == it.type else f"{it.name} ({title})"
                for it in rows.schema
            ]
            types.update(zip(names, rows.schema.types, strict=True))
            yield rows.rename_columns(names).append_column(CHECK_COLUMN, pa.repeat(title, len(rows)))

    def complete(rows: pa.Table) -> pa.Table:
        columns = {
            name: rows[name] if name in rows.column_names else pa.nulls(len(rows), type)
            for name, type in types.items()
        }
        return _for_a_spreadsheet(pa.table(columns)) if is_csv(path) else pa.table(columns)

    for _ in tables():  # The file's columns must be known before its first row.
        pass
    writer = pyarrow.csv.CSVWriter if is_csv(path) else pyarrow.parquet.ParquetWriter
    with replacing(path) as file, writer(file, complete(pa.table({})).schema) as saved:
        for rows in tables():
            saved.write_table(complete(rows))


def _without_intervals(rows: pa.Table) -> pa.Table:
    """Parquet cannot hold them, so they become text."""
    columns = [_as_text(cells) if pa.types.is_interval(cells.type) else cells for cells in rows.columns]
    return pa.table(columns, rows.column_names)


def _as_text(cells: pa.ChunkedArray) -> pa.Array:
    return pa.array([None if it is None else str(it) for it in cells.to_pylist()], pa.string())


def _for_a_spreadsheet(rows: pa.Table) -> pa.Table:
    """A spreadsheet would run a text that starts as a formula does, unless a quote stands before it."""

    def harmless(cells: pa.Array) -> pa.Array:
        kind = ColumnType.of(cells.type).kind
        if kind in ("nested", "binary"):
            cells = _as_text(cells)
        elif kind != "string":
            return cells
        return pc.replace_substring_regex(cells.cast(pa.large_string()), _FORMULA, r"'\1")

    return pa.table(list(map(harmless, rows.columns)), harmless(pa.array(rows.column_names)).to_pylist())
