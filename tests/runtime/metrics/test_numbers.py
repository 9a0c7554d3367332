import json
import math
import statistics
from decimal import Decimal, localcontext
from fractions import Fraction

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tests.runtime.metrics.helpers import column_of, every, figures_of


@pytest.mark.parametrize("cuts", [(), every(10, 100)])
def test_quartiles_are_by_nearest_rank_for_any_split(cuts):
    quantiles = figures_of(np.arange(1, 101), cuts)["quantiles"]

    assert [quantiles[key] for key in ("0.01", "0.07", "0.25", "0.5", "0.75", "0.99")] == [
        1,
        7,
        25,
        50,
        75,
        99,
    ]
    assert column_of(np.arange(1, 101), cuts).quantile(0.07) == 7  # 0.07 * 100 is just over 7 in floats


def test_figures_agree_with_numpy_and_scipy():
    values = np.random.default_rng(1).lognormal(size=5_000).round(2)
    column, found = column_of(values, (7, 3_000)), figures_of(values, (7, 3_000))

    assert found["sum"] == math.fsum(values)
    assert found["stddev"] == pytest.approx(values.std(ddof=1), rel=1e-14)
    assert found["skewness"] == pytest.approx(stats.skew(values), rel=1e-13)
    assert found["kurtosis"] == pytest.approx(stats.kurtosis(values), rel=1e-13)
    assert found["distinct"] == len(set(values))
    for key, quantile in found["quantiles"].items():
        assert quantile == np.quantile(values, float(key) - 1e-12, method="inverted_cdf")
    for bins in (13, [0, 1, 2.5, 9]):
        for ours, numpys in zip(column.histogram(bins), np.histogram(values, bins), strict=True):
            np.testing.assert_array_equal(ours, numpys)


def test_a_histogram_of_one_huge_value_has_it():
    counts, _ = column_of([10**18] * 3).histogram(5)

    assert counts.sum() == 3


@pytest.mark.parametrize(
    ("values", "type"),
    [
        ([1234567890123456788, 1234567890123456789], pa.int64()),
        ([2**63 - 1, 2**63 - 1, 2**63 - 2, 5], pa.int64()),
        ([-(2**63), 2**63 - 1, -(2**63)], pa.int64()),
        ([1, 2**64 - 1, 2**64 - 2, 2**63], pa.uint64()),
    ],
)
@pytest.mark.parametrize("cuts", [(), (1,)])
def test_large_integers_are_exact(values, type, cuts):
    found = figures_of(pa.array([*values, None], type), cuts)

    assert (found["min"], found["max"], found["sum"]) == (min(values), max(values), sum(values))
    assert found["distinct"] == len(set(values))
    assert found["stddev"] == pytest.approx(statistics.stdev(values), rel=1e-15)


def test_large_integers_stay_exact_in_a_sketch():
    values = [2**64 - 1 - 3 * step for step in range(20_000)]

    found = figures_of(pa.array(values, pa.uint64()), (9_000,))

    assert (found["min"], found["max"], found["sum"]) == (min(values), max(values), sum(values))
    assert found["distinct"] == pytest.approx(20_000, rel=0.03)


def test_decimals_are_fractional_and_keep_their_scale():
    found = figures_of(pa.array(map(Decimal, ["1.25", "2.50", "3.75"]), pa.decimal128(10, 5)))

    assert [found[key] for key in ("type", "mean", "sum", "min")] == ["decimal", 2.5, "7.50000", "1.25000"]


@pytest.mark.parametrize(
    ("texts", "type"),
    [
        (["9999999999999999999999999999.9999999999", "0.0000000001", "-1.5"], pa.decimal128(38, 10)),
        (["12.5", "-1000000.25", "0"], pa.decimal128(38, 18)),
        (["12.5", "1000.000000000000000001"], pa.decimal128(38, 18)),
        (["9" * 38 + ".5", "-0." + "0" * 37 + "1"], pa.decimal256(76, 38)),
        (["0", "0"], pa.decimal256(76, 38)),
        (["1.2E+3", "-3E+2"], pa.decimal128(5, -2)),
    ],
)
@pytest.mark.parametrize("cuts", [(), (1,)])
def test_wide_decimals_are_exact(texts, type, cuts):
    values = [Decimal(text) for text in texts]

    found = figures_of(pa.array(values, type), cuts)

    with localcontext(prec=200):
        assert [Decimal(found[key]) for key in ("min", "max", "sum")] == [
            min(values),
            max(values),
            sum(values),
        ]
    assert "E" not in found["min"] + found["max"] + found["sum"]


