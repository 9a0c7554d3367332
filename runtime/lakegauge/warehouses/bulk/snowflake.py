"""Snowflake's COPY INTO, to a location and to a table."""

from collections.abc import Sequence
from math import ceil
from typing import ClassVar

from lakegauge.errors import SpecError
from lakegauge.spec.warehouses import SnowflakeWarehouse
from lakegauge.warehouses.bulk.columns import DOUBLE_BITS, Column, Kind, at_full_width, exact_number
from lakegauge.warehouses.bulk.mover import Mover, Place, Statement
from lakegauge.warehouses.contract import Described
from lakegauge.warehouses.snowflake import SnowflakeSession

_KINDS = {
    "BOOLEAN": Kind.BOOLEAN,
    "TEXT": Kind.TEXT,
    "BINARY": Kind.BINARY,
    **dict.fromkeys(["VARIANT", "OBJECT", "ARRAY"], Kind.JSON),
    "DATE": Kind.DATE,
    "TIME": Kind.TIME,
    "TIMESTAMP_NTZ": Kind.TIMESTAMP,
    "TIMESTAMP_LTZ": Kind.ZONED,
    "TIMESTAMP_TZ": Kind.ZONED,
}
_FILES_IN_A_COPY = 1000


class SnowflakeMover(Mover):
    spec: SnowflakeWarehouse

    types: ClassVar = {
        Kind.BOOLEAN: "BOOLEAN",
        Kind.INTEGER: "NUMBER({precision},0)",
        Kind.DECIMAL: "NUMBER({precision},{scale})",
        Kind.FLOAT: "DOUBLE",  # in an unload, FLOAT would mean 32 bits
        Kind.TEXT: "VARCHAR",
        Kind.BINARY: "BINARY",
        Kind.JSON: "VARIANT",
        Kind.DATE: "DATE",
        Kind.TIME: "TIME(9)",
        Kind.TIMESTAMP: "TIMESTAMP_NTZ(9)",
        Kind.ZONED: "TIMESTAMP_TZ(9)",
    }
    encoders: ClassVar = {
        Kind.BOOLEAN: "CASE WHEN {value} THEN '1' ELSE '0' END",
        Kind.INTEGER: "TO_VARCHAR({value})",
        Kind.DECIMAL: "TO_VARCHAR({value})",
        Kind.FLOAT: "TO_VARCHAR({value}, 'TME')",
        Kind.TEXT: "{value}",
        Kind.BINARY: "HEX_ENCODE({value})",
        Kind.JSON: "TO_JSON({value})",
        Kind.DATE: "TO_VARCHAR({value}, 'YYYY-MM-DD')",
        Kind.TIME: "TO_VARCHAR({value}, 'HH24:MI:SS.FF9')",
        Kind.TIMESTAMP: "TO_VARCHAR({value}, 'YYYY-MM-DD HH24:MI:SS.FF9')",
        # TZH:TZM prints UTC as Z.
        Kind.ZONED: "REPLACE(TO_VARCHAR({value}, 'YYYY-MM-DD HH24:MI:SS.FF9TZH:TZM'), 'Z', '+00:00')",
    }
    decoders: ClassVar = {
        Kind.BOOLEAN: "({text} = '1')",
        Kind.TEXT: "{text}",
        Kind.BINARY: "TO_BINARY({text}, 'HEX')",
        Kind.JSON: "PARSE_JSON({text})",
        Kind.DATE: "TO_DATE({text}, 'YYYY-MM-DD')",
        Kind.TIME: "TO_TIME({text}, 'HH24:MI:SS.FF9')",
        Kind.TIMESTAMP: "TO_TIMESTAMP_NTZ({text}, 'YYYY-MM-DD HH24:MI:SS.FF9')",
        Kind.ZONED: "TO_TIMESTAMP_TZ({text}, 'YYYY-MM-DD HH24:MI:SS.FF9TZH:TZM')",
    }
    create_staging = "CREATE TRANSIENT TABLE {table} ({columns})"

    ddl_commits = True
    file_sizes = (0, 5120)
    missing_table_code = "002003"
    busy_codes = frozenset({"000625"})

    def columns(self, session: SnowflakeSession, query: str) -> list[Column]:
        return list(map(self._column, session.describe(query)))

    def stored(self, column: Column) -> Column:
        return at_full_width(column)

    def unload(self, query: str, place: Place) -> Statement:
        # Without HEADER, Parquet columns lose their names. Without the query's id, a retry doubles files.
        form = (
            "(TYPE = CSV COMPRESSION = GZIP NULL_IF = ())"
            if place.as_csv
            else "(TYPE = PARQUET) HEADER = TRUE"
        )
        size = f" MAX_FILE_SIZE = {ceil(place.max_file_size * 2**20)}" if place.max_file_size else ""
        return Statement(
            f"COPY INTO {self._location(place)} FROM ({query})\n"
            f"FILE_FORMAT = {form} INCLUDE_QUERY_ID = TRUE{size}{self._access}"
        )

    def run_unload(self, session: SnowflakeSession, query: str, place: Place) -> int:
        return sum(rows for rows, *_ in session.rows(self.unload(query, place).sql))

    def load(self, table: Sequence[str], place: Place, files: Sequence[str]) -> list[Statement]:
        # By default the text \N would become NULL, even in Parquet.
        return [
            Statement(
                f"COPY INTO {self.quote(*table)} FROM {self._location(place)}\n"
                f"FILES = ({', '.join(map(self.literal, files[start : start + _FILES_IN_A_COPY]))})\n"
                "FILE_FORMAT = (TYPE = PARQUET USE_LOGICAL_TYPE = TRUE NULL_IF = ()) FORCE = TRUE "
                f"MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE ON_ERROR = ABORT_STATEMENT{self._access}"
            )
            for start in range(0, len(files), _FILES_IN_A_COPY)
        ]

    def literal(self, text: str) -> str:
        return super().literal(text.replace("\\", "\\\\"))

    def _location(self, place: Place) -> str:
        stage = self.spec.stage and self.warehouse.dialect.table(self.spec.stage)
        return self.literal(f"@{stage}/{place.folder}" if stage else place.url)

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
        parts = {
            "AWS_KEY_ID": self.keys.access_key_id,
            "AWS_SECRET_KEY": self.keys.secret_access_key,
            "AWS_TOKEN": self.keys.session_token,
        }
        given = " ".join(f"{name} = {self.literal(value)}" for name, value in parts.items() if value)
        return f" CREDENTIALS = ({given})"

    def _column(self, found: Described) -> Column:
        if found.type == "FIXED":
            return exact_number(found.name, found.precision, found.scale)
        if found.type == "REAL":
            return Column(found.name, Kind.FLOAT, DOUBLE_BITS)
        if found.type not in _KINDS:
            raise self.refuse_type(found.name, found.type)
        return Column(found.name, _KINDS[found.type], scale=found.scale, offsets=found.type == "TIMESTAMP_TZ")
