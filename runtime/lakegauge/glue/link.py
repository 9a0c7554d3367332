"""A declared lake with its sessions open: its credentials, its connection and its readers."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import Any, cast

from lakegauge.cloud.secrets import Secrets
from lakegauge.errors import SpecError, WarehouseError, did_you_mean
from lakegauge.glue.diagnosis import GlueError, explaining
from lakegauge.glue.inventory import Inventory, take_inventory
from lakegauge.glue.names import ExternalName, GlueName, by_database, expand
from lakegauge.spec import Lake, Spec
from lakegauge.spec.lakes import ErrorSemantics, SyncOption
from lakegauge.warehouses import Warehouse, Warehouses
from lakegauge.warehouses.adw import dcat, dcat_views
from lakegauge.warehouses.adw.dcat import PlsqlSession

_MAY_NOT_REVOKE = ("ORA-00942", "ORA-01031", "ORA-01927")


@dataclass(frozen=True)
class Link:
    name: str
    lake: Lake
    secrets: Secrets
    warehouse: Warehouse
    session: PlsqlSession
    grantor: PlsqlSession

    @property
    def connection(self) -> str:
        return self.lake.connection(self.name)

    def is_connected(self) -> bool:
        return dcat_views.find_connection(self.session, self.connection) is not None

    def require_connected(self) -> None:
        if not self.is_connected():
            raise GlueError(f"Lake {self.name} is not connected. Run `lakegauge glue sync {self.name}`.")

    def connect(self) -> None:
        """Store the keys, and set the connection unless it is already as declared."""
        known = dcat_views.find_connection(self.session, self.connection) or {}
        glue, s3 = self._store_key("GLUE", [""]), self._store_key("S3", ["s3_", ""])
        if known.get("DATA_CATALOG_CREDENTIAL") != glue:
            dcat.set_catalog_credential(self.session, glue, connection=self.connection)
        if known.get("OBJECT_STORE_CREDENTIAL") != s3:
            dcat.set_object_store_credential(self.session, s3, connection=self.connection)
        place = self.lake.model_dump(include={"region", "endpoint", "catalog_id"})
        if any(value not in (None, known.get(key.upper())) for key, value in place.items()):
            dcat.set_connection(self.session, **place, connection=self.connection)

    def _store_key(self, purpose: str, prefixes: list[str]) -> str:
        credential = f"LAKEGAUGE_{self.connection}_{purpose}"
        for prefix in prefixes:
            if key_id := self._secret(f"{prefix}access_key_id"):
                secret = self._secret(f"{prefix}secret_access_key")
                if not secret:
                    raise self._missing(f"{prefix}secret_access_key")
                dcat.create_credential(self.session, credential, key_id, secret)
                return credential
        if not dcat.has_credential(self.session, credential):
            raise self._missing("access_key_id")
        return credential

    def _secret(self, key: str) -> str:
        return (self.secrets.get(self.name, key) or b"").decode().strip()

    def _missing(self, key: str) -> SpecError:
        return SpecError(f"Lake {self.name} has no {key}. Set {self.secrets.where(self.name, key)}.")

    def inventory(self) -> Inventory:
        return take_inventory(self.session, self.grantor, self.connection)

    def scope(self, inventory: Inventory) -> list[GlueName]:
        """The tables that the lake's names and patterns mean now."""
        present = {database.lower() for database in inventory.databases}
        for database in self.lake.tables:
            if database not in present:
                place = self.lake.region or self.lake.endpoint
                hint = did_you_mean(database, inventory.databases, most=3)
                advice = hint or " Is that the right region and account?"
                raise GlueError(f"Lake {self.name}: Glue in {place} has no database {database!r}.{advice}")
        return expand(self.lake.tables, inventory.tables, f"lakes.{self.name}.tables")

    def readers(self) -> list[str]:
        """With the lake's own user, which profiles the tables and gets no right to them by syncing."""
        return sorted({dcat_views.current_user(self.session), *map(str.upper, self.lake.readers)})

    def run_sync(
        self, tables: Iterable[GlueName], option: SyncOption | None, errors: ErrorSemantics | None = None
    ) -> None:
        dcat.run_sync(self.session, by_database(tables), sync_option=option, **self._arguments(errors))

    def revoke(self, synced: Mapping[GlueName, ExternalName], former: Collection[str]) -> None:
        tables = set(synced.values())
        try:
            for schema, table, reader in sorted(dcat_views.read_grants(self.grantor)):
                if reader in former and (schema, table) in tables:
                    dcat.revoke_read(self.grantor, schema, table, reader)
        except WarehouseError as error:
            if error.code not in _MAY_NOT_REVOKE:
                raise
            # Any user that syncs can still drop the tables, with their grants, and make them anew.
            self.run_sync(synced, "DELETE")
            self.run_sync(synced, None, "SKIP_ERRORS")

    def schedule(self, scope: Collection[GlueName]) -> list[str]:
        """Replace ADW's own sync job, if the lake asks for one. Returns what failed."""
        if not self.lake.repeat_interval:
            return []
        self.drop_job()
        try:
            if scope:
                dcat.create_sync_job(
                    self.session, by_database(scope), self.lake.repeat_interval, **self._arguments()
                )
        except WarehouseError as error:
            return [
                f"ADW made no sync job. Check that lakes.{self.name}.repeat_interval is a calendar "
                f"such as FREQ=HOURLY;INTERVAL=6; ({error.code})"
            ]
        return []

    def _arguments(self, errors: ErrorSemantics | None = None) -> dict[str, Any]:
        """What a sync and a sync job both take."""
        errors = errors or self.lake.error_semantics
        return {"error_semantics": errors, "readers": self.readers(), "connection": self.connection}

    def disconnect(self) -> None:
        self.require_connected()
        self.drop_job()
        dcat.unset_connection(self.session, connection=self.connection)

    def drop_job(self) -> None:
        # There may be none, and the code for that is not documented. Where a job does remain,
        # creating the next one fails.
        with suppress(WarehouseError):
            dcat.drop_sync_job(self.session, connection=self.connection)


@contextmanager
def open_link(name: str, spec: Spec, warehouses: Warehouses) -> Iterator[Link]:
    """Whatever ADW refuses meanwhile is explained in the lake's terms."""
    if name not in spec.lakes:
        raise SpecError(f"The spec has no lake {name!r}.{did_you_mean(name, spec.lakes)}")
    lake = spec.lakes[name]
    with ExitStack() as stack:
        warehouse = warehouses[lake.warehouse]
        session = grantor = cast(PlsqlSession, stack.enter_context(warehouse.connect()))
        if lake.grant_as and lake.grant_as != lake.warehouse:
            grantor = cast(PlsqlSession, stack.enter_context(warehouses[lake.grant_as].connect()))
        with explaining(name, lake):
            yield Link(name, lake, warehouses.secrets, warehouse, session, grantor)
