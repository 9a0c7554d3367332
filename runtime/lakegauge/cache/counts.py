"""Checking that the cache got as many rows as the source sent, and as many values in each column."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256

from lakegauge.cache.errors import CacheError
from lakegauge.cache.plan import LoadPlan
from lakegauge.warehouses import Session
from lakegauge.warehouses.bulk.wire import LOSS_MARKS, MARKS

_LOSSES = {
    "empty": "has empty values, which would become NULL",
    "too_long": "has values that are too long, and would become NULL",
    "out_of_range": "has values out of range, which would become NULL",
    "digits": "has values whose last digits would be lost",
    "offset": "has values whose offset from UTC would be lost, though not their instant",
}


@dataclass(frozen=True)
class Counts:
    """Its `repr` goes into the fingerprints that ledgers hold, so its names may not change."""

    rows: int
    values: Sequence[int]
    """Of each column, without its NULLs."""


def sent_counts(session: Session, plan: LoadPlan, unloaded_rows: int) -> Counts:
    """Read the source's marks in the staging table, and refuse a loss that was not accepted."""
    marks = [f"{plan.table.loader.substring}({MARKS}, {n + 1}, 1)" for n in range(len(plan.mapping.pairs))]
    rows, marked, *found = session.aggregates(
        [
            "SUM(copies)",
            f"SUM(CASE WHEN {MARKS} IS NULL THEN 0 ELSE copies END)",
            *(f"SUM(CASE WHEN {mark} = '1' THEN copies ELSE 0 END)" for mark in marks),
            *(f"MAX({mark})" for mark in marks),
        ],
        f"(SELECT {MARKS}, COUNT(*) AS copies FROM {plan.staging} GROUP BY {MARKS}) m",
    )
    if (rows or 0) != unloaded_rows:
        raise CacheError(
            f"The source unloaded {unloaded_rows:,} rows, but {rows or 0:,} arrived. Load again."
        )
    if marked != rows:
        raise CacheError("The rows arrived without their values. `lakegauge doctor` tests this route.")
    _refuse_losses(plan, found[len(marks) :])
    return Counts(unloaded_rows, [int(count or 0) for count in found[: len(marks)]])


def arrived_counts(session: Session, plan: LoadPlan) -> Counts:
    """After the INSERT. Appended rows cannot be told from old ones, so they are counted on their way in."""
    rows = f"({plan.new_rows}) n" if plan.cache.mode == "append" else f"{plan.table}{plan.replaced_rows}"
    counted = [f"COUNT({name})" for name in ["*", *plan.filled_columns]]
    total, *values = map(int, session.aggregates(counted, rows))
    return Counts(total, values)


def require_equal(plan: LoadPlan, sent: Counts, arrived: Counts) -> None:
    if arrived.rows != sent.rows:
        hint = (
            "the filter means something else there" if plan.replaced_rows else "someone else is writing to it"
        )
        raise CacheError(
            f"{sent.rows:,} rows were sent, but {plan.cache.target} would gain {arrived.rows:,}: {hint}."
        )
    differing = [
        f"{pair.sent.name} ({had:,} sent, {has:,} arrived)"
        for pair, had, has in zip(plan.mapping.pairs, sent.values, arrived.values, strict=True)
        if had != has
    ]
    if differing:
        raise CacheError(
            f"Values were lost on the way in {', '.join(differing)}. Cast them in a view or a query."
        )


def content_digest(session: Session, plan: LoadPlan, sent: Counts) -> str:
    """Tells a retry's rows from new ones, by their counts and each column's extremes."""
    columns = [f"C{number + 1}" for number in range(len(plan.mapping.pairs))]
    extremes = session.aggregates(
        [f"{end}({c})" for c in columns for end in ("MIN", "MAX")], str(plan.staging)
    )
    return sha256(repr((sent, extremes)).encode()).hexdigest()[:32]


def _refuse_losses(plan: LoadPlan, highest_marks: Sequence[str | None]) -> None:
    found = {
        pair.sent.name: loss
        for pair, highest in zip(plan.mapping.pairs, highest_marks, strict=True)
        for loss, mark in LOSS_MARKS.items()
        if mark == highest
    }
    if found:
        losses = "; ".join(f"{name} {_LOSSES[loss]}" for name, loss in found.items())
        accepting = ", ".join(f"{name}: [{loss}]" for name, loss in found.items())
        raise CacheError(
            f"{plan.cache.target} cannot hold all that the source has: {losses}. "
            f"Change them in a view or a query, or set accept_losses: {{{accepting}}}."
        )
