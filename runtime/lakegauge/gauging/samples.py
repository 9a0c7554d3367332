"""A few rows as text, to show in a finding."""

from collections.abc import Sequence

import pyarrow as pa

from lakegauge.readers.columns import cells_of

_LONGEST_CELL = 200


def as_written(rows: pa.Table, names: Sequence[str]) -> pa.Table:
    """These columns, with a text file's own cells where the rows have them."""
    written = [cells_of(name) if cells_of(name) in rows.column_names else name for name in names]
    return rows.select(written).rename_columns(names)


def sample_of(rows: pa.Table, most: int) -> tuple[dict[str, str | None], ...]:
    columns = list(zip(rows.column_names, rows.columns, strict=True))
    return tuple({name: _cell_text(cells[n]) for name, cells in columns} for n in range(min(most, len(rows))))


def _cell_text(cell: pa.Scalar) -> str | None:
    try:
        return str(cell)[:_LONGEST_CELL] if cell.is_valid else None
    except (OverflowError, ValueError):  # a time past the year 9999, or text that is not UTF-8
        return "(cannot be shown)"
