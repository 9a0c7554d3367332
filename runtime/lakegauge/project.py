"""The one door to a spec's datasets, caches and lakes, for Python, the command and the function."""

from __future__ import annotations

import getpass
import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from lakegauge.checks import Verdict
from lakegauge.cloud.deployment import SpecLike, open_deployment
from lakegauge.disk import write_atomically
from lakegauge.errors import SpecError
from lakegauge.jobs import decisions
from lakegauge.jobs.feeds import CacheJob, LakeJob
from lakegauge.jobs.history import DatasetHistory, PastVerdict, StoredReport
from lakegauge.jobs.loop import Detach, Loop, Progress, Services, wall_clock
from lakegauge.jobs.overview import project_status
from lakegauge.jobs.run_results import RunResults, run_many, run_one
from lakegauge.jobs.worker import run_now
from lakegauge.spec.base import parse_duration
from lakegauge.status.history import LONGEST_HISTORY, Decision, DecisionKind
from lakegauge.status.overview import ProjectStatus

if TYPE_CHECKING:
    from lakegauge.cache import LoadReport
    from lakegauge.glue import LakeStatus, SyncReport
    from lakegauge.glue.link import Link
    from lakegauge.jobs.discovering import Discovery
    from lakegauge.jobs.doctor import Diagnosis
    from lakegauge.jobs.explaining import Explanation
    from lakegauge.metrics import Profile
    from lakegauge.spec.lakes import ErrorSemantics, SyncOption
    from lakegauge.store.records import Clock

LONGEST_NOTE = 1000


