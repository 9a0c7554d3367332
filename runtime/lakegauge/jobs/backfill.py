"""Judging past windows again. Only the history changes: no status, no freshness and no alert."""

from collections.abc import Iterator
from datetime import date
from itertools import islice

from lakegauge.errors import LakegaugeError, SpecError
from lakegauge.jobs.gauge import Gauge
from lakegauge.jobs.loop import Job, Loop
from lakegauge.status.history import LONGEST_HISTORY, Entry
from lakegauge.status.loads import is_loading
from lakegauge.status.windows import Calendar


def backfill(loop: Loop, name: str, first: date, last: date | None) -> Iterator[Entry]:
    """From the window that holds `first` to the one that holds `last`, or to the present."""
    if not (calendar := Calendar.of(loop.dataset(name))):
        raise SpecError(f"{name} has no windows to backfill. Give its monitor a `window`.")
    current = calendar.start_of(loop.now())
    end = min(calendar.last_start_of(last), current) if last else current
    windows = list(islice(calendar.between(calendar.start_of(first), end), LONGEST_HISTORY + 1))
    if not windows:
        raise SpecError("--from is later than --to, or in the future.")
    if len(windows) > LONGEST_HISTORY:
        raise SpecError(f"A history holds {LONGEST_HISTORY:,} windows. Give a shorter stretch with --to.")

    gauge, job = Gauge(loop, name), Job("dataset", name)
    load = loop.read(job).load
    for start in windows:
        verdict, entry = gauge.judge_window(calendar, start, min(calendar.end_of(start), loop.now()))
        record = loop.read(job)
        if record.load != load or is_loading(record, loop.now()):
            raise LakegaugeError(
                f"A load of {name} overlapped the backfill. When it has ended, go on with "
                f"--from {calendar.label(start)}."
            )
        if entry.rows or gauge.entry_at(start):
            gauge.keep(entry, verdict)
            yield entry
