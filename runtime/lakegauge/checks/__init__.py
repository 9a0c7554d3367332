"""Judging a load: declared checks, drift from a baseline, and limits learned from history."""

from lakegauge.checks.history import PastLoad
from lakegauge.checks.verdict import Finding, Status, Verdict

__all__ = ["Finding", "PastLoad", "Status", "Verdict"]
