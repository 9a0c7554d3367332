"""Answer needs in SQL. What cannot be answered exactly is left out, for the measurer that reads rows."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, TypeVar

import pyarrow as pa

from lakegauge.checks import needs
from lakegauge.checks.measurements import Unanswered
from lakegauge.checks.needs import BrokenCount, Condition, Need
from lakegauge.checks.verdict import CannotTellError
from lakegauge.errors import SourceError, SpecError, WarehouseError
from lakegauge.gauging.source import Answers, MonitoredSource, blaming_the_sql, read_answer
from lakegauge.gauging.sql.columns import profile_column
from lakegauge.gauging.sql.counts import count_repeats, count_rows, samples, with_parents
from lakegauge.gauging.sql.predicates import EVERY_ROW, NO_ROW, RuleWriter, SqlRule
from lakegauge.gauging.sql.rows import Group, NotInSqlError, Rows, source_columns
from lakegauge.metrics import Column, Profile, ProfileFold, find_column
from lakegauge.metrics.categories import Groups
from lakegauge.metrics.duplicates import Duplicates
from lakegauge.metrics.profile import NO_VALUE
from lakegauge.metrics.value_keys import category_key
from lakegauge.readers import QueryReader
from lakegauge.warehouses import Session
from lakegauge.warehouses.query import Query

log = logging.getLogger(__name__)

_COUNTED = (needs.RowCount, needs.NullCount, needs.BrokenRows)
_TOO_SLOW = Unanswered("the warehouse stopped its statement, as it does at its own time limit")

Result = TypeVar("Result")


class _CancelledError(SourceError):
    """The warehouse stopped a statement, as at its own time limit. To read the rows would cost it more."""


@contextmanager
def sql_measurer(
    source: MonitoredSource, show: Callable[[Query], object] | None = None
) -> Iterator["SqlMeasurer"]:
    """One session measures it all. With `show`, each statement is given to that and is not run."""
    assert isinstance(source.reader, QueryReader)
    with source.reader.warehouse.connect(read_only=True) as session:
        session.begin_reading()
        yield SqlMeasurer(source, session, show)


@dataclass
class SqlMeasurer:
    source: MonitoredSource
    session: Session
    show: Callable[[Query], object] | None = None

    def __post_init__(self) -> None:
        self._is_one_snapshot = True
        self._columns: dict[tuple[str, str | None, Condition | None], dict[Group, Column]] = {}
        self._segmented = cache(self._with_segments)

    @cached_property
    def schema(self) -> pa.Schema:
        return pa.schema(column.field for column in self._rows.columns.values())

    def answers(self, wanted: Sequence[Need[Any]]) -> Answers:
        """Each need that could be answered, with its answer in every window."""
        # The counts that have the same segments share a statement. Any other need has its own.
        statements: dict[object, list[Need[Any]]] = defaultdict(list)
        for need in dict.fromkeys(wanted):
            statements[need.by if isinstance(need, _COUNTED) else need].append(need)
        return {need: it for sharing in statements.values() for need, it in self._attempt(sharing).items()}

    def profiles(self) -> dict[int, Profile]:
        """Each window's, less the columns that cannot be measured here. Empty if it takes whole rows."""
        by = self.source.drift_by(self.schema.names)
        try:
            with self._recovering():
                whole = self._profiles(None)
                parts = self._profiles(by) if by else {}
        except (NotInSqlError, WarehouseError) as error:
            self._note("the profile", error)
            return {}
        empty = ProfileFold(by=by)(self.schema.empty_table())
        profiles = {window: whole.get(Group(window), empty) for window in self.source.numbers}
        for window, profile in profiles.items() if by else ():
            type = self._rows.columns[str(by)].type
            by_key = {
                NO_VALUE if group.segment is None else category_key(group.segment, type): part
                for group, part in parts.items()
                if group.window == window
            }
            profiles[window] = replace(profile, by=by, by_key=dict(sorted(by_key.items())))
        snapshot = self._is_one_snapshot and self.session.warehouse.has_snapshots
        return {window: replace(profile, snapshot=snapshot) for window, profile in profiles.items()}

    def _attempt(self, sharing: list[Need[Any]]) -> Answers:
        """One need that fails would take the others with it, so after a failure each half is tried alone."""
        try:
            with self._recovering():
                return self._shared(sharing) if isinstance(sharing[0], _COUNTED) else self._alone(sharing[0])
        except (NotInSqlError, WarehouseError, _CancelledError) as error:
            if half := len(sharing) // 2:
                return self._attempt(sharing[:half]) | self._attempt(sharing[half:])
            if isinstance(error, _CancelledError):
                if sharing == [needs.RowCount()]:  # no other statement is cheaper
                    raise
                return {sharing[0]: dict.fromkeys(self.source.numbers, _TOO_SLOW)}
            conditions = sharing[0].conditions if isinstance(error, WarehouseError) else []
            if conditions and (fault := self._fault_in(conditions)):
                return {sharing[0]: dict.fromkeys(self.source.numbers, fault)}
            self._note("a check", error)
            return {}

    def _fault_in(self, conditions: Sequence[Condition]) -> Unanswered | None:
        try:
            with blaming_the_sql(), self._recovering():
                self._count(
                    self._rows.flagged(conditions), [f"{self._rows.flag(it)} = 1" for it in conditions]
                )
        except CannotTellError as reason:
            return Unanswered(str(reason))
        return None

    def _shared(self, sharing: Sequence[Need[Any]]) -> Answers:
        writer, rules = RuleWriter(self._rows), {}
        for need in sharing:
            with suppress(NotInSqlError):
                rules[need] = self._rule(need, writer)
        rows = self._rows.segmented(sharing[0].by)
        return self._tallied(replace(rows, query=rows.query.with_binds(writer.binds)), rules) if rules else {}

    def _rule(self, need: Need[Any], writer: RuleWriter) -> SqlRule:
        if isinstance(need, needs.BrokenRows):
            return writer.of(need.predicate)
        if isinstance(need, needs.NullCount):
            column = self._rows.columns[need.column]
            return SqlRule(EVERY_ROW, f"{column.value if column.is_comparable else column.name} IS NULL")
        return SqlRule(EVERY_ROW, NO_ROW)

    def _tallied(self, rows: Rows, rules: Mapping[Need[Any], SqlRule]) -> Answers:
        rows = rows.flagged(each for need in rules for each in need.conditions)
        tests = {
            need: [_both(rows, need.where, it) for it in (EVERY_ROW, *rule)] for need, rule in rules.items()
        }
        counts = self._count(rows, [test for each in tests.values() for test in each])
        found: Answers = {}
        for need, (chosen, examined, broken, doubtful) in tests.items():
            if any(count[doubtful] for count in counts.values()):
                continue
            size, shown = getattr(need, "sample", 0), {}
            at_fault = need.predicate.column if isinstance(need, needs.BrokenRows) else None
            if size and any(count[broken] for count in counts.values()):
                shown = samples(rows.where(broken), self.source.shown(self.schema.names, at_fault), size)
            answers: dict[Group, Any] = {
                group: BrokenCount(count[examined], count[broken], shown.get(group, ()), size)
                for group, count in counts.items()
                if count[chosen]
            }
            if isinstance(need, needs.RowCount):
                found[need] = self._by_window(need, {g: it.examined for g, it in answers.items()}, 0)
            else:
                found[need] = self._by_window(need, answers, BrokenCount(sample_size=size))
        return found

    def _alone(self, need: Need[Any]) -> Answers:
        if isinstance(need, needs.Orphans):
            rows, rule = self._with_parents(need)
            return self._tallied(rows.segmented(need.by), {need: rule})
        if isinstance(need, needs.RepeatedKeys):
            rows = self._segmented(need.by, need.where)
            return {need: self._by_window(need, count_repeats(rows, need.key or self.schema.names), 0)}
        assert isinstance(need, needs.Figure | needs.ColumnProfile)
        name = need.column

        def answer(column: Column) -> Any:
            profile = Profile(column.rows, {name: column}, Duplicates(0, exact=False))
            return read_answer(need, self.source.withheld(profile), self.schema)

        columns = self._column(name, need.by, need.where).items()
        no_rows = ProfileFold()(self.schema.empty_table().select([name])).columns[name]
        return {need: self._by_window(need, {group: answer(it) for group, it in columns}, answer(no_rows))}

    def _column(self, name: str, by: str | None, where: Condition | None = None) -> dict[Group, Column]:
        """Each of a column's figures is read from the same statement."""
        if (key := (name, by, where)) not in self._columns:
            rows = self._segmented(by, where)
            self._columns[key] = dict(
                profile_column(rows, name, sensitive=bool(self.source.sensitive([name])))
            )
        return self._columns[key]

    def _with_parents(self, need: needs.Orphans) -> tuple[Rows, SqlRule]:
        """If the parent is at fault, the measurer that reads rows will say how."""
        try:
            parent, ours = self.source.other(need.parent).reader, self.session.warehouse
            if not (isinstance(parent, QueryReader) and parent.warehouse == ours):
                raise NotInSqlError
            parents = self._described(parent.select(need.parent.column).query(self.session))
            parent_key = [find_column(name, parents.columns) for name in need.parent.column]
        except (CannotTellError, SpecError):
            raise NotInSqlError from None
        return with_parents(self._rows, need.key, parents, parent_key)

    def _profiles(self, by: str | None) -> dict[Group, Profile]:
        rows = self._segmented(by, None)
        comparable = [name for name, column in rows.columns.items() if column.is_comparable]
        repeats = count_repeats(rows, comparable) if comparable else None
        if repeats is None or (any(repeats.values()) and len(comparable) < len(rows.columns)):
            raise NotInSqlError  # only the other columns can tell whether these rows are copies
        columns: dict[Group, dict[str, Column]] = defaultdict(dict)
        has_any = False
        for name in comparable:
            try:
                with self._recovering():
                    measured = self._column(name, by)
            except (NotInSqlError, WarehouseError) as error:
                self._note(f"the column {name!r}", error)
                continue
            has_any = True
            for group, column in measured.items():
                columns[group][name] = column
        if not has_any:
            raise NotInSqlError
        return {
            group: Profile(
                max(it.rows for it in found.values()), found, Duplicates(repeats.get(group, 0), True)
            )
            for group, found in columns.items()
        }

    def _with_segments(self, by: str | None, where: Condition | None) -> Rows:
        rows = self._rows.flagged([where]).where(f"{self._rows.flag(where)} = 1") if where else self._rows
        rows = rows.segmented(by)
        if by:
            self._count(rows, [])  # it refuses too many segments before each of them gives a result
        return rows

    def _count(self, rows: Rows, conditions: Sequence[str]) -> dict[Group, dict[str, int]]:
        return count_rows(rows, conditions, len(self.source.numbers))

    def _by_window(self, need: Need[Any], answers: Mapping[Group, Any], no_rows: Any) -> dict[int, Any]:
        if need.by is None:
            return {window: answers.get(Group(window), no_rows) for window in self.source.numbers}
        found = {window: Groups({}, need.by) for window in self.source.numbers}
        for group, answer in answers.items():
            found[group.window].states[group.segment] = answer
        return found

    @cached_property
    def _rows(self) -> Rows:
        source, reader, chosen = self.source, self.source.reader, self.source.numbered_rows()
        assert isinstance(reader, QueryReader)
        assert isinstance(chosen, QueryReader)
        rows = self._described(chosen.query(self.session))
        if not source.bounds:
            return rows
        numbered = reader.numbered(source.time_column, source.bounds, or_null=True)
        return replace(rows, query=numbered.query(self.session), has_windows=True)

    def _described(self, query: Query) -> Rows:
        # Fitting the types may take a scan, which a dry run must not make.
        columns = self._reading(lambda: source_columns(query, self.session, fitted=not self.show))
        return Rows(query, columns, self._run)

    def _run(self, query: Query, schema: pa.Schema) -> pa.Table:
        if self.show:
            self.show(query)
            return schema.empty_table()
        batches = self._reading(lambda: list(self.session.batches(query.sql, query.binds, schema=schema)))
        try:
            return pa.Table.from_batches(batches).cast(schema) if batches else schema.empty_table()
        except pa.ArrowException:
            raise NotInSqlError from None

    def _reading(self, read: Callable[[], Result]) -> Result:
        """A run often comes just after the load that made its table. It then does without the snapshot."""
        try:
            return read()
        except WarehouseError as error:
            if error.code not in self.session.warehouse.too_new_codes:
                raise
        self._is_one_snapshot = False
        self.session.rollback()
        return read()

    @contextmanager
    def _recovering(self) -> Iterator[None]:
        """A statement that fails ends its transaction, and with that the snapshot."""
        try:
            yield
        except WarehouseError as error:
            self._is_one_snapshot = False
            self.session.begin_reading()
            if error.code in self.session.warehouse.cancellation_codes:
                raise _CancelledError(
                    f"{error} It stopped a statement. Raise its time limit, or measure less, with a window."
                ) from None
            raise

    def _note(self, subject: str, error: Exception) -> None:
        if isinstance(error, WarehouseError):
            log.warning("Reading rows for %s, which could not be measured in SQL. %s", subject, error)


def _both(rows: Rows, where: Condition | None, test: str) -> str:
    if where is None or test == NO_ROW:
        return test
    return f"{rows.flag(where)} = 1" + ("" if test == EVERY_ROW else f" AND {test}")
