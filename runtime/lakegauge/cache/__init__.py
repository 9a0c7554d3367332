"""Fill a table in one warehouse from another, through S3. No row passes through here."""

from lakegauge.cache.errors import AuditError, CacheError, SupersededError
from lakegauge.cache.hard_values import send_hard_values
from lakegauge.cache.loading import load_declared, planned_sql
from lakegauge.cache.procedure import load
from lakegauge.cache.report import LoadReport

__all__ = [
    "AuditError",
    "CacheError",
    "LoadReport",
    "SupersededError",
    "load",
    "load_declared",
    "planned_sql",
    "send_hard_values",
]
