"""A table in the target, and the SQL that reads and changes it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from lakegauge.warehouses import Session, WarehouseError
from lakegauge.warehouses.bulk import Column, Mover

_WIDEST_SELECT = 900  # Oracle takes 1,000 expressions


@dataclass(frozen=True)
class Table:
    mover: Mover
    parts: tuple[str, ...]

    @classmethod
    def named(cls, mover: Mover, name: str) -> Self:
        """As a spec names it, after its warehouse."""
        return cls(mover, tuple(mover.warehouse.dialect.parts(name.partition(".")[2])))

    def __str__(self) -> str:
        return self.mover.quote(*self.parts)

    def beside(self, name: str) -> Self:
        return type(self)(self.mover, (*self.parts[:-1], self.mover.warehouse.dialect.fold(name)))

    def is_same_as(self, other: Self, session: Session) -> bool:
        """However each is spelled, and whichever leaves out its database or schema."""
        if self._folded(self.parts[-1:]) != self._folded(other.parts[-1:]):
            return False
        [defaults] = session.rows(self.mover.whereabouts)
        mine, theirs = ([*defaults[: 3 - len(table.parts)], *table.parts] for table in (self, other))
        return self._folded(mine) == self._folded(theirs)

    def columns(self, session: Session) -> list[Column] | None:
        """None if there is no such table. Asking ends the session's transaction."""
        try:
            return self.mover.columns(session, f"SELECT * FROM {self}")
        except WarehouseError as error:
            if error.code != self.mover.missing_table_code:
                raise
            return None
        finally:
            session.rollback()

    def creation(self, columns: Iterable[Column]) -> str:
        return self.mover.create_table.format(table=self, columns=", ".join(map(self.declaration, columns)))

    def declaration(self, column: Column) -> str:
        return f"{self.mover.quote(column.name)} {self.mover.type_of(column)}"

    def ensure(self, session: Session, columns: Iterable[Column]) -> None:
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
            session.execute(self.mover.drop_table.format(table=self))
            session.commit()
        except WarehouseError as error:
            session.rollback()
            if error.code != self.mover.missing_table_code:
                raise

    def _folded(self, names: Iterable[object]) -> list[str]:
        return [str(name).lower() if self.mover.ignores_case else str(name) for name in names]


def aggregates(session: Session, expressions: Sequence[str], rows: str) -> list[Any]:
    """Any number of aggregates over `rows`, which is what follows FROM."""
    found: list[Any] = []
    for start in range(0, len(expressions), _WIDEST_SELECT):
        selected = (f"{term} AS a{n}" for n, term in enumerate(expressions[start : start + _WIDEST_SELECT]))
        found += session.rows(f"SELECT {', '.join(selected)} FROM {rows}")[0]
    return found
