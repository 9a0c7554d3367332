"""Run a user's `failing_rows` query: in its warehouse, or on a file's spilled rows."""

from collections.abc import Iterable, Iterator, Sequence

import pyarrow as pa

from lakegauge.checks.measurements import Unanswered
from lakegauge.checks.needs import BrokenCount, FailingRows
from lakegauge.checks.verdict import CannotTellError
from lakegauge.gauging.buckets import bucket_count, dealt, spilled_reader
from lakegauge.gauging.samples import sample_of
from lakegauge.gauging.source import MonitoredSource, blaming_the_sql
from lakegauge.metrics import ColumnType
from lakegauge.metrics.cells import row_hashes
from lakegauge.readers import QueryReader, Reader
from lakegauge.readers.spill import Block, Spill
from lakegauge.spec.sql import grouping_columns, mentioned, unchanged_columns
from lakegauge.warehouses import check_sql


def filtered(rows: Reader, condition: str | None) -> QueryReader:
    assert isinstance(rows, QueryReader)
    return rows.derived(lambda query: check_sql.filtered(query, condition))


def spilled_parts(
    need: FailingRows, schema: pa.Schema, spill: Spill, blocks: Sequence[Block]
) -> Iterator[QueryReader]:
    """The rows in parts that fit in memory, if the query compares only rows that share a key. Else in one."""
    grouping = grouping_columns(need.sql) if bucket_count(blocks) > 1 else set()
    # DuckDB takes some nested values for equal that Arrow tells apart, such as 30 days and a month.
    plain = (field.name for field in schema if ColumnType.of(field.type).kind != "nested")
    key = [name for name in plain if name.casefold() in grouping]
    has_twins = len({name.casefold() for name in schema.names}) < len(schema)
    count = bucket_count(blocks) if key and not has_twins else 1
    buckets = dealt(spill, blocks, count, lambda rows: row_hashes(rows.select(key)))
    return (spilled_reader(spill, schema, bucket) for bucket in buckets.values() or [[]])


def count_failing(
    source: MonitoredSource, need: FailingRows, parts: Iterable[QueryReader]
) -> BrokenCount | Unanswered:
    found = BrokenCount(sample_size=need.sample)
    try:
        with blaming_the_sql():
            for rows in parts:
                result = _result(need, rows)
                found += BrokenCount(rows.count(), broken := result.count())
                if broken and len(found.sample) < need.sample and (shown := _showable(source, need, rows)):
                    first = result.select(shown).derived(lambda query: query.first(need.sample))
                    found += BrokenCount(sample=sample_of(first.table(), need.sample))
    except CannotTellError as reason:
        return Unanswered(str(reason))
    return found


def failing_tables(source: MonitoredSource, need: FailingRows, rows: QueryReader) -> Iterator[pa.Table]:
    """All the rows that the query gives, in the columns that may be shown."""
    result, shown = _result(need, rows), _showable(source, need, rows)
    chosen = result.select(shown) if shown else result.derived(lambda query: query.select("1 AS n"))
    with chosen.open() as scan:
        yield from (pa.table(batch).select(shown) for batch in scan.batches())


def _result(need: FailingRows, rows: QueryReader) -> QueryReader:
    return rows.derived(lambda query: check_sql.over(query, need.sql))


def _showable(source: MonitoredSource, need: FailingRows, rows: QueryReader) -> list[str]:
    """A query can carry a sensitive value into a column of any name, so only plain ones are shown."""
    names, sensitive = _result(need, rows).schema().names, source.monitor.sensitive
    names = [name for name in names if names.count(name) == 1]  # a join can give a name twice
    if not sensitive:
        return names
    plain = [] if mentioned(need.sql, sensitive) else source.shown(rows.schema().names)
    return [name for name in unchanged_columns(need.sql, names, rows.warehouse.dialect.name) if name in plain]
