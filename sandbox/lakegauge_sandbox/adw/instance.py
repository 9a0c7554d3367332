"""What all sessions of one database share."""

import threading
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import duckdb
import pyarrow as pa

from lakegauge_sandbox.adw.accounts import Accounts
from lakegauge_sandbox.adw.functions import MACROS, PREFIX
from lakegauge_sandbox.adw.plsql import Package

if TYPE_CHECKING:
    from lakegauge_sandbox.adw.session import OracleSession

View = Callable[["OracleSession"], pa.Table]


class Instance:
    def __init__(self, path: Path) -> None:
        offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
        self.database = duckdb.connect(path, config={**offline, "threads": 1})
        self.database.execute("SET GLOBAL TimeZone = 'UTC'")
        self.database.execute("CREATE OR REPLACE TABLE main.DUAL AS SELECT 'X' AS DUMMY")
        for signature, body in MACROS.items():
            self.database.execute(f"CREATE OR REPLACE MACRO main.{PREFIX}{signature} AS {body}")
        self.accounts = Accounts()
        self.packages: dict[str, Package] = {}
        self.views: defaultdict[str, list[View]] = defaultdict(list)
        self.table_locks: defaultdict[tuple[str, str], threading.Lock] = defaultdict(threading.Lock)
        self.statements: list[tuple[str, str]] = []
        self.logins: list[str] = []
        self.sessions: set[OracleSession] = set()
