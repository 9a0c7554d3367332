"""Measure all that a monitor's checks need: of a whole source, or of each of its windows.

A warehouse answers what it can in SQL, and rows are scanned for whatever is left. `failing_rows` and
`reconcile` take queries of their own.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import pyarrow as pa

from lakegauge.checks.declared import parse_checks, refuse_unknown_columns
from lakegauge.checks.measurements import Measurements
from lakegauge.checks.needs import FailingRows, LoadProfile, Need, RowCount, Scope, Totals
from lakegauge.engines import EngineChoice
from lakegauge.gauging.failing_rows import count_failing, filtered
from lakegauge.gauging.reconciling import reconciled
from lakegauge.gauging.scan.measurer import Measured, scan_all, scan_for
from lakegauge.gauging.source import Answers, Edges, MonitoredSource, Needs, own_columns, read_answer
from lakegauge.gauging.sql.measurer import COUNTED, sql_measurer
from lakegauge.metrics import Profile
from lakegauge.readers import Lookup, QueryReader, Reader, files_only
from lakegauge.readers.columns import Spans
from lakegauge.spec import InsightsMonitor, Monitor

PROFILED_IN_SQL_FROM = 1_000_000
"""Rows. Fewer are read faster than a warehouse sorts each of their columns."""

NeedsOf = Callable[[pa.Schema], Needs]


class WindowMeasurements(NamedTuple):
    windows: list[Measurements]
    """In the order of the bounds."""
    undated: Measurements
    """Of the rows that are null in the window's column. Its answers reach as far as each need's `Scope`."""


def measure(
    monitor: Monitor | InsightsMonitor,
    reader: Reader,
    engine: EngineChoice = None,
    *,
    earlier_columns: Iterable[str] | None = None,
    others: Lookup = files_only,
) -> Measurements:
    """Given `earlier_columns`, a check on a column that no load has had is refused before the scan."""
    if isinstance(monitor, InsightsMonitor):
        from lakegauge.insights.verdicts import measure_config

        return measure_config(monitor.insights, reader, engine)

    def needs_of(schema: pa.Schema) -> Needs:
        if earlier_columns is not None:
            names = own_columns(schema)
            refuse_unknown_columns(parse_checks(monitor, names), [*earlier_columns, *names])
        return source.needs(schema)

    with MonitoredSource(monitor, reader, others) as source:
        return _measure(source, needs_of, engine)[0]


def measure_windows(
    monitor: Monitor,
    reader: Reader,
    bounds: Sequence[Edges],
    engine: EngineChoice = None,
    *,
    others: Lookup = files_only,
    strays: Spans = (),
    whole_table: bool = True,
) -> WindowMeasurements:
    """`bounds` are the starts and ends of one or more windows, in order and on the clock of their zone.

    Without `whole_table`, needs of that scope are spared their own read, and have no usable answer.
    """
    with MonitoredSource(monitor, reader, others, bounds, strays) as source:
        *windows, undated = _measure(source, source.needs, engine)
        whole, answers = replace(source, bounds=()), dict(undated.answers)
        if whole_table:
            answers |= answer_alone(whole, [need for need in answers if need.scope is Scope.TABLE], engine)
        with_strays = [need for need in answers if need.scope is Scope.WITH_STRAYS]
        for rows in source.stray_rows():
            for need, answer in answer_alone(replace(whole, reader=rows), with_strays, engine).items():
                answers[need] += answer
    return WindowMeasurements(windows, replace(undated, answers=answers))


def profile_in_sql(reader: QueryReader, sensitive: Sequence[str], by: str | None) -> Profile:
    checks = [{"drift": {}, "by": by}] if by else []  # Segments are what a drift check with `by` keeps.
    monitor = Monitor.model_validate({"sensitive": sensitive, "checks": checks})
    with MonitoredSource(monitor, reader) as source:
        return _measure(source, lambda schema: [], "warehouse")[0].profile


def answer_alone(source: MonitoredSource, needs: Needs, engine: EngineChoice = None) -> dict[Need[Any], Any]:
    """About a source with no windows, and without making its profile."""
    answers = _by_own_queries(source, needs)
    if takes_sql(source, engine) and (left := [need for need in needs if need not in answers]):
        with sql_measurer(source) as measurer:
            answers |= measurer.answers(left)
    answers |= scan_for(source, [need for need in needs if need not in answers], engine)
    return {need: answers[need][0] for need in needs}


def takes_sql(source: MonitoredSource, engine: EngineChoice) -> bool:
    return isinstance(source.reader, QueryReader) and engine in (None, "warehouse")


def has_own_query(source: MonitoredSource, need: Need[Any]) -> bool:
    """On a file, `failing_rows` needs the rows of the scan."""
    is_in_warehouse = isinstance(source.reader, QueryReader)
    return isinstance(need, Totals) or (isinstance(need, FailingRows) and is_in_warehouse)


def asked_in_sql(source: MonitoredSource, needs: Needs) -> Needs:
    """Counts share one cheap statement. Any other figure that the profile has is read from that."""
    profiled = [need for need in needs if need.is_in_profile and not isinstance(need, COUNTED)]
    return [RowCount(), *(need for need in needs if need not in profiled and not has_own_query(source, need))]


def _measure(source: MonitoredSource, needs_of: NeedsOf, engine: EngineChoice) -> list[Measurements]:
    """In the order of the source's `numbers`."""

    def to_scan(schema: pa.Schema) -> Needs:
        apart = (need for need in needs_of(schema) if not need.is_in_profile)
        return [LoadProfile(), *(need for need in apart if not has_own_query(source, need))]

    is_in_sql = takes_sql(source, engine)
    found = _in_warehouse(source, needs_of, engine) if is_in_sql else scan_all(source, to_scan, engine)
    needs = needs_of(found.schema)
    answers = found.answers | _by_own_queries(source, needs)

    def measurements(number: int) -> Measurements:
        profile = source.withheld(answers[LoadProfile()][number])
        known = {
            need: answers[need][number] if need in answers else read_answer(need, profile, found.schema)
            for need in needs
        }
        return Measurements(profile, known, found.notes, is_profiled_in_sql=found.is_profiled_in_sql)

    return list(map(measurements, source.numbers))


