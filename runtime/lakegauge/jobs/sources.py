"""From a declared dataset to its rows."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial

from lakegauge.checks import Measurements
from lakegauge.errors import SpecError
from lakegauge.gauging import measure, measure_windows
from lakegauge.gauging.counting import count_rows
from lakegauge.jobs.loop import Loop
from lakegauge.readers import OtherSource, Reader, declared_reader
from lakegauge.readers.columns import Spans
from lakegauge.spec import InsightsMonitor, Monitor
from lakegauge.spec.checks import Other
from lakegauge.status.calendar import Calendar
from lakegauge.status.strays import Fringes, with_stray_check


def dataset_reader(loop: Loop, name: str) -> Reader:
    dataset = loop.dataset(name)
    if isinstance(dataset.monitor, InsightsMonitor):
        from lakegauge.insights.verdicts import config_reader

        return config_reader(dataset.monitor.insights, loop.warehouses.get(dataset.warehouse or ""))
    source = dataset.monitor.source if dataset.monitor else None
    assert source
    if dataset.after and dataset.after.lake and (table := loop.spec.glue_table(dataset)):
        from lakegauge.glue import locate

        source = source.model_copy(
            update={"table": locate(dataset.after.lake, loop.spec, loop.warehouses, table)}
        )
    return declared_reader(source, loop.warehouses, loop.warehouses.secrets)


def other_source(loop: Loop, other: Other) -> OtherSource:
    """What a check's `references` or `reconcile` names."""
    if other.source:
        return OtherSource(declared_reader(other.source, loop.warehouses, loop.warehouses.secrets))
    monitor = loop.dataset(str(other.dataset)).monitor
    if monitor is None:
        raise SpecError(f"{other.dataset} has no monitor, and so no source to compare with.")
    reader = dataset_reader(loop, str(other.dataset))
    return OtherSource(reader, monitor) if isinstance(monitor, Monitor) else OtherSource(reader)


class DatasetSource:
    """All that a run, a backfill or `explain` asks of a dataset's rows."""

    def __init__(self, loop: Loop, name: str) -> None:
        dataset = loop.dataset(name)
        assert dataset.monitor
        self.monitor, self.engine, self.future_rows = dataset.monitor, loop.spec.engine, 0
        self.reader, self.others = dataset_reader(loop, name), partial(other_source, loop)
        self.strays: Spans = ()
        self._includes_outside_rows = False

    def include_outside_rows(self, calendar: Calendar, now: datetime) -> None:
        """Call this before the newest window is judged, since that one answers for rows outside it too.

        If the table has stray dates, the monitor gets a check on them.
        """
        assert isinstance(self.monitor, Monitor)
        _, present_end = calendar.bounds(calendar.start_of(now))
        fringes = Fringes(*count_rows(self.reader, calendar.window.column, Fringes.spans(present_end)))
        self.strays, self.future_rows = fringes.strays(present_end), fringes.in_the_future
        self.monitor, self._includes_outside_rows = with_stray_check(self.monitor, self.strays), True

    def measure(self) -> Measurements:
        return measure(self.monitor, self.reader, self.engine, others=self.others)

    def measure_windows(
        self, calendar: Calendar, starts: Sequence[datetime]
    ) -> tuple[dict[datetime, Measurements], Measurements | None]:
        """Each window's measurements and, if they are included, those of the rows outside the windows."""
        assert isinstance(self.monitor, Monitor)
        bounds = [calendar.bounds(start) for start in starts]
        windows, undated = measure_windows(
            self.monitor,
            self.reader,
            bounds,
            self.engine,
            others=self.others,
            strays=self.strays,
            whole_table=self._includes_outside_rows,
        )
        return dict(zip(starts, windows, strict=True)), undated if self._includes_outside_rows else None

    def count_windows(self, calendar: Calendar, starts: Sequence[datetime]) -> dict[datetime, int]:
        bounds = [calendar.bounds(start) for start in starts]
        counts = count_rows(self.reader, calendar.window.column, bounds) if bounds else []
        return dict(zip(starts, counts, strict=True))

    def windows_with_rows(
        self, calendar: Calendar, start: datetime, end: datetime
    ) -> tuple[datetime, datetime] | tuple[None, None]:
        """The first and the last, from `start` up to but without `end`."""
        column, zone = calendar.window.column, calendar.zone
        rows = self.reader.within(column, start.astimezone(zone), end.astimezone(zone))
        extent = rows.extent(column)
        return (calendar.start_of(extent[0]), calendar.start_of(extent[1])) if extent else (None, None)
