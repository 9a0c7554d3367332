import numpy as np
import pyarrow as pa
import pytest
from scipy import stats
from scipy.spatial.distance import jensenshannon

import lakegauge
from lakegauge.checks.tails import chi_square_tail, kolmogorov_tail
from tests.runtime.checks.helpers import profile_of, titles


def drift(before, after, **limits):
    verdict = lakegauge.check(
        profile_of(x=after), [{"column": "x", "drift": limits}], baseline=profile_of(x=before)
    )
    return next(each for each in verdict.results if each.check.startswith("drift"))


def binned_measures(now, then):
    test = stats.chi2_contingency([now, then], correction=False)
    return {
        "chi_square": test.statistic,
        "chi_square_p_value": test.pvalue,
        "psi": stats.entropy(now, then) + stats.entropy(then, now),
        "kullback_leibler": stats.entropy(now, then),
        "jensen_shannon": jensenshannon(now, then),
    }


@pytest.mark.parametrize("degrees", [1, 2, 3, 10, 199, 5_000])
def test_chi_square_tail_equals_scipys(degrees):
    for statistic in degrees * np.array([0, 0.01, 0.9, 1, 1.2, 3]):
        assert chi_square_tail(statistic, degrees) == pytest.approx(
            stats.chi2.sf(statistic, degrees), rel=1e-9
        )


@pytest.mark.parametrize(
    ("size", "within"), [(1, 1e-9), (7, 1e-9), (140, 1e-9), (2_000, 1e-5), (20_000, 1e-3)]
)
def test_kolmogorov_tail_equals_scipys(size, within):
    for gap in np.array([0, 0.05, 0.6, 0.9, 1.4, 1.9, 2.1]) / size**0.5:
        assert kolmogorov_tail(gap, size) == pytest.approx(stats.kstwo.sf(gap, size), rel=within)


@pytest.mark.parametrize("digits", [1, 9])
def test_measures_of_numbers_equal_scipys(digits):
    rng = np.random.default_rng(0)
    before, after = rng.normal(size=1_000).round(digits), rng.normal(0.2, 1.2, 700).round(digits)
    edges = np.quantile(before, np.arange(1, 10) / 10, method="inverted_cdf")
    now, then = (np.bincount(np.searchsorted(edges, each)) for each in (after, before))
    test = stats.ks_2samp(after, before, method="asymp")
    expected = {"ks": test.statistic, "ks_p_value": test.pvalue} | binned_measures(now, then)
    expected["wasserstein"] = stats.wasserstein_distance(after, before)
    assert drift(before, after).measures == pytest.approx(expected, rel=1e-4)


def test_chi_square_tail_of_a_huge_table():
    assert chi_square_tail(2.5001e9, 2_500_000_000) == pytest.approx(stats.chi2.sf(2.5001e9, 2.5e9), rel=1e-6)


@pytest.mark.parametrize("limits", [{}, {"psi": 0.25}])
def test_a_redacted_baseline_of_small_loads_shows_a_shift_and_no_other(limits):
    rng = np.random.default_rng(3)

    def load(shift=0):
        codes = rng.integers(0, 10 if shift else 40, 300)
        return pa.table({"x": rng.normal(shift, 1, 300), "code": [f"c{n}" for n in codes]})

    baseline = sum(lakegauge.profile(load()).redacted() for _ in range(7))

    def drifted(table):
        return {it.column for it in lakegauge.check(table, [{"drift": limits}], baseline=baseline).findings}

    assert [drifted(load()) for _ in range(5)] == [set()] * 5
    assert drifted(load(shift=1)) == {"x", "code"}


def test_measures_of_categories_equal_scipys_redacted_or_not():
    now, then = [50, 30, 4], [200, 300, 9]
    after, before = (profile_of(x=np.repeat(list("abc"), counts)) for counts in (now, then))
    for baseline in (before, before.redacted()):
        found = next(each for each in lakegauge.check(after, baseline=baseline).results if each.measures)
        assert found.measures == pytest.approx(binned_measures(now, then))


