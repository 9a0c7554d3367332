"""A table in the target, and the SQL that reads and changes it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from lakegauge.errors import WarehouseError
from lakegauge.warehouses import Dialect, Session
from lakegauge.warehouses.bulk import BulkLoader, SqlColumn


@dataclass(frozen=True)
class TargetTable:
    loader: BulkLoader
    parts: tuple[str, ...]

    @classmethod
    def named(cls, loader: BulkLoader, name: str) -> Self:
        """`name` starts with its warehouse, as in a spec."""
        return cls(loader, tuple(loader.warehouse.dialect.parts(name.partition(".")[2])))

    @property
    def dialect(self) -> Dialect:
        return self.loader.warehouse.dialect

    def __str__(self) -> str:
        return self.loader.quote(*self.parts)

    def beside(self, name: str) -> Self:
        return type(self)(self.loader, (*self.parts[:-1], self.dialect.fold(name)))

    def staging(self, run: str) -> Self:
        return self.beside(f"lakegauge_staging_{run}")

    def is_same_as(self, other: Self, session: Session) -> bool:
        """The two may differ in case, and either may leave out its database or schema."""
        if self._folded(self.parts[-1:]) != self._folded(other.parts[-1:]):
            return False
        [defaults] = session.rows(self.loader.current_schema)
        mine, theirs = ([*defaults[: 3 - len(table.parts)], *table.parts] for table in (self, other))
        return self._folded(mine) == self._folded(theirs)

    def columns(self, session: Session) -> list[SqlColumn] | None:
        """None if there is no such table. Asking ends the session's transaction."""
        try:
            return self.loader.columns(session, f"SELECT * FROM {self}")
        except WarehouseError as error:
            if error.code != self.loader.missing_table_code:
                raise
            return None
        finally:
            session.rollback()

    def creation(self, columns: Iterable[SqlColumn]) -> str:
        return self.loader.create_table.format(table=self, columns=", ".join(map(self.declaration, columns)))

    def declaration(self, column: SqlColumn) -> str:
        return f"{self.loader.quote(column.name)} {self.loader.type_of(column)}"

    def ensure(self, session: Session, columns: Iterable[SqlColumn]) -> None:
        """Create it unless it is there. A rival may be doing the same."""
        if self.columns(session) is not None:
            return
        try:
            session.execute(self.creation(columns))
            session.commit()
        except WarehouseError:
            session.rollback()
            if self.columns(session) is None:
                raise

    def drop(self, session: Session) -> None:
        """If it is there."""
        try:
            session.execute(self.loader.drop_table.format(table=self))
            session.commit()
        except WarehouseError as error:
            session.rollback()
            if error.code != self.loader.missing_table_code:
                raise

    def _folded(self, names: Iterable[object]) -> list[str]:
        return [str(name).lower() if self.dialect.ignores_case else str(name) for name in names]
