"""Run a user's `failing_rows` query: in its warehouse, or on a file's spilled rows."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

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
from lakegauge.spec.sql import mentioned, parse, unchanged_columns
from lakegauge.warehouses import check_sql

_PLAIN_CLAUSES = ("expressions", "from_", "where", "group", "having", "qualify", "order")


def filtered(rows: Reader, condition: str | None) -> QueryReader:
    assert isinstance(rows, QueryReader)
    return rows.derived(lambda query: check_sql.filtered(query, condition))


def spilled_parts(
    need: FailingRows, schema: pa.Schema, spill: Spill, blocks: Sequence[Block]
) -> Iterator[QueryReader]:
    """The rows in parts that fit in memory, if the query compares only rows that share a key. Else in one."""
    grouping = _shared_columns(need.sql) if bucket_count(blocks) > 1 else set()
    # DuckDB takes some nested values for equal that Arrow tells apart, such as 30 days and a month.
    key = [
        it.name for it in schema if it.name.casefold() in grouping and ColumnType.of(it.type).kind != "nested"
    ]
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
                broken = result.count()
                shown = _showable(source, need, rows) if broken and len(found.sample) < need.sample else []
                first = result.select(shown).derived(lambda query: query.first(need.sample))
                found += BrokenCount(
                    rows.count(), broken, sample_of(first.table(), need.sample) if shown else ()
                )
    except CannotTellError as reason:
        return Unanswered(str(reason))
    return found


def failing_tables(source: MonitoredSource, need: FailingRows, rows: QueryReader) -> Iterator[pa.Table]:
    """All the rows that the query gives, in the columns that may be shown."""
    result, shown = _result(need, rows), _showable(source, need, rows)
    chosen = result.select(shown) if shown else result.derived(lambda query: query.select("1 AS n"))
    with chosen.open() as scan:
        yield from (pa.table(batch).select(shown) for batch in scan.batches())


def _shared_columns(sql: str) -> set[str]:
    """The columns in which all rows agree that a query compares: by GROUP BY, or else by PARTITION BY."""
    from sqlglot import exp

    query = parse(sql, is_query=True)
    source = query.args.get("from_")
    if not (source and _has_only(query, *_PLAIN_CLAUSES) and _has_only(source.this, "this", "alias")):
        return set()
    if len([*query.find_all(exp.Query, exp.Table)]) != 2 or any(
        it.columns for it in query.find_all(exp.TableAlias)
    ):
        return set()
    keys = [window.args.get("partition_by") or [] for window in query.find_all(exp.Window)]
    if group := query.args.get("group"):
        if not _has_only(group, "expressions", "all"):
            return set()
        places = dict(enumerate(query.expressions, start=1))
        terms = query.expressions if group.args.get("all") else group.expressions
        keys.append([places.get(it.to_py(), it) if it.is_int else it for it in terms])
    renamed = {it.alias.casefold() for it in query.find_all(exp.Alias)}
    names = [
        {it.name.casefold() for it in key if isinstance(it, exp.Column) and not it.table} for key in keys
    ]
    return set.intersection(*names) - renamed if names else set()


def _has_only(node: Any, *clauses: str) -> bool:
    return all(name in clauses for name, clause in node.args.items() if clause)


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
