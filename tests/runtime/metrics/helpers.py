import json
from functools import reduce
from itertools import pairwise
from operator import add

import pyarrow as pa
import pytest

from lakegauge.metrics import Profile, ProfileFold


def profile_of(table, cuts=(), **options):
    """Fold the stretches between the cuts one by one, and add them up from the left."""
    table = pa.table(table)
    fold = ProfileFold.of(table.schema, **options)
    return reduce(add, (fold(table[start:end]) for start, end in pairwise([0, *cuts, len(table)])))


def column_of(cells, cuts=()):
    return profile_of({"x": cells}, cuts).columns["x"]


def figures_of(cells, cuts=()):
    """The column's figures as a user gets them from a saved profile, in strict JSON."""
    return json.loads(json.dumps(reloaded(profile_of({"x": cells}, cuts)).to_dict(), allow_nan=False))[
        "columns"
    ]["x"]


def reloaded(profile):
    return Profile.from_bytes(profile.to_bytes())


def to_rounding(figures):
    """Equal to figures that are the same, but for the last digits of floats."""
    if isinstance(figures, dict):
        return {name: to_rounding(part) for name, part in figures.items()}
    if isinstance(figures, list):
        return [to_rounding(part) for part in figures]
    return pytest.approx(figures, rel=1e-12, abs=1e-12) if isinstance(figures, float) else figures


def every(step, rows):
    return range(step, rows, step)
