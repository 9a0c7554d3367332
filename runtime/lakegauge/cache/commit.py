"""The one transaction in which a cache's rows change."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

from lakegauge.cache.counts import Counts, arrived_counts, content_digest, require_equal
from lakegauge.cache.errors import CacheError, SupersededError
from lakegauge.cache.ledger import NOTHING, Ledger, LedgerRow
from lakegauge.cache.plan import LoadPlan
from lakegauge.errors import LakegaugeError, WarehouseError
from lakegauge.warehouses import Session
from lakegauge.warehouses.query import Query


@dataclass(frozen=True)
class Commit:
    session: Session
    plan: LoadPlan
    entry: LedgerRow

    @property
    def ledger(self) -> Ledger:
        return Ledger(self.session, self.plan.table)

    def look_ahead(self) -> LedgerRow | None:
        """The checks that need no rows. Returns the try that has already appended this load."""
        self._refuse_takeover()
        return None if self.entry.load_id == NOTHING else self._earlier_try(NOTHING)

    @contextmanager
    def unless_superseded(self) -> Iterator[None]:
        """A later load deletes this one's files and staging table. Report that, not the error it causes."""
        try:
            yield
        except LakegaugeError:
            with suppress(WarehouseError):
                self.session.rollback()
                self._refuse_if_superseded()
            raise

    def run(self, sent: Counts) -> LedgerRow | None:
        """Returns the earlier try that has already appended these rows, if there is one."""
        plan = self.plan
        needs_digest = plan.cache.mode == "append" and self.entry.load_id == NOTHING
        content = content_digest(self.session, plan, sent) if needs_digest else NOTHING
        if plan.mapping.is_new and plan.table.loader.ddl_commits:
            plan.table.ensure(self.session, plan.mapping.stored)
        before, within, after = plan.alterations
        self._alter(before)
        earlier = self.ledger.exclusively(
            lambda session: replace(self, session=session)._swap(sent, content, within)
        )
        if not earlier:
            self._alter(after)
        return earlier

    def _swap(self, sent: Counts, content: str, alterations: Sequence[str]) -> LedgerRow | None:
        plan = self.plan
        if earlier := self._earlier_try(content):
            return earlier
        self._refuse_if_superseded()
        if plan.mapping.is_new and not plan.table.loader.ddl_commits:
            self.session.execute(plan.table.creation(plan.mapping.stored))
        self._refuse_takeover()
        self._alter(alterations)
        self._change_rows(sent)
        if not self.ledger.mark_committed(self.entry, sent.rows, content):
            raise CacheError("This load took over a day, and a later one has cleared it away. Load again.")
        return None

    def _refuse_if_superseded(self) -> None:
        later = self.ledger.later_loads(self.entry)
        fact = f"A later load of {self.plan.cache.target} has committed"
        if any(one.load_mode == "replace" or one.request == self.entry.request for one in later):
            raise SupersededError(f"{fact}, so this one was dropped.") from None
        if later:  # it loaded other rows, so this load's are still missing
            raise CacheError(f"{fact}, and the two may overlap. Load again.") from None

    def _refuse_takeover(self) -> None:
        # The ledger is read last, so that the rows of a rival that commits just now count as lakegauge's.
        if not self.plan.cache.adopt and self._is_filled() and not self.ledger.has_landed():
            raise CacheError(
                f"{self.plan.cache.target} has rows that lakegauge did not load. "
                "Set adopt: true to take it over."
            )

    def _earlier_try(self, content: str) -> LedgerRow | None:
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
        rows = Query(self.plan.table.dialect, f"SELECT 1 AS n FROM {self.plan.table}")
        return bool(self.session.rows(rows.first(1).sql))

    def _alter(self, statements: Sequence[str]) -> None:
        for statement in statements:
            self.session.execute(statement)
