"""Snowflake's COPY INTO, to a location and to a table."""

from collections.abc import Sequence
from dataclasses import astuple, replace
from math import ceil
from typing import ClassVar

from lakegauge.errors import SpecError
from lakegauge.spec.warehouses import SnowflakeWarehouse
from lakegauge.warehouses.bulk.columns import DOUBLE_BITS, SqlColumn, SqlType, at_full_width, exact_number
from lakegauge.warehouses.bulk.loader import STANDARD_TYPES, BulkLoader, RunFolder, Statement
from lakegauge.warehouses.contract import ResultColumn

_COLUMNS = {
    "BOOLEAN": SqlColumn("", SqlType.BOOLEAN),
    "REAL": SqlColumn("", SqlType.FLOAT, DOUBLE_BITS),
    "TEXT": SqlColumn("", SqlType.TEXT),
    "BINARY": SqlColumn("", SqlType.BINARY),
    **dict.fromkeys(["VARIANT", "OBJECT", "ARRAY"], SqlColumn("", SqlType.JSON)),
    "DATE": SqlColumn("", SqlType.DATE),
    "TIME": SqlColumn("", SqlType.TIME),
    "TIMESTAMP_NTZ": SqlColumn("", SqlType.TIMESTAMP),
    "TIMESTAMP_LTZ": SqlColumn("", SqlType.ZONED),
    "TIMESTAMP_TZ": SqlColumn("", SqlType.ZONED, offsets=True),
}
_FILES_IN_A_COPY = 1000


class SnowflakeLoader(BulkLoader):
    spec: SnowflakeWarehouse

    known_columns = _COLUMNS
    types: ClassVar = STANDARD_TYPES | {
        SqlType.INTEGER: "NUMBER({precision},0)",
        SqlType.FLOAT: "DOUBLE",  # in an unload, FLOAT would mean 32 bits
        SqlType.TEXT: "VARCHAR",
        SqlType.BINARY: "BINARY",
        SqlType.JSON: "VARIANT",
        SqlType.TIME: "TIME(9)",
        SqlType.TIMESTAMP: "TIMESTAMP_NTZ(9)",
        SqlType.ZONED: "TIMESTAMP_TZ(9)",
    }
    encoders: ClassVar = {
        SqlType.INTEGER: "TO_VARCHAR({value})",
        SqlType.DECIMAL: "TO_VARCHAR({value})",
        SqlType.FLOAT: "TO_VARCHAR({value}, 'TME')",
        SqlType.TEXT: "{value}",
        SqlType.BINARY: "HEX_ENCODE({value})",
        SqlType.JSON: "TO_JSON({value})",
        SqlType.DATE: "TO_VARCHAR({value}, 'YYYY-MM-DD')",
        SqlType.TIME: "TO_VARCHAR({value}, 'HH24:MI:SS.FF9')",
        SqlType.TIMESTAMP: "TO_VARCHAR({value}, 'YYYY-MM-DD HH24:MI:SS.FF9')",
        # TZH:TZM prints UTC as Z.
        SqlType.ZONED: "REPLACE(TO_VARCHAR({value}, 'YYYY-MM-DD HH24:MI:SS.FF9TZH:TZM'), 'Z', '+00:00')",
    }
    decoders: ClassVar = {
        SqlType.BOOLEAN: "({text} = '1')",
        SqlType.TEXT: "{text}",
        SqlType.BINARY: "TO_BINARY({text}, 'HEX')",
        SqlType.JSON: "PARSE_JSON({text})",
        SqlType.DATE: "TO_DATE({text}, 'YYYY-MM-DD')",
        SqlType.TIME: "TO_TIME({text}, 'HH24:MI:SS.FF9')",
        SqlType.TIMESTAMP: "TO_TIMESTAMP_NTZ({text}, 'YYYY-MM-DD HH24:MI:SS.FF9')",
        SqlType.ZONED: "TO_TIMESTAMP_TZ({text}, 'YYYY-MM-DD HH24:MI:SS.FF9TZH:TZM')",
    }
    create_staging = "CREATE TRANSIENT TABLE {table} ({columns})"

    ddl_commits = True
    sessions_lag = True
    file_sizes = (0, 5120)
    missing_table_code = "002003"
    busy_codes = frozenset({"000625"})

    def stored(self, column: SqlColumn) -> SqlColumn:
        return at_full_width(column)

    def unload(self, query: str, folder: RunFolder) -> Statement:
        # Without HEADER, Parquet columns lose their names. Without the query's id, a retry doubles files.
        form, header = (
            ("CSV COMPRESSION = GZIP NULL_IF = ()", "") if folder.as_csv else ("PARQUET", " HEADER = TRUE")
        )
        size = f" MAX_FILE_SIZE = {ceil(folder.max_file_size * 2**20)}" if folder.max_file_size else ""
        return Statement(
            f"COPY INTO {self._location(folder)} FROM ({query}){self._access}\n"
            f"FILE_FORMAT = (TYPE = {form}) INCLUDE_QUERY_ID = TRUE{size}{header}"
        )

    def load(self, table: Sequence[str], folder: RunFolder, files: Sequence[str]) -> list[Statement]:
        # By default the text \N would become NULL, even in Parquet.
        return [
            Statement(
                f"COPY INTO {self.quote(*table)} FROM {self._location(folder)}{self._access}\n"
                f"FILES = ({', '.join(map(self.literal, files[start : start + _FILES_IN_A_COPY]))})\n"
                "FILE_FORMAT = (TYPE = PARQUET USE_LOGICAL_TYPE = TRUE NULL_IF = ()) FORCE = TRUE "
                f"MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE ON_ERROR = ABORT_STATEMENT"
            )
            for start in range(0, len(files), _FILES_IN_A_COPY)
        ]

    def _location(self, folder: RunFolder) -> str:
        stage = self.spec.stage and self.warehouse.dialect.table(self.spec.stage)
        return self.literal(f"@{stage}/{folder.key}" if stage else folder.url)

    @property
    def _access(self) -> str:
        if self.spec.stage:
            return ""
        if self.spec.storage_integration:
            return f" STORAGE_INTEGRATION = {self.warehouse.dialect.table(self.spec.storage_integration)}"
        if not self.keys:
            raise SpecError(
                f"warehouses.{self.warehouse.name}: give the storage_integration that reaches S3."
            )
        parts = zip(("AWS_KEY_ID", "AWS_SECRET_KEY", "AWS_TOKEN"), astuple(self.keys), strict=True)
        return f" CREDENTIALS = ({' '.join(f'{name} = {self.literal(it)}' for name, it in parts if it)})"

    def _column(self, found: ResultColumn) -> SqlColumn:
        if found.type == "FIXED":
            return exact_number(found.name, found.precision, found.scale)
        return replace(super()._column(found), scale=found.scale)
