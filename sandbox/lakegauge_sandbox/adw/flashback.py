"""DBMS_FLASHBACK. A system change number names an open DuckDB transaction, which sees that moment."""

import threading
from dataclasses import dataclass, field
from itertools import count
from typing import TYPE_CHECKING

import duckdb

from lakegauge_sandbox.adw.errors import OracleError

if TYPE_CHECKING:
    from lakegauge_sandbox.adw.session import OracleSession

_RETAINED = 8


@dataclass
class Snapshot:
    cursor: duckdb.DuckDBPyConnection
    in_use: threading.Lock = field(default_factory=threading.Lock)


class Flashback:
    def __init__(self, database: duckdb.DuckDBPyConnection) -> None:
        self._database = database
        self._numbers = count(40_000_000_000_000)
        self._snapshots: dict[int, Snapshot] = {}

    def get_system_change_number(self, session: "OracleSession") -> int:
        cursor, number = self._database.cursor(), next(self._numbers)
        cursor.begin().execute("FROM main.DUAL").fetchall()  # a transaction starts at its first read
        self._snapshots[number] = Snapshot(cursor)
        self._snapshots.pop(number - _RETAINED, None)
        return number

    def enable_at_system_change_number(self, session: "OracleSession", *, query_scn: int) -> None:
        if session.snapshot is not None:
            raise OracleError(8184, "attempting to re-enable Flashback while in Flashback mode")
        if session.in_transaction:
            raise OracleError(8183, "Flashback cannot be enabled in the middle of a transaction")
        if query_scn not in self._snapshots:
            raise OracleError(8181, "specified number is not a valid system change number")
        session.snapshot = self._snapshots[query_scn]

    def disable(self, session: "OracleSession") -> None:
        session.snapshot = None
