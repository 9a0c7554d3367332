import numpy as np
import pyarrow as pa
import pytest
from scipy import stats

from lakegauge.errors import SpecError
from tests.runtime.metrics.helpers import profile_of, reloaded

ROWS = 3_000
CUTS = (1, 1, 700)


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(2)
    group = rng.integers(0, 4, ROWS)
    x = 1e9 + group + rng.normal(size=ROWS)
    columns = {
        "x": np.where(rng.random(ROWS) < 0.02, np.nan, x),
        "y": np.round(100 * (1e9 - x) + rng.normal(0, 80, ROWS)).astype(int),
        "group": np.array(list("abcd"))[group],
        "grade": (group + rng.integers(0, 3, ROWS)) // 2,
    }
    return pa.table({name: pa.array(cells, mask=rng.random(ROWS) < 0.1) for name, cells in columns.items()})


def association(table, *pair, cuts=CUTS):
    [found] = reloaded(profile_of(table, cuts, pairs=[pair])).to_dict()["pairs"]
    return found


def complete(table, *names):
    return table.select(names).to_pandas().dropna()


def test_pearson_drops_blanks_pairwise(table):
    both = complete(table, "x", "y")
    expected = pytest.approx(stats.pearsonr(both.x - 1e9, both.y).statistic, rel=1e-13)

    found = association(table, "X", "y")

    assert found == {"columns": ["x", "y"], "measure": "pearson", "value": expected, "rows": len(both)}


def test_cramers_v_takes_numbers_as_categories_when_asked(table):
    both = complete(table, "group", "grade")
    counts = stats.contingency.crosstab(both.group, both.grade).count

    found = association(table, "group", "grade", "cramers_v")

    assert (found["value"], found["rows"]) == (
        pytest.approx(stats.contingency.association(counts)),
        len(both),
    )


def test_the_correlation_ratio_is_that_of_an_analysis_of_variance(table):
    both = complete(table, "group", "x")
    f = stats.f_oneway(*(rows.x - 1e9 for _, rows in both.groupby("group"))).statistic

    found = association(table, "x", "group")

    assert (found["columns"], found["measure"]) == (["group", "x"], "correlation_ratio")
    assert found["value"] == pytest.approx(np.sqrt(3 * f / (3 * f + len(both) - 4)), rel=1e-12)


@pytest.mark.parametrize("measure", ["pearson", "cramers_v", "correlation_ratio"])
@pytest.mark.parametrize(
    "flat", [[0.1] * 3, pa.nulls(3, pa.int8()), pa.nulls(3)], ids=["constant", "nulls", "null"]
)
def test_nothing_goes_with_a_column_that_does_not_vary(measure, flat):
    assert association({"a": [1, 2, 3], "b": flat}, "a", "b", measure, cuts=(1,))["value"] is None


@pytest.mark.parametrize(("measure", "rows"), [("cramers_v", 100_001), ("correlation_ratio", 8_193)])
def test_too_many_categories_give_no_value(measure, rows):
    found = association({"a": np.arange(rows), "b": np.arange(rows)}, "a", "b", measure, cuts=())

    assert (found["value"], found["rows"]) == (None, rows)


@pytest.mark.parametrize(
    ("pair", "message"),
    [
        (("group", "x", "pearson"), "have no pearson. Ask for cramers_v or correlation_ratio"),
        (("x", "y", "spearman"), "have no spearman"),
        (("x", "grop"), "no column 'grop'. Did you mean 'group'"),
        ("xy", "A pair is two column names"),
    ],
)
def test_a_pair_that_makes_no_sense_is_refused(table, pair, message):
    with pytest.raises(SpecError, match=message):
        profile_of(table, pairs=[pair])
