"""Statements that count rows: those that meet conditions, repeat a key, or lack a parent."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import pyarrow as pa

from lakegauge.gauging.samples import sample_of
from lakegauge.gauging.sql.predicates import EVERY_ROW, NO_ROW, SqlRule
from lakegauge.gauging.sql.rows import Group, NotInSqlError, Rows, SourceColumn
from lakegauge.metrics.categories import SEGMENT_LIMIT

_WIDEST = 300
"""Oracle takes 1,000 expressions in a select, and fewer if their states outgrow a block."""


def count_rows(rows: Rows, conditions: Iterable[str]) -> dict[Group, dict[str, int]]:
    """How many rows of each group meet each condition, from as few scans as can hold them."""
    asked = [each for each in dict.fromkeys([EVERY_ROW, *conditions]) if each != NO_ROW]
    counts: dict[Group, dict[str, int]] = {}
    for start in range(0, len(asked), _WIDEST):
        named = {f"lg_{n}": each for n, each in enumerate(asked[start : start + _WIDEST])}
        result = rows.aggregate(rows.query, [f"{_count(each)} AS {name}" for name, each in named.items()])
        if rows.by:  # one more than is allowed is enough to refuse them
            result = result.first((rows.windows or 1) * (SEGMENT_LIMIT + 1) + 1)
        for group, found in rows.results(result, dict.fromkeys(named, pa.int64())):
            known = counts.setdefault(group, dict.fromkeys([NO_ROW, *asked], 0))
            known |= {each: found[name][0].as_py() for name, each in named.items()}
    return counts


def _count(condition: str) -> str:
    return "COUNT(*)" if condition == EVERY_ROW else f"COUNT(CASE WHEN {condition} THEN 1 END)"


def count_repeats(rows: Rows, key: Sequence[str]) -> dict[Group, int]:
    """A window with no repeats may be left out, but no segment is."""
    keys = [rows.columns[name].key for name in key]
    copies = rows.aggregate(
        rows.query, ["COUNT(*) AS lg_copies"], keys, "" if rows.by else "HAVING COUNT(*) > 1"
    )
    result = rows.aggregate(copies, ["COALESCE(SUM(lg_copies - 1), 0) AS lg_repeats"])
    found = rows.results(result, {"lg_repeats": pa.int64()})
    return {group: part["lg_repeats"][0].as_py() for group, part in found}


def with_parents(
    rows: Rows, key: Sequence[str], parents: Rows, parent_key: Sequence[str]
) -> tuple[Rows, SqlRule]:
    """The rows with their parents' keys joined on, and the rule that an orphan breaks."""
    pairs = [(rows.columns[a], parents.columns[b]) for a, b in zip(key, parent_key, strict=True)]
    ours, theirs = rows.query.binds, parents.query.binds
    binds = {name.lower(): value for name, value in ours.items()}
    if any(binds.get(name.lower(), value) != value for name, value in theirs.items()):
        raise NotInSqlError
    if not all(_compare_alike(*pair) for pair in pairs):
        raise NotInSqlError
    known = ", ".join(f"{parent.key} AS lg_parent_{n}" for n, (_, parent) in enumerate(pairs))
    keys = rows.query.dialect.subquery(parents.query.select(f"DISTINCT {known}").sql)
    matches = " AND ".join(f"{child.key} = p.lg_parent_{n}" for n, (child, _) in enumerate(pairs))
    joined = rows.query.select("q.*, p.lg_parent_0", f"LEFT JOIN {keys} p ON {matches}").with_binds(theirs)
    has_key = " AND ".join(f"{child.value} IS NOT NULL" for child, _ in pairs)
    return replace(rows, query=joined), SqlRule(has_key, f"{has_key} AND lg_parent_0 IS NULL")


def _compare_alike(child: SourceColumn, parent: SourceColumn) -> bool:
    """Each database has its own way to compare text with a number, or a float with a decimal."""
    return child.type == parent.type or {child.type.kind, parent.type.kind} <= {"integer", "decimal"}


def samples(rows: Rows, shown: Sequence[str], size: int) -> dict[Group, tuple[dict[str, str | None], ...]]:
    """A few rows of each group."""
    if not shown:
        return {}
    columns = {f"lg_{n}": rows.columns[name] for n, name in enumerate(shown)}
    terms = [f"{column.name} AS {alias}" for alias, column in columns.items()]
    if labels := ", ".join(rows.labels):
        place = f"ROW_NUMBER() OVER (PARTITION BY {labels} ORDER BY {labels}) AS lg_place"
        first = rows.select(rows.query, [*terms, place]).select("*", f"WHERE lg_place <= {size}")
    else:
        first = rows.select(rows.query, terms).first(size)
    found = rows.results(first, {alias: column.field.type for alias, column in columns.items()})
    return {group: sample_of(part.select(list(columns)).rename_columns(shown), size) for group, part in found}
