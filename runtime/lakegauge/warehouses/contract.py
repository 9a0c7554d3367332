"""What every warehouse offers: sessions that take `:name` binds and answer in Arrow."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from typing import Any, ClassVar, NamedTuple

import pyarrow as pa

from lakegauge.errors import SourceError
from lakegauge.warehouses.dialect import Dialect

BATCH_ROWS = 50_000

Binds = Mapping[str, object] | None


class WarehouseError(SourceError):
    """A warehouse refused. The message holds the driver's code, and neither a secret nor a data value."""

    def __init__(self, message: str, code: str | None = None) -> None:
        super().__init__(message)
        self.code = code


class DeadlineError(SourceError):
    """A read was stopped because its time was up."""

    def __init__(self, message: str = "The read ran out of time. Read less at once, with a window.") -> None:
        super().__init__(message)


class Described(NamedTuple):
    """A query's column, under the database's own name for its type."""

    name: str
    type: str
    precision: int
    scale: int


class Session(ABC):
    """One connection, for one statement at a time. Nothing lasts until it is committed."""

    @abstractmethod
    def schema(self, sql: str, binds: Binds = None) -> pa.Schema:
        """A query's columns as they are declared. No row is read."""

    def fitted_schema(self, sql: str, binds: Binds = None) -> pa.Schema:
        """The types that hold a query's values exactly. Finding them may cost a pass in the database."""
        return self.schema(sql, binds)

    @abstractmethod
    def batches(
        self, sql: str, binds: Binds = None, size: int = BATCH_ROWS, schema: pa.Schema | None = None
    ) -> Iterator[pa.RecordBatch]:
        """Stream a query in its fitted schema, or in that of a query of which it is a part."""

    @abstractmethod
    def rows(self, sql: str, binds: Binds = None) -> list[tuple[Any, ...]]:
        """A small result as Python values."""

    @abstractmethod
    def execute(self, sql: str, binds: Binds = None) -> int:
        """Run a statement, and return how many rows it changed."""

    @abstractmethod
    def commit(self) -> None: ...

    @abstractmethod
    def rollback(self) -> None: ...

    @abstractmethod
    def cancel(self) -> None:
        """Stop the running statement. This alone may be called from another thread."""

    @abstractmethod
    def close(self) -> None:
        """Drop what was not committed, and disconnect."""

    def take_snapshot(self, sql: str, binds: Binds = None) -> int | None:
        """Hold this session at the present moment and name it, if the query can be read that way."""
        return None

    def use_snapshot(self, point: int) -> None:
        """See the data as the session that took the snapshot does."""
        raise WarehouseError("This warehouse cannot share a snapshot between sessions.")


class Warehouse(ABC):
    """How to reach a database. It holds no connection, so it can be pickled and sent to a worker."""

    name: str
    dialect: ClassVar[Dialect]
    max_connections: int = 8

    @abstractmethod
    def _log_in(self, read_only: bool) -> Session: ...

    def quote(self, name: str) -> str:
        return self.dialect.quote(name)

    @contextmanager
    def connect(self, *, read_only: bool = False, deadline: datetime | None = None) -> Iterator[Session]:
        """A session. At the deadline, whatever it is running is cancelled."""
        require_time_left(deadline)
        with closing(self._log_in(read_only)) as session, _cancelling(session, deadline):
            yield session


def require_time_left(deadline: datetime | None) -> None:
    if deadline is not None and datetime.now(UTC) >= deadline:
        raise DeadlineError from None


@contextmanager
def _cancelling(session: Session, deadline: datetime | None) -> Iterator[None]:
    if deadline is None:
        yield
        return
    finished = threading.Event()

    def watch() -> None:
        # A cancel that falls between two statements is lost, so it is repeated.
        pause = (deadline - datetime.now(UTC)).total_seconds()
        while not finished.wait(pause):
            with suppress(WarehouseError):
                session.cancel()
            pause = 1.0

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    except WarehouseError:
        require_time_left(deadline)
        raise
    finally:
        finished.set()
        watcher.join()
