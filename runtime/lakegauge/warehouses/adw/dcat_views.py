"""What ADW's views say of Glue. Columns that Oracle's own examples do not show are optional."""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from lakegauge.errors import WarehouseError
from lakegauge.warehouses.adw import Adw
from lakegauge.warehouses.adw.dcat import PlsqlSession

Row = dict[str, Any]
TableKey = tuple[str, str]
"""A schema and a table in ADW, or a database and a table in Glue."""

_NO_SUCH_COLUMN, _NO_SUCH_TABLE = "ORA-00904", "ORA-00942"

_SYNCS = """
SELECT id, status, SYS_EXTRACT_UTC(start_time) AS start_time, SYS_EXTRACT_UTC(update_time) AS update_time,
    logfile_table
FROM user_load_operations
WHERE type = 'DCAT_SYNC' AND (:id IS NULL OR id = :id) ORDER BY id DESC FETCH FIRST {most:d} ROWS ONLY
"""
_COLUMNS = """
SELECT owner, table_name, column_name, data_type, data_length, data_precision, data_scale
FROM all_tab_columns WHERE owner LIKE 'GLUE$%' ORDER BY owner, table_name, column_id
"""
# ALL_TAB_PRIVS would leave out the grants that a sync made to other users.
_GRANTS = (
    "SELECT owner, table_name, grantee FROM dba_tab_privs WHERE owner LIKE 'GLUE$%' AND privilege = 'READ'"
)


@dataclass(frozen=True)
class Operation:
    """One sync, as USER_LOAD_OPERATIONS shows it."""

    id: int
    status: str
    started_at: datetime | None
    updated_at: datetime | None
    log_table: str | None

    @property
    def finished(self) -> bool:
        return self.status in ("COMPLETED", "FAILED")


def find_connection(session: PlsqlSession, connection: str) -> Row | None:
    return next(iter(_of_connection(session, "all_dcat_connections", connection)), None)


def list_databases(session: PlsqlSession, *, connection: str | None = None) -> list[str]:
    return sorted({row["NAME"] for row in _of_connection(session, "all_glue_databases", connection)})


def list_tables(session: PlsqlSession, *, connection: str | None = None) -> list[TableKey]:
    rows = _of_connection(session, "all_glue_tables", connection)
    return sorted({(row["DATABASE_NAME"], row["NAME"]) for row in rows})


def recorded_origins(session: PlsqlSession, connection: str) -> dict[TableKey, TableKey]:
    """The Glue table behind each external table, as far as ADW records it."""
    return {
        (row["ORACLE_SCHEMA_NAME"], row["ORACLE_TABLE_NAME"]): (row["ASSET_KEY"], row["ENTITY_KEY"])
        for row in _of_connection(session, "dcat_entities", connection)
    }


def external_columns(session: PlsqlSession) -> dict[TableKey, list[tuple[object, ...]]]:
    """The columns of each synced table that this user can see."""
    columns = defaultdict(list)
    for row in session.records(_COLUMNS):
        columns[row.pop("OWNER"), row.pop("TABLE_NAME")].append(tuple(row.values()))
    return dict(columns)


def read_grants(session: PlsqlSession) -> set[tuple[str, str, str]]:
    """Schema, table and reader. Only ADMIN may see them."""
    return {(row["OWNER"], row["TABLE_NAME"], row["GRANTEE"]) for row in session.records(_GRANTS)}


def current_user(session: PlsqlSession) -> str:
    return str(session.records("SELECT USER AS name FROM dual")[0]["NAME"])


def list_syncs(session: PlsqlSession, *, most: int = 10, operation: int | None = None) -> list[Operation]:
    """This user's syncs, newest first."""
    rows = map(dict.values, session.records(_SYNCS.format(most=most), {"id": operation}))
    return [
        Operation(int(id), status, _utc(start), _utc(update), log) for id, status, start, update, log in rows
    ]


def latest_sync(session: PlsqlSession, connection: str) -> Operation | None:
    """The connection's latest sync or, where the view does not say, this user's."""
    known = find_connection(session, connection) or {}
    operation = known.get("LATEST_OPERATION_ID")
    if operation is None and "LATEST_OPERATION_ID" in known:
        return None
    return next(iter(list_syncs(session, most=1, operation=operation)), None)


def logged_errors(session: PlsqlSession, operation: Operation) -> list[str] | None:
    """None if its log table has been cleared away."""
    if not operation.log_table:
        return []
    try:
        rows = session.records(f"SELECT * FROM {Adw.dialect.quote(operation.log_table)}")
    except WarehouseError as error:
        if error.code != _NO_SUCH_TABLE:
            raise
        return None
    errors = []
    for row in rows:
        text = row.get("LOG_DETAILS") or " ".join(value for value in row.values() if isinstance(value, str))
        if row.get("LOG_LEVEL") in ("ERROR", "FATAL") or re.search(r"\bORA-\d{5}", text):
            errors.append(" ".join(text.split()))
    return errors


def _of_connection(session: PlsqlSession, view: str, connection: str | None) -> list[Row]:
    """Filtered in SQL where the view allows it, so that ADW need not ask any other catalog."""
    if connection is not None:
        try:
            return session.records(f"SELECT * FROM {view} WHERE dcat_con_id = :id", {"id": connection})
        except WarehouseError as error:
            if error.code != _NO_SUCH_COLUMN:
                raise
    return session.records(f"SELECT * FROM {view}")


def _utc(time: datetime | None) -> datetime | None:
    return time and time.replace(tzinfo=UTC)