class Project:
    """The datasets, caches and lakes of one spec. It has a method for each command that takes a spec.

    Args:
        spec: A spec file's path, a deployed stack's `spec_url`, a `Spec`, or a spec as a dict. With no
            stack, everything is kept in `.lakegauge/`, beside the file or else in the working folder.
        progress: Is told each step of long work.
        on_problem: Is told what went wrong without stopping the work, such as a catalog that was down.
    """

    def __init__(
        self,
        spec: SpecLike,
        *,
        progress: Progress = lambda step: None,
        on_problem: Callable[[str], object] = warnings.warn,
        clock: Clock = wall_clock,
    ) -> None:
        self.services = Services.of(open_deployment(spec))
        self.spec = self.services.deployment.spec
        self.progress, self.on_problem, self._clock = progress, on_problem, clock

    def run(self, dataset: str) -> Verdict:
        """Judge a dataset now, add the verdict to its history, and publish its status.

        A dataset that is late fails, however good its rows are.
        """
        with self._loop() as loop:
            return run_one(loop, dataset)

    def run_all(
        self, *datasets: str, done: Callable[[str, int], object] = lambda name, total: None
    ) -> RunResults:
        """Run these datasets, or all that have a monitor, upstream first. An error in one stops no other.

        `done` is told each dataset that has ended, and how many there are in all.
        """
        with self._loop() as loop:
            return run_many(loop, datasets or self._monitored, done)

    def backfill(self, dataset: str, first: date, last: date | None = None) -> list[PastVerdict]:
        """Judge the windows from `first` to `last`, or to the present. Only the history changes."""
        from lakegauge.jobs.runs import backfill

        with self._loop() as loop, loop.warehouses.reusing_sessions():
            return backfill(loop, dataset, first, last)

    def dry_run(self, *datasets: str) -> dict[str, str]:
        """The SQL that would measure each of these datasets, or all that have a monitor. No row is read."""
        from lakegauge.jobs.runs import dry_run

        with self._loop() as loop, loop.warehouses.reusing_sessions():
            return {name: dry_run(loop, name) for name in datasets or self._monitored}

    def status(self, *datasets: str, failing: bool = False, owner: str | None = None) -> ProjectStatus:
        """Of these datasets, or of everything. `failing` and `owner` narrow it down."""
        with self._loop() as loop:
            return project_status(loop, datasets, failing=failing, owner=owner)

    def health_page(self, path: str | os.PathLike[str], status: ProjectStatus | None = None) -> None:
        """Write the project's status, or this one, as a page. It links to reports on this machine."""
        from lakegauge.reports import health

        def link(report: str) -> str | None:
            return None if "://" in report else os.path.relpath(report, Path(path).absolute().parent)

        write_atomically(
            path, health.render(status or self.status(), self.services.deployment.name, link).encode()
        )

    def report(self, dataset: str, window: date | None = None) -> StoredReport:
        """The report of a dataset's verdict, or of one window's: its `address` and its `html`."""
        with self._loop() as loop:
            return DatasetHistory(loop, dataset).report(window)

    def explain(
        self, dataset: str, window: date | None = None, *, rows: str | os.PathLike[str] | None = None
    ) -> Explanation:
        """Read the source again for the rows behind each finding. `rows` is a file in which to save them."""
        from lakegauge.jobs import explaining

        with self._loop() as loop:
            return explaining.explain(loop, dataset, window, Path(rows) if rows else None)

    def history(self, dataset: str, last: int = LONGEST_HISTORY) -> list[PastVerdict]:
        """The verdicts on a dataset's `last` windows or loads, oldest first."""
        with self._loop() as loop:
            return DatasetHistory(loop, dataset).verdicts(last)

    def total_profile(self, dataset: str, last: int = LONGEST_HISTORY) -> Profile:
        """The sum of the stored profiles of a dataset's `last` windows."""
        with self._loop() as loop:
            return DatasetHistory(loop, dataset).total(last)

    def accept(
        self,
        dataset: str,
        window: date | None = None,
        *,
        note: str | None = None,
        undo: bool = False,
        by: str | None = None,
    ) -> list[PastVerdict]:
        """Make a load the new normal for learned limits, drift and schema. Declared rules still apply.

        By default these are the windows of the last verdict that did not pass, or else the newest open
        incident, or else the newest load. `by` is your login name by default.
        """
        return self._decide(dataset, window, self._decision("accepted", note, by), undo=undo)

    def dismiss(
        self,
        dataset: str,
        window: date | None = None,
        *,
        note: str | None = None,
        undo: bool = False,
        by: str | None = None,
    ) -> list[PastVerdict]:
        """Say that a load was bad: close its incident, and learn nothing from it. See `accept`."""
        return self._decide(dataset, window, self._decision("dismissed", note, by), undo=undo)

    def mute(
        self,
        dataset: str,
        duration: timedelta | str,
        *,
        check: str | None = None,
        note: str | None = None,
        by: str | None = None,
    ) -> datetime:
        """Stop a dataset's alerts, or one check's, until the time that this gives. No verdict changes."""
        try:
            until = self._clock() + parse_duration(duration)
        except (ValueError, OverflowError):
            raise SpecError("Say for how long with a unit, such as 90m, 12h or 2d.") from None
        with self._loop() as loop:
            decision = replace(self._decision("muted", note, by), check=check, until=until)
            decisions.mute(DatasetHistory(loop, dataset), decision)
        return until

    def unmute(
        self, dataset: str, *, check: str | None = None, note: str | None = None, by: str | None = None
    ) -> None:
        """Let a dataset, or one check, alert again."""
        with self._loop() as loop:
            decision = replace(self._decision("unmuted", note, by), check=check)
            decisions.mute(DatasetHistory(loop, dataset), decision)

    def load_cache(self, cache: str, load_id: str | None = None) -> LoadReport:
        """Load a cache, and update the datasets after it. An append is done once for each `load_id`."""
        with self._loop() as loop:
            report = run_now(CacheJob(loop, cache), load_id)
        if isinstance(report, Exception):
            raise report
        return report

    def cache_script(self, cache: str) -> str:
        """The SQL that `load_cache` would send. It reads the columns on both sides, and writes nothing."""
        from lakegauge.cache import planned_sql

        with self._loop() as loop:
            return planned_sql(cache, self.spec, loop.warehouses)

    def sync_lake(
        self, lake: str, sync_option: SyncOption | None = None, error_semantics: ErrorSemantics | None = None
    ) -> SyncReport:
        """Connect a lake, sync its tables, and update the datasets after it."""
        with self._loop() as loop:
            return run_now(LakeJob(loop, lake, True, sync_option, error_semantics))

    def lake_script(
        self, lake: str, sync_option: SyncOption | None = None, error_semantics: ErrorSemantics | None = None
    ) -> str:
        """The PL/SQL that `sync_lake` would run. Nothing is changed."""
        from lakegauge.glue.syncing import dry_run

        with self._link(lake) as link:
            return dry_run(link, sync_option, error_semantics)

    def lake_status(self, lake: str) -> LakeStatus:
        """A lake's last syncs, its tables in Glue, and the external table of each that is synced."""
        from lakegauge.glue import LakeStatus

        with self._link(lake) as link:
            return LakeStatus.of(link)

    def disconnect_lake(self, lake: str) -> None:
        """Drop a lake's connection and all its external tables. Glue and S3 are not touched."""
        with self._link(lake) as link:
            link.disconnect()

    def doctor(
        self, *, alert: bool = False, retry_logins: bool = False, function: str | None = None
    ) -> list[Diagnosis]:
        """Try each secret, connection, grant and catalog name. Given its OCID, the `function` tries them."""
        from lakegauge.jobs.doctor import diagnose, diagnose_from_function

        with self._loop() as loop:
            if function:
                return diagnose_from_function(loop, function, alert=alert, retry_logins=retry_logins)
            return diagnose(loop, alert=alert, retry_logins=retry_logins)

    def discover(self, where: str, *, catalog: str | None = None) -> Discovery:
        """Suggest a dataset for each table in `WAREHOUSE[.SCHEMA]` that has none. `str()` gives the YAML."""
        from lakegauge.jobs.discovering import discover

        with self._loop() as loop, loop.warehouses.reusing_sessions():
            return discover(loop, where, catalog)

    def loop(self, detach: Detach | None = None) -> Loop:
        """The jobs' own view of the project, through which the function serves its events."""
        return Loop(self.services, self._clock, self.progress, detach)

    @property
    def _monitored(self) -> list[str]:
        return [name for name, dataset in self.spec.datasets.items() if dataset.monitor]

    def _decide(
        self, dataset: str, window: date | None, decision: Decision, *, undo: bool
    ) -> list[PastVerdict]:
        with self._loop() as loop:
            stored = DatasetHistory(loop, dataset)
            if undo:
                return decisions.undo(stored, decision.kind, replace(decision, kind="undone"), window)
            return decisions.decide(stored, decision, window)

    def _decision(self, kind: DecisionKind, note: str | None, by: str | None) -> Decision:
        if len(note or "") > LONGEST_NOTE:
            raise SpecError(f"A note has at most {LONGEST_NOTE:,} characters. Link to the rest.")
        return Decision(kind, self._clock(), by or _login_name(), note)

    @contextmanager
    def _link(self, lake: str) -> Iterator[Link]:
        from lakegauge.glue.link import open_link

        with self._loop() as loop, open_link(lake, self.spec, loop.warehouses) as link:
            yield link

    @contextmanager
    def _loop(self) -> Iterator[Loop]:
        loop = self.loop()
        try:
            yield loop
        finally:
            for step, message in dict.fromkeys(loop.failures):
                # An alert or an event that was not delivered waits in its outbox, so nothing is lost.
                (warnings.warn if step in ("alert", "lineage") else self.on_problem)(message)


def _login_name() -> str | None:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return None
