"""The table `lakegauge_loads`, beside each cache: one row for each run.

A run's row is marked in the transaction that changes the cache. So the ledger knows for certain whether
lakegauge made a table, whether a newer load has committed and whether an append was done, and it lists
what killed runs left behind. Runs are ordered by the turn that they draw here, not by any clock.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, fields, replace
from time import time
from typing import Any

from tenacity import Retrying, retry_if_exception, stop_after_delay, wait_random

from lakegauge.cache.table import Table
from lakegauge.errors import FormatError
from lakegauge.warehouses import Session, WarehouseError
from lakegauge.warehouses.bulk import Column, Kind
from lakegauge.warehouses.bulk.columns import INT64_DIGITS

FORMAT_VERSION = 1
NOTHING = "-"  # to Oracle, empty text is NULL

_PATIENCE_SECONDS = 120
_PRESUMED_DEAD_SECONDS = 24 * 3600
_LANDED = "progress IN ('committed', 'reported')"


@dataclass(frozen=True)
class Entry:
    run_id: str
    load_mode: str
    request: str
    """A digest of the source and its query."""
    load_id: str = NOTHING
    """A digest of the id that every try of one load shares."""
    turn: int = 0
    started_at: int = 0
    """In seconds since 1970."""
    progress: str = "started"
    """Then `committed`, then `reported` to the caller. `void` once the table has been dropped."""
    cleared: int = 0
    """1 once its staging table and files are gone."""
    loaded_rows: int = 0
    fingerprint: str = NOTHING
    touches: int = 0
    """Changed only to take a lock, which an UPDATE that changes nothing may not do."""


class Ledger:
    def __init__(self, session: Session, cache: Table) -> None:
        self._session, self._mover, self._table = session, cache.mover, cache.beside("lakegauge_loads")
        self._cache = cache.parts[-1].lower() if cache.mover.ignores_case else cache.parts[-1]

    def create(self) -> None:
        types = {"format_version": int, "cache_table": str, **{f.name: f.type for f in fields(Entry)}}
        fold = self._mover.warehouse.dialect.fold
        columns = [
            Column(fold(name), Kind.INTEGER, INT64_DIGITS - 1)
            if type_ is int
            else Column(fold(name), Kind.TEXT)
            for name, type_ in types.items()
        ]
        self._table.ensure(self._session, columns)
        if self._number("MAX(format_version)", "1 = 1") > FORMAT_VERSION:
            raise FormatError(f"{self._table} was written by a newer lakegauge. Upgrade this one.")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """A transaction that no other run of this cache overlaps. It commits unless the block raises."""
        for attempt in Retrying(
            retry=retry_if_exception(self._is_busy),
            stop=stop_after_delay(_PATIENCE_SECONDS),
            wait=wait_random(0.05, 0.5),
            reraise=True,
        ):
            with attempt:
                self._session.rollback()
                self._lock()
        yield
        self._session.commit()

    def enter(self, entry: Entry) -> Entry:
        with self.locked():
            entry = replace(entry, turn=self._number("MAX(turn)", "1 = 1") + 1, started_at=int(time()))
            row = {"format_version": FORMAT_VERSION, "cache_table": self._cache, **asdict(entry)}
            values = ", ".join(f":{name}" for name in row)
            self._session.execute(f"INSERT INTO {self._table} ({', '.join(row)}) VALUES ({values})", row)
        return entry

    def void_before(self, entry: Entry) -> None:
        with self.locked():
            self._update("progress = 'void'", f"{_LANDED} AND turn < {entry.turn}")

    def has_landed(self) -> bool:
        return self._number("COUNT(*)", _LANDED) > 0

    def later_loads(self, entry: Entry) -> list[Entry]:
        """Those that have committed, and so bar this one. Appends alone may land in any order."""
        rivals = " AND load_mode <> 'append'" if entry.load_mode == "append" else ""
        return self._entries(f"{_LANDED} AND turn > {entry.turn}{rivals}")

    def earlier_try(self, entry: Entry) -> Entry | None:
        """With no id, a retry is known by this: the same request has committed, and nobody was told."""
        if entry.load_id == NOTHING:
            found = self._entries("progress = 'committed' AND request = :request", request=entry.request)
        else:
            found = self._entries(f"{_LANDED} AND load_id = :load_id", load_id=entry.load_id)
        return found[0] if found else None

    def mark_committed(self, entry: Entry, rows: int, fingerprint: str) -> bool:
        """False if a later run has taken this one for dead, and cleared it away."""
        changes = f"progress = 'committed', loaded_rows = {rows}, fingerprint = :fingerprint"
        return self._update(changes, "run_id = :run_id", run_id=entry.run_id, fingerprint=fingerprint) > 0

    def mark_reported(self, entry: Entry) -> None:
        """Whoever was waiting for the outcome of this request now has one."""
        tries = f"progress = 'committed' AND request = :request AND turn <= {entry.turn}"
        with self.locked():
            self._update("progress = 'reported'", tries, request=entry.request)

    def leftovers(self, entry: Entry) -> list[str]:
        """This run, and those that have committed, can no longer commit, or are a day old."""
        overwritten = self._number("MAX(turn)", f"{_LANDED} AND load_mode <> 'append'")
        long_ago = int(time()) - _PRESUMED_DEAD_SECONDS
        ended = f"progress <> 'started' OR turn < {overwritten} OR started_at < {long_ago}"
        others = [found.run_id for found in self._entries(f"cleared = 0 AND ({ended})")]
        self._session.rollback()
        return list(dict.fromkeys([entry.run_id, *others]))

    def mark_cleared(self, run_id: str) -> None:
        """Only runs that have committed stay on record."""
        with self.locked():
            self._update("cleared = 1", "run_id = :run_id", run_id=run_id)
            self._session.execute(f"DELETE {self._rows(f'cleared = 1 AND NOT {_LANDED}')}", self._binds())

    def forget(self) -> None:
        with self.locked():
            self._session.execute(f"DELETE {self._rows('1 = 1')}", self._binds())

    def _lock(self) -> None:
        if self._mover.lock:
            self._session.execute(self._mover.lock.format(table=self._table))
        else:  # each run's row is in before it gets here, so of two rivals one will touch the other's
            self._update("touches = touches + 1", "cleared = 0")

    def _entries(self, where: str, **binds: object) -> list[Entry]:
        names = ", ".join(field.name for field in fields(Entry))
        return [
            Entry(*row)
            for row in self._session.rows(f"SELECT {names} {self._rows(where)}", self._binds(**binds))
        ]

    def _number(self, aggregate: str, where: str) -> int:
        return int(self._session.rows(f"SELECT {aggregate} {self._rows(where)}", self._binds())[0][0] or 0)

    def _update(self, changes: str, where: str, **binds: object) -> int:
        sql = f"UPDATE {self._table} SET {changes} WHERE cache_table = :cache_table AND {where}"
        return self._session.execute(sql, self._binds(**binds))

    def _rows(self, where: str) -> str:
        return f"FROM {self._table} WHERE cache_table = :cache_table AND {where}"

    def _binds(self, **binds: object) -> dict[str, Any]:
        return {"cache_table": self._cache, **binds}

    def _is_busy(self, error: BaseException) -> bool:
        return isinstance(error, WarehouseError) and error.code in self._mover.busy_codes
