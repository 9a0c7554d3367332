"""The one transaction in which a cache's rows change."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from lakegauge.cache.counts import Counts, arrived_counts, fingerprint, require_equal
from lakegauge.cache.errors import CacheError, SupersededError
from lakegauge.cache.ledger import NOTHING, Entry, Ledger
from lakegauge.cache.plan import Plan
from lakegauge.errors import LakegaugeError
from lakegauge.warehouses import Session, WarehouseError
from lakegauge.warehouses.query import Query


@dataclass(frozen=True)
class Swap:
    session: Session
    plan: Plan
    entry: Entry

    @property
    def ledger(self) -> Ledger:
        return Ledger(self.session, self.plan.table)

    def look_ahead(self) -> Entry | None:
        """Save the work where the outcome is known. Returns the try that has already appended this load."""
        self._refuse_takeover()
        return None if self.entry.load_id == NOTHING else self._earlier_try(NOTHING)

    @contextmanager
    def unless_superseded(self) -> Iterator[None]:
        """A later load clears this one's files and staging table away. What then fails is no fault."""
        try:
            yield
        except LakegaugeError:
            with suppress(WarehouseError):
                self.session.rollback()
                self._refuse_if_superseded()
            raise

    def commit(self, sent: Counts) -> Entry | None:
        """Returns the earlier try that has already appended these rows, if there is one."""
        plan = self.plan
        needs_fingerprint = plan.cache.mode == "append" and self.entry.load_id == NOTHING
        content = fingerprint(self.session, plan, sent) if needs_fingerprint else NOTHING
        if plan.layout.is_new and plan.table.mover.ddl_commits:
            plan.table.ensure(self.session, plan.stored_columns)
        self._alter(plan.alterations.before)
        with self.ledger.locked():
            if earlier := self._earlier_try(content):
                return earlier
            self._refuse_if_superseded()
            if plan.layout.is_new and not plan.table.mover.ddl_commits:
                self.session.execute(plan.table.creation(plan.stored_columns))
            self._refuse_takeover()
            self._alter(plan.alterations.within)
            self._change_rows(sent)
            if not self.ledger.mark_committed(self.entry, sent.rows, content):
                raise CacheError(
                    "This load took over a day, and a later one has cleared it away. Load again."
                )
        self._alter(plan.alterations.after)
        return None

    def _refuse_if_superseded(self) -> None:
        later, told = (
            self.ledger.later_loads(self.entry),
            f"A later load of {self.plan.cache.target} has committed",
        )
        if any(one.load_mode == "replace" or one.request == self.entry.request for one in later):
            raise SupersededError(f"{told}, so this one was dropped.") from None
        if later:  # of other rows, so that this one is still owed
            raise CacheError(f"{told}, and the two may overlap. Load again.") from None

    def _refuse_takeover(self) -> None:
        # In this order, a rival that commits between the two questions is not taken for a stranger.
        if not self.plan.cache.adopt and self._is_filled() and not self.ledger.has_landed():
            raise CacheError(
                f"{self.plan.cache.target} has rows that lakegauge did not load. "
                "Set adopt: true to take it over."
            )

    def _earlier_try(self, content: str) -> Entry | None:
        if self.plan.cache.mode != "append":
            return None
        earlier = self.ledger.earlier_try(self.entry)
        if earlier and content not in (NOTHING, earlier.fingerprint):
            raise CacheError(
                f"An append of {earlier.loaded_rows:,} rows to {self.plan.cache.target} committed, but was "
                "stopped before it could say so. The source has changed since. "
                "If these rows are new, give a load id."
            )
        return earlier

    def _change_rows(self, sent: Counts) -> None:
        plan = self.plan
        deleted = self.session.execute(plan.deletion) if plan.deletion else 0
        self.session.execute(plan.insertion)
        require_equal(plan, sent, arrived_counts(self.session, plan))
        if deleted and not sent.rows and not plan.cache.allow_empty and not self._is_filled():
            raise CacheError(
                f"The source has no rows, which would empty {plan.cache.target}. "
                "Set allow_empty: true to let it."
            )

    def _is_filled(self) -> bool:
        rows = Query(self.plan.table.mover.warehouse.dialect, f"SELECT 1 AS n FROM {self.plan.table}")
        return bool(self.session.rows(rows.first(1).sql))

    def _alter(self, statements: Sequence[str]) -> None:
        for statement in statements:
            self.session.execute(statement)
