"""What every measurer is given: a source, its monitor, and the windows to measure."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Self

import pyarrow as pa

from lakegauge.checks.declared import needs_of, parse_checks
from lakegauge.checks.measurements import Unanswered
from lakegauge.checks.needs import Figure, Need
from lakegauge.checks.predicates import Condition
from lakegauge.checks.verdict import CannotTellError
from lakegauge.errors import DeadlineError, LoginRefusedError, SourceError, WarehouseError
from lakegauge.metrics import ColumnType, Profile
from lakegauge.metrics.names import columns_among
from lakegauge.readers import Lookup, OtherSource, Reader, files_only
from lakegauge.readers.columns import Spans
from lakegauge.readers.spill import Spill
from lakegauge.spec import Monitor
from lakegauge.spec.checks import Other
from lakegauge.warehouses.query import UNDATED

Edges = tuple[datetime, datetime]
Needs = list[Need[Any]]
Answers = dict[Need[Any], dict[int, Any]]
"""For each need, its answer under the number of each window."""


@dataclass(frozen=True)
class MonitoredSource:
    """Use it in a `with` block, whose end removes what was spilled."""

    monitor: Monitor
    reader: Reader
    others: Lookup = files_only
    bounds: Sequence[Edges] = ()
    """The windows that are measured, in order. With none, all the rows are measured as one."""
    strays: Spans = ()
    """Where there are dates that no window will have, such as 1900 or 9999."""
    spill: Spill = field(default_factory=Spill)
    _found: dict[Other, OtherSource] = field(default_factory=dict)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.spill.close()

    @property
    def numbers(self) -> list[int]:
        """Of each window and then of the rows with no time. Without windows, all rows have the number 0."""
        return [*range(len(self.bounds)), UNDATED] if self.bounds else [0]

    @property
    def time_column(self) -> str:
        assert self.monitor.window, "only a monitor with a window is given bounds"
        return self.monitor.window.column

    def rows(self, number: int) -> Reader:
        """Those that have this one of the `numbers`."""
        if not self.bounds:
            return self.reader
        start, end = self.bounds[number]
        is_undated = number == UNDATED
        return self.reader.within(self.time_column, start, start if is_undated else end, or_null=is_undated)

    def numbered_rows(self) -> Reader:
        """Those that have any of the `numbers`."""
        if not self.bounds:
            return self.reader
        return self.reader.within_any(self.time_column, self.bounds, or_null=True)

    def stray_rows(self) -> list[Reader]:
        """Those of each range of `strays`, unless a window that is measured lies in it after all."""
        first, last = self.bounds[0][0], self.bounds[-1][1]
        return [
            self.reader.within(self.time_column, start, end)
            for start, end in self.strays
            if (end and end <= first) or (start and start >= last)
        ]

    def needs(self, schema: pa.Schema) -> Needs:
        """Of the monitor's checks, on a load with these columns."""
        types = {name: ColumnType.of(schema.field(name).type) for name in own_columns(schema)}
        checks = parse_checks(self.monitor, types)
        return list(dict.fromkeys(need for check in checks for need in needs_of(check, types).values()))

    @property
    def conditions(self) -> list[Condition]:
        """Of all its needs. They are known before the columns are."""
        entries = self.monitor.checks
        filters = (Condition.of(entry.where) for entry in entries if entry.where)
        rules = (Condition.of(entry.holds, entry.where) for entry in entries if entry.holds)
        return list(dict.fromkeys([*filters, *rules]))

    def sensitive(self, names: Iterable[str]) -> list[str]:
        return columns_among(self.monitor.sensitive, names)

    def withheld(self, profile: Profile) -> Profile:
        return profile.withholding(self.sensitive(profile.columns))

    def shown(self, names: Sequence[str], first: str | None = None) -> list[str]:
        """The columns of a sample. The one at fault comes first, to be seen however wide the table is."""
        hidden = self.sensitive(names)
        return sorted((name for name in names if name not in hidden), key=lambda name: name != first)

    def drift_by(self, names: Sequence[str]) -> str | None:
        """The column by which the profile has segments. A sensitive one gives none."""
        wanted = (self.monitor.drift_by or "").casefold()
        return next((name for name in self.shown(names) if name.casefold() == wanted), None)

    def other(self, declared: Other) -> OtherSource:
        """Finding a lake's table takes a query, which may fail."""
        if declared not in self._found:
            with blaming_the_other(SourceError):
                self._found[declared] = self.others(declared)
        return self._found[declared]


def read_answer(need: Need[Any], profile: Profile, schema: pa.Schema) -> Any:
    """From a profile of just the rows that the need is about."""
    try:
        if isinstance(need, Figure) and pa.types.is_floating(type := schema.field(need.column).type):
            return need.read(profile, type.bit_width)
        return need.read(profile)
    except CannotTellError as reason:
        return Unanswered(str(reason))


def own_columns(schema: pa.Schema) -> list[str]:
    """Without those that were added for conditions."""
    return [name for name in schema.names if not Condition.is_column(name)]


@contextmanager
def blaming_the_sql() -> Iterator[None]:
    """Makes one check unknown, where a mistake in its SQL would stop them all. The error quotes no data."""
    try:
        yield
    except LoginRefusedError:
        raise
    except WarehouseError as error:
        raise CannotTellError(f"its SQL failed: {str(error).partition(': ')[2].rstrip('.')}") from None


@contextmanager
def blaming_the_other(*errors: type[Exception]) -> Iterator[None]:
    """Likewise, for these errors in reading the other source that a check names."""
    try:
        yield
    except DeadlineError:
        raise
    except errors as error:
        raise CannotTellError(f"the other source cannot be used. {str(error).rstrip('.')}") from None