def test_a_named_measure_is_held_to_its_limit():
    before, after = np.arange(100), np.arange(100) + 30
    assert [drift(before, after, wasserstein=most).status for most in (30.1, 29.9)] == ["passed", "failed"]
    assert drift(["a"], ["a"], ks=0.1).status == "unknown"
    assert drift([5] * 50, [3] * 50, psi=0.2).status == "failed"


def test_another_volume_is_no_drift():
    found = drift(["good"] * 100 + ["bad"] * 500, ["good"] * 50 + ["bad"] * 250)
    assert (found.status, found.measures["chi_square"], found.measures["chi_square_p_value"]) == (
        "passed",
        0,
        1,
    )


def test_an_all_null_column_is_not_evaluated_and_the_others_are():
    baseline = profile_of(x=[1, 2, 3, 4, 5] * 1_000, y=[1, 2] * 2_500)
    verdict = lakegauge.check(pa.table({"x": [None, None], "y": [1, 2]}), baseline=baseline)
    results = {each.title: (each.status, each.seen) for each in verdict.results}
    assert results["x drift"] == ("unknown", "not evaluated: the column has no values in the load")
    assert results["x null_share drift"] == ("warning", "went from 0% to 100%")
    assert results["y drift"][0] == "passed"


def sample(rng, rows):
    return profile_of(
        normal=rng.normal(size=rows),
        heavy=pa.array(rng.pareto(0.8, rows), mask=rng.random(rows) < 0.2),
        counts=rng.poisson(1, rows),
        code=pa.array(rng.zipf(1.3, rows)).cast(pa.string()),
        flag=rng.random(rows) < 0.3,
    )


@pytest.mark.parametrize(("rows", "samples"), [(100, 24), (2_000, 10), (300_000, 2)])
def test_two_samples_of_one_distribution_seldom_alarm(rows, samples):
    rng = np.random.default_rng(rows)
    profiles = [sample(rng, rows) for _ in range(samples)]
    pairs = [(a, b) for place, a in enumerate(profiles) for b in profiles[:place]]
    assert np.mean([lakegauge.check(a, baseline=b).status != "passed" for a, b in pairs]) <= 0.01


def test_among_many_columns_only_the_one_that_moved_by_half_a_deviation_alarms():
    rng = np.random.default_rng(0)
    before, after = ({f"c{place}": rng.normal(size=1_000) for place in range(200)} for _ in range(2))
    after["c7"] += 0.5
    assert titles(lakegauge.check(pa.table(after), baseline=pa.table(before))) == ["c7 drift"]


def test_a_significant_but_tiny_shift_is_no_drift():
    rng = np.random.default_rng(0)
    found = drift(rng.normal(size=200_000), rng.normal(0.05, size=200_000))
    assert found.measures["ks_p_value"] < 1e-9
    assert found.status == "passed"


@pytest.mark.parametrize("limits", [{}, {"psi": 0.2}])
@pytest.mark.parametrize(("shift", "status"), [(0, "passed"), (2, "failed")])
def test_one_outlier_neither_hides_nor_invents_a_shift(limits, shift, status):
    rng = np.random.default_rng(0)
    before, after = rng.normal(size=10_000), np.append(rng.normal(shift, size=10_000), 1e6)
    assert drift(before, after, **limits).status == drift(after, before, **limits).status == status


