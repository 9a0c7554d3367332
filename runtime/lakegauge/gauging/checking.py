"""From a source to its verdict, in one scan."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zoneinfo import ZoneInfo

from lakegauge.checks import PastLoad, Verdict
from lakegauge.checks.history import worth_reading
from lakegauge.checks.judging import Setting, judge
from lakegauge.checks.plan import Evidence, Plan
from lakegauge.engines import run_folds
from lakegauge.errors import SpecError
from lakegauge.gauging.keys import SpillKeys, count_repeats
from lakegauge.gauging.profiling import measure, profile
from lakegauge.metrics import Profile, is_profile_file
from lakegauge.readers import Reader, Scan, open_reader
from lakegauge.spec import Monitor
from lakegauge.spec.checks import ROW_RULES, Check
from lakegauge.spec.documents import validate

History = Iterable[Profile | Verdict | PastLoad]


def check(
    source: object,
    checks: Iterable[Check | Mapping[str, Any]] = (),
    *,
    baseline: object = None,
    history: History | Callable[[Profile], tuple[History, datetime]] | None = None,
    sensitive: Iterable[str] = (),
    sample: int = 0,
    engine: object = None,
    now: datetime | None = None,
    at: datetime | None = None,
    partial: bool = False,
    redact: bool = False,
) -> Verdict:
    """Judge anything that `lakegauge.profile` reads, or a profile.

    Args:
        checks: What must hold, written as in a monitor.
        baseline: A profile, a saved profile or data, from which to measure drift.
        history: Earlier profiles or verdicts, oldest first, to learn limits from. Never the load itself.
            Or a function of the load's profile that gives them and `at`, if only the data can tell.
        sensitive: Columns of which only counts are kept.
        sample: How many of the rows that break each row rule to show.
        now: The clock for `fresh_within`. Times with no zone are read in its zone.
        at: When this load is from. With that of each `PastLoad`, it tells the weekday.
        partial: More rows are still to come, so only too much of something is unusual.
        redact: Spell out text only for categories, and sample no rows.
    """
    declared = {"checks": [checks] if isinstance(checks, Mapping) else list(checks), "sensitive": sensitive}
    monitor = validate(Monitor, declared, "")
    sampled = [_sampling(each, 0 if redact else each.sample or sample) for each in monitor.checks]
    setting = Setting(
        _aware(now), None if baseline is None else as_profile(baseline, engine), None, at, partial
    )
    if history is not None and not callable(history):
        setting = _with_history(setting, history, at)

    if isinstance(source, Profile) or _is_saved_profile(source):
        whole = as_profile(source)
        plan = Plan.of(sampled, list(whole.columns), monitor.sensitive)
        evidence = Evidence(whole.withholding(plan.sensitive))
    else:
        reader = open_reader(source)
        with reader.open() as scan:
            plan = Plan.of(sampled, scan.schema.names, monitor.sensitive)
            if not callable(history):  # before the scan, which may be long
                plan.refuse_unknown_columns(setting.profiles)
            evidence = _gather(plan, reader, scan, engine)

    if redact:
        evidence = replace(evidence, profile=evidence.profile.redacted())
    if callable(history):
        setting = _with_history(setting, *history(evidence.profile))
    plan.refuse_unknown_columns(setting.profiles)
    return judge(plan, evidence, _as_discreet_as(evidence.profile, setting, redact=redact))


def check_monitor(
    monitor: Monitor, source: object, *, now: datetime | None = None, **options: Any
) -> Verdict:
    """`check`, with what a monitor declares. Times with no zone are read in the zone of its window."""
    zone = ZoneInfo(monitor.window.timezone) if monitor.window else UTC
    return check(
        source, monitor.checks, sensitive=monitor.sensitive, now=_aware(now).astimezone(zone), **options
    )


def as_profile(source: object, engine: object = None) -> Profile:
    if isinstance(source, Profile):
        return source
    return Profile.load(str(source)) if _is_saved_profile(source) else profile(source, engine=engine)


def _gather(plan: Plan, reader: Reader, scan: Scan, engine: object) -> Evidence:
    # A warehouse counts repeated keys itself, but could not group whole rows, which may hold LOBs.
    in_sql = {key: reader.duplicate_keys(key) for key in plan.keys if key != plan.columns}
    repeats = {key: count for key, count in in_sql.items() if count is not None}
    folds = plan.folds
    with TemporaryDirectory(prefix="lakegauge-keys-") as folder:
        spills = [SpillKeys(key, Path(folder)) for key in plan.keys if key not in repeats]
        if engine in (None, "native") or not scan.portable or not spills:
            whole, states = measure(scan, folds=[*folds, *spills], sensitive=plan.sensitive, engine=engine)
        else:  # a cluster's workers cannot write to this disk
            whole, states = measure(scan, folds=folds, sensitive=plan.sensitive, engine=engine)
            states += run_folds(scan, spills)
        for spill, files in zip(spills, states[len(folds) :], strict=True):
            repeats[spill.key] = count_repeats(files)
    return Evidence(whole, dict(zip(folds, states, strict=False)), repeats)


def _as_discreet_as(load: Profile, setting: Setting, *, redact: bool) -> Setting:
    """Earlier profiles may hold what this one withholds, and findings and reports quote them too."""
    sensitive = {name.casefold() for name, column in load.columns.items() if column.sensitive}

    def discreet(earlier: Profile) -> Profile:
        kept = earlier.withholding(name for name in earlier.columns if name.casefold() in sensitive)
        return kept.redacted() if redact else kept

    history = setting.history and [replace(each, profile=discreet(each.profile)) for each in setting.history]
    return replace(setting, baseline=setting.baseline and discreet(setting.baseline), history=history)


def _with_history(setting: Setting, history: History, at: datetime | None) -> Setting:
    if not isinstance(history, Iterable) or isinstance(history, str):
        raise SpecError(
            "history is a list of earlier profiles, oldest first. For a single one, use baseline."
        )
    return replace(setting, history=worth_reading([_past_load(load) for load in history]), at=at)


def _past_load(load: object) -> PastLoad:
    if isinstance(load, Verdict):
        return PastLoad(load.profile, status=load.status)
    return load if isinstance(load, PastLoad) else PastLoad(as_profile(load))


def _sampling(declared: Check, rows: int) -> Check:
    return declared.model_copy(update={"sample": rows}) if declared.given(ROW_RULES) else declared


def _aware(now: datetime | None) -> datetime:
    return datetime.now(UTC) if now is None else now if now.tzinfo else now.replace(tzinfo=UTC)


def _is_saved_profile(source: object) -> bool:
    return isinstance(source, str | os.PathLike) and is_profile_file(source)
