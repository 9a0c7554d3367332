import pyarrow as pa
import pytest

from lakegauge.errors import SpecError
from lakegauge.insights import Expression, InsightsWarning
from tests.runtime.insights.helpers import csv_reader, figures, metrics, run, run_file, schema

COLUMNS = {
    "n": pa.array([1, 9, None, -4]),
    "f": pa.array([0.5, 2.5, 4.0, None]),
    "s": pa.array(["a-1", "B-2", None, "c-3"]),
    "t": pa.array(["2024-02-29", "2023-01-01", None, "2020-12-31"]).cast(pa.timestamp("us")),
}


def conditional(**expressions):
    features = [
        {"feature_name": name, "data_type": "INTEGER", "variable_type": "DISCRETE", "expression": expression}
        for name, expression in expressions.items()
    ]
    return [{"type": "ConditionalFeatureTransformer", "params": {"conditional_features": features}}]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("df['n'] * 2 + 1", [3, 19, None, -7]),
        ("10 - df.n % 4", [9, 9, None, 10]),
        ("df.n ** 2 / 2", [0.5, 40.5, None, 8]),
        ("abs(-df.n)", [1, 9, None, 4]),
        ("round(df.f / 3, 1)", [0.2, 0.8, 1.3, None]),
        ("(df.n > 0) & ~(df.f > 1)", [True, False, False, False]),
        ("df.n.isin([1, -4])", [True, False, False, True]),
        ("df.f.isnull()", [False, False, False, True]),
        ("df.f.between(1, df.f + 1, inclusive='neither')", [False, True, True, False]),
        ("df.n.fillna(0).clip(lower=0)", [1, 9, 0, 0]),
        ("df.n.where(df.f > 1, 0)", [0, 9, None, 0]),
        ("df.f.astype(int)", [0, 2, 4, None]),
        ("df.n.astype(str).str.contains('4')", [False, False, False, True]),
        ("df.s.str.lower().str[:1] + '!'", ["a!", "b!", None, "c!"]),
        ("df.s.str.split('-').str[1].astype('float64')", [1, 2, None, 3]),
        ("df.s.str.replace('[a-c]-', '').str.replace('.', '')", ["1", "B-2", None, "3"]),
        ("df.s.map({'a-1': 7})", [7, None, None, None]),
        ("df.t.dt.year", [2024, 2023, None, 2020]),
        ("df[df['n'] > 8]['n']", [None, 9, None, None]),
        ("df.loc[df.f > 1, 's']", [None, "B-2", None, None]),
        ("df.f[df.f < 1]", [0.5, None, None, None]),
        ("2 * 3", [6, 6, 6, 6]),
    ],
)
def test_each_row_gets_its_value_whatever_the_batch(source, expected):
    expression = Expression(source)
    assert expression.evaluate(COLUMNS, 4).to_pylist() == expected
    singly = [
        expression.evaluate({name: cells[row : row + 1] for name, cells in COLUMNS.items()}, 1)
        for row in range(4)
    ]
    assert [each[0].as_py() for each in singly] == expected
    assert len(expression.evaluate({name: cells[:0] for name, cells in COLUMNS.items()}, 0)) == 0


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("df.n - df.n.mean()", "'mean' looks across rows"),
        ("df.n.shift(1)", "'shift' looks across rows"),
        ("df.n / len(df)", "'len' looks across rows"),
        ("df.n.isin(df.f)", "must be a constant"),
        ("df.n.fillna(method='ffill')", "'method' is not allowed"),
        ("df.n.fillna(0, inplace=True)", "'inplace' is not allowed"),
        ("df.s.str.cat()", "'cat' is not allowed"),
        ("df.n.size", "'size' is not allowed"),
        ("df.n.isnul()", "Did you mean 'isnull'"),
        ("df.n.apply(lambda x: x)", "'apply' is not allowed"),
        ("df.to_csv('copy.csv')", "'to_csv' is not allowed"),
        ("df.eval('n + 1')", "'eval' is not allowed"),
        ("df.n.__class__", "'__class__' is not allowed"),
        ("__import__('os')", "'__import__' is not allowed"),
        ("np.log(df.n)", "'log' is not allowed"),
        ("[x for x in df.n]", "is not allowed"),
        ("f'{df.n}'", "is not allowed"),
        ("n > 1", "Write a column as df"),
        ("df.n > 1 and df.f > 1", "written with &"),
        ("df.n >", "not a Python expression"),
        ("-" * 100 + "df.n", "nests more than 60"),
        ("df.n + " * 2000 + "1", "at most 10,000 characters"),
    ],
    ids=lambda text: text[:30],
)
def test_what_is_not_listed_is_refused_before_any_data_is_read(source, reason):
    with pytest.raises(SpecError, match=reason):
        Expression(source)


@pytest.mark.parametrize(
    "source", ["df.n[0]", "df.s * 10**10", "'%9999999999s' % df.n", "df.s > 1", "df.s.abs()"]
)
def test_a_failure_gives_the_types_and_no_value(source):
    with pytest.raises(
        SpecError, match=r"raises \w+Error where n is Int64, f is float64, s is str"
    ) as refusal:
        Expression(source).evaluate(COLUMNS, 4)
    assert "a-1" not in str(refusal.value)


def test_a_tower_of_powers_ends_at_once():
    assert Expression("9**9**9").evaluate({}, 1).to_pylist() == [float("inf")]


def test_a_feature_may_use_undeclared_columns_and_earlier_features(tmp_path):
    result = run_file(
        tmp_path,
        reader=csv_reader(tmp_path, "Price,Other\n1,10\n2,20\n3,NA\n"),
        input_schema=schema(price="integer", x="integer"),
        transformers=conditional(total="df.price + df['other']", x="df.total > 11"),
        feature_metrics={"x": metrics("Sum", "Count")},
    )
    assert figures(result.profile) == {"Sum": [1], "Count": [3, 1, pytest.approx(100 / 3)]}


def test_a_mistyped_column_is_named():
    with pytest.raises(SpecError, match=r"reads 'prize'.*Did you mean 'price'"):
        run({"price": [1]}, input_schema=schema(price="float"), transformers=conditional(x="df.prize > 1"))


def test_a_feature_of_a_missing_column_is_missing_too():
    with pytest.warns(InsightsWarning, match="no column for"):
        result = run(
            {"y": [1]}, input_schema=schema(price="float"), transformers=conditional(x="df.price > 1")
        )
    assert figures(result.profile)["Sum"] == "The data has no column for 'x'."