def test_nans_and_infinities_are_counted_and_kept_out():
    found = figures_of([1.0, math.nan, -math.inf, 3.0, None, math.inf, -0.0, 0.0], (2,))

    assert [found[key] for key in ("count", "nulls", "nans", "infinities", "zeros")] == [7, 1, 1, 2, 2]
    assert [found[key] for key in ("min", "max", "mean", "distinct")] == [0.0, 3.0, 1.0, 3]


def test_nothing_but_nans_has_no_figures():
    found = figures_of([math.nan] * 2, (1,))

    assert [found[key] for key in ("nans", "distinct", "min", "mean")] == [2, 0, None, None]


def test_a_constant_has_no_spread_and_no_shape():
    found = figures_of([0.1] * 7, (3,))

    assert [found[key] for key in ("mean", "stddev", "skewness", "kurtosis")] == [0.1, 0.0, None, None]
    assert figures_of([5])["stddev"] is None


def test_a_sum_survives_cancellation():
    assert figures_of([1e16, 1.0, -1e16])["sum"] == 1.0


@pytest.mark.parametrize("size", [1e-300, 5e-324, 1e300])
def test_spread_and_shape_hold_at_any_magnitude(size):
    found = figures_of(np.array([100, 200, 900]) * size)

    assert found["stddev"] / size == pytest.approx(statistics.stdev([100, 200, 900]), rel=2e-3)
    assert found["kurtosis"] == pytest.approx(-1.5)


def test_a_sum_past_the_largest_float_is_undefined():
    found = figures_of([1.7e308, 1.7e308, -1.0])

    assert (found["sum"], found["mean"]) == (None, pytest.approx(1.7e308 / 3 * 2))


@given(st.lists(st.floats(-1e12, 1e12), min_size=2), st.floats(-1e15, 1e15), st.integers(0, 20))
def test_mean_and_stddev_agree_with_exact_arithmetic(offsets, level, cut):
    values = [level + offset for offset in offsets]

    column = column_of(values, (min(cut, len(values)),))

    assert column.mean == pytest.approx(statistics.mean(values), rel=1e-15, abs=1e-25 * max(map(abs, values)))
    assert column.stddev == pytest.approx(statistics.stdev(values), rel=1e-14, abs=0)


@pytest.mark.parametrize(
    "name", ["Lew", "Lottery", "Mavro", "Michelso", "NumAcc1", "NumAcc2", "NumAcc3", "NumAcc4", "PiDigits"]
)
def test_nist_certified_values_are_met_whole_or_merged(reference_data, name):
    certified = json.loads((reference_data / "nist/certified.json").read_text())[name]
    texts = (reference_data / f"nist/{name}.csv").read_text().split()[1:]
    floats = [float(text) for text in texts]
    best_in_float64 = statistics.stdev(map(Fraction, floats))
    random_cuts = sorted(np.random.default_rng(0).integers(0, len(texts), 40))

    for cuts in ((), (1,), random_cuts):
        as_floats, as_decimals = column_of(floats, cuts), column_of([Decimal(text) for text in texts], cuts)
        assert as_floats.mean == pytest.approx(float(certified["mean"]), rel=1e-14)
        assert as_floats.stddev == pytest.approx(best_in_float64, rel=1e-15, abs=0)
        assert as_decimals.stddev == pytest.approx(float(certified["sample_sd"]), rel=1e-14, abs=0)


@pytest.mark.parametrize("type", [pa.uint64(), pa.decimal128(38, 10), pa.decimal256(50, 10)], ids=str)
@pytest.mark.parametrize("cuts", [(), (50, 11_000)])
def test_many_numbers_past_64_bits_agree_with_pythons_own(type, cuts):
    whole = np.random.default_rng(4).integers(0, 2**64, 12_000, np.uint64).tolist()
    numbers = [*range(50), *whole, *[whole[0]] * 500]
    if pa.types.is_decimal(type):
        numbers = [Decimal(f"{number * (-1) ** number * 1000}e-10") for number in numbers]

    column = column_of(pa.array(numbers, type), cuts)

    assert (column.min, column.max, column.sum) == (min(numbers), max(numbers), sum(map(Fraction, numbers)))
    assert column.stddev == pytest.approx(statistics.stdev(map(Fraction, numbers)), rel=1e-14)
    assert column.distinct == pytest.approx(12_050, rel=0.03)
    assert next(iter(column.value_counts())) == numbers[-1]
    assert sorted(numbers).index(column.quantile(0.25)) / len(numbers) == pytest.approx(0.25, abs=0.005)


def test_a_histogram_spans_the_lowest_and_highest_floats():
    counts, edges = column_of([-1.7e308, 1.0, 1.7e308]).histogram(2)

    assert (counts.tolist(), edges.tolist()) == ([1, 2], [-1.7e308, 0, 1.7e308])
