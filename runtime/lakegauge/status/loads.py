"""How news of loads changes a record. News may come twice, late, out of order or with a wrong time."""

from dataclasses import replace
from datetime import datetime, timedelta

from lakegauge.status.record import Arrivals, Load, Record, Work

CLOCK_SKEW = timedelta(minutes=5)
LONGEST_LOAD = timedelta(hours=6)
"""A load that began longer ago than this is taken to have lost its end event."""
LONGEST_DELIVERY = timedelta(hours=5)
REMEMBERED_LOADS = 32
UNNAMED_RUN = ""
MARKER_JITTER = timedelta(seconds=10)
"""The events of a load's last objects may be stamped a moment after its marker's."""


def load_ended(record: Record, now: datetime, *, load: Load, judge: bool, run: str = UNNAMED_RUN) -> Record:
    """The newest load decides the outcome, and takes the last one's verdict away."""
    if load.id in record.recent_loads:
        return record
    believable = load.ended <= now + CLOCK_SKEW
    newest = _is_newest(record, load, now)
    load = load if believable else replace(load, ended=now)
    succeeded = load.outcome == "success"

    heard = replace(record, running=_still_running(record, run, newest))
    if succeeded and load.brought_data:
        heard = refreshed(heard, now, at=load.ended)
    if not newest:
        return heard
    return replace(
        heard,
        load=load,
        heard_until=load.ended if believable else record.heard_until,
        recent_loads=(*record.recent_loads, load.id)[-REMEMBERED_LOADS:],
        work=Work(load.id) if succeeded and judge else None,
        result=None,
    )


def load_began(record: Record, now: datetime, *, run: str, at: datetime) -> Record:
    if run in loads_under_way(record, now) or _is_old_news(record, at, now):
        return record
    record = replace(record, running={**loads_under_way(record, now), run: now})
    if record.result and now - LONGEST_DELIVERY < at < record.result.at:
        return replace(
            record, result=None, overlapped=record.result.work, work=Work(f"{record.result.work} again")
        )
    return record


def part_arrived(record: Record, now: datetime, *, at: datetime) -> Record:
    """An object that is newer than the last marker begins the next load."""
    if _is_old_news(record, at - MARKER_JITTER, now):
        return record
    return load_began(record, now, run=UNNAMED_RUN, at=at)


def object_arrived(record: Record, now: datetime, *, at: datetime, quiet: timedelta) -> Record:
    """Put the end of the load off until the bucket has been quiet.

    Both times have some slack, so that most of a burst's events change nothing.
    """
    if _is_old_news(record, at, now):
        return record
    at, known = min(at, now), record.arrivals
    if known and at <= known.newest + _slack(quiet) and _is_waiting(known, now, quiet, at_least=quiet):
        return record
    newest = min(max(at, known.newest), now) if known else at
    return replace(record, arrivals=Arrivals(newest, quiet_at=now + quiet + _slack(quiet)))


def arrivals_settled(record: Record, now: datetime, *, quiet: timedelta, judge: bool) -> Record:
    if not (known := record.arrivals) or _is_waiting(known, now, quiet, at_least=timedelta.resolution):
        return record
    load = Load(f"objects {known.newest.isoformat()}", known.newest, "success")
    ended = load_ended(replace(record, arrivals=None), now, load=load, judge=judge)
    if ended.heard_until != known.newest:
        return ended
    # The events that changed nothing must be no news when they come again.
    return replace(ended, heard_until=known.newest + _slack(quiet))


def refreshed(record: Record, now: datetime, *, at: datetime) -> Record:
    return replace(record, refreshed_at=max(at, believed(record.refreshed_at, now) or at))


def loads_under_way(record: Record, now: datetime) -> dict[str, datetime]:
    return {run: at for run, at in record.running.items() if now - LONGEST_LOAD < at <= now + CLOCK_SKEW}


def is_loading(record: Record, now: datetime) -> bool:
    return bool(record.arrivals or loads_under_way(record, now))


def believed(time: datetime | None, now: datetime) -> datetime | None:
    """A stored time, unless a wrong clock put it in the future, where it would freeze the record."""
    return time if time and time <= now + CLOCK_SKEW else None


def _slack(quiet: timedelta) -> timedelta:
    return quiet / 4


def _is_waiting(arrivals: Arrivals, now: datetime, quiet: timedelta, *, at_least: timedelta) -> bool:
    """A longer wait than any event asks for comes from a wrong clock."""
    return at_least <= arrivals.quiet_at - now <= 2 * quiet + CLOCK_SKEW


def _still_running(record: Record, ended: str, newest: bool) -> dict[str, datetime]:
    """News that names no run ends them all: a gate inside a pipeline must not wait for that pipeline."""
    if ended == UNNAMED_RUN:
        return {} if newest else record.running
    over = (ended, UNNAMED_RUN) if newest else (ended,)
    return {run: at for run, at in record.running.items() if run not in over}


def _is_old_news(record: Record, at: datetime, now: datetime) -> bool:
    heard_until = believed(record.heard_until, now)
    return heard_until is not None and at <= heard_until


def _is_newest(record: Record, load: Load, now: datetime) -> bool:
    if record.load and load.ended == record.heard_until:  # Of two at the same instant, the bad news wins.
        return record.load.outcome == "success"
    return not _is_old_news(record, load.ended, now)
