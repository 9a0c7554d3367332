"""Why a load did not change its cache."""

from lakegauge.checks.verdict import Verdict
from lakegauge.errors import LakegaugeError


class CacheError(LakegaugeError):
    """A load was refused, and the cache keeps its rows."""


class SupersededError(CacheError):
    """A load that began later has committed, and has made this one needless."""


class AuditError(CacheError):
    """The new rows failed their audit, or it could not be evaluated."""

    def __init__(self, verdict: Verdict) -> None:
        super().__init__(f"The audit held back the new rows. {verdict.summary}")
        self.verdict = verdict
