"""What every warehouse offers: sessions that take `:name` binds and answer in Arrow."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from datetime import datetime
from hashlib import sha256
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, Self, TypeVar

from lakegauge.cloud.secrets import Secrets
from lakegauge.deadline import Result, overtime, require_time_left, wait_for
from lakegauge.errors import LakegaugeError, LoginRefusedError, WarehouseError
from lakegauge.warehouses.dialect import Dialect
from lakegauge.warehouses.pool import Pool

if TYPE_CHECKING:
    import pyarrow as pa

BATCH_ROWS = 50_000
LOGIN_SECONDS = 15
TEXT_LEFT_OUT = "Its text may quote data, so it is left out"

Binds = Mapping[str, object] | None
Declaration = TypeVar("Declaration")

LoginGuard = Callable[[str, bytes], AbstractContextManager[object]]
"""Wraps each login. It is given the warehouse's name, and a digest of the user and the secret."""

_WIDEST_SELECT = 900  # Oracle takes 1,000 expressions
_SECONDS_TO_CLOSE = 5


class ResultColumn(NamedTuple):
    """A query's column, under the database's own name for its type."""

    name: str
    type: str
    precision: int = 0
    scale: int = 0
    width: int | None = None
    """How long its values may be, if it holds text."""
    needs_fitting: bool = False
    """Whether it holds numbers whose declaration does not tell the Arrow type that suits them."""


@dataclass(frozen=True)
class Warehouse(ABC):
    """How to reach a database. It holds no connection, so it can be pickled and sent to a worker."""

    name: str
    guard: LoginGuard | None = field(default=None, kw_only=True, repr=False, compare=False)
    pool: Pool[Session] | None = field(default=None, kw_only=True, repr=False, compare=False)

    dialect: ClassVar[Dialect]
    max_connections = 8
    refusal_codes: ClassVar[Collection[str]] = ()
    """The errors of a login whose password or key is not accepted."""
    cancellation_codes: ClassVar[Collection[str]] = ()
    """The errors of a statement that the server stopped, as at a time limit of its own."""
    too_new_codes: ClassVar[Collection[str]] = ()
    """The errors of a snapshot that cannot read a table which was made or emptied seconds before it."""
    has_snapshots: ClassVar[bool] = True
    """Whether all statements after `begin_reading` see the same moment."""
    is_in_process: ClassVar[bool] = False
    """Whether it runs on lakegauge's own cores, so that its rows cross no network."""
    splits_results: ClassVar[bool] = False
    """Whether its driver downloads one result in parallel, so that partitions would only repeat the query."""

    @classmethod
    @abstractmethod
    def declared(cls, name: str, spec: Any, secrets: Secrets) -> Self: ...

    @abstractmethod
    def _log_in(self, read_only: bool) -> Session: ...

    @abstractmethod
    def _explain(self, error: Exception) -> tuple[str, str | None] | None:
        """A reason that quotes no data, and the code, for an error that this driver is known to raise."""

    def expires_at(self) -> datetime | None:
        """When its certificate will stop working, if it signs in with one."""
        return None

    @contextmanager
    def connect(self, *, read_only: bool = False) -> Iterator[Session]:
        """A session. Whatever it has not committed at the end is dropped."""
        require_time_left()
        pool = self.pool if read_only and self.pool and self.pool.is_open else None
        session = (pool and pool.take()) or self._log_in(read_only)
        try:
            yield session
        except BaseException:
            session.close()
            raise
        finally:
            if self.pool and not read_only:
                self.pool.drain()  # an older session might not see what this one wrote
        if pool and session.reset():
            pool.keep(session)
        else:
            session.close()

    def call_driver(self, call: Callable[[], Result], cancel: Callable[[], None] | None = None) -> Result:
        """The one way into a driver: it obeys Ctrl-C and the time limit, and lets no raw error out."""
        try:
            return wait_for(call, cancel and (lambda: self.call_driver(cancel)))
        except LakegaugeError:
            raise
        except Exception as error:
            unknown = f"its driver failed with {type(error).__name__}. {TEXT_LEFT_OUT}.", None
            reason, code = self._explain(error) or unknown
        failure = LoginRefusedError if code in self.refusal_codes else WarehouseError
        raise failure(f"Warehouse {self.name!r}: {reason}", code)

    def _guarded(self, *credential: object) -> AbstractContextManager[object]:
        digest = sha256(repr(credential).encode()).digest()
        return self.guard(self.name, digest) if self.guard else nullcontext()

    def __getstate__(self) -> dict[str, object]:
        """The guard and the pool belong to this process."""
        return vars(self) | {"guard": None, "pool": None}


@dataclass(frozen=True)
class DeclaredWarehouse(Warehouse, Generic[Declaration]):
    """One that keeps its entry in the spec, and reads its secrets at each login."""

    spec: Declaration
    secrets: Secrets

    @classmethod
    def declared(cls, name: str, spec: Declaration, secrets: Secrets) -> Self:
        return cls(name, spec, secrets)


