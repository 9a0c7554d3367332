"""Whether a load is overdue."""

from datetime import datetime
from itertools import islice
from zoneinfo import ZoneInfo

from cronsim import CronSim

from lakegauge.spec import Dataset
from lakegauge.status.loads import believed
from lakegauge.status.record import Record


def is_on_time(dataset: Dataset, record: Record, now: datetime) -> bool | None:
    """None without a promise, and for a dataset that is too new to have broken it."""
    if not (oldest := _oldest_timely_load(dataset, now)):
        return None
    if refreshed_at := believed(record.refreshed_at, now):
        return refreshed_at > oldest
    return False if record.watched_since and record.watched_since <= oldest else None


def _oldest_timely_load(dataset: Dataset, now: datetime) -> datetime | None:
    if dataset.fresh_within:
        return now - dataset.fresh_within
    if dataset.due:
        # The load for the last due time is one that came after the due time before it.
        due_times = CronSim(dataset.due.cron, now.astimezone(ZoneInfo(dataset.due.timezone)), reverse=True)
        return next(islice(due_times, 1, None), None)
    return None
