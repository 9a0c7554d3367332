"""From the measurements of a load to its verdict. Nothing here reads or writes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any
from zoneinfo import ZoneInfo

from lakegauge.checks import wording
from lakegauge.checks.check import Check
from lakegauge.checks.context import Context
from lakegauge.checks.declared import needs_of, parse_checks, refuse_unknown_columns
from lakegauge.checks.declared.changes import BoundedChange
from lakegauge.checks.declared.columns import SameSchema
from lakegauge.checks.declared.drift import NoDrift
from lakegauge.checks.declared.figures import Nulls
from lakegauge.checks.history import FEWEST_LOADS, PastLoad, worth_reading
from lakegauge.checks.learned import Limits
from lakegauge.checks.measurements import Measurements
from lakegauge.checks.needs import NullCount, Scope
from lakegauge.checks.verdict import CannotTellError, Finding, RowsAtFault, Status, Verdict, severity
from lakegauge.metrics import Profile, find_column
from lakegauge.metrics.names import columns_among
from lakegauge.spec import InsightsMonitor, Monitor
from lakegauge.spec.checks import CheckEntry, DriftLimits

__all__ = ["Context", "Measurements", "judge"]

Checks = Sequence[Check[Any]]
_FIRST_BASELINE = (
    "Drift, schema and change checks begin with the next load: this one is their first baseline."
)


def judge(monitor: Monitor | InsightsMonitor, measurements: Measurements, context: Context) -> Verdict:
    monitor = monitor if isinstance(monitor, Monitor) else Monitor()  # a config's tests have already run
    checks = parse_checks(monitor, measurements.schema)
    ignored = monitor.learn.ignore if monitor.learn else ()
    refuse_unknown_columns(checks, [*context.earlier_columns, *measurements.schema], ignored)
    if monitor.window:
        context = replace(context, now=context.now.astimezone(ZoneInfo(monitor.window.timezone)))
    if context.history:
        context = replace(context, history=worth_reading(context.history))

    # Findings and reports quote earlier profiles too, so those must hide all that the load's own hides.
    withheld = [name for name, column in measurements.profile.columns.items() if column.sensitive]
    sensitive = [*monitor.sensitive, *withheld]

    def withhold(profile: Profile) -> Profile:
        return profile.withholding(columns_among(sensitive, profile.columns))

    def hide(profile: Profile) -> Profile:
        kept = withhold(profile)
        return kept.redacted(context.key, keep_sums=monitor.window is not None) if context.redact else kept

    # Declared checks judge the exact profile. The verdict and the learned limits get the one that is shown.
    measurements = replace(measurements, profile=withhold(measurements.profile), redact=context.redact)
    measurements = measurements.including(context.undated) if context.undated else measurements
    shown, context = hide(measurements.profile), context.with_profiles(hide)
    for check in checks:
        shown = check.kept_in(shown, measurements.profile) if isinstance(check, BoundedChange) else shown

    notes = (*measurements.notes, *(f"Not enforced: {each}." for each in monitor.not_enforced))
    if context.history is not None and not context.references and any(each.comparative for each in checks):
        checks = [check for check in checks if not check.comparative]
        notes += (_FIRST_BASELINE,) if shown.rows else ()
    if shown.rows:
        verdict = _judge_rows(monitor, checks, measurements, shown, context)
    else:
        verdict = Verdict(tuple(_judge_empty(checks, measurements, context)), shown)
    return replace(
        verdict,
        results=(*measurements.findings, *verdict.results, *_undated_rows(monitor, checks, context)),
        baseline=hide(measurements.reference) if measurements.reference else verdict.baseline,
        notes=(*notes, *verdict.notes),
    )


def _judge_rows(
    monitor: Monitor, checks: Checks, measurements: Measurements, profile: Profile, context: Context
) -> Verdict:
    results = [finding for check in checks for finding in _apply(check, measurements, context)]
    results += _undeclared_comparisons(checks, measurements, context)
    results, notes = _with_learned(monitor, results, profile, context)
    if not any(check.key == "rows" and not (check.by or check.entry.where) for check in checks):
        results.append(Finding("rows", "passed", "at least 1", f"{profile.rows:,}", value=profile.rows))

    has_drift = any(isinstance(check, NoDrift) for check in checks)
    baseline = context.drift_baseline if has_drift else next(reversed(context.references), None)
    return Verdict(tuple(results), profile, baseline, tuple(notes))


def _with_learned(
    monitor: Monitor, results: list[Finding], profile: Profile, context: Context
) -> tuple[list[Finding], list[str]]:
    """The results with those of the learned limits, and any note on them."""
    if monitor.learn is None or context.history is None:
        return results, []
    past = [load for load in context.history if load.profile.rows and not monitor.is_holiday(load.at)]
    if len(past) < FEWEST_LOADS:
        seen = f"they have seen {len(past)} of the {FEWEST_LOADS} loads that they need"
        return results, [f"The learned limits are still learning: {seen}."]
    loads = [*past, PastLoad(profile, context.at)]
    if not context.redact and any(load.profile.is_redacted for load in loads):
        loads = [replace(load, profile=load.profile.redacted()) for load in loads]  # to be rounded alike
    limits, is_holiday = Limits(loads), monitor.is_holiday(context.at)
    status: Status = "failed" if monitor.learn.severity == "error" else "warning"
    reported = {
        (it.column, it.check) for it in results if severity(it.status) >= severity(status) and not it.segment
    }
    learned = [
        each if each.status == "passed" else replace(each, status=status)
        for each in limits.findings(monitor.learn.ignore, partial=context.partial or is_holiday)
        if (each.column, each.check) not in reported
    ]
    notes = ["It is a holiday, so the learned limits warn only of too much."] if is_holiday else []
    return [*map(limits.with_trend, results), *learned], notes


def _apply(check: Check[Any], measurements: Measurements, context: Context) -> list[Finding]:
    """Judge a check, and say on each finding what the monitor calls it and which rows it is about."""
    entry = check.entry
    try:
        findings = list(_by_segment(check, measurements, context))
    except CannotTellError as reason:
        findings = [check.undecided(reason)]
    if check.loophole and not entry.expect and all(finding.status == "passed" for finding in findings):
        findings = [check.finding("warning", f"this check cannot fail: {check.loophole}", comparative=False)]
    if entry.where:
        where = "its condition holds" if check.sensitive else " ".join(entry.where.split())
        findings = [replace(it, segment=" and ".join(filter(None, [where, it.segment]))) for it in findings]
    if entry.name:
        is_one = len(entry.claims()) == len({finding.title for finding in findings}) == 1
        findings = [
            replace(it, name=entry.name if is_one else f"{entry.name} ({it.title})") for it in findings
        ]
    return findings


def _by_segment(check: Check[Any], measurements: Measurements, context: Context) -> Iterator[Finding]:
    needs = needs_of(check, measurements.schema)
    measurements, first = measurements.narrowed(needs), next(iter(needs.values()), None)
    parts = list(measurements.segments(list(needs), check.by)) if check.by else [(None, None, measurements)]
    for raw, label, part in parts:
        for finding in check.findings(part, context):
            rows_at_fault = RowsAtFault(first, raw, check.sensitive) if first else None
            yield replace(finding, segment=label or finding.segment, rows_at_fault=rows_at_fault)
    if check.by and not context.waive_minimums:
        present = {raw for raw, _, _ in parts}
        for value in check.entry.expect or ():
            if measurements.raw(value, check.by) not in present:
                yield check.decided(False, "no rows", segment=f"{check.by} is {wording.shown(value)}")
    if not parts and not check.entry.expect:
        yield check.decided(True, "no rows")


def _undeclared_comparisons(
    checks: Checks, measurements: Measurements, context: Context
) -> Iterator[Finding]:
    """The schema is compared whenever there is an earlier load, and the values when given a baseline."""
    if context.references and not any(isinstance(check, SameSchema) for check in checks):
        yield from SameSchema("schema", None, CheckEntry.model_construct()).findings(measurements, context)
    declared = {check.entry.column for check in checks if isinstance(check, NoDrift) and not check.entry.by}
    if context.baseline is not None and None not in declared:
        default = NoDrift("drift", DriftLimits(), CheckEntry.model_construct(severity="warning"))
        findings = default.findings(measurements, context)
        yield from (each for each in findings if each.column is not None and each.column not in declared)


def _judge_empty(checks: Checks, measurements: Measurements, context: Context) -> Iterator[Finding]:
    """Most claims about the values of no rows would hold, so few checks are judged."""
    scopes = [Scope.WITH_STRAYS] if context.undated else []
    scopes += [Scope.WITH_UNDATED] if context.undated and context.undated.profile.rows else []
    for check in checks:
        if check.judges_empty_loads and check.key == "rows" and check.by:
            # A minimum for each segment is one for the load.
            yield from (replace(it, name=check.entry.name) for it in check.findings(measurements, context))
        elif check.judges_empty_loads:
            yield from _apply(check, measurements, context)
        elif check.scope in scopes:  # it may have examined rows that are in no window
            yield from (it for it in _apply(check, measurements, context) if it.status != "unknown")
    counts = [it for it in checks if it.key == "rows" and it.judges_empty_loads and not it.entry.where]
    if not any(check.declared.min is not None or check.declared.max == 0 for check in counts):
        expected = "any number of rows" if context.if_empty == "passed" else "at least 1 row"
        yield Finding("empty load", context.if_empty, expected, "no rows were examined", None, 0, 0)


def _undated_rows(monitor: Monitor, checks: Checks, context: Context) -> Iterator[Finding]:
    """They cause a warning, unless a check says how many nulls the window's column may have."""
    if not (monitor.window and context.undated and (rows := context.undated.profile.rows)):
        return
    column = find_column(monitor.window.column, context.undated.schema)
    if not any(isinstance(it, Nulls) and it.column == column and not it.entry.where for it in checks):
        seen = f"{wording.counted(rows, 'row')} with no time, and so in no window"
        finding = Finding("nulls", "warning", "a time in every row", seen, column, rows, rows)
        yield replace(finding, rows_at_fault=RowsAtFault(NullCount(column, scope=Scope.WITH_UNDATED)))
