from collections import Counter

import numpy as np
import pyarrow as pa
import pytest

from lakegauge.metrics.distinct import HyperLogLog
from lakegauge.metrics.hashing import hash_text, hash_values
from lakegauge.metrics.kinds import ColumnType
from tests.runtime.metrics.helpers import column_of, every, figures_of, profile_of

ROWS = 500_000
SPREADS = {
    "sorted": lambda rng: np.arange(ROWS),
    "reversed": lambda rng: np.sort(rng.normal(size=ROWS))[::-1].copy(),
    "heavy tail": lambda rng: rng.zipf(1.15, ROWS),
    "narrow cluster among outliers": lambda rng: np.where(
        rng.random(ROWS) < 0.01, rng.normal(0, 1e15, ROWS), 1e9 + rng.normal(0, 1e-2, ROWS)
    ),
}


def worst_rank_error(column, values):
    """The largest gap between the sketch's and the data's share at or below any value."""
    points, weights = column.distribution()
    distinct, counts = np.unique(values.astype(float), return_counts=True)
    sketched = np.append(0, np.cumsum(weights))[np.searchsorted(points, distinct, side="right")]
    return np.abs(sketched - np.cumsum(counts)).max() / len(values)


@pytest.mark.parametrize("spread", SPREADS)
@pytest.mark.parametrize("merges", [0, 7, 1_000])
def test_sketches_keep_the_bounds_that_they_state(spread, merges):
    values = SPREADS[spread](np.random.default_rng(merges))
    distinct, counts = np.unique(values, return_counts=True)

    column = column_of(values, np.linspace(0, ROWS, merges + 2, dtype=int)[1:-1])

    assert not column.exact
    assert (column.min, column.max) == (values.min(), values.max())
    assert worst_rank_error(column, values) <= column.rank_error <= 0.005
    assert column.distinct == pytest.approx(len(distinct), rel=0.03)
    listed = column.value_counts()
    assert column.count_error <= ROWS / 1_025
    assert set(distinct[counts > column.count_error]) <= listed.keys()
    for value, count in listed.items():
        assert 0 <= counts[np.searchsorted(distinct, value)] - count <= column.count_error


def test_rank_error_stays_in_bounds_for_a_trillion_rows():
    rng = np.random.default_rng(0)
    parts = [profile_of({"x": rng.normal(size=10_000)}) for _ in range(2)]
    while parts[0].rows < 10**12:
        parts = [parts[0] + parts[1], parts[1] + parts[0]]

    assert parts[0].columns["x"].rank_error <= 0.005


@pytest.mark.parametrize("cast", [pa.int64(), pa.string()], ids=str)
@pytest.mark.parametrize("cuts", [(), every(3_000, 17_000)], ids=["whole", "merged"])
def test_a_column_is_exact_up_to_8192_values(cast, cuts):
    at_limit, past_it = (figures_of(pa.array(np.arange(17_000) % n).cast(cast), cuts) for n in (8_192, 8_193))

    assert (at_limit["exact"], at_limit["distinct"], "bounds" in at_limit) == (True, 8_192, False)
    assert (past_it["exact"], past_it["bounds"]["distinct"]) == (False, 0.03)


@pytest.mark.parametrize("cast", [pa.int64(), pa.string()], ids=str)
@pytest.mark.parametrize("cuts", [(), every(400, 100_000), (50_000,)], ids=["whole", "chained", "halves"])
def test_top_lists_every_value_over_a_fifth_of_a_percent(cast, cuts):
    frequent = np.repeat(-np.arange(1, 301), 201)
    values = pa.array(np.random.default_rng(0).permutation(np.append(frequent, np.arange(39_700)))).cast(cast)
    truth = Counter(values.to_pylist())

    found = figures_of(values, cuts)

    top = {each["value"]: each["count"] for each in found["top"]}
    assert top.keys() >= {value for value, count in truth.items() if count == 201}
    assert all(0 <= truth[value] - count <= found["bounds"]["top"] for value, count in top.items())


def test_distinct_counts_are_unbiased_and_spread_as_theory_says():
    rng, errors = np.random.default_rng(0), []
    for _ in range(300):
        count, start, step = int(10 ** rng.uniform(3.9, 5.3)), rng.integers(10**12), 2 ** rng.integers(0, 30)
        hashes = hash_values(start + step * np.arange(count), ColumnType("integer"))
        errors.append(HyperLogLog.of(hashes).estimate() / count - 1)

    assert abs(np.mean(errors)) < 0.0015
    assert np.std(errors) < 0.03 / 3.3  # 3.3 standard deviations hold 999 in 1,000
    assert np.abs(errors).max() < 0.03


def test_text_that_differs_in_any_byte_or_in_length_hashes_apart():
    texts = {b"\0" * size for size in range(40)}
    texts |= {b"a" * at + b"b" + b"a" * rest for at in range(30) for rest in range(30)}

    assert len(set(hash_text(pa.array(texts, pa.large_binary())))) == len(texts)
