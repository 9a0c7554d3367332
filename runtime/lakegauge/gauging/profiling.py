"""From a source to its profile, in one scan."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace

from lakegauge.engines import EngineChoice, run_folds
from lakegauge.errors import SpecError
from lakegauge.gauging.measuring import profile_in_sql
from lakegauge.metrics import Profile, ProfileFold, find_column
from lakegauge.readers import Data, QueryReader, open_reader

log = logging.getLogger(__name__)


def profile(
    source: Data,
    *,
    sensitive: Iterable[str] = (),
    pairs: Iterable[Sequence[str]] = (),
    by: str | None = None,
    engine: EngineChoice = None,
) -> Profile:
    """Profile a path, glob or URL, an Arrow table or stream, or a pandas, Polars or Dask frame.

    Args:
        sensitive: Columns of which only counts are kept.
        pairs: Columns whose association to measure, as `("a", "b")` or `("a", "b", "cramers_v")`.
        by: A column for each of whose values to make a profile as well, in `Profile.segments`.
        engine: "native", "warehouse", "dask", a Dask scheduler's address or a `distributed.Client`.
    """
    pairs = list(pairs)
    if engine == "warehouse" and isinstance(source, QueryReader) and not pairs:
        schema = source.schema()
        fold = ProfileFold.of(schema, by=by)
        return profile_in_sql(source, _withheld(sensitive, schema.names, fold), fold.by)
    with open_reader(source).open() as scan:
        for note in scan.notes:  # a profile has no place for them, as a verdict has
            log.warning("%s", note)
        fold = ProfileFold.of(scan.schema, pairs, by)
        withheld = _withheld(sensitive, scan.schema.names, fold)
        whole: Profile = run_folds(scan, [fold], engine)[0]
    return replace(whole.withholding(withheld), snapshot=scan.snapshot)


def _withheld(sensitive: Iterable[str], columns: Sequence[str], fold: ProfileFold) -> list[str]:
    names = [sensitive] if isinstance(sensitive, str) else sensitive
    withheld = [find_column(name, columns) for name in names]
    for name in withheld:
        if name == fold.by or any(name in (pair.left, pair.right) for pair in fold.pairs):
            raise SpecError(
                f"The column {name!r} is sensitive, and segments or pairs would show its values. "
                "Use another column for them."
            )
    return withheld
