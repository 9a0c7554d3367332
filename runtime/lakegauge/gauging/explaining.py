"""Find a finding's rows again, and what they have in common."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from operator import add
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from lakegauge.checks import Finding, needs
from lakegauge.checks.causes import common_traits, moved_segments
from lakegauge.checks.needs import Need, Scope
from lakegauge.checks.predicates import Between, NoneOf, Predicate
from lakegauge.checks.verdict import RowsAtFault
from lakegauge.gauging.buckets import bucket_count, dealt
from lakegauge.gauging.failing_rows import failing_tables, filtered, spilled_parts
from lakegauge.gauging.samples import as_written, sample_of
from lakegauge.gauging.saving import save_rows
from lakegauge.gauging.scan.conditions import Faults, with_conditions
from lakegauge.gauging.scan.orphans import ParentKeys
from lakegauge.gauging.scan.predicates import split_rows
from lakegauge.gauging.source import MonitoredSource
from lakegauge.metrics import Profile, ProfileFold, find_column
from lakegauge.metrics.arrays import Array
from lakegauge.metrics.categories import segments, take_rows
from lakegauge.metrics.cells import plain, row_hashes
from lakegauge.readers import QueryReader, Reader, Scan
from lakegauge.readers.spill import Block
from lakegauge.spec.checks import Value
from lakegauge.spec.sql import mentioned
from lakegauge.warehouses.query import UNDATED

SAMPLE_ROWS = 5
_OF_VOLUME = ("rows", "rows change", "reconcile (rows)", "categories", "time covered")
_OF_NULLS = ("nulls", "null_share", "null_share drift")
_OF_VALUES = ("range", "scale", "distribution", "new values", "drift", "min", "max", "mean", "sum")

Pairs = Iterator[tuple[pa.Table, pa.Table]]
"""Rows at fault, and the rows to show for them. These differ for repeats, which are shown with the first."""


@dataclass(frozen=True)
class Explained:
    finding: Finding
    rows: int | None = None
    """How many rows were found. None where no single row is at fault."""
    which: str = "at fault"
    causes: tuple[str, ...] = ()
    sample: tuple[dict[str, str | None], ...] = ()

    def to_dict(self) -> dict[str, Any]:
        found = {"rows": self.rows, "causes": list(self.causes), "sample": list(self.sample)}
        return self.finding.to_dict() | {"title": self.finding.title} | found


@dataclass
class _Part:
    """Rows that were measured apart from the others: a window's, those with no time, or stray ones."""

    reader: Reader
    schema: pa.Schema
    blocks: list[Block]


