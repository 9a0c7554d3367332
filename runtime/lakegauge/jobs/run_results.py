"""Running datasets for someone who is waiting, and how each of them ended."""

import os
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

from lakegauge.checks import Finding, Status, Verdict
from lakegauge.checks.verdict import worst
from lakegauge.errors import LakegaugeError, SpecError
from lakegauge.jobs.datasets import DatasetJob
from lakegauge.jobs.loop import Loop
from lakegauge.jobs.worker import run_now
from lakegauge.log import describe_error
from lakegauge.status.current import own_status, why_late


class RunResults(dict[str, Verdict | LakegaugeError]):
    """Each dataset's verdict, or the error that kept it from having one, in the order in which they ran."""

    def __init__(self) -> None:
        self.reports: dict[str, str] = {}
        """The address of each verdict's report."""

    def status_of(self, dataset: str) -> Status:
        outcome = self[dataset]
        return outcome.status if isinstance(outcome, Verdict) else "unknown"

    def summary_of(self, dataset: str) -> str:
        outcome = self[dataset]
        return outcome.summary if isinstance(outcome, Verdict) else str(outcome)

    @property
    def status(self) -> Status:
        return worst(map(self.status_of, self))

    @property
    def exit_code(self) -> int:
        """The highest of the datasets' own: 1 for a failed check, and 2 for what could not be judged."""
        return max((each.exit_code if isinstance(each, Verdict) else 2 for each in self.values()), default=0)

    def __bool__(self) -> bool:
        return not self.exit_code

    def raise_for_status(self) -> None:
        if faults := [name for name in self if self.status_of(name) in ("failed", "unknown")]:
            raise LakegaugeError(
                " ".join(f"{name}: {self.summary_of(name).removesuffix('.')}." for name in faults)
            )

    def to_dict(self) -> dict[str, Any]:
        datasets = {
            name: each.to_dict() | {"report": self.reports.get(name)}
            if isinstance(each, Verdict)
            else {"status": "unknown", "error": str(each)}
            for name, each in self.items()
        }
        return {"status": self.status, "datasets": datasets}


def run_one(loop: Loop, name: str) -> Verdict:
    """The verdict also tells what else is wrong with the dataset: open incidents, and being late."""
    job = DatasetJob(loop, name)
    verdict = run_now(job)
    status = own_status(loop.dataset(name), job.stored.last_seen or job.stored.read(), loop.now())
    if status.recap.open_incidents and verdict.status != "failed":
        open_ones = ", ".join(each.at for each in status.recap.incidents)
        note = f"Earlier windows are still failing: {open_ones}. Repair, accept or dismiss them."
        verdict = replace(verdict, notes=(*verdict.notes, note))
    if status.freshness != "late":
        return verdict
    late = Finding("freshness", "failed", "On Time", f"Late. {why_late(status).removesuffix('.')}")
    return replace(verdict, results=(late, *verdict.results))


def run_many(loop: Loop, names: Collection[str], done: Callable[[str, int], object]) -> RunResults:
    if not (records := {name: loop.records.dataset(name) for name in names}):
        raise SpecError("No dataset has a monitor, so there is nothing to run.")
    outcomes = RunResults()
    # Opening a DuckDB file costs as much as judging a small table in it.
    with loop.warehouses.reusing_sessions(files_too=True):
        for name in (name for name in loop.spec.lineage.upstream_first if name in records):
            try:
                outcomes[name] = run_one(loop, name)
                if (record := records[name].last_seen) and record.result and record.result.report:
                    outcomes.reports[name] = record.result.report
            except LakegaugeError as error:
                outcomes[name] = error
            except Exception as error:
                if os.environ.get("LAKEGAUGE_DEBUG"):
                    raise
                outcomes[name] = LakegaugeError(describe_error(error))
            done(name, len(records))
    return outcomes
