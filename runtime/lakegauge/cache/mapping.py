"""How the source's columns fit the cache table's, and what has to change where they do not."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from lakegauge.errors import SpecError, did_you_mean
from lakegauge.spec.caches import Loss
from lakegauge.warehouses.bulk import BulkLoader, SqlColumn
from lakegauge.warehouses.bulk.wire import ColumnPair


@dataclass(frozen=True)
class ColumnMapping:
    pairs: Sequence[ColumnPair]
    is_new: bool
    added: Sequence[SqlColumn]
    dropped: Sequence[SqlColumn]
    retyped: Mapping[str, SqlColumn]
    """The old column, by name."""

    @property
    def stored(self) -> list[SqlColumn]:
        return [pair.stored for pair in self.pairs]

    def differences(self) -> Iterator[str]:
        yield from (f"{column.name} is new" for column in self.added)
        yield from (f"{column.name} is gone" for column in self.dropped)
        for column in self.stored:
            if column.name in self.retyped:
                yield f"{column.name} was {self.retyped[column.name]} and is now {column}"


def map_columns(
    source: BulkLoader,
    target: BulkLoader,
    sent: Sequence[SqlColumn],
    existing: Sequence[SqlColumn] | None,
    accept_losses: Mapping[str, Sequence[Loss]],
) -> ColumnMapping:
    """Names match whatever their case, since the warehouses fold it differently."""
    _check_names(sent, accept_losses)
    unmatched = {column.name.casefold(): column for column in existing or ()}
    pairs, added, retyped = [], [], {}
    for column in sent:
        stored = target.stored(replace(column, name=target.name_for(column.name, source)))
        if (old := unmatched.pop(column.name.casefold(), None)) is None:
            added.append(stored)
        elif old.can_take(stored):
            stored = old
        else:
            stored, retyped[old.name] = replace(stored, name=old.name), old
        listed = (
            losses
            for name, losses in accept_losses.items()
            if name.casefold() in ("*", column.name.casefold())
        )
        pairs.append(ColumnPair(column, stored, set().union(*listed)))
    return ColumnMapping(
        pairs, existing is None, added if existing else [], list(unmatched.values()), retyped
    )


def _check_names(sent: Sequence[SqlColumn], accept_losses: Mapping[str, Sequence[Loss]]) -> None:
    names = Counter(column.name.casefold() for column in sent)
    for name, count in names.items():
        if count > 1:
            raise SpecError(f"The source has {count} columns named {name}. Give each a name of its own.")
    for name in accept_losses:
        if name != "*" and name.casefold() not in names:
            raise SpecError(f"accept_losses: the source has no column {name!r}.{did_you_mean(name, names)}")
