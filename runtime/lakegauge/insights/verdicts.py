"""The measurer for an ML Insights config, whose tests become the findings of a verdict."""

from collections.abc import Iterator, Mapping
from typing import Any

from lakegauge.checks.measurements import Measurements
from lakegauge.checks.verdict import Finding, Status
from lakegauge.engines import EngineChoice
from lakegauge.errors import SpecError
from lakegauge.insights.adw_readers import ADWNativeDataReader
from lakegauge.insights.builder import Runner
from lakegauge.insights.config_reader import builder_for
from lakegauge.insights.profile import HEADER, Profile
from lakegauge.insights.profile_readers import LocalProfileReader
from lakegauge.insights.suites.results import TestResult, TestStatus
from lakegauge.metrics import is_profile_file
from lakegauge.readers import Reader
from lakegauge.warehouses import Warehouse

_STATUSES: dict[TestStatus, Status] = {
    TestStatus.PASSED: "passed",
    TestStatus.FAILED: "failed",
    TestStatus.ERROR: "unknown",
}


def config_reader(
    config: Mapping[str, Any], warehouse: Warehouse | None = None, *, data: object = None
) -> Reader:
    """`warehouse` takes the place of the config's `auth`, and `data` that of its whole reader."""
    builder = builder_for(config)
    if warehouse and isinstance(reader := builder.config.reader, ADWNativeDataReader):
        builder.with_reader(reader.model_copy(update={"auth": warehouse}))
    return builder.build().reader(data)


def measure_config(
    config: Mapping[str, Any],
    reader: Reader,
    engine: EngineChoice = None,
    baseline: object = None,
    *,
    post_process: bool = False,
) -> Measurements:
    """Run a config. `baseline` takes the place of its reference: a profile that it wrote, or data."""
    runner = builder_for(config).build()
    reference = runner.reference() if baseline is None else _reference(runner, baseline, engine)
    profile, notes = runner.measure(reader, engine)
    results = runner.test(profile, reference)
    if post_process:
        runner.post_process(profile, results)
    findings = (*map(_finding, results.test_results if results else ()), *_schema_findings(profile))
    before = reference.measures.features if reference else None
    return Measurements(profile.measures.features, notes=notes, findings=findings, reference=before)


def _reference(runner: Runner, baseline: object, engine: EngineChoice) -> Profile:
    if is_profile_file(baseline):
        raise SpecError(
            f"{baseline} is not a profile that a config wrote. Give one that is, or the data itself."
        )
    if HEADER.starts(baseline):
        return LocalProfileReader(path=baseline).read().profile
    return runner.measure(runner.reader(baseline), engine)[0]


def _finding(result: TestResult) -> Finding:
    is_general = result.system_tags["test_type"] == "predicate"
    name = f"{result.name} on {result.metric_key}" if is_general else result.name
    return Finding(name, _STATUSES[result.status], result.claim, result.seen, result.feature_name)


def _schema_findings(profile: Profile) -> Iterator[Finding]:
    for name, uncast in profile.schema_faults():
        if uncast:
            expected = f"only {profile.plan.features[name].data_type}"
            yield Finding("data_type", "warning", expected, "cells that will not cast", name, rows=uncast)
        else:
            yield Finding("input_schema", "failed", "a column", "none", name)