@dataclass
class Explainer:
    """It reads the rows once, into the spill, and then goes through them for each finding."""

    source: MonitoredSource
    """With the bounds of the one window, if it has windows."""
    is_newest: bool
    """The newest window answers for other rows too, as far as each need's `Scope`."""
    load: Profile
    last_good: Callable[[], Profile | None]
    _parts: dict[Scope, list[_Part]] = field(default_factory=dict)
    _found: list[tuple[str, Block]] = field(default_factory=list)

    def explain(self, finding: Finding) -> Explained:
        sensitive = self.source.sensitive(self.load.columns)
        if finding.status == "unknown" or finding.check == "presence":
            return Explained(finding)
        if finding.check in _OF_VOLUME:
            then = None if finding.segment else self._last_good
            causes = moved_segments(self.load, then, sensitive) if then else []
            return Explained(finding, causes=tuple(causes))
        of_the_window = RowsAtFault(needs.RowCount(), is_sensitive=finding.column in sensitive)
        at_fault = finding.rows_at_fault or of_the_window
        need, which = self._need_for(finding, at_fault.need)
        if need is None:
            return Explained(finding)
        return replace(self._with_rows(finding, replace(at_fault, need=need)), which=which)

    def save(self, path: Path) -> None:
        """Write all the rows behind the findings that it has explained."""
        save_rows(path, self._found, self.source.spill)

    def _with_rows(self, finding: Finding, at_fault: RowsAtFault) -> Explained:
        need, spill, shown = at_fault.need, self.source.spill, self.source.shown(list(self.load.columns))
        parts = [self._examined(part, need, at_fault.segment) for part in self._parts_within(need.scope)]
        in_sql = mentioned(getattr(getattr(need, "predicate", need), "sql", None), shown)
        # The check's own columns are shown first, and are no cause.
        about = [name for name in (finding.column, need.by, *(need.columns or ()), *in_sql) if name]
        total: Profile | None = None
        sample: tuple[dict[str, str | None], ...] = ()
        for faulty, rows in (pair for part in parts for pair in self._faulty(need, part) if len(pair[0])):
            names = rows.column_names if isinstance(need, needs.FailingRows) else shown
            names = sorted(names, key=lambda name: name not in about)
            profile = ProfileFold()(faulty.select(names))
            total = total + profile if total else profile
            if names and not at_fault.is_sensitive:
                sample += sample_of(as_written(rows, names), SAMPLE_ROWS - len(sample))
                self._found.append((finding.title, spill.write(rows.select(names))))
        if total is None:
            return Explained(finding)
        blocks = [block for part in parts for block in part.blocks]
        everything = (ProfileFold()(spill.read(block).select(shown)) for block in blocks)
        causes = common_traits(total, reduce(add, everything), about) if blocks else []
        return Explained(finding, total.rows, causes=tuple(causes), sample=sample)

    def _need_for(self, finding: Finding, need: Need[Any]) -> tuple[Need[Any] | None, str]:
        """Learned limits and bounds on figures name no rows, so this picks the rows that moved them."""
        if isinstance(need, needs.BrokenRows | needs.Orphans | needs.FailingRows | needs.RepeatedKeys):
            return need, "at fault"
        if need.scope is Scope.TABLE:  # The last good load says nothing of the other windows' values.
            return None, "at fault"
        picked: Need[Any] | None = None
        column, which = finding.column, "at fault"
        if finding.check in ("duplicates", "duplicate_rows"):
            picked = needs.RepeatedKeys((column,) if column else None)
        elif column and finding.check in _OF_NULLS:
            picked, which = needs.NullCount(column), "with a null"
        elif column and finding.check == "zeros":
            picked, which = needs.BrokenRows(NoneOf(column, (0,))), "with a zero"
        elif column and finding.check in _OF_VALUES and (usual := self._as_before(column)):
            picked, which = needs.BrokenRows(usual), "with a value unlike any in the last good load"
        return picked and replace(picked, where=need.where, by=need.by, scope=need.scope), which

    def _as_before(self, name: str) -> Predicate | None:
        then = self._last_good and self._last_good.get(name)
        if not then or then.sensitive or not then.type.is_like(self.load.columns[name].type):
            return None
        if then.type.is_ordered and then.min is not None and not then.is_rounded:
            return Between(name, (str(then.min), str(then.max)))
        known, now = then.counts_by_key(), self.load.columns[name]
        if then.type.kind != "string" or not (then.distinct_is_exact and now.exact):
            return None
        # A value with few rows may have been among the rare ones, which a stored profile does not list.
        common = [key for key, rows in now.counts_by_key().items() if rows > then.count_error]
        new: list[Value] = [str(now.spell(key)) for key in common if key not in known]
        return NoneOf(name, tuple(new))

    def _parts_within(self, scope: Scope) -> list[_Part]:
        source = self.source
        scope = scope if source.bounds and self.is_newest else Scope.WINDOW
        if scope not in self._parts:
            match scope:
                case Scope.WINDOW:
                    parts = [self._read(source.rows(0))]
                case Scope.WITH_UNDATED:
                    parts = [*self._parts_within(Scope.WINDOW), self._read(source.rows(UNDATED))]
                case Scope.WITH_STRAYS:
                    parts = [*self._parts_within(Scope.WITH_UNDATED), *map(self._read, source.stray_rows())]
                case Scope.TABLE:
                    parts = [self._read(source.reader)]
            self._parts[scope] = parts
        return self._parts[scope]

    def _read(self, reader: Reader) -> _Part:
        def read(scan: Scan, faults: Faults) -> _Part:
            scan = scan.with_cells([find_column(name, scan.schema.names) for name in written])
            return _Part(
                reader, scan.schema, [self.source.spill.write(pa.table(it)) for it in scan.batches()]
            )

        rules = (it for it in self.source.monitor.checks if it.matches or it.values_in or it.values_not_in)
        written = [it.column for it in rules if it.column and self.load.get(it.column)]
        return with_conditions(reader, self.source.conditions, read)

    def _examined(self, part: _Part, need: Need[Any], segment: object) -> _Part:
        """Its rows that meet the need's filter, and are in this segment."""
        if not (need.where or need.by):
            return part
        spill, chosen = self.source.spill, []
        for rows in map(spill.read, part.blocks):
            rows = take_rows(rows, split_rows(need.where, rows)[0]) if need.where else rows
            pieces = dict(segments(rows, need.by)) if need.by else {segment: rows}
            chosen += [spill.write(pieces[segment])] if len(pieces.get(segment, ())) else []
        return replace(part, blocks=chosen)

    def _faulty(self, need: Need[Any], part: _Part) -> Pairs:
        source, tables = self.source, map(self.source.spill.read, part.blocks)
        found: Iterable[pa.Table]
        match need:
            case needs.RepeatedKeys():
                return self._repeats(need.key or tuple(self.load.columns), part.blocks)
            case needs.BrokenRows():
                found = (take_rows(rows, split_rows(need.predicate, rows)[1]) for rows in tables)
            case needs.NullCount():
                found = (_with_null(rows, need.column) for rows in tables)
            case needs.Orphans():
                found = ParentKeys(source, need, part.schema).orphans(part.blocks) if part.blocks else ()
            case needs.FailingRows() if isinstance(part.reader, QueryReader):
                found = failing_tables(source, need, filtered(part.reader, need.filter))
            case needs.FailingRows():
                pieces = spilled_parts(need, part.schema, source.spill, part.blocks)
                own = list(self.load.columns)
                found = (rows for it in pieces for rows in failing_tables(source, need, it.select(own)))
        return ((rows, rows) for rows in found)

    def _repeats(self, key: tuple[str, ...], blocks: Sequence[Block]) -> Pairs:
        def hashes(rows: pa.Table) -> Array:
            return row_hashes(rows.select(key))

        spill = self.source.spill
        for bucket in dealt(spill, blocks, bucket_count(blocks), hashes).values():
            rows = pa.concat_tables(map(spill.read, bucket))
            _, firsts, keys, copies = np.unique(
                hashes(rows), return_index=True, return_inverse=True, return_counts=True
            )
            repeated = np.flatnonzero(copies[keys] > 1)
            together = repeated[np.argsort(firsts[keys[repeated]], kind="stable")]
            yield take_rows(rows, np.setdiff1d(repeated, firsts)), take_rows(rows, together)

    @cached_property
    def _last_good(self) -> Profile | None:
        return self.last_good()


def _with_null(rows: pa.Table, column: str) -> pa.Table:
    return take_rows(rows, np.flatnonzero(plain(rows[column]).is_null()))
