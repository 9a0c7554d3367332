"""The table `lakegauge_loads`, beside each cache: one row for each run.

A run's row is marked in the transaction that changes the cache. So the ledger knows for certain whether
lakegauge made a table, whether a newer load has committed and whether an append was done, and it lists
what killed runs left behind. Runs are ordered by the turn that they draw here, not by any clock.
"""

from collections.abc import Callable
from dataclasses import asdict, dataclass, fields, replace
from time import time
from typing import Any

from tenacity import Retrying, retry_if_exception, stop_after_delay, wait_random

from lakegauge.cache.table import TargetTable
from lakegauge.deadline import Result, seconds_left
from lakegauge.errors import FormatError
from lakegauge.warehouses import Session
from lakegauge.warehouses.bulk import SqlColumn, SqlType

FORMAT_VERSION = 1
NOTHING = "-"  # to Oracle, empty text is NULL

_PATIENCE_SECONDS = 120
_PRESUMED_DEAD_SECONDS = 24 * 3600
_COLUMNS: dict[object, SqlColumn] = {
    int: SqlColumn("", SqlType.INTEGER, precision=18),
    str: SqlColumn("", SqlType.TEXT, width=4000),
}
_LANDED = "progress IN ('committed', 'reported')"


@dataclass(frozen=True)
class LedgerRow:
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
    def __init__(self, session: Session, cache: TargetTable) -> None:
        self._session, self._cache, self._loader = session, cache, cache.loader
        self._table = cache.beside("lakegauge_loads")
        self._name = cache.parts[-1].lower() if cache.dialect.ignores_case else cache.parts[-1]

    def create(self) -> None:
        types = {"format_version": int, "cache_table": str, **{f.name: f.type for f in fields(LedgerRow)}}
        columns = [
            replace(_COLUMNS[type_], name=self._table.dialect.fold(name)) for name, type_ in types.items()
        ]
        self._table.ensure(self._session, columns)
        if self._number("MAX(format_version)") > FORMAT_VERSION:
            raise FormatError(f"{self._table} was written by a newer lakegauge. Upgrade this one.")

    def exclusively(self, work: Callable[[Session], Result]) -> Result:
        """Do the work in a transaction that no other run overlaps, and that sees all earlier ones."""
        if not self._loader.sessions_lag:
            return self._transaction(lambda: work(self._session))
        # A session is sure to see only what was committed before its login. So the work gets a new one,
        # and another new one if a rival commits between that login and the lock.
        commits = self._commits()
        while True:
            with self._loader.connect() as session:
                ledger = Ledger(session, self._cache)
                ledger._retrying(ledger._lock)
                with self._loader.connect() as newest:
                    commits_at_login, commits = commits, Ledger(newest, self._cache)._commits()
                if commits == commits_at_login:
                    result = work(session)
                    session.commit()
                    return result

    def enter(self, entry: LedgerRow) -> LedgerRow:
        """Record that a run has started, and give it the next turn."""

        def insert() -> LedgerRow:
            entered = replace(entry, turn=self._number("MAX(turn)") + 1, started_at=int(time()))
            row = {"format_version": FORMAT_VERSION, "cache_table": self._name, **asdict(entered)}
            values = ", ".join(f":{name}" for name in row)
            self._session.execute(f"INSERT INTO {self._table} ({', '.join(row)}) VALUES ({values})", row)
            return entered

        return self._transaction(insert)

    def void_before(self, entry: LedgerRow) -> None:
        self._transaction(lambda: self._update("progress = 'void'", f"{_LANDED} AND turn < {entry.turn}"))

    def has_landed(self) -> bool:
        return self._number("COUNT(*)", _LANDED) > 0

    def later_loads(self, entry: LedgerRow) -> list[LedgerRow]:
        """The runs that began after this one and have committed. Appends never bar each other."""
        rivals = " AND load_mode <> 'append'" if entry.load_mode == "append" else ""
        return self._entries(f"{_LANDED} AND turn > {entry.turn}{rivals}")

    def earlier_try(self, entry: LedgerRow) -> LedgerRow | None:
        """The run with the same load id or, with no id, one that committed this request and never said so."""
        if entry.load_id == NOTHING:
            found = self._entries("progress = 'committed' AND request = :request", request=entry.request)
        else:
            found = self._entries(f"{_LANDED} AND load_id = :load_id", load_id=entry.load_id)
        return found[0] if found else None

    def mark_committed(self, entry: LedgerRow, rows: int, fingerprint: str) -> bool:
        """False if a later run has taken this one for dead, and cleared it away."""
        changes = f"progress = 'committed', loaded_rows = {rows}, fingerprint = :fingerprint"
        return self._update(changes, "run_id = :run_id", run_id=entry.run_id, fingerprint=fingerprint) > 0

    def mark_reported(self, entry: LedgerRow) -> None:
        """The caller now knows the outcome, so the next run of this request is no retry."""
        tries = f"progress = 'committed' AND request = :request AND turn <= {entry.turn}"
        self._transaction(lambda: self._update("progress = 'reported'", tries, request=entry.request))

    def leftovers(self, entry: LedgerRow) -> list[str]:
        """This run, and those that have committed, can no longer commit, or are a day old."""
        overwritten = self._number("MAX(turn)", f"{_LANDED} AND load_mode <> 'append'")
        long_ago = int(time()) - _PRESUMED_DEAD_SECONDS
        ended = f"progress <> 'started' OR turn < {overwritten} OR started_at < {long_ago}"
        others = [found.run_id for found in self._entries(f"cleared = 0 AND ({ended})")]
        self._session.rollback()
        return list(dict.fromkeys([entry.run_id, *others]))

    def mark_cleared(self, run_id: str) -> None:
        """Only runs that have committed stay on record."""

        def mark() -> None:
            self._update("cleared = 1", "run_id = :run_id", run_id=run_id)
            self._delete(f"cleared = 1 AND NOT {_LANDED}")

        self._transaction(mark)

    def forget(self) -> None:
        self._transaction(lambda: self._delete("1 = 1"))

    def _transaction(self, work: Callable[[], Result]) -> Result:
        def attempt() -> Result:
            self._lock()
            result = work()
            self._session.commit()
            return result

        return self._retrying(attempt)

    def _retrying(self, transaction: Callable[[], Result]) -> Result:
        """A transaction that loses to a rival is done again from its start."""
        return Retrying(
            retry=retry_if_exception(lambda error: getattr(error, "code", None) in self._loader.busy_codes),
            stop=stop_after_delay(min(_PATIENCE_SECONDS, seconds_left())),
            wait=wait_random(0.05, 0.5),
            reraise=True,
        )(transaction)

    def _lock(self) -> None:
        self._session.rollback()
        if self._loader.lock:
            self._session.execute(self._loader.lock.format(table=self._table))
        else:  # each run has inserted its row by now, so two rivals will update a row in common
            self._update("touches = touches + 1", "cleared = 0")

    def _commits(self) -> int:
        """A number that changes whenever a run commits."""
        return self._number("SUM(turn)", _LANDED)

    def _entries(self, where: str, **binds: object) -> list[LedgerRow]:
        names = ", ".join(field.name for field in fields(LedgerRow))
        return [LedgerRow(*row) for row in self._select(names, where, **binds)]

    def _number(self, aggregate: str, where: str = "1 = 1") -> int:
        return int(self._select(aggregate, where)[0][0] or 0)

    def _select(self, columns: str, where: str, **binds: object) -> list[tuple[Any, ...]]:
        sql = f"SELECT {columns} FROM {self._table} WHERE cache_table = :name AND {where}"
        return self._session.rows(sql, {"name": self._name, **binds})

    def _update(self, changes: str, where: str, **binds: object) -> int:
        sql = f"UPDATE {self._table} SET {changes} WHERE cache_table = :name AND {where}"
        return self._session.execute(sql, {"name": self._name, **binds})

    def _delete(self, where: str) -> None:
        sql = f"DELETE FROM {self._table} WHERE cache_table = :name AND {where}"
        self._session.execute(sql, {"name": self._name})
