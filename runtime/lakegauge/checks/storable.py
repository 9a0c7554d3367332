"""Checks judge the exact data, so what their findings saw is rounded before a report of them is stored."""

import re
from dataclasses import replace

from lakegauge.checks import wording
from lakegauge.checks.verdict import Finding, Verdict
from lakegauge.metrics import Profile
from lakegauge.metrics.redaction import SHARED_ROWS

_FIGURE_OF_VALUES = re.compile(r"min|max|quantile .*|sum|mean|stddev|skewness|kurtosis")
_QUOTES_VALUES = re.compile(r"(min|max|quantile|sum|mean|stddev|skewness|kurtosis)\b|drift wasserstein|Test")
"""Also a change of such a figure, its reconciliation, and the tests of an ML Insights config."""


def storable(verdict: Verdict) -> Verdict:
    return replace(verdict, results=tuple(_rounded(it, verdict.profile) for it in verdict.results))


def _rounded(finding: Finding, profile: Profile) -> Finding:
    has_no_figure = finding.status == "unknown" and not re.search(r"\d", finding.seen)
    if has_no_figure or not _QUOTES_VALUES.match(finding.check.removeprefix("reconcile (")):
        return finding
    column = profile.get(finding.column or "")
    is_of_many = column and column.finite >= SHARED_ROWS and not finding.segment
    if finding.value is None or not is_of_many or not _FIGURE_OF_VALUES.fullmatch(finding.check):
        return replace(finding, seen="a figure that only the run itself shows", value=None, trend=None)
    value = float(f"{finding.value:.2g}")
    return replace(finding, seen=f"about {wording.number(value)}", value=value)
