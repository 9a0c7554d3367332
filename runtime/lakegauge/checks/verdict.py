"""What a load was found to be, and why."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal, get_args

from lakegauge.checks.wording import counted
from lakegauge.errors import LakegaugeError
from lakegauge.notebooks import ShownInNotebooks

if TYPE_CHECKING:
    from lakegauge.checks.needs import Need
    from lakegauge.metrics import Profile

Status = Literal["passed", "warning", "unknown", "failed"]
"""Best first. Unknown is worse than a warning, because it stops a pipeline that waits on the verdict."""

EXIT_CODES: dict[Status, int] = {"passed": 0, "warning": 0, "failed": 1, "unknown": 2}

_CAUSES_IN_SUMMARY = 3
_COUNTS = {"rows", "empty load", "duplicate_rows", "count", "nulls", "null_share", "rows change"}
"""Checks whose `seen` and `expected` are both row counts, so a summary may quote both."""
_ROW_RULES = {
    "between",
    "values_in",
    "values_not_in",
    "matches",
    "holds",
    "references",
    "failing_rows",
    "unique",
}
"""Checks whose `seen` is a row count, but whose `expected` may list values, so a summary leaves that out."""


def severity(status: Status) -> int:
    return get_args(Status).index(status)


def worst(statuses: Iterable[Status]) -> Status:
    return max(statuses, key=severity, default="passed")


class CannotTellError(Exception):
    """A check can be neither passed nor failed. The message says why, and holds no data."""


class VerdictError(LakegaugeError):
    """A load failed a check, or a check could not be evaluated."""

    def __init__(self, verdict: Verdict) -> None:
        super().__init__(verdict)
        self.verdict = verdict

    def __str__(self) -> str:
        return f"The verdict is {self.verdict.status}: {self.verdict.summary}."


@dataclass(frozen=True)
class Trend:
    """A figure over time, oldest first, ending with the load under test."""

    values: tuple[float | None, ...]
    times: tuple[datetime | None, ...]
    low: float | None
    high: float | None
    is_share: bool = False


@dataclass(frozen=True)
class RowsAtFault:
    """How to find a finding's rows again."""

    need: Need[Any]
    segment: object = None
    """The raw value of the need's `by`."""
    is_sensitive: bool = False


@dataclass(frozen=True)
class Finding:
    """The outcome of one check. `seen`, `expected` and `segment` may hold values from the data."""

    check: str
    status: Status
    expected: str
    seen: str
    column: str | None = None
    rows: int | None = None
    """How many rows broke it. None where no single row is at fault, as with a mean."""
    value: float | None = None
    """The figure that was judged, where it is a number."""
    segment: str | None = None
    """Which rows it is about: its `where`, and its value of `by`."""
    learned: bool = False
    comparative: bool = False
    """Whether it compares the load's schema or distribution with earlier loads."""
    sample: tuple[Mapping[str, str | None], ...] = ()
    measures: Mapping[str, float] = field(default_factory=dict)
    """For drift, every measure that applies."""
    trend: Trend | None = field(default=None, repr=False)
    name: str | None = None
    """The check's own name. Where it has several findings, each one's kind follows in brackets."""
    rows_at_fault: RowsAtFault | None = field(default=None, repr=False, compare=False)
    change: str | None = None
    """What changed, in plain words that hold no value from the data. Summaries quote it."""

    @property
    def title(self) -> str:
        return self.name or (self.check if self.column is None else f"{self.column} {self.check}")

    def __str__(self) -> str:
        where = f" where {self.segment}" if self.segment else ""
        return f"{self.title}{where}: {self.seen}; expected {self.expected}"

    def to_dict(self) -> dict[str, Any]:
        keys = ("check", "column", "segment", "status", "expected", "seen", "value", "rows", "learned")
        extras = {
            "name": self.name,
            "sample": [dict(row) for row in self.sample],
            "measures": dict(self.measures),
        }
        return {key: getattr(self, key) for key in keys} | {key: it for key, it in extras.items() if it}


@dataclass(frozen=True, repr=False)
class Verdict(ShownInNotebooks):
    """It is true if its status is passed or warning, and false if that is failed or unknown."""

    results: tuple[Finding, ...]
    """The outcome of every check, those that passed among them."""
    profile: Profile
    baseline: Profile | None = None
    """What the load was compared with. Reports draw it behind the load."""
    notes: tuple[str, ...] = ()

    @property
    def status(self) -> Status:
        return worst(result.status for result in self.results)

    @property
    def findings(self) -> list[Finding]:
        """The results that did not pass, worst first."""
        faults = [result for result in self.results if result.status != "passed"]
        return sorted(faults, key=lambda finding: -severity(finding.status))

    @property
    def at_fault(self) -> tuple[str, ...]:
        """The columns that have a finding, and the checks of the findings that have no column."""
        return tuple(sorted({(finding.column or finding.check).casefold() for finding in self.findings}))

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.status]

    @property
    def summary(self) -> str:
        """One line of names and row counts, with no value, so it may go to a catalog or a log."""
        firsts: dict[str, Finding] = {}
        for finding in self.findings:
            firsts.setdefault(finding.title, finding)
        causes = [_cause(finding) for finding in firsts.values()]
        if not causes:
            return f"{counted(len(self.results), 'check')} passed on {counted(self.profile.rows, 'row')}"
        more = len(causes) - _CAUSES_IN_SUMMARY
        line = "; ".join(causes[:_CAUSES_IN_SUMMARY]) + (f"; and {more} more" if more > 0 else "")
        return " ".join(line.split())

    def __bool__(self) -> bool:
        return self.status in ("passed", "warning")

    def raise_for_status(self) -> Verdict:
        """Raise a `VerdictError` if the status is failed or unknown."""
        if not self:
            raise VerdictError(self)
        return self

    def accepted(self) -> Verdict:
        """The verdict if this load is the new normal: being unlike earlier loads is no longer a fault."""
        kept = (it for it in self.results if it.status == "passed" or not (it.learned or it.comparative))
        return replace(self, results=tuple(kept))

    def to_dict(self) -> dict[str, Any]:
        return {
            "status": self.status,
            "summary": self.summary,
            "rows": self.profile.rows,
            "findings": [finding.to_dict() for finding in self.findings],
            "passed": [result.to_dict() for result in self.results if result.status == "passed"],
            "notes": list(self.notes),
        }

    def __repr__(self) -> str:
        return f"<Verdict {self.status}: {self.summary}>"


def _cause(finding: Finding) -> str:
    if finding.status == "unknown":
        return f"{finding.title} not evaluated"
    if finding.change:
        subject = finding.name or finding.column
        return f"{subject}: {finding.change}" if subject else finding.change
    outcome = "failed" if finding.status == "failed" else "warned"
    if finding.check in _COUNTS:
        outcome += f": {finding.seen}, expected {finding.expected}"
    elif finding.check.partition(" (")[0] in _ROW_RULES:
        outcome += f": {finding.seen}"
    return f"{finding.title} {outcome}"
