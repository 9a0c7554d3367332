"""The folds that answer needs, and those that apply other folds to some of the rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lakegauge.checks.estimates import position
from lakegauge.checks.measurements import Unanswered
from lakegauge.checks.needs import BrokenCount
from lakegauge.checks.predicates import Condition, Predicate
from lakegauge.checks.verdict import CannotTellError
from lakegauge.engines.folding import Folded
from lakegauge.gauging.samples import as_written, sample_of
from lakegauge.gauging.scan.conditions import FAILED
from lakegauge.gauging.scan.orphans import has_key
from lakegauge.gauging.scan.predicates import split_rows
from lakegauge.metrics import ColumnType, Fold, Profile, ProfileFold
from lakegauge.metrics.arrays import Array, integers
from lakegauge.metrics.categories import Groups, grouped_rows, segments, take_rows
from lakegauge.metrics.cells import cell_hashes, plain, raw_values
from lakegauge.metrics.folds import Map
from lakegauge.readers.columns import Spans, as_bound
from lakegauge.readers.spill import Block, Spill
from lakegauge.warehouses.query import UNDATED


@dataclass(frozen=True)
class OfColumns:
    columns: tuple[str, ...]
    fold: ProfileFold

    def __call__(self, batch: pa.Table) -> Profile:
        return self.divided(batch, map)

    def divided(self, batch: pa.Table, map: Map) -> Profile:
        return self.fold.divided(batch.select(self.columns), map)


@dataclass(frozen=True)
class CountFailed:
    column: str

    def __call__(self, batch: pa.Table) -> int:
        return int(pc.sum(pc.equal(batch[self.column], FAILED), min_count=0).as_py())


@dataclass(frozen=True)
class SpillRows:
    """Its state is the list of blocks that it wrote."""

    columns: tuple[str, ...]
    spill: Spill
    with_key: tuple[str, ...] = ()
    """Rows with a null in any of these are left out."""

    def __call__(self, batch: pa.Table) -> list[Block]:
        rows = batch.select(self.columns)
        rows = take_rows(rows, np.flatnonzero(has_key(rows, self.with_key))) if self.with_key else rows
        return [self.spill.write(rows)] if len(rows) else []


@dataclass(frozen=True)
class SpillKeys:
    key: tuple[str, ...]
    spill: Spill

    def __call__(self, batch: pa.Table) -> list[Block]:
        keys = pa.table({str(place): _comparable(batch[name]) for place, name in enumerate(self.key)})
        return [self.spill.write(keys)] if len(batch) else []


@dataclass(frozen=True)
class CountBroken:
    predicate: Predicate
    sample: int
    shown: tuple[str, ...]

    def __call__(self, batch: pa.Table) -> BrokenCount | Unanswered:
        try:
            meeting, broken = split_rows(self.predicate, batch)
        except CannotTellError as reason:
            return Unanswered(str(reason))
        rows = (as_written(batch.slice(row, 1), self.shown) for row in broken[: self.sample])
        sample = tuple(each for row in rows for each in sample_of(row, 1))
        return BrokenCount(len(meeting) + len(broken), len(broken), sample, self.sample)


@dataclass(frozen=True)
class Where:
    condition: Condition
    fold: Fold

    def __call__(self, batch: pa.Table) -> Any:
        return self.fold(take_rows(batch, split_rows(self.condition, batch)[0]))


@dataclass(frozen=True)
class PerSegment:
    by: str
    fold: Fold

    def __call__(self, batch: pa.Table) -> Groups:
        return Groups({raw: self.fold(rows) for raw, rows in segments(batch, self.by)}, self.by)


@dataclass(frozen=True, eq=False)
class PerWindow:
    """Its state has a group for each window that has rows. Every row must be in a window, or have no time."""

    column: str
    starts: Array
    """Of each window but the first, as raw values of the column."""
    folds: Sequence[Fold]

    @classmethod
    def of(cls, field: pa.Field, bounds: Spans, folds: Sequence[Fold]) -> "PerWindow":
        type = ColumnType.of(field.type)
        starts = [as_bound(start, field) for start, _ in bounds[1:]] if type.kind != "null" else []
        return cls(
            field.name, integers(np.array([int(type.raw(position(it))) for it in starts], object)), folds
        )

    def __call__(self, batch: pa.Table) -> Groups:
        return self.divided(batch, map)

    def divided(self, batch: pa.Table, map: Map) -> Groups:
        narrowest = np.min_scalar_type(UNDATED - len(self.starts))  # which sorts fastest
        cells, numbers = plain(batch[self.column]), np.full(len(batch), UNDATED, narrowest)
        if cells.null_count < len(cells):
            times = raw_values(cells.drop_null(), ColumnType.of(cells.type))
            # Of windows with the same start, as when clocks go back, the last takes the rows.
            numbers[np.asarray(cells.is_valid())] = np.searchsorted(self.starts, times, side="right")
        return Groups({n: Folded.of(rows, self.folds, map) for n, rows in grouped_rows(batch, numbers)})


def _comparable(column: pa.ChunkedArray) -> pa.Array:
    type = ColumnType.of(column.type)
    if type.kind in ("float", "nested", "null"):
        # Arrow groups floats by their bits, and nested values not at all. A float's hash is one to one.
        return pa.array(cell_hashes(column))
    return plain(column).cast(pa.binary()) if type.is_text else plain(column)  # large binary groups slowly
