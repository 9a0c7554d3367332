"""From the evidence about a load to its verdict."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from lakegauge.checks.bounds import judge_count
from lakegauge.checks.claims import Claim
from lakegauge.checks.drift import judge_drift
from lakegauge.checks.history import PastLoad, is_good
from lakegauge.checks.learned import FEWEST_LOADS, judge_by_history, with_course
from lakegauge.checks.plan import Evidence, Plan
from lakegauge.checks.schema import judge_schema
from lakegauge.checks.verdict import Finding, Verdict
from lakegauge.metrics import MergeError, Profile
from lakegauge.spec.checks import Check, DriftLimits

_LOADS_IN_BASELINE = 7
_ANY_DRIFT = Check(drift=DriftLimits(), severity="warning")


@dataclass(frozen=True)
class Setting:
    """All that a load is judged against, besides its checks."""

    now: datetime
    baseline: Profile | None = None
    history: Sequence[PastLoad] | None = None
    at: datetime | None = None
    partial: bool = False

    @property
    def profiles(self) -> list[Profile]:
        return [load.profile for load in self.history or ()] + ([self.baseline] if self.baseline else [])

    @cached_property
    def references(self) -> list[Profile]:
        """The baseline or, failing that, the good loads since the last one that was accepted."""
        if self.baseline is not None:
            return [self.baseline]
        loads = [load for load in self.history or () if load.profile.rows]
        start = max((place for place, load in enumerate(loads) if load.accepted), default=0)
        return [load.profile for load in [each for each in loads[start:] if is_good(each)] or loads[:1]]


def judge(plan: Plan, evidence: Evidence, setting: Setting) -> Verdict:
    profile = evidence.profile
    if not profile.rows:
        return Verdict(tuple(_judge_empty(plan)), profile)
    baseline = _baseline(plan, setting)
    results = [*plan.judge(evidence, setting.now), *_comparisons(plan, profile, baseline, setting)]
    notes = []
    if (
        setting.history is not None
        and baseline is None
        and any(c.drift or c.schema_changes for c in plan.checks)
    ):
        notes.append("Drift and schema checks begin with the next load: this one is their first baseline.")
    if setting.history is not None:
        known = sum(load.profile.rows > 0 for load in setting.history)
        if known >= FEWEST_LOADS:
            loads = [*(load for load in setting.history if load.profile.rows), PastLoad(profile, setting.at)]
            results = [with_course(result, loads) for result in results]
            explained = {
                result.title for result in results if result.status != "passed" and not result.segment
            }
            results += [
                it for it in judge_by_history(loads, partial=setting.partial) if it.title not in explained
            ]
        else:
            notes.append(
                f"The learned limits are still learning: they have seen {known} of the {FEWEST_LOADS} loads "
                "that they need."
            )
    if not any(check.rows and not check.by for check in plan.checks):
        results.append(Finding("rows", "passed", "at least 1", f"{profile.rows:,}", value=profile.rows))
    return Verdict(tuple(results), profile, baseline, tuple(notes))


def _judge_empty(plan: Plan) -> Iterator[Finding]:
    """With no rows, every claim about them would hold for nothing. Only `rows: {min: 0}` allows that."""
    bounds = [(check, check.rows) for check in plan.checks if check.rows and not check.by]
    yield from (judge_count(check, "rows", rows, 0) for check, rows in bounds)
    if not any(rows.min == 0 or rows.max == 0 for _, rows in bounds):
        yield Finding("empty load", "failed", "at least 1 row", "no rows were examined", rows=0, value=0)


def _baseline(plan: Plan, setting: Setting) -> Profile | None:
    """What drift is measured from, and what a report draws behind the load."""
    if not setting.references:
        return None
    *older, baseline = setting.references[-_LOADS_IN_BASELINE:]
    with suppress(MergeError):  # what came before a change of type is left out
        for profile in reversed(older) if any(check.drift for check in plan.checks) else ():
            baseline += profile
    return baseline


def _comparisons(
    plan: Plan, profile: Profile, baseline: Profile | None, setting: Setting
) -> Iterator[Finding]:
    if baseline is None and setting.history is not None:
        return  # a dataset's first load, of which a note says so
    schema_check = next((check for check in plan.checks if check.schema_changes), None)
    if baseline is not None:
        yield from judge_schema(schema_check, profile, setting.references)
    elif schema_check:
        yield Finding("schema", "unknown", "no change", "not evaluated: there is no baseline to compare with")
    drift_checks = [check for check in plan.checks if check.drift]
    for check in drift_checks:
        yield from list(judge_drift(check, profile, baseline)) or [
            Claim(check, "drift", "no drift").undecided("no column can be compared unless a check names it")
        ]
    declared = {check.column for check in drift_checks}
    if setting.baseline is not None and None not in declared:
        yield from (
            each for each in judge_drift(_ANY_DRIFT, profile, baseline) if each.column not in declared
        )
