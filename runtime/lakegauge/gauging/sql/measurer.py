"""Answer needs in SQL. What cannot be answered exactly is left out, for the measurer that reads rows."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from typing import Any

import pyarrow as pa

from lakegauge.checks import needs
from lakegauge.checks.measurements import Unanswered
from lakegauge.checks.needs import BrokenCount, Need
from lakegauge.checks.predicates import Condition
from lakegauge.checks.verdict import CannotTellError
from lakegauge.errors import SpecError, WarehouseError
from lakegauge.gauging.source import Answers, MonitoredSource, Needs, blaming_the_sql, read_answer
from lakegauge.gauging.sql.columns import profile_column
from lakegauge.gauging.sql.counts import count_repeats, count_rows, samples, with_parents
from lakegauge.gauging.sql.predicates import EVERY_ROW, NO_ROW, RuleWriter, SqlRule
from lakegauge.gauging.sql.rows import Group, NotInSqlError, Rows
from lakegauge.gauging.sql.statements import Statements, StoppedError
from lakegauge.metrics import Column, Profile, ProfileFold, find_column
from lakegauge.metrics.categories import Groups
from lakegauge.metrics.duplicates import Duplicates
from lakegauge.metrics.value_keys import segment_key
from lakegauge.readers import QueryReader
from lakegauge.warehouses.query import Query

log = logging.getLogger(__name__)

COUNTED = (needs.RowCount, needs.NullCount, needs.BrokenRows)
"""The needs that can share a statement."""
_TOO_SLOW = Unanswered("the warehouse stopped its statement, as it does at its own time limit")
_LEFT_TO_THE_SCAN = "Reading rows for %s, which could not be measured in SQL. %s"


@contextmanager
def sql_measurer(
    source: MonitoredSource, show: Callable[[Query], object] | None = None
) -> Iterator["SqlMeasurer"]:
    """One session measures it all. With `show`, each statement is given to that and is not run."""
    assert isinstance(source.reader, QueryReader)
    with source.reader.warehouse.connect(read_only=True) as session:
        session.begin_reading()
        yield SqlMeasurer(source, Statements(session, show))


class SqlMeasurer:
    def __init__(self, source: MonitoredSource, statements: Statements) -> None:
        self.source, self.statements, self.session = source, statements, statements.session
        self._rows = self._numbered_rows()
        self.schema = pa.schema(column.field for column in self._rows.columns.values())
        # Several needs may ask for the same segments, or for figures of the same column.
        self._segmented, self._column = cache(self._with_segments), cache(self._profile_column)

    def answers(self, wanted: Needs) -> Answers:
        """Of each need that could be answered."""
        # The counts that have the same segments share a statement. Any other need has its own.
        statements: dict[object, Needs] = defaultdict(list)
        for need in dict.fromkeys(wanted):
            statements[need.by if isinstance(need, COUNTED) else need].append(need)
        return {need: it for sharing in statements.values() for need, it in self._attempt(sharing).items()}

    def profiles(self) -> dict[int, Profile]:
        """Each window's, less the columns that cannot be measured here. Empty if it takes whole rows."""
        by, whole, parts = self.source.drift_by(self.schema.names), None, {}
        with self._or_left_to_the_scan("the profile"):
            whole, parts = self._profiles(None), self._profiles(by) if by else {}
        if whole is None:
            return {}
        is_snapshot = self.statements.have_one_snapshot and self.session.warehouse.has_snapshots
        empty = ProfileFold()(self.schema.empty_table())

        def profile(window: int) -> Profile:
            by_key = {
                segment_key(group.segment, self._rows.columns[str(by)].type): part
                for group, part in parts.items()
                if group.window == window
            }
            found = whole.get(Group(window), empty)
            return replace(found, by=by, by_key=dict(sorted(by_key.items())), snapshot=is_snapshot)

        return {window: profile(window) for window in self.source.numbers}

    def _attempt(self, sharing: Needs) -> Answers:
        """One need that fails would take the others with it, so after a failure each half is tried alone."""
        first = sharing[0]
        try:
            with self.statements.recovering():
                return self._counts(sharing) if isinstance(first, COUNTED) else self._answer(first)
        except (NotInSqlError, WarehouseError, StoppedError) as error:
            if half := len(sharing) // 2:
                return self._attempt(sharing[:half]) | self._attempt(sharing[half:])
            if isinstance(error, StoppedError):
                if first == needs.RowCount():  # no other statement is cheaper
                    raise
                return {first: dict.fromkeys(self.source.numbers, _TOO_SLOW)}
            if isinstance(error, WarehouseError):
                if first.conditions and (fault := self._fault_in(first.conditions)):
                    return {first: dict.fromkeys(self.source.numbers, fault)}
                log.warning(_LEFT_TO_THE_SCAN, "a check", error)
            return {}

    def _fault_in(self, conditions: Sequence[Condition]) -> Unanswered | None:
        try:
            with blaming_the_sql(), self.statements.recovering():
                rows = self._rows.flagged(conditions)
                count_rows(rows, [rows.meets(each) for each in conditions])
        except CannotTellError as reason:
            return Unanswered(str(reason))
        return None

    def _counts(self, sharing: Needs) -> Answers:
        writer, rules = RuleWriter(self._rows), {}
        for need in sharing:
            with suppress(NotInSqlError):
                rules[need] = writer.of(need)
        rows = self._rows.segmented(sharing[0].by)
        return self._tallied(replace(rows, query=rows.query.with_binds(writer.binds)), rules) if rules else {}

    def _tallied(self, rows: Rows, rules: Mapping[Need[Any], SqlRule]) -> Answers:
        rows = rows.flagged(each for need in rules for each in need.conditions)
        tests = {
            need: [_both(rows, need.where, it) for it in (EVERY_ROW, *rule)] for need, rule in rules.items()
        }
        counts = count_rows(rows, [test for each in tests.values() for test in each])
        found: Answers = {}
        for need, (chosen, examined, broken, doubtful) in tests.items():
            if any(count[doubtful] for count in counts.values()):
                continue
            size, shown = getattr(need, "sample", 0), {}
            at_fault = need.predicate.column if isinstance(need, needs.BrokenRows) else None
            if size and any(count[broken] for count in counts.values()):
                shown = samples(rows.where(broken), self.source.shown(self.schema.names, at_fault), size)
            answers = {
                group: BrokenCount(count[examined], count[broken], shown.get(group, ()), size)
                for group, count in counts.items()
                if count[chosen]
            }
            if isinstance(need, needs.RowCount):
                found |= self._by_window(need, {group: it.examined for group, it in answers.items()}, 0)
            else:
                found |= self._by_window(need, answers, BrokenCount(sample_size=size))
        return found

    def _answer(self, need: Need[Any]) -> Answers:
        if isinstance(need, needs.Orphans):
            rows, rule = self._with_parents(need)
            return self._tallied(rows.segmented(need.by), {need: rule})
        if isinstance(need, needs.RepeatedKeys):
            repeats = count_repeats(self._segmented(need.by, need.where), need.key or self.schema.names)
            return self._by_window(need, repeats, 0)
        assert isinstance(need, needs.OfColumn)
        name = need.column

        def answer(column: Column) -> Any:
            profile = Profile(column.rows, {name: column}, Duplicates(0, exact=False))
            return read_answer(need, self.source.withheld(profile), self.schema)

        columns = self._column(name, need.by, need.where).items()
        no_rows = ProfileFold()(self.schema.empty_table().select([name])).columns[name]
        return self._by_window(need, {group: answer(it) for group, it in columns}, answer(no_rows))

    def _by_window(self, need: Need[Any], answers: Mapping[Group, Any], no_rows: Any) -> Answers:
        if need.by is None:
            return {need: {window: answers.get(Group(window), no_rows) for window in self.source.numbers}}
        found = {window: Groups({}, need.by) for window in self.source.numbers}
        for group, answer in answers.items():
            found[group.window].states[group.segment] = answer
        return {need: found}

    def _with_parents(self, need: needs.Orphans) -> tuple[Rows, SqlRule]:
        """If the parent is at fault, the measurer that reads rows will say how."""
        try:
            parent = self.source.other(need.parent).reader
            if not (isinstance(parent, QueryReader) and parent.warehouse == self.session.warehouse):
                raise NotInSqlError
            parents = self.statements.rows_of(parent.select(need.parent.column).query(self.session))
            parent_key = [find_column(name, parents.columns) for name in need.parent.column]
        except (CannotTellError, SpecError):
            raise NotInSqlError from None
        return with_parents(self._rows, need.key, parents, parent_key)

    def _profiles(self, by: str | None) -> dict[Group, Profile]:
        rows = self._segmented(by, None)
        comparable = [name for name, column in rows.columns.items() if column.is_comparable]
        repeats = count_repeats(rows, comparable) if comparable else {}
        if any(repeats.values()) and len(comparable) < len(rows.columns):
            raise NotInSqlError  # only the other columns can tell whether these rows are copies
        measured = {}
        for name in comparable:
            with self._or_left_to_the_scan(f"the column {name!r}"):
                measured[name] = self._column(name, by, None)
        if not measured:
            raise NotInSqlError
        profiles = {}
        for group in {group for groups in measured.values() for group in groups}:
            columns = {name: groups[group] for name, groups in measured.items() if group in groups}
            size = max(column.rows for column in columns.values())
            profiles[group] = Profile(size, columns, Duplicates(repeats.get(group, 0), exact=True))
        return profiles

    def _profile_column(self, name: str, by: str | None, where: Condition | None) -> dict[Group, Column]:
        is_sensitive = bool(self.source.sensitive([name]))
        return dict(profile_column(self._segmented(by, where), name, sensitive=is_sensitive))

    def _with_segments(self, by: str | None, where: Condition | None) -> Rows:
        rows = self._rows.flagged([where]).where(self._rows.meets(where)) if where else self._rows
        rows = rows.segmented(by)
        if by:
            count_rows(rows, [])  # it refuses too many segments before each of them gives a result
        return rows

    def _numbered_rows(self) -> Rows:
        source, reader, chosen = self.source, self.source.reader, self.source.numbered_rows()
        assert isinstance(reader, QueryReader)
        assert isinstance(chosen, QueryReader)
        rows = self.statements.rows_of(chosen.query(self.session))
        if not source.bounds:
            return rows
        numbered = reader.numbered(source.time_column, source.bounds, or_null=True)
        return replace(rows, query=numbered.query(self.session), windows=len(source.numbers))

    @contextmanager
    def _or_left_to_the_scan(self, subject: str) -> Iterator[None]:
        try:
            with suppress(NotInSqlError), self.statements.recovering():
                yield
        except WarehouseError as error:
            log.warning(_LEFT_TO_THE_SCAN, subject, error)


def _both(rows: Rows, where: Condition | None, test: str) -> str:
    if where is None or test == NO_ROW:
        return test
    return rows.meets(where) + ("" if test == EVERY_ROW else f" AND {test}")
