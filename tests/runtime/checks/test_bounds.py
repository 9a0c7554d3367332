import json
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pytest

import lakegauge
from tests.runtime.checks.helpers import profile_of, result, titles

NOW = datetime(2013, 2, 9, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("figure", "value"),
    [
        *{"count": 5, "nulls": 3, "null_share": 0.375, "distinct": 3, "zeros": 2, "sum": 10}.items(),
        *{"min": 0, "max": 4, "mean": 2, "stddev": 2, "skewness": 0, "nans": 0}.items(),
    ],
)
def test_a_bound_holds_up_to_the_figure_itself(figure, value):
    def status(**bounds):
        return result({"column": "x", figure: bounds}, x=[0, 0, 2, 4, 4, None, None, None]).status

    assert status(min=value, max=value) == "passed"
    assert status(min=value + 0.001) == "failed"


def test_a_finding_says_what_was_expected_and_seen_and_how_many_rows():
    finding = result({"column": "x", "null_share": {"max": 0.1}}, x=[1, None, None, 2, 3])
    assert (finding.expected, finding.seen, finding.rows) == ("at most 10%", "40% (2 of 5 rows)", 2)


def test_the_summary_gives_counts_but_no_values():
    checks = [{"column": "x", "null_share": {"max": 0}, "values_in": [7], "max": {"max": 0}}, {"unique": "x"}]
    assert lakegauge.check(pa.table({"x": [9, 9, None, 7]}), checks).summary == (
        "x null_share failed: 25% (1 of 4 rows), expected at most 0%; x max failed; "
        "x values_in failed: broken by 2 of 3 values (66.7%); and 1 more"
    )


def test_rounding_never_hides_a_fault():
    assert result({"column": "x", "max": {"max": 1}}, x=[1.00001]).seen == "1.00001"


def test_quantiles_are_bounded_by_nearest_rank():
    check = {"column": "x", "quantiles": {0.25: {"min": 25, "max": 25}, 0.75: {"max": 74}}}
    assert titles(lakegauge.check(pa.table({"x": range(1, 101)}), [check])) == ["x quantile 0.75"]


@pytest.mark.parametrize(
    ("values", "holds", "breaks"),
    [
        ([1234567890123456789], 1234567890123456789, 1234567890123456788),
        ([Decimal("0.30")], 0.3, "0.29999999999999999999"),
        ([date(2013, 2, 8)], "2013-02-08", date(2013, 2, 7)),
        ([NOW], "2013-02-09T07:00-05:00", "2013-02-09 11:59"),
    ],
)
def test_limits_are_compared_exactly(values, holds, breaks):
    assert result({"column": "x", "max": {"max": holds}}, x=values).status == "passed"
    assert result({"column": "x", "max": {"max": breaks}}, x=values).status == "failed"


def test_a_limit_within_an_estimates_error_is_too_close_to_call():
    profile = profile_of(x=np.arange(50_000))

    def status(**check):
        return lakegauge.check(profile, [{"column": "x", **check}]).status

    assert [status(distinct={"min": n}) for n in (40_000, 49_900, 60_000)] == ["passed", "unknown", "failed"]
    medians = [status(quantiles={0.5: {"max": n}}) for n in (26_000, 25_000, 24_000)]
    assert medians == ["passed", "unknown", "failed"]


@pytest.mark.parametrize(
    ("check", "values", "reason"),
    [
        ({"mean": {"max": 1}}, ["a"], "string"),
        ({"mean": {"max": 1}}, pa.nulls(2, pa.int64()), "no values"),
        ({"max": {"max": "soon"}}, [date(2020, 1, 1)], "ISO 8601"),
        ({"max": {"max": 20200101}}, [date(2020, 1, 1)], "ISO 8601"),
        ({"max": {"max": "many"}}, [1], "as numbers"),
        ({"fresh_within": "1d"}, ["2020-01-01"], "not date or timestamp"),
        ({"drift": {}}, [1], "no baseline"),
    ],
)
def test_what_cannot_be_evaluated_is_unknown_even_as_a_warning(check, values, reason):
    verdict = lakegauge.check(pa.table({"x": values}), [{"column": "x", "severity": "warning", **check}])
    assert (verdict.status, verdict.exit_code) == ("unknown", 2)
    assert reason in verdict.findings[0].seen


def test_the_worst_result_decides_and_comes_first():
    checks = [
        {"rows": {"min": 9}, "severity": "warning"},
        {"column": "x", "type": "string"},
        {"column": "x", "fresh_within": "1d"},
    ]
    verdict = lakegauge.check(pa.table({"x": [1]}), checks)
    assert (
        verdict.summary == "x type failed; x fresh_within not evaluated; rows warned: 1, expected at least 9"
    )
    assert json.loads(json.dumps(verdict.to_dict(), allow_nan=False))["status"] == "failed"


def test_an_empty_load_passes_only_where_that_is_allowed():
    empty, complete = pa.table({"x": pa.array([], pa.int64())}), {"column": "x", "nulls": {"max": 0}}
    verdict = lakegauge.check(empty, [complete, {"rows": {"max": 10}}])
    assert verdict.status == "failed"
    assert "no rows were examined" in verdict.findings[0].seen
    assert lakegauge.check(empty, [complete, {"rows": {"min": 0}}]).status == "passed"


