"""Count the rows in many spans of time, which costs far less than measuring them."""

from lakegauge.engines import run_folds
from lakegauge.gauging.scan.folds import PerWindow
from lakegauge.readers import QueryReader, Reader
from lakegauge.readers.columns import Spans
from lakegauge.warehouses.query import WINDOW


def count_rows(reader: Reader, column: str, spans: Spans) -> list[int]:
    """Only that column is read, and a warehouse counts it itself."""
    if isinstance(reader, QueryReader):
        with reader.warehouse.connect(read_only=True) as session:
            numbered = reader.numbered(column, spans).query(session)
            query = numbered.select(f"{WINDOW}, COUNT(*) AS lg_rows", f"GROUP BY {WINDOW}")
            counts = {int(number): int(count) for number, count in session.rows(query.sql, query.binds)}
    else:
        with reader.within_any(column, spans).select([column]).open() as scan:
            [groups] = run_folds(scan, [PerWindow.of(scan.schema.field(0), spans, [])], "native")
        counts = {number: folded.rows for number, folded in groups.states.items()}
    return [counts.get(number, 0) for number in range(len(spans))]
