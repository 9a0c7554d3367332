"""Run a measurer's statements: all on one snapshot while that lasts, and on after one of them fails."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

import pyarrow as pa

from lakegauge.errors import SourceError, WarehouseError
from lakegauge.gauging.sql.rows import NotInSqlError, Rows, source_columns
from lakegauge.warehouses import Session
from lakegauge.warehouses.query import Query

Result = TypeVar("Result")


class StoppedError(SourceError):
    """The warehouse stopped a statement, as at its own time limit. To read the rows would cost it more."""


@dataclass
class Statements:
    session: Session
    show: Callable[[Query], object] | None = None
    """In a dry run, each statement is given to this and is not run."""
    have_one_snapshot: bool = True

    def rows_of(self, query: Query) -> Rows:
        # Fitting the types may take a scan, which a dry run must not make.
        columns = self._even_if_new(lambda: source_columns(query, self.session, fitted=not self.show))
        return Rows(query, columns, self._run)

    @contextmanager
    def recovering(self) -> Iterator[None]:
        """A statement that fails ends its transaction, and with that the snapshot."""
        try:
            yield
        except WarehouseError as error:
            self.have_one_snapshot = False
            self.session.begin_reading()
            if error.code in self.session.warehouse.cancellation_codes:
                raise StoppedError(
                    f"{error} It stopped a statement. Raise its time limit, or measure less, with a window."
                ) from None
            raise

    def _run(self, query: Query, schema: pa.Schema) -> pa.Table:
        if self.show:
            self.show(query)
            return schema.empty_table()
        batches = self._even_if_new(lambda: list(self.session.batches(query.sql, query.binds, schema=schema)))
        try:
            return pa.Table.from_batches(batches).cast(schema) if batches else schema.empty_table()
        except pa.ArrowException:
            raise NotInSqlError from None

    def _even_if_new(self, read: Callable[[], Result]) -> Result:
        """A run often comes just after the load that made its table. It then does without the snapshot."""
        try:
            return read()
        except WarehouseError as error:
            if error.code not in self.session.warehouse.too_new_codes:
                raise
        self.have_one_snapshot = False
        self.session.rollback()
        return read()
