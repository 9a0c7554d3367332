"""What a sync did to each table, judged by what is there afterwards and by what the log says."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from lakegauge.glue.inventory import Inventory
from lakegauge.glue.names import ExternalName, GlueName
from lakegauge.status.record import LakeMemo
from lakegauge.warehouses.adw.dcat_views import Operation

Outcome = Literal["created", "changed", "unchanged", "dropped", "failed"]


@dataclass(frozen=True)
class TableOutcome:
    name: GlueName
    outcome: Outcome
    external: ExternalName | None = None
    reason: str | None = None


@dataclass(frozen=True)
class SyncReport:
    lake: str
    tables: Sequence[TableOutcome]
    problems: Sequence[str] = ()
    """What went wrong and is about no one table."""
    operation: int | None = None
    finished_at: datetime | None = None
    memo: LakeMemo = field(default_factory=LakeMemo)
    """What the next `reconcile` must be told, because ADW cannot say it."""

    @property
    def failed(self) -> dict[str, str]:
        return {str(table.name): table.reason or "" for table in self.tables if table.outcome == "failed"}

    @property
    def ok(self) -> bool:
        return not self.failed and not self.problems

    @property
    def summary(self) -> str:
        counts = Counter(table.outcome for table in self.tables)
        tally = ", ".join(f"{count:,} {outcome}" for outcome, count in sorted(counts.items())) or "no tables"
        causes = [*(f"{name}: {reason}" for name, reason in self.failed.items()), *self.problems]
        return " ".join([f"Lake {self.lake}: {tally}.", *causes[:1]])

    def why_not_synced(self, table: str) -> str:
        """For one Glue table, as `database.table` in lower case. Empty if it is in place."""
        for each in self.tables:
            if str(each.name).lower() == table:
                return each.reason or ("" if each.external else f"The sync dropped {each.name}.")
        return f"{table} is not among the tables of lake {self.lake}."

    def to_dict(self) -> dict[str, Any]:
        return {
            "lake": self.lake,
            "ok": self.ok,
            "operation": self.operation,
            "finished_at": self.finished_at and self.finished_at.isoformat(),
            "tables": {
                str(table.name): {
                    "outcome": table.outcome,
                    "external_table": table.external and str(table.external),
                    "reason": table.reason,
                }
                for table in self.tables
            },
            "problems": list(self.problems),
        }


def report_on(
    lake: str,
    scope: Sequence[GlueName],
    before: Inventory,
    after: Inventory,
    operation: Operation | None,
    errors: Sequence[str],
    *,
    deleting: bool = False,
) -> SyncReport:
    """The report of a sync that is over. `errors` are those in its log."""
    stopped = operation is not None and operation.status == "FAILED"
    reasons, problems = _attribute(errors, scope)
    outcomes = []
    for name in scope:
        belongs = name in after.in_glue and not deleting
        outcome, reason = _compare(name, before, after), reasons.get(name)
        if belongs != (name in after.synced) or (stopped and outcome == "unchanged"):
            reason = reason or (
                "The sync stopped, and may not have reached it."
                if stopped
                else "The sync skipped it, and its log does not say why."
            )
        elif belongs and after.columns[name] is None:
            reason = reason or "The sync gave the lake's user no READ on it. Grant that as ADMIN."
        outcomes.append(TableOutcome(name, "failed" if reason else outcome, after.synced.get(name), reason))
    ending = (operation.id, operation.updated_at) if operation else (None, None)
    return SyncReport(lake, outcomes, problems, *ending)


def _compare(name: GlueName, before: Inventory, after: Inventory) -> Outcome:
    if name not in after.synced:
        return "dropped" if name in before.synced else "unchanged"
    if name not in before.synced:
        return "created"
    same = before.synced[name] == after.synced[name] and before.columns[name] == after.columns[name]
    return "unchanged" if same else "changed"


def _attribute(errors: Sequence[str], scope: Sequence[GlueName]) -> tuple[dict[GlueName, str], list[str]]:
    """A line is about a table if it has the words of both its database and its name."""
    reasons: dict[GlueName, str] = {}
    problems = []
    by_name = {str(name).lower(): name for name in scope}
    for line in errors:
        dotted = {word.strip(".") for word in re.findall(r"[\w.-]+", line.lower())}
        words = set(re.findall(r"[\w-]+", line.lower()))
        named = [by_name[word] for word in dotted if word in by_name] or [
            name for name in scope if {name.database.lower(), name.table.lower()} <= words
        ]
        for name in named:
            reasons.setdefault(name, line)
        if not named:
            problems.append(line)
    return reasons, problems
