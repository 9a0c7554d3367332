"""Redshift's UNLOAD and COPY."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

from lakegauge.spec.warehouses import RedshiftWarehouse
from lakegauge.warehouses.bulk.columns import DOUBLE_BITS, SINGLE_BITS, Column, Kind
from lakegauge.warehouses.bulk.mover import Mover, Place, Statement
from lakegauge.warehouses.contract import Described
from lakegauge.warehouses.redshift import RedshiftSession

_COLUMNS = {
    "BOOLEAN": Column("", Kind.BOOLEAN),
    "SMALLINT": Column("", Kind.INTEGER, 5),
    "INTEGER": Column("", Kind.INTEGER, 10),
    "BIGINT": Column("", Kind.INTEGER, 19),
    "REAL": Column("", Kind.FLOAT, SINGLE_BITS),
    "FLOAT": Column("", Kind.FLOAT, DOUBLE_BITS),
    **dict.fromkeys(["VARCHAR", "STRING", "BPCHAR", "CHAR", "TEXT", "NAME"], Column("", Kind.TEXT)),
    "VARBYTE": Column("", Kind.BINARY),
    "SUPER": Column("", Kind.JSON),
    "DATE": Column("", Kind.DATE),
    "TIME": Column("", Kind.TIME, scale=6),
    "TIMESTAMP": Column("", Kind.TIMESTAMP, scale=6),
    "TIMESTAMPTZ": Column("", Kind.ZONED, scale=6),
}
_REGION_IN_HOST = re.compile(r"\.([a-z]{2}(?:-[a-z]+)+-\d+)\.redshift(?:-serverless)?\.amazonaws\.com")


class RedshiftMover(Mover):
    spec: RedshiftWarehouse

    types: ClassVar = {
        Kind.BOOLEAN: "BOOLEAN",
        Kind.INTEGER: "BIGINT",
        Kind.DECIMAL: "DECIMAL({precision},{scale})",
        Kind.FLOAT: "DOUBLE PRECISION",
        Kind.TEXT: "VARCHAR(65535)",
        Kind.BINARY: "VARBYTE",
        Kind.JSON: "SUPER",
        Kind.DATE: "DATE",
        Kind.TIME: "TIME",
        Kind.TIMESTAMP: "TIMESTAMP",
        Kind.ZONED: "TIMESTAMPTZ",
    }
    encoders: ClassVar = {
        Kind.BOOLEAN: "CASE WHEN {value} THEN '1' ELSE '0' END",
        Kind.INTEGER: "CAST({value} AS VARCHAR(64))",
        Kind.DECIMAL: "CAST({value} AS VARCHAR(64))",
        Kind.FLOAT: "CAST(CAST({value} AS DOUBLE PRECISION) AS VARCHAR(64))",
        Kind.TEXT: "CAST({value} AS VARCHAR(65535))",
        Kind.BINARY: "TO_HEX({value})",
        Kind.JSON: "JSON_SERIALIZE({value})",
        Kind.DATE: "TO_CHAR({value}, 'YYYY-MM-DD')",
        Kind.TIME: "TO_CHAR(DATE '2000-01-01' + {value}, 'HH24:MI:SS.US') || '000'",
        Kind.TIMESTAMP: "TO_CHAR({value}, 'YYYY-MM-DD HH24:MI:SS.US') || '000'",
        Kind.ZONED: "TO_CHAR({value} AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS.US') || '000+00:00'",
    }
    decoders: ClassVar = {
        Kind.BOOLEAN: "({text} = '1')",
        Kind.FLOAT: (
            "CAST(CASE LOWER({text}) WHEN 'inf' THEN 'Infinity' WHEN '-inf' THEN '-Infinity' "
            "ELSE {text} END AS DOUBLE PRECISION)"
        ),
        Kind.TEXT: "{text}",
        Kind.BINARY: "FROM_HEX({text})",
        Kind.JSON: "JSON_PARSE({text})",
    }
    # Taken before the snapshot, it spares loads of other caches a serialization error.
    lock = "LOCK {table}"
    settings = ("SET extra_float_digits TO 2",)

    longest_text = 65535
    holds_nul = False
    ignores_case = True
    file_sizes = (5, 6200)
    missing_table_code = "42P01"
    busy_codes = frozenset({"40001", "40P01"})

    def columns(self, session: RedshiftSession, query: str) -> list[Column]:
        return list(map(self._column, session.describe(query)))

    def stored(self, column: Column) -> Column:
        if column.kind is Kind.DECIMAL:
            return Column(column.name, column.kind, column.precision, column.scale)
        return Column(column.name, column.kind, column.precision, min(column.scale, 6))

    def size_unencoded(self, column: Column, value: str) -> str | None:
        return {Kind.JSON: f"JSON_SIZE({value})", Kind.BINARY: f"2 * OCTET_LENGTH({value})"}.get(column.kind)

    def unload(self, query: str, place: Place) -> Statement:
        options = ["FORMAT AS CSV GZIP" if place.as_csv else "FORMAT AS PARQUET"]
        if place.max_file_size:
            options.append(f"MAXFILESIZE {place.max_file_size:g} MB")
        if place.region != self._region:
            options.append(f"REGION '{place.region}'")
        return Statement(
            f"UNLOAD ({self.literal(query)})\nTO '{place.url}part_' {' '.join(options)} {self._access}"
        )

    def run_unload(self, session: RedshiftSession, query: str, place: Place) -> int:
        session.execute(self.unload(query, place).sql)
        return int(session.rows("SELECT pg_last_unload_count()")[0][0])

    def load(self, table: Sequence[str], place: Place, files: Sequence[str]) -> list[Statement]:
        form = f"CSV GZIP EMPTYASNULL REGION '{place.region}'" if place.as_csv else "PARQUET"
        origin = f"'{place.url}manifest' MANIFEST"
        return [Statement(f"COPY {self.quote(*table)} FROM {origin} FORMAT AS {form} {self._access}")]

    def manifest(self, place: Place, sizes: Mapping[str, int]) -> bytes:
        entries = [
            {"url": place.url + name, "mandatory": True, "meta": {"content_length": size}}
            for name, size in sizes.items()
        ]
        return json.dumps({"entries": entries}).encode()

    def needs_csv(self, bucket_region: str) -> bool:
        """Redshift reads Parquet only from its own region."""
        return bucket_region != self._region

    def literal(self, text: str) -> str:
        return super().literal(text.replace("\\", "\\\\"))

    @property
    def _region(self) -> str | None:
        in_host = _REGION_IN_HOST.search(self.spec.host)
        return self.spec.region or (in_host[1] if in_host else None)

    @property
    def _access(self) -> str:
        if self.spec.iam_role or not self.keys:
            role = self.spec.iam_role or "default"
            return f"IAM_ROLE {role if role == 'default' else self.literal(role)}"
        parts = {
            "ACCESS_KEY_ID": self.keys.access_key_id,
            "SECRET_ACCESS_KEY": self.keys.secret_access_key,
            "SESSION_TOKEN": self.keys.session_token,
        }
        return " ".join(f"{name} {self.literal(value)}" for name, value in parts.items() if value)

    def _column(self, found: Described) -> Column:
        if found.type == "NUMERIC":
            return Column(found.name, Kind.DECIMAL, found.precision, found.scale)
        if found.type in ("VARCHAR", "STRING") and not found.precision:  # the width is told as a scale
            return Column(found.name, Kind.TEXT, width=found.scale)
        if found.type not in _COLUMNS:
            raise self.refuse_type(found.name, found.type)
        return replace(_COLUMNS[found.type], name=found.name)
