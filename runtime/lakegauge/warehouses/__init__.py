"""The databases that lakegauge talks to, behind one contract. All SQL dialect lives here."""

from importlib import import_module

from lakegauge.cloud.secrets import Secrets
from lakegauge.spec import warehouses as declared
from lakegauge.warehouses.contract import BATCH_ROWS, Binds, DeadlineError, Session, Warehouse, WarehouseError
from lakegauge.warehouses.dialect import Dialect

__all__ = [
    "BATCH_ROWS",
    "Binds",
    "DeadlineError",
    "Dialect",
    "Session",
    "Warehouse",
    "WarehouseError",
    "open_warehouse",
]

_ADAPTERS = {"adw": "Adw", "duckdb": "DuckDb", "redshift": "Redshift", "snowflake": "Snowflake"}


def open_warehouse(name: str, spec: declared.Warehouse, secrets: Secrets) -> Warehouse:
    """The warehouse that a spec declares. Only its own driver is imported, and nothing connects yet."""
    adapter = getattr(import_module(f"{__name__}.{spec.kind}"), _ADAPTERS[spec.kind])
    warehouse: Warehouse = adapter.declared(name, spec, secrets)
    return warehouse
