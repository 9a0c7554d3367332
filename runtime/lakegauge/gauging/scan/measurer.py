"""Turn needs into folds, run them all in one scan, and turn their states into answers."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import pyarrow as pa

from lakegauge.checks import needs
from lakegauge.checks.measurements import Unanswered
from lakegauge.checks.needs import BrokenCount, Need
from lakegauge.checks.predicates import Condition
from lakegauge.checks.verdict import CannotTellError
from lakegauge.engines import EngineChoice, is_local, run_folds
from lakegauge.engines.folding import Folded
from lakegauge.gauging.buckets import count_repeats
from lakegauge.gauging.failing_rows import count_failing, spilled_parts
from lakegauge.gauging.samples import sample_of
from lakegauge.gauging.scan import folds
from lakegauge.gauging.scan.conditions import FAILED_ON_A_ROW, Faults, with_conditions
from lakegauge.gauging.scan.orphans import ParentKeys
from lakegauge.gauging.scan.predicates import AS_WRITTEN
from lakegauge.gauging.source import Answers, MonitoredSource, Needs, own_columns, read_answer
from lakegauge.metrics import Fold, ProfileFold, find_column
from lakegauge.metrics.categories import Groups
from lakegauge.readers import Scan
from lakegauge.readers.spill import Block

_SPILLING = (needs.RepeatedKeys, needs.Orphans, needs.FailingRows)


class Measured(NamedTuple):
    schema: pa.Schema
    answers: Answers
    notes: tuple[str, ...] = ()
    is_profiled_in_sql: bool = False


def scan_all(
    source: MonitoredSource, needs_of: Callable[[pa.Schema], Needs], engine: EngineChoice
) -> Measured:
    """A file's columns are known only once it is open, so the needs are given as a function of them."""

    def read(scan: Scan, faults: Faults) -> Measured:
        answers = _Measurer(source, scan, faults).answers(needs_of(scan.schema), engine)
        return Measured(scan.schema, answers, scan.notes)

    return with_conditions(source.numbered_rows(), source.conditions, read)


def scan_for(source: MonitoredSource, wanted: Needs, engine: EngineChoice) -> Answers:
    """Only the columns that these needs take are read."""

    def read(scan: Scan, faults: Faults) -> Answers:
        return _Measurer(source, scan, faults).answers(wanted, engine)

    names = [name for need in wanted for name in (*(need.columns or ()), need.by)]
    own = [name for name in names if name and not Condition.is_column(name)]
    own += [source.time_column] if source.bounds else []
    columns = None if any(need.columns is None for need in wanted) else own
    return with_conditions(source.numbered_rows(), _conditions(wanted), read, columns) if wanted else {}


def _conditions(wanted: Needs) -> list[Condition]:
    return list(dict.fromkeys(each for need in wanted for each in need.conditions))


class _Measurer:
    def __init__(self, source: MonitoredSource, scan: Scan, faults: Faults) -> None:
        self._source, self._spill, self._scan, self._faults = source, source.spill, scan, faults
        self._own = tuple(own_columns(scan.schema))
        self._parents: dict[Need[Any], ParentKeys] = {}

    def answers(self, wanted: Needs, engine: EngineChoice) -> Answers:
        sound = [need for need in wanted if self._faults.keys().isdisjoint(need.conditions)]
        fold_of = {need: self._fold(need) for need in sound}
        failures: dict[Condition, Fold] = {
            each: folds.CountFailed(each.column) for each in _conditions(sound)
        }
        rules = (need.predicate for need in sound if isinstance(need, needs.BrokenRows))
        scan = self._scan.with_cells([rule.column for rule in rules if isinstance(rule, AS_WRITTEN)])
        # A cluster's workers cannot write to this disk, so there the spills take a pass of their own.
        here = [] if is_local(scan, engine) else [fold_of[it] for it in sound if isinstance(it, _SPILLING)]
        anywhere = [fold for fold in (*fold_of.values(), *failures.values()) if fold not in here]
        states = self._states(scan, anywhere, engine) | self._states(scan, here, "native")

        def answer(need: Need[Any], number: int) -> Any:
            for each in need.conditions:
                if each in self._faults or (each in failures and states[failures[each]][number]):
                    return Unanswered(self._faults.get(each, FAILED_ON_A_ROW))
            return self._answer(need, states[fold_of[need]][number])

        return {need: {number: answer(need, number) for number in self._source.numbers} for need in wanted}

    def _states(self, scan: Scan, some: list[Fold], engine: EngineChoice) -> dict[Fold, dict[int, Any]]:
        """Each fold's state in each window."""
        source, some = self._source, list(dict.fromkeys(some))
        if not some:
            return {}
        if source.bounds:
            times = scan.schema.field(find_column(source.time_column, scan.schema.names))
            [groups] = run_folds(scan, [folds.PerWindow.of(times, source.bounds, some)], engine)
            no_rows = Folded.of(pa.Table.from_batches([], scan.schema), some)
            found = {number: groups.states.get(number, no_rows).states for number in source.numbers}
        else:
            found = {0: run_folds(scan, some, engine)}
        return {fold: {n: states[place] for n, states in found.items()} for place, fold in enumerate(some)}

    def _fold(self, need: Need[Any]) -> Fold:
        fold: Fold
        match need:
            case needs.LoadProfile():
                by = self._source.drift_by(self._own)
                fold = folds.OfColumns(need.only or self._own, ProfileFold.of(self._scan.schema, by=by))
            case needs.RowCount():
                fold = len
            case needs.OfColumn():
                fold = folds.OfColumns((need.column,), ProfileFold())
            case needs.BrokenRows():
                shown = self._source.shown(self._own, first=need.predicate.column)
                fold = folds.CountBroken(need.predicate, need.sample, tuple(shown))
            case needs.RepeatedKeys():
                fold = folds.SpillKeys(need.key or self._own, self._spill)
            case needs.Orphans():
                columns = dict.fromkeys([*need.key, *(self._source.shown(self._own) if need.sample else ())])
                fold = folds.SpillRows(tuple(columns), self._spill, with_key=need.key)
            case needs.FailingRows():
                fold = folds.SpillRows(self._own, self._spill)
        fold = fold if need.by is None else folds.PerSegment(need.by, fold)
        return fold if need.where is None else folds.Where(need.where, fold)

    def _answer(self, need: Need[Any], state: Any) -> Any:
        match need, state:
            case _, Groups():
                return replace(
                    state, states={raw: self._answer(need, it) for raw, it in state.states.items()}
                )
            case needs.LoadProfile(), _:
                return replace(state, snapshot=self._scan.snapshot)
            case needs.OfColumn(), _:
                return read_answer(need, self._source.withheld(state), self._scan.schema)
            case needs.RepeatedKeys(), _:
                return count_repeats(self._spill, state)
            case needs.Orphans() as orphans, _:
                return self._orphans(orphans, state)
            case needs.FailingRows() as failing, _:
                schema = pa.schema(map(self._scan.schema.field, self._own))
                return count_failing(
                    self._source, failing, spilled_parts(failing, schema, self._spill, state)
                )
        return state

    def _orphans(self, need: needs.Orphans, blocks: list[Block]) -> BrokenCount | Unanswered:
        parent = self._parents.setdefault(need, ParentKeys(self._source, need, self._scan.schema))
        found = BrokenCount(sum(block.rows for block in blocks))
        try:
            for rows in parent.orphans(blocks):
                sample = sample_of(rows.select(self._source.shown(rows.column_names)), need.sample)
                found += BrokenCount(0, len(rows), sample, need.sample)
        except CannotTellError as reason:
            return Unanswered(str(reason))
        return found
