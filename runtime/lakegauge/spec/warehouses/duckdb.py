"""A DuckDB file."""

import os
from pathlib import Path
from typing import Literal

from lakegauge.spec.warehouses.base import BaseWarehouse


class DuckdbWarehouse(BaseWarehouse):
    kind: Literal["duckdb"]
    path: str
    """The database's file. A deployed function cannot reach it."""

    path_keys = ("path",)
    adapter = "lakegauge.warehouses.duckdb:DuckDb"
    bulk_loader = "lakegauge.warehouses.duckdb.bulk:DuckDbLoader"
    driver = "duckdb"

    def lineage_location(self, name: str) -> tuple[str, str, str]:
        file = os.path.abspath(self.path)  # noqa: PTH100
        return f"duckdb://{file}", Path(file).name.partition(".")[0], "main"

    @property
    def local_path(self) -> str:
        return self.path