class Session(ABC):
    """One DB-API connection, for one statement at a time. Nothing lasts until it is committed."""

    tables_sql: ClassVar[str] = """
        SELECT table_schema, table_name FROM information_schema.tables
        WHERE table_catalog = current_database() AND LOWER(table_schema) <> 'information_schema'
          AND LOWER(SUBSTRING(table_schema, 1, 3)) <> 'pg_'"""
    keys_sql: ClassVar[str]
    """The query behind `key_columns`."""
    fitting_figures: ClassVar[Sequence[str]] = ()
    """The aggregates of a column, `{0}`, that `_field` is given if it `needs_fitting`."""

    def __init__(self, warehouse: Warehouse, connection: Any) -> None:
        self.warehouse, self.dialect, self.connection = warehouse, warehouse.dialect, connection

    @abstractmethod
    def describe(self, sql: str, binds: Binds = None) -> list[ResultColumn]:
        """A query's columns as they are declared. No row is read."""

    @abstractmethod
    def _execute(self, sql: str, binds: Binds) -> Any:
        """Run a statement, and return its cursor."""

    @abstractmethod
    def _stream(self, sql: str, binds: Binds, size: int, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        """A generator of batches with this schema, and at most `size` rows each."""

    @abstractmethod
    def _cancel(self) -> None:
        """Stop the statement that another thread is waiting for."""

    def _field(self, column: ResultColumn, figures: Sequence[Any] = ()) -> pa.Field:
        """The column in Arrow: as it is declared, or fitted to these figures of its values."""
        raise NotImplementedError

    def schema(self, sql: str, binds: Binds = None) -> pa.Schema:
        """A query's columns, with Arrow's types. No row is read."""
        import pyarrow as pa

        return pa.schema(map(self._field, self.describe(sql, binds)))

    def fitted_schema(self, sql: str, binds: Binds = None) -> pa.Schema:
        """The types that hold a query's values exactly. Finding them may cost a pass in the database."""
        import pyarrow as pa

        wanted = [(it, self.fitting_figures if it.needs_fitting else ()) for it in self.describe(sql, binds)]
        terms = [figure.format(self.dialect.quote(it.name)) for it, figures in wanted for figure in figures]
        found = iter(self.aggregates(terms, f"{self.dialect.subquery(sql)} q", binds))
        return pa.schema(self._field(it, [next(found) for _ in figures]) for it, figures in wanted)

    def key_columns(self) -> Iterable[tuple[Any, ...]]:
        """Of each column of each key: schema, table, key, position, kind and column.

        Then, for a foreign key, its parent's schema, table and column.
        """
        return self.rows(self.keys_sql)

    def batches(
        self, sql: str, binds: Binds = None, size: int = BATCH_ROWS, schema: pa.Schema | None = None
    ) -> Iterator[pa.RecordBatch]:
        """Stream a query in its fitted schema, or in that of a query of which it is a part."""
        stream = self._stream(sql, binds, size, schema or self.fitted_schema(sql, binds))
        while (batch := self._call(lambda: next(stream, None))) is not None:
            require_time_left()
            yield batch

    def rows(self, sql: str, binds: Binds = None) -> list[tuple[Any, ...]]:
        """A small result as Python values."""
        return self._call(lambda: list(map(tuple, self._execute(sql, binds).fetchall())))

    def aggregates(self, expressions: Sequence[str], source: str, binds: Binds = None) -> list[Any]:
        """Any number of aggregates over `source`, which is what follows FROM."""
        found: list[Any] = []
        for start in range(0, len(expressions), _WIDEST_SELECT):
            named = (f"{term} AS a{n}" for n, term in enumerate(expressions[start : start + _WIDEST_SELECT]))
            found += self.rows(f"SELECT {', '.join(named)} FROM {source}", binds)[0]
        return found

    def execute(self, sql: str, binds: Binds = None) -> int:
        """Run a statement, and return how many rows it changed."""
        return self._call(lambda: max(int(self._execute(sql, binds).rowcount or 0), 0))

    def commit(self) -> None:
        self._call(self.connection.commit)

    def rollback(self) -> None:
        self._call(self.connection.rollback)

    def begin_reading(self) -> None:
        """Start a transaction that changes nothing and sees one moment, as far as the database has such."""
        self.rollback()

    def reset(self) -> bool:
        """Make it as it was at its login. False if that fails."""
        with suppress(LakegaugeError):
            self._end_snapshot()
            self.rollback()
            return True
        return False

    def close(self) -> None:
        with overtime(_SECONDS_TO_CLOSE), suppress(LakegaugeError):  # the connection may be dead
            self.warehouse.call_driver(self._disconnect)

    def in_snapshot(self, read: Callable[[], Result]) -> tuple[Result, int | None]:
        """Do a read. If other sessions can share the moment that it saw, also give that moment's number."""
        return read(), None

    def use_snapshot(self, point: int) -> None:
        """See the data as the session that took the snapshot does."""
        raise WarehouseError("This warehouse cannot share a snapshot between sessions.")

    def _end_snapshot(self) -> None:
        return None

    def _disconnect(self) -> None:
        self.connection.close()

    def _call(self, call: Callable[[], Result]) -> Result:
        return self.warehouse.call_driver(call, self._cancel)
