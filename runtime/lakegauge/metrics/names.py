"""The one rule for column names: letter case does not count, unless a table has both spellings."""

from collections.abc import Collection, Iterable

from lakegauge.errors import SpecError, did_you_mean


def common_names(tables: Iterable[Collection[str]]) -> dict[str, str]:
    """Map each name to its column's name once the tables are put together, which is its first spelling."""
    first: dict[str, str] = {}
    names: dict[str, str] = {}
    told_apart = set[str]()
    for table in tables:
        own: dict[str, str] = {}
        for name in table:
            names[name] = first.setdefault(name.casefold(), name)
            if own.setdefault(name.casefold(), name) != name:
                told_apart.add(name.casefold())
    return {name: name if name.casefold() in told_apart else common for name, common in names.items()}


def columns_among(wanted: Iterable[str], names: Iterable[str]) -> list[str]:
    """The names that are wanted, in every letter case. A wanted one may be missing, as from an old load."""
    folded = {name.casefold() for name in wanted}
    return [name for name in names if name.casefold() in folded]


def find_column(name: str, names: Collection[str]) -> str:
    """The column of that name, or else the only one that differs from it in letter case alone."""
    if not isinstance(name, str):
        raise SpecError(f"Name one column, as text, in place of {name!r}.")
    if name in names:
        return name
    match [known for known in names if known.casefold() == name.casefold()]:
        case [only]:
            return only
        case []:
            raise SpecError(f"There is no column {name!r}.{did_you_mean(name, names)}")
        case several:
            raise SpecError(
                f"{name!r} could be {' or '.join(map(repr, several))}. Write it in the same case."
            )
