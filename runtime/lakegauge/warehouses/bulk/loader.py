"""What a cache needs from the warehouse at either end. Most of its SQL is given as templates."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

from lakegauge.cloud.aws import AwsKeys
from lakegauge.errors import SpecError
from lakegauge.spec.caches import RUN_FOLDER
from lakegauge.warehouses import Session, Warehouse
from lakegauge.warehouses.bulk.columns import SqlColumn, SqlType
from lakegauge.warehouses.contract import ResultColumn

ANY_DECIMAL = SqlColumn("", SqlType.DECIMAL)
"""Among `known_columns`, a type of which each column declares its own digits."""
STANDARD_TYPES = {
    SqlType.BOOLEAN: "BOOLEAN",
    SqlType.INTEGER: "BIGINT",
    SqlType.DECIMAL: "DECIMAL({precision},{scale})",
    SqlType.DATE: "DATE",
    SqlType.TIME: "TIME",
    SqlType.TIMESTAMP: "TIMESTAMP",
    SqlType.ZONED: "TIMESTAMPTZ",
}


@dataclass(frozen=True)
class RunFolder:
    """One run's own folder in S3, and the form of its files."""

    bucket: str
    prefix: str
    run: str
    region: str
    as_csv: bool = False
    max_file_size: float | None = None
    """In MB."""

    @property
    def key(self) -> str:
        return f"{self.prefix}/{RUN_FOLDER}{self.run}/".lstrip("/")

    @property
    def url(self) -> str:
        return f"s3://{self.bucket}/{self.key}"


@dataclass(frozen=True)
class Statement:
    sql: str = field(repr=False)
    binds: Mapping[str, object] = field(default_factory=dict, repr=False)

    def __str__(self) -> str:
        return "\n".join(
            [f"{self.sql.rstrip(';')};", *(f"-- :{name} = {value}" for name, value in self.binds.items())]
        )


