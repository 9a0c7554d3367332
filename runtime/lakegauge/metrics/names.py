"""Find the column that a user means."""

from collections.abc import Collection

from lakegauge.errors import SpecError, did_you_mean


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