@pytest.mark.parametrize("redacted", [False, True])
@pytest.mark.parametrize(("rows", "known"), [(400, 0), (20_000, 5)])
@pytest.mark.parametrize(("factor", "side"), [(-1, "below"), (1_000, "above")])
def test_a_few_rows_far_outside_the_baseline_are_drift(factor, side, rows, known, redacted):
    before, after = np.random.default_rng(0).lognormal(4, 0.4, (2, rows)).round(2)
    before[:known] *= factor  # A few such values in the baseline excuse no crowd of them.
    baseline = profile_of(x=before).redacted() if redacted else profile_of(x=before)
    assert lakegauge.check(profile_of(x=after), baseline=baseline).status == "passed"
    after[: rows * 8 // 100] *= factor

    [found] = lakegauge.check(profile_of(x=after), baseline=baseline).findings

    assert found.value == pytest.approx(0.08, abs=0.002)
    assert found.seen.endswith(f"% of the rows lie far {side} the baseline's values")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (np.arange(5_000), np.arange(5_000) + 250),
        (np.arange(25), [*range(23), -50, -50]),
        (np.arange(5_000), [*range(4_980), *[-5_000] * 20]),
    ],
    ids=["just outside", "may be chance", "too few to matter"],
)
def test_other_rows_outside_the_baseline_are_no_drift(before, after):
    assert drift(before, after).status == "passed"


@pytest.mark.parametrize("odd", [np.nan, np.inf])
def test_numbers_that_turn_into_no_numbers_are_drift(odd):
    before, after = np.random.default_rng(0).normal(size=(2, 1_000))
    before[:5], after[:4] = odd, odd
    assert lakegauge.check(profile_of(x=after), baseline=profile_of(x=before)).status == "passed"
    after[:400] = odd
    [found] = lakegauge.check(profile_of(x=after), baseline=profile_of(x=before)).findings
    assert (found.title, found.seen, found.rows) == ("x nans drift", "went from 0.5% to 40%", 400)


def test_another_type_is_drift():
    assert drift([1, 2], ["1", "x"]).seen == "the type went from integer to string"
    assert drift([1, 2], [1.0, 2.0]).status == "passed"


def test_the_category_that_moved_most_is_named():
    found = drift(["EWR", "JFK", "LGA"] * 100, ["EWR", "LGA"] * 100)
    assert (found.status, found.seen) == ("failed", "'JFK' went from 33.3% to 0% of the rows")


def test_a_change_that_no_single_category_proves_is_found_in_all_together():
    rng = np.random.default_rng(0)
    before, same, halved = (rng.integers(0, values, 300).astype(str) for values in (50, 50, 25))
    assert [drift(before, after).status for after in (same, halved)] == ["passed", "failed"]


def test_a_drift_check_that_compares_nothing_is_unknown():
    before, after = profile_of(created=["2024-01-01"] * 50), profile_of(created=["2024-01-02"] * 50)
    assert lakegauge.check(after, baseline=before).status == "passed"
    assert lakegauge.check(after, [{"drift": {}}], baseline=before).status == "unknown"


def test_ids_and_dates_are_compared_only_when_named():
    def load(start):
        ids = np.arange(start, start + 200)
        return profile_of(orderId=ids, at=ids.astype("datetime64[D]"), paid=ids)

    assert titles(lakegauge.check(load(500), baseline=load(0))) == ["paid drift"]
    named = lakegauge.check(load(500), [{"column": "at", "drift": {}}], baseline=load(0))
    assert titles(named) == ["at drift", "paid drift"]


def test_with_no_baseline_drift_is_measured_from_recent_loads():
    history, check = [profile_of(x=[n] * 10) for n in (1, 3)], {"column": "x", "drift": {"ks": 0.4}}
    assert lakegauge.check(history[1], [check], history=history).findings[0].value == 0.5
    first = lakegauge.check(history[1], [check], history=[])
    assert [result.check for result in first.results] == ["rows"]
    assert "begin with the next load" in first.notes[0]


def test_the_largest_float_is_no_stranger_to_a_redacted_baseline_that_has_it():
    values = [0.0] * 21 + [np.finfo(float).max] * 9
    baseline = profile_of(x=values).redacted()
    assert lakegauge.check(profile_of(x=values * 10), baseline=baseline).status == "passed"