def _in_warehouse(source: MonitoredSource, needs_of: NeedsOf, engine: EngineChoice) -> Measured:
    with sql_measurer(source) as measurer:
        schema, asked = measurer.schema, asked_in_sql(source, needs_of(measurer.schema))
        answers = measurer.answers(asked)
        is_large = sum(answers.get(RowCount(), {}).values()) >= PROFILED_IN_SQL_FROM
        is_worth_it = engine == "warehouse" or (is_large and not measurer.session.warehouse.is_in_process)
        profiles = measurer.profiles() if is_worth_it else {}

    # Rows are read for whatever is left, and only in the columns that it takes.
    left = [need for need in asked if need not in answers and not need.is_in_profile]
    if not profiles:
        return Measured(schema, answers | scan_for(source, [LoadProfile(), *left], engine))
    missing = [name for name in schema.names if not all(_has(it, name) for it in profiles.values())]
    by = source.drift_by(schema.names)
    rest = LoadProfile(tuple(name for name in schema.names if name in missing or name == by))
    answers |= scan_for(source, [*left, rest] if missing else left, engine)
    if missing:
        profiles = {n: _completed(it, answers[rest][n], schema.names) for n, it in profiles.items()}
    return Measured(schema, answers | {LoadProfile(): profiles}, is_profiled_in_sql=True)


def _by_own_queries(source: MonitoredSource, needs: Needs) -> Answers:
    answers: Answers = {}
    for need in needs:
        if isinstance(need, Totals):
            answers[need] = reconciled(source, need)
        elif isinstance(need, FailingRows) and has_own_query(source, need):
            rows = {number: filtered(source.rows(number), need.filter) for number in source.numbers}
            answers[need] = {number: count_failing(source, need, [it]) for number, it in rows.items()}
    return answers


def _has(profile: Profile, name: str) -> bool:
    return all(name in each.columns for each in (profile, *profile.by_key.values()))


def _completed(profile: Profile, read: Profile, names: Sequence[str]) -> Profile:
    """With the columns that were read, at a later moment than the others were measured."""
    columns = read.columns | profile.columns
    by_key = {
        key: _completed(part, read.by_key[key], names) if key in read.by_key else part
        for key, part in profile.by_key.items()
    }
    return replace(profile, columns={name: columns[name] for name in names}, by_key=by_key, snapshot=False)
