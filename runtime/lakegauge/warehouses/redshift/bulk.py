"""Redshift's UNLOAD and COPY."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import astuple, replace
from typing import ClassVar

from lakegauge.spec.warehouses import RedshiftWarehouse
from lakegauge.warehouses.bulk.columns import DOUBLE_BITS, SINGLE_BITS, SqlColumn, SqlType, in_microseconds
from lakegauge.warehouses.bulk.loader import ANY_DECIMAL, STANDARD_TYPES, BulkLoader, RunFolder, Statement
from lakegauge.warehouses.contract import ResultColumn, Session
from lakegauge.warehouses.redshift import SERIALIZATION_FAILURE

_COLUMNS = {
    "BOOLEAN": SqlColumn("", SqlType.BOOLEAN),
    "SMALLINT": SqlColumn("", SqlType.INTEGER, 5),
    "INTEGER": SqlColumn("", SqlType.INTEGER, 10),
    "BIGINT": SqlColumn("", SqlType.INTEGER, 19),
    "NUMERIC": ANY_DECIMAL,
    "REAL": SqlColumn("", SqlType.FLOAT, SINGLE_BITS),
    "FLOAT": SqlColumn("", SqlType.FLOAT, DOUBLE_BITS),
    **dict.fromkeys(["VARCHAR", "STRING", "BPCHAR", "CHAR", "TEXT", "NAME"], SqlColumn("", SqlType.TEXT)),
    "VARBYTE": SqlColumn("", SqlType.BINARY),
    "SUPER": SqlColumn("", SqlType.JSON),
    "DATE": SqlColumn("", SqlType.DATE),
    "TIME": SqlColumn("", SqlType.TIME, scale=6),
    "TIMESTAMP": SqlColumn("", SqlType.TIMESTAMP, scale=6),
    "TIMESTAMPTZ": SqlColumn("", SqlType.ZONED, scale=6),
}
_REGION_IN_HOST = re.compile(r"\.([a-z]{2}(?:-[a-z]+)+-\d+)\.redshift(?:-serverless)?\.amazonaws\.com")


class RedshiftLoader(BulkLoader):
    spec: RedshiftWarehouse

    known_columns = _COLUMNS
    types: ClassVar = STANDARD_TYPES | {
        SqlType.FLOAT: "DOUBLE PRECISION",
        SqlType.TEXT: "VARCHAR(65535)",
        SqlType.BINARY: "VARBYTE",
        SqlType.JSON: "SUPER",
    }
    encoders: ClassVar = {
        SqlType.INTEGER: "CAST({value} AS VARCHAR(64))",
        SqlType.DECIMAL: "CAST({value} AS VARCHAR(64))",
        SqlType.FLOAT: "CAST(CAST({value} AS DOUBLE PRECISION) AS VARCHAR(64))",
        SqlType.TEXT: "CAST({value} AS VARCHAR(65535))",
        SqlType.BINARY: "TO_HEX({value})",
        SqlType.JSON: "JSON_SERIALIZE({value})",
        SqlType.DATE: "TO_CHAR({value}, 'YYYY-MM-DD')",
        SqlType.TIME: "TO_CHAR(DATE '2000-01-01' + {value}, 'HH24:MI:SS.US') || '000'",
        SqlType.TIMESTAMP: "TO_CHAR({value}, 'YYYY-MM-DD HH24:MI:SS.US') || '000'",
        SqlType.ZONED: "TO_CHAR({value} AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS.US') || '000+00:00'",
    }
    decoders: ClassVar = {
        SqlType.BOOLEAN: "({text} = '1')",
        SqlType.FLOAT: (
            "CAST(CASE LOWER({text}) WHEN 'inf' THEN 'Infinity' WHEN '-inf' THEN '-Infinity' "
            "ELSE {text} END AS DOUBLE PRECISION)"
        ),
        SqlType.TEXT: "{text}",
        SqlType.BINARY: "FROM_HEX({text})",
        SqlType.JSON: "JSON_PARSE({text})",
    }
    # A lock taken before the transaction's first read keeps rivals from failing to serialize.
    lock = "LOCK {table}"
    settings = ("SET extra_float_digits TO 2",)

    longest_text = 65535
    holds_nul = False
    file_sizes = (5, 6200)
    missing_table_code = "42P01"
    busy_codes = frozenset({SERIALIZATION_FAILURE, "40P01"})

    def stored(self, column: SqlColumn) -> SqlColumn:
        return in_microseconds(column)

    def size_unencoded(self, column: SqlColumn, value: str) -> str | None:
        sizes = {SqlType.JSON: f"JSON_SIZE({value})", SqlType.BINARY: f"2 * OCTET_LENGTH({value})"}
        return sizes.get(column.type)

    def unload(self, query: str, folder: RunFolder) -> Statement:
        options = ["FORMAT AS CSV GZIP" if folder.as_csv else "FORMAT AS PARQUET"]
        if folder.max_file_size:
            options.append(f"MAXFILESIZE {folder.max_file_size:g} MB")
        if folder.region != self._region:
            options.append(f"REGION '{folder.region}'")
        return Statement(
            f"UNLOAD ({self.literal(query)})\nTO '{folder.url}part_' {self._access} {' '.join(options)}"
        )

    def send_unload(self, session: Session, unload: Statement) -> int:
        session.execute(unload.sql)
        return int(session.rows("SELECT pg_last_unload_count()")[0][0])

    def load(self, table: Sequence[str], folder: RunFolder, files: Sequence[str]) -> list[Statement]:
        form = f"CSV GZIP EMPTYASNULL REGION '{folder.region}'" if folder.as_csv else "PARQUET"
        origin = f"'{folder.url}manifest' {self._access}"
        return [Statement(f"COPY {self.quote(*table)} FROM {origin} FORMAT AS {form} MANIFEST")]

    def manifest(self, folder: RunFolder, sizes: Mapping[str, int]) -> bytes:
        entries = [
            {"url": folder.url + name, "mandatory": True, "meta": {"content_length": size}}
            for name, size in sizes.items()
        ]
        return json.dumps({"entries": entries}).encode()

    def needs_csv(self, bucket_region: str) -> bool:
        """Redshift reads Parquet only from its own region."""
        return bucket_region != self._region

    @property
    def _region(self) -> str | None:
        in_host = _REGION_IN_HOST.search(self.spec.host)
        return self.spec.region or (in_host[1] if in_host else None)

    @property
    def _access(self) -> str:
        if self.spec.iam_role or not self.keys:
            role = self.spec.iam_role or "default"
            return f"IAM_ROLE {role if role == 'default' else self.literal(role)}"
        names = ("ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "SESSION_TOKEN")
        return " ".join(
            f"{name} {self.literal(it)}" for name, it in zip(names, astuple(self.keys), strict=True) if it
        )

    def _column(self, found: ResultColumn) -> SqlColumn:
        is_varchar = found.type in ("VARCHAR", "STRING")  # it cuts trailing spaces to make a value fit
        return replace(super()._column(found), width=found.width if is_varchar else None)
