"""From a source to its profile, in one scan."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from lakegauge.engines import run_folds
from lakegauge.errors import SpecError
from lakegauge.metrics import Fold, Profile, ProfileFold, find_column
from lakegauge.readers import Scan, open_reader


def profile(
    source: object,
    *,
    sensitive: Iterable[str] = (),
    pairs: Iterable[Sequence[str]] = (),
    by: str | None = None,
    engine: object = None,
) -> Profile:
    """Profile a path, glob or URL, an Arrow table or stream, or a pandas, Polars or Dask frame.

    Args:
        sensitive: Columns of which only counts are kept.
        pairs: Columns whose association to measure, as `("a", "b")` or `("a", "b", "cramers_v")`.
        by: A column for each of whose values to make a profile as well, in `Profile.segments`.
        engine: "native", "dask", a Dask scheduler's address or a `distributed.Client`.
    """
    with open_reader(source).open() as scan:
        return measure(scan, sensitive=sensitive, pairs=pairs, by=by, engine=engine)[0]


def measure(
    scan: Scan,
    *,
    folds: Sequence[Fold] = (),
    sensitive: Iterable[str] = (),
    pairs: Iterable[Sequence[str]] = (),
    by: str | None = None,
    engine: object = None,
) -> tuple[Profile, list[Any]]:
    """The profile of a scan, and the state of each further fold, from the same pass over the rows."""
    fold = ProfileFold.of(scan.schema, pairs, by)
    names = [sensitive] if isinstance(sensitive, str) else sensitive
    withheld = [find_column(name, scan.schema.names) for name in names]
    for name in withheld:
        if name == fold.by or any(name in (pair.left, pair.right) for pair in fold.pairs):
            raise SpecError(
                f"The column {name!r} is sensitive, and segments or pairs would show its values. "
                "Use another column for them."
            )
    whole, *states = run_folds(scan, [fold, *folds], engine)
    return replace(whole.withholding(withheld), snapshot=scan.snapshot), states