def test_an_age_of_zero_is_a_value_and_not_a_missing_one():
    checks = [
        {"column": "x", "fresh_within": "3h", "severity": "warning"},
        {"column": "x", "fresh_within": "24h"},
    ]

    def verdict(hours):
        return lakegauge.check(pa.table({"x": [NOW - timedelta(hours=hours)]}), checks, now=NOW)

    assert verdict(0).results[0].value == 0
    assert [verdict(hours).status for hours in (0, 4, 25)] == ["passed", "warning", "failed"]


@pytest.mark.parametrize(
    ("values", "now", "hours"),
    [
        ([date(2013, 2, 8)], NOW, 12),
        ([datetime(2013, 2, 9, 6)], NOW.astimezone(ZoneInfo("America/New_York")), 1),
        ([datetime(2013, 2, 1, 12), datetime(9999, 12, 31)], NOW, 8 * 24),
    ],
    ids=["a date lasts until its day ends", "no zone is the clock's zone", "a placeholder is not news"],
)
def test_age(values, now, hours):
    assert (
        result({"column": "x", "fresh_within": "1d"}, x=values, options={"now": now}).value == hours * 3_600
    )


@pytest.mark.parametrize(
    ("value", "now", "hours"),
    [
        (datetime(2024, 11, 3, 0, 30), datetime(2024, 11, 3, 2, 30), 3),
        (datetime(2024, 3, 10, 1, 30), datetime(2024, 3, 10, 3, 30), 1),
        (datetime(2024, 11, 3, 4, 30, tzinfo=UTC), datetime(2024, 11, 3, 2, 30), 3),
        (date(2024, 11, 2), datetime(2024, 11, 4), 25),
        (date(2024, 3, 9), datetime(2024, 3, 11), 23),
    ],
)
def test_an_age_is_the_time_between_two_instants_when_clocks_change(value, now, hours):
    options = {"now": now.replace(tzinfo=ZoneInfo("America/New_York"))}
    assert result({"column": "x", "fresh_within": "1d"}, x=[value], options=options).value == hours * 3_600


def test_a_placeholder_in_the_year_one_is_merely_old():
    options = {"now": NOW.astimezone(ZoneInfo("Asia/Tokyo"))}
    assert result({"column": "x", "fresh_within": "1d"}, x=[datetime.min], options=options).status == "failed"


def status_at(figure, limit, values):
    return result({"column": "x", figure: {"min": limit, "max": limit}}, x=values).status


@pytest.mark.parametrize(("bits", "rows"), [(32, 6), (32, 5_000), (64, 6), (64, 50_000)])
@pytest.mark.parametrize("lowest", [0, -500_000])
def test_amounts_in_cents_meet_their_control_total_and_miss_it_by_a_cent(bits, rows, lowest):
    for seed in range(3):
        cents = np.random.default_rng(seed).integers(lowest, 500_000, rows)
        totals = [Decimal(int(cents.sum()) + off) / 100 for off in (-1, 0, 1)]
        amounts = (cents / 100).astype(f"float{bits}")
        assert [status_at("sum", total, amounts) for total in totals] == ["failed", "passed", "failed"]


def test_a_total_that_coarse_floats_cannot_settle_is_unknown():
    cents = np.arange(50_000)
    assert status_at("sum", Decimal(int(cents.sum()) + 1) / 100, np.float32(cents / 100)) == "unknown"


@pytest.mark.parametrize("type", [pa.float32(), pa.float64()])
@pytest.mark.parametrize(("figure", "value"), [("min", 0.1), ("max", 0.3), ("mean", 0.2), ("stddev", 0.1)])
def test_a_figure_of_floats_is_that_of_the_numbers_as_written(type, figure, value):
    values = pa.array([0.1, 0.2, 0.3], type)
    assert [status_at(figure, limit, values) for limit in (value, value + 1e-9)] == ["passed", "failed"]


def test_a_value_is_never_rounded_to_within_its_limit():
    assert result({"column": "x", "max": {"max": 1000.2}}, x=[1000.4]).seen == "1000.4"


@pytest.mark.parametrize(
    "check",
    [
        {"column": "x", "nulls": {"min": 0}},
        {"column": "x", "null_share": {"max": 1}},
        {"duplicate_rows": {"min": 0}},
        {"rows": {"min": 1}, "by": "x"},
        {"schema": {"allow": ["added", "removed", "retyped"]}},
        {"drift": {"ks": 1}},
    ],
)
def test_a_check_that_cannot_fail_says_so(check):
    table = pa.table({"x": [1, 2]})
    [finding] = lakegauge.check(table, [check], baseline=table).accepted().findings
    assert (finding.status, finding.seen.partition(":")[0]) == ("warning", "this check cannot fail")


def test_text_has_no_count_of_nans_to_pass_with():
    assert result({"column": "x", "nans": {"max": 0}}, x=["NaN", "a"]).status == "unknown"


@pytest.mark.parametrize("claim", [{"mean": {"min": 0}}, {"quantiles": {0.5: {"min": 0}}}])
@pytest.mark.parametrize(
    ("x", "options", "statuses"),
    [
        ([None, None], {}, ["passed"]),
        ([1.0, None], {"where": "shop = 'b'"}, ["passed"]),
        ([-1.0, None], {"by": "shop"}, ["failed", "passed"]),
        ([float("nan"), None], {}, ["unknown"]),
    ],
)
def test_an_optional_figure_passes_just_where_it_has_no_value_to_examine(claim, x, options, statuses):
    table = pa.table({"shop": ["a", "b"], "x": pa.array(x, pa.float64())})
    verdict = lakegauge.check(table, [{"column": "x", "optional": True, **claim, **options}])
    assert [each.status for each in verdict.results if each.column] == statuses