@dataclass(frozen=True)
class BulkLoader(ABC):
    warehouse: Warehouse
    spec: Any
    keys: AwsKeys | None
    """Sent to the warehouse only where its spec names no role, integration or credential."""

    known_columns: ClassVar[Mapping[str, SqlColumn]]
    """The types that it can send, by its own names for them."""
    types: ClassVar[Mapping[SqlType, str]]
    """How a column is declared, with {precision}, {scale} and {width}."""
    encoders: ClassVar[Mapping[SqlType, str]]
    """From a {value} to the text that travels. `wire` gives the forms."""
    decoders: ClassVar[Mapping[SqlType, str]]
    """From that {text} to a value. By default, a cast to the column's {type}."""
    byte_length: ClassVar[str] = "OCTET_LENGTH({text})"
    year: ClassVar[str] = "COALESCE(EXTRACT(YEAR FROM CAST({value} AS DATE)), 0)"  # infinity has none
    substring: ClassVar[str] = "SUBSTRING"
    short_text: ClassVar[str] = "VARCHAR(64)"
    no_table: ClassVar[str] = ""
    """What ends a SELECT of constants."""
    current_schema: ClassVar[str] = "SELECT CURRENT_DATABASE(), CURRENT_SCHEMA()"
    create_table: ClassVar[str] = "CREATE TABLE IF NOT EXISTS {table} ({columns})"
    create_staging: ClassVar[str] = "CREATE TABLE {table} ({columns})"
    drop_table: ClassVar[str] = "DROP TABLE {table}"
    lock: ClassVar[str | None] = None
    """How to lock a {table} against writers, where an UPDATE of it will not do."""
    settings: ClassVar[Sequence[str]] = ()

    longest_text: ClassVar[int | None] = None
    """In bytes."""
    longest_unloaded_text: ClassVar[int | None] = None
    """Where it unloads less than it can hold."""
    holds_empty_text: ClassVar[bool] = True
    holds_nul: ClassVar[bool] = True
    ddl_commits: ClassVar[bool] = False
    sessions_lag: ClassVar[bool] = False
    """Whether a session may miss what another has committed since its login."""
    file_sizes: ClassVar[tuple[float, float]] = (0, float("inf"))
    """The least and the most MB that a file may be limited to."""
    missing_table_code: ClassVar[str]
    busy_codes: ClassVar[Set[str]]
    """The errors of a transaction that lost to a rival and may be tried again."""

    @contextmanager
    def connect(self, *, read_only: bool = False) -> Iterator[Session]:
        """Never a session that is reused, since these settings would change what other queries mean."""
        warehouse = replace(self.warehouse, pool=None) if read_only else self.warehouse
        with warehouse.connect(read_only=read_only) as session:
            for setting in self.settings:
                session.execute(setting)
            if self.settings:
                session.commit()  # a rollback would undo them
            yield session

    @abstractmethod
    def stored(self, column: SqlColumn) -> SqlColumn:
        """The column that this warehouse makes for a source's column."""

    @abstractmethod
    def unload(self, query: str, folder: RunFolder) -> Statement: ...

    @abstractmethod
    def load(self, table: Sequence[str], folder: RunFolder, files: Sequence[str]) -> list[Statement]:
        """`table` is the parts of a name, and `files` are names within the folder."""

    def send_unload(self, session: Session, unload: Statement) -> int | None:
        """Returns the number of rows, if the warehouse tells it."""
        return sum(rows for rows, *_ in session.rows(unload.sql))

    def bucket_access(self, session: Session, folder: RunFolder) -> AbstractContextManager[None]:
        """Lasts while the session unloads or loads. Most statements carry their own access."""
        return nullcontext()

    def columns(self, session: Session, query: str) -> list[SqlColumn]:
        return list(map(self._column, session.describe(query)))

    def forget_keys(self, folder: RunFolder) -> None:  # noqa: B027
        """Remove the keys that a run which was stopped may have left in the warehouse."""

    def manifest(self, folder: RunFolder, sizes: Mapping[str, int]) -> bytes | None:
        """The list of files that must lie in the folder, as `manifest`, before they are loaded."""
        return None

    def needs_csv(self, bucket_region: str) -> bool:
        return False

    def type_of(self, column: SqlColumn) -> str:
        width = column.width or self.longest_text
        return self.types[column.type].format(precision=column.precision, scale=column.scale, width=width)

    def encoded(self, column: SqlColumn, value: str) -> str:
        if column.type is SqlType.BOOLEAN:
            return f"CASE WHEN {value} THEN '1' ELSE '0' END"
        return self.encoders[column.type].format(value=value)

    def size_unencoded(self, column: SqlColumn, value: str) -> str | None:
        """The bytes that a value's text would take, where encoding too long a one is an error."""
        return None

    def decoded(self, sent: SqlType, stored: SqlColumn, text: str) -> str:
        """The type that was `sent` decides the form of the text."""
        return self.decoders.get(sent, "CAST({text} AS {type})").format(text=text, type=self.type_of(stored))

    def literal(self, text: str) -> str:
        return self.warehouse.dialect.literal(text)

    def quote(self, *parts: str) -> str:
        return ".".join(map(self.warehouse.dialect.quote, parts))

    def name_for(self, name: str, source: "BulkLoader") -> str:
        """A name that needs no quotes in the source needs none here. Any other stays exactly as it is."""
        is_plain = (
            re.fullmatch(r"[A-Za-z_][A-Za-z0-9_$]*", name) and source.warehouse.dialect.fold(name) == name
        )
        return self.warehouse.dialect.fold(name) if is_plain else name

    def _column(self, found: ResultColumn) -> SqlColumn:
        if found.type not in self.known_columns:
            raise SpecError(
                f"The column {found.name} in {self.warehouse.name!r} is of type {found.type}, "
                "which a cache cannot carry. Cast it in a view or a query, or leave it out."
            )
        if (known := self.known_columns[found.type]) is ANY_DECIMAL:
            known = replace(known, precision=found.precision, scale=found.scale)
        return replace(known, name=found.name)
