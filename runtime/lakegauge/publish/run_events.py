"""A verdict as OpenLineage's run events. They hold names and counts, and no value from the data."""

import os
import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any
from uuid import uuid4

from lakegauge.checks import Finding, Verdict
from lakegauge.checks.verdict import worst
from lakegauge.spec import Monitor, Source, Spec
from lakegauge.spec.openlineage import OpenLineage
from lakegauge.spec.translation import name_parts

RunEvent = dict[str, Any]
Bounds = tuple[datetime, datetime]

_SPEC = "https://openlineage.io/spec"
_PRODUCER = "urn:lakegauge"
_STATUS = {"passed": "pass", "warning": "fail", "failed": "fail", "unknown": "error"}


def run_events(
    spec: Spec, config: OpenLineage, name: str, verdict: Verdict, now: datetime, window: Bounds | None = None
) -> list[RunEvent]:
    """A run that found faults is still COMPLETE: it is the assertions that fail."""
    times = window and {"nominalStartTime": window[0].isoformat(), "nominalEndTime": window[1].isoformat()}
    facets = {"nominalTime": _facet("1-0-1", "NominalTimeRunFacet", times)} if times else {}
    shared = {
        "eventTime": now.isoformat(),
        "producer": _PRODUCER,
        "schemaURL": f"{_SPEC}/2-0-2/OpenLineage.json#/$defs/RunEvent",
        "run": {"runId": str(uuid4()), "facets": facets},
        "job": {"namespace": config.namespace, "name": f"check.{name}"},
    }
    dataset = dict(zip(("namespace", "name"), _identity(spec, config, name), strict=True))
    return [
        shared | {"eventType": "START", "inputs": [dataset]},
        shared | {"eventType": "COMPLETE", "inputs": [dataset | {"inputFacets": _quality(verdict)}]},
    ]


def _quality(verdict: Verdict) -> dict[str, Any]:
    columns = {
        name: {"count": column.count, "nullCount": column.nulls}
        | ({} if column.distinct is None else {"distinctCount": column.distinct})
        for name, column in verdict.profile.columns.items()
    }
    metrics = {"rowCount": verdict.profile.rows, "columnMetrics": columns}
    assertions = {"assertions": list(_assertions(verdict))}
    return {
        "dataQualityMetrics": _facet("1-0-3", "DataQualityMetricsInputDatasetFacet", metrics),
        "dataQualityAssertions": _facet("1-2-0", "DataQualityAssertionsDatasetFacet", assertions),
    }


def _assertions(verdict: Verdict) -> Iterator[dict[str, Any]]:
    """The segments of a check count as one assertion, since a segment is named by a value."""
    by_check: dict[tuple[str | None, ...], list[Finding]] = {}
    for finding in verdict.results:
        by_check.setdefault((finding.check, finding.column, finding.name), []).append(finding)
    for (check, column, name), findings in by_check.items():
        status, rows = (
            worst(it.status for it in findings),
            [it.rows for it in findings if it.rows is not None],
        )
        assertion = {
            "assertion": check,
            "success": status == "passed",
            "status": _STATUS[status],
            "column": column,
            "name": name,
            "severity": {"warning": "warn", "failed": "error"}.get(status),
            "actual": str(sum(rows)) if rows else None,
        }
        yield {key: value for key, value in assertion.items() if value is not None}


def _facet(version: str, kind: str, fields: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "_producer": _PRODUCER,
        "_schemaURL": f"{_SPEC}/facets/{version}/{kind}.json#/$defs/{kind}",
        **fields,
    }


def _identity(spec: Spec, config: OpenLineage, name: str) -> tuple[str, str]:
    """By the standard's naming rules, so that the dataset is the one that other tools report on."""
    monitor = spec.datasets[name].monitor
    match monitor.source if isinstance(monitor, Monitor) else None:
        case Source(path=str(path)):
            if url := re.match(r"([\w+]+://[^/?]+)/*([^?]*)", _without_secrets(path)):
                return url[1], url[2].rstrip("/") or "/"
            file = Path(path.partition("?")[0].removeprefix("file://")).expanduser()
            return "file", os.path.abspath(file)  # noqa: PTH100
        case Source(warehouse=str(warehouse), table=str(table)):
            declared = spec.warehouses[warehouse]
            namespace, *above = declared.lineage_location(warehouse)
            parts = name_parts(table, str.upper if declared.has_upper_case_names else str.lower)
            return config.warehouses.get(warehouse, namespace), ".".join([*above[: 3 - len(parts)], *parts])
    return config.namespace, name


def _without_secrets(url: str) -> str:
    """A URL may hold a login, or the token of one of OCI's pre-authenticated requests."""
    return re.sub(r"^(https?://[^/]+)/p/[^/]+(?=/n/)", r"\1", re.sub(r"://[^/:]*:[^/]*@", "://", url))
