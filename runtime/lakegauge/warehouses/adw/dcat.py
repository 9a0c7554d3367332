"""The steps that tie ADW to AWS Glue, one call each. Only the arguments that are given are sent."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from lakegauge.errors import SpecError
from lakegauge.spec.lakes import NO_ROLES, ErrorSemantics, SyncOption
from lakegauge.warehouses.adw import Adw
from lakegauge.warehouses.contract import Binds

Tables = Mapping[str, Sequence[str]]
"""Table names by Glue database."""


class PlsqlSession(Protocol):
    def records(self, sql: str, binds: Binds = None) -> list[dict[str, Any]]: ...

    def call(self, procedure: str, arguments: Mapping[str, object]) -> object: ...

    def execute(self, sql: str, binds: Binds = None) -> int: ...


def has_credential(session: PlsqlSession, name: str) -> bool:
    sql = "SELECT credential_name FROM user_credentials WHERE credential_name = :name"
    return bool(session.records(sql, {"name": name.upper()}))


def create_credential(session: PlsqlSession, name: str, access_key_id: str, secret_access_key: str) -> None:
    """Store an AWS access key under a name. One that exists is updated in place."""
    if access_key_id.startswith("arn:"):
        raise SpecError(NO_ROLES)
    values = {"username": access_key_id, "password": secret_access_key}
    if not has_credential(session, name):
        session.call("DBMS_CLOUD.CREATE_CREDENTIAL", {"credential_name": name, **values})
        return
    for attribute, value in values.items():
        change = {"credential_name": name, "attribute": attribute.upper(), "value": value}
        session.call("DBMS_CLOUD.UPDATE_CREDENTIAL", change)


def set_catalog_credential(session: PlsqlSession, name: str, *, connection: str | None = None) -> None:
    """Name the credential with which ADW reads Glue."""
    _call(session, "SET_DATA_CATALOG_CREDENTIAL", connection, credential_name=name)


def set_object_store_credential(session: PlsqlSession, name: str, *, connection: str | None = None) -> None:
    """Name the credential with which the external tables read S3."""
    _call(session, "SET_OBJECT_STORE_CREDENTIAL", connection, credential_name=name)


def set_connection(
    session: PlsqlSession,
    *,
    region: str | None = None,
    endpoint: str | None = None,
    catalog_id: str | None = None,
    connection: str | None = None,
) -> None:
    place = {"region": region, "endpoint": endpoint, "catalog_id": catalog_id}
    _call(session, "SET_DATA_CATALOG_CONN", connection, **place, catalog_type="AWS_GLUE")


def unset_connection(session: PlsqlSession, *, connection: str | None = None) -> None:
    """Forget a connection, and drop every external table that came from it."""
    _call(session, "UNSET_DATA_CATALOG_CONN", connection)


def run_sync(
    session: PlsqlSession,
    tables: Tables,
    *,
    sync_option: SyncOption | None = None,
    error_semantics: ErrorSemantics | None = None,
    readers: Sequence[str] = (),
    connection: str | None = None,
) -> None:
    """Create, alter and drop external tables, and grant READ on them. This blocks until ADW is done."""
    _call(session, "RUN_SYNC", connection, **_sync(tables, error_semantics, readers), sync_option=sync_option)


def create_sync_job(
    session: PlsqlSession,
    tables: Tables,
    repeat_interval: str,
    *,
    error_semantics: ErrorSemantics | None = None,
    readers: Sequence[str] = (),
    connection: str | None = None,
) -> None:
    job = _sync(tables, error_semantics, readers)
    _call(session, "CREATE_SYNC_JOB", connection, **job, repeat_interval=repeat_interval)


def drop_sync_job(session: PlsqlSession, *, connection: str | None = None) -> None:
    _call(session, "DROP_SYNC_JOB", connection)


def grant_read(session: PlsqlSession, schema: str, table: str, reader: str) -> None:
    """Only ADMIN may do this. All three names are exact, as ADW's views spell them."""
    session.execute(f"GRANT READ ON {qualified(schema, table)} TO {Adw.dialect.quote(reader)}")


def revoke_read(session: PlsqlSession, schema: str, table: str, reader: str) -> None:
    session.execute(f"REVOKE READ ON {qualified(schema, table)} FROM {Adw.dialect.quote(reader)}")


def qualified(schema: str, table: str) -> str:
    return f"{Adw.dialect.quote(schema)}.{Adw.dialect.quote(table)}"


def _call(session: PlsqlSession, procedure: str, connection: str | None, **arguments: object) -> None:
    given = {name: it for name, it in (arguments | {"dcat_con_id": connection}).items() if it is not None}
    session.call(f"DBMS_DCAT.{procedure}", given)


def _sync(tables: Tables, errors: ErrorSemantics | None, readers: Sequence[str]) -> dict[str, str | None]:
    databases = [{"database": database, "table_list": list(names)} for database, names in tables.items()]
    objects = json.dumps({"database_list": databases})
    return {"synced_objects": objects, "error_semantics": errors, "grant_read": ",".join(readers) or None}
