"""Inputs on which Oracle ML Insights 1.3.1 is wrong, crashes or stays silent, with the right answers."""

import json
import math

import numpy as np
import pytest
from scipy import stats

from lakegauge.errors import SourceError
from lakegauge.insights import InsightsBuilder, InsightsWarning, Profile
from tests.runtime.insights.helpers import close, csv_reader, feature, figures, metrics, run, run_file, schema


def scored(truth, score, *wanted):
    declared = schema(truth="binary target", score="float prediction_score")
    return figures(
        run({"truth": truth, "score": score}, input_schema=declared, dataset_metrics=metrics(*wanted)).profile
    )


def drift(current, reference, kind, *wanted):
    return figures(feature(current, kind, *wanted), feature(reference, kind, *wanted))


def statuses(cells, kind, wanted, *tests):
    suite = {"feature_metric_tests": [{"feature_name": "x", "tests": list(tests)}]}
    result = run(
        {"x": cells}, input_schema=schema(x=kind), feature_metrics={"x": metrics(wanted)}, test_config=suite
    )
    return [each.status for each in result.test_results.test_results]


@pytest.mark.parametrize("options", [{}, {"labels": [1]}, {"labels": [0, 1]}])
def test_log_loss_takes_the_score_for_the_positive_class(options):
    assert scored([1, 0], [0.9, 0.1], ("LogLoss", options))["LogLoss"] == close(
        [-2 * math.log(0.9), -math.log(0.9)]
    )


def test_one_outlier_hides_no_shift():
    current, reference = [*range(100, 200), 10**6], list(range(100))
    found = drift(
        current,
        reference,
        "float",
        "KolmogorovSmirnov",
        "PopulationStabilityIndex",
        "JensenShannon",
        "KullbackLeibler",
    )
    assert found["KolmogorovSmirnov"][1:] == close([1.0, 0.0])
    assert found["PopulationStabilityIndex"][1] > 5
    assert found["JensenShannon"][1] > 0.7
    assert found["KullbackLeibler"][1] > 5


@pytest.mark.parametrize(("a", "b", "known", "statistic"), [(6, 4, 5000, 0.4), (6000, 4000, 5, 400.0)])
def test_chi_square_takes_its_sample_size_from_the_current_data(a, b, known, statistic):
    found = drift(["a"] * a + ["b"] * b, ["a", "b"] * known, "string", "ChiSquare")
    assert found["ChiSquare"][1:] == close([statistic, stats.chi2.sf(statistic, 1)])


def test_chi_square_names_a_new_category():
    current, reference = (feature(["a", "b"] * 50 + new, "string", "ChiSquare") for new in (["c"], []))
    result = current.to_json(reference)["feature_metrics"]["x"]["ChiSquare"]
    assert (result["metric_data"][1:], result["metadata"]) == ([None, None], {"new_categories": ["c"]})


def test_correlations_drop_nulls_pairwise():
    columns = {"a": [1, 2, 3, 4, 100], "b": [1, 2, 3, 4, None], "v": [1, 1, 2, 2, 100], "g": [*"xxyy", None]}
    wanted = metrics(
        ("PearsonCorrelation", {"feature_list": ["b", "a"]}),
        ("CorrelationRatio", {"feature_list": ["g", "v"]}),
    )
    found = figures(
        run(
            columns, input_schema=schema(a="float", b="float", v="float", g="string"), dataset_metrics=wanted
        ).profile
    )
    assert found["PearsonCorrelation"] == close([["a", "b"], [[1.0, 1.0], [1.0, 1.0]]])
    assert found["CorrelationRatio"] == close([[[1.0]], ["g"], ["v"]])


@pytest.mark.parametrize(("truth", "score"), [([0, 0, 1, 1], [0.1, 0.2, 0.8, 0.9]), ([1, 0], [0.9, 0.1])])
def test_a_perfect_classifier_has_areas_of_one(truth, score):
    found = scored(truth, score, "ROCAreaUnderCurve", "PrecisionRecallAreaUnderCurve")
    assert list(found.values()) == [[1.0], [1.0]]


def test_a_curve_lists_each_threshold_beside_its_rates():
    assert scored([1, 0], [0.9, 0.1], "ROCCurve")["ROCCurve"] == [[0, 0, 1], [0, 1, 1], [1.9, 0.9, 0.1]]


@pytest.mark.parametrize(
    ("mean", "expected", "status"),
    [
        *[(-1, 100, "FAILED"), (111, 100, "FAILED"), (90.5, 100, "PASSED"), (0, 100, "FAILED")],
        *[(-105, -100, "PASSED"), (1.1, 1, "PASSED"), (0, 0, "PASSED"), (0.001, 0, "FAILED")],
    ],
)
def test_deviation_is_a_share_of_the_expected_figure(mean, expected, status):
    test = {"test_name": "TestDeviation", "metric_key": "Mean", "threshold_value": expected}
    assert statuses([mean], "float", "Mean", test) == [status]


def test_a_new_category_is_seen_beyond_the_top_ten():
    test = {"test_name": "TestNoNewCategory", "threshold_value": [*"abcdefghij"]}
    assert statuses([*"abcdefghij" * 2, "NEW"], "string", "TopKFrequentElements", test) == ["FAILED"]


@pytest.mark.parametrize("size", [769, 1538, 2307])
def test_distinct_values_are_counted(size):
    assert figures(feature(range(size), "integer", "DistinctCount")) == {"DistinctCount": [size]}


@pytest.mark.parametrize("size", [1000, 10_000, 50_000])
def test_no_duplicate_is_invented(size):
    found = figures(
        feature([f"k{row}" for row in range(size)], "string", "DuplicateCount", "TopKFrequentElements")
    )
    assert found["DuplicateCount"] == [0, 0]
    assert found["TopKFrequentElements"][1] == [1] * 10


@pytest.mark.parametrize(("size", "copies"), [(2000, 2), (10_000, 1)])
def test_the_mode_of_many_ties_is_a_tie(size, copies):
    [mode] = figures(feature([f"k{row}" for row in range(size)] * copies, "string", "Mode"))["Mode"]
    assert len(mode) == 2


def test_integers_stay_exact():
    assert figures(feature([2**62] * 3, "integer", "Sum")) == {"Sum": [3 * 2**62]}
    assert figures(feature([str(2**53 + 3), "1"], "integer", "Max")) == {"Max": [2**53 + 3]}


@pytest.mark.parametrize("copies", [3, 7])
def test_a_constant_has_no_shape(copies):
    assert list(figures(feature([0.1] * copies, "float", "Skewness", "Kurtosis")).values()) == [
        [None],
        [None],
    ]


@pytest.mark.parametrize(
    ("cells", "kind", "types", "mean"),
    [
        ("1 oops 3", "float", [1, 0, 2, 0], 2),
        ("1 2.5", "integer", [0, 1, 1, 0], 1),
        ("1 2 inf", "float", [0, 0, 3, 0], 1.5),
    ],
)
def test_a_cell_that_will_not_cast_is_counted_and_reported(tmp_path, cells, kind, types, mean):
    reader = csv_reader(tmp_path, "\n".join(["x", *cells.split()]))
    with pytest.warns(InsightsWarning, match=f"1 of the cells of 'x' will not cast to {kind.upper()}"):
        found = figures(run_file(tmp_path, reader=reader, input_schema=schema(x=kind)).profile)
    assert (found["TypeMetric"], found["Mean"], found["Count"][1]) == (types, [mean], 0)
    assert sum(found["FrequencyDistribution"][1]) == sum(types) - 1


@pytest.mark.parametrize(
    ("cells", "kind", "types"), [("yes no", "boolean", [0, 0, 0, 2]), ("1 a 2.5", "object", [1, 1, 1, 0])]
)
def test_types_are_read_from_the_cells(tmp_path, cells, kind, types):
    reader = csv_reader(tmp_path, "\n".join(["x", *cells.split()]))
    result = run_file(
        tmp_path, reader=reader, input_schema=schema(x=kind), feature_metrics={"x": metrics("TypeMetric")}
    )
    assert figures(result.profile) == {"TypeMetric": types}


def test_a_missing_column_spoils_only_its_own_metrics():
    wanted = {"x": metrics("Mean"), "y": metrics("Mean")}
    with pytest.warns(InsightsWarning, match="no column for 'x'"):
        profile = run(
            {"y": [1, 3]}, input_schema=schema(x="float", y="float"), feature_metrics=wanted
        ).profile
    assert profile.to_pandas()["Mean"].to_dict() == {"x": "The data has no column for 'x'.", "y": 2}


def test_an_empty_file_is_named(tmp_path):
    with pytest.raises(SourceError, match=r"data\.csv is empty"):
        run_file(tmp_path, reader=csv_reader(tmp_path, ""), input_schema=schema(x="float"))


def test_negative_and_null_targets_leave_the_default_metrics_standing():
    declared = schema(y="float target", guess="float prediction")
    found = figures(run({"y": [-2, 2, None], "guess": [-1, 2, 5]}, input_schema=declared).profile)
    assert (
        found["MeanSquaredLogError"] == "This is undefined for negative values, which are in 1 of the rows."
    )
    assert (found["MeanAbsoluteError"], found["R2Score"]) == ([0.5], [1 - 1 / 8])


def test_a_null_target_is_left_out_of_accuracy():
    declared = schema(y="binary target", guess="binary prediction")
    assert figures(run({"y": [1, 0, None], "guess": [1, 1, 1]}, input_schema=declared).profile)[
        "AccuracyScore"
    ] == [1, 0.5]


@pytest.mark.parametrize("categories", [1, 97, 500])
def test_chi_square_takes_any_number_of_categories(categories):
    cells = [f"c{row}" for row in range(categories)] * 3
    assert drift(cells, cells, "string", "ChiSquare")["ChiSquare"][1:] == pytest.approx([0, 1])


def test_a_column_that_lost_all_its_values_has_drifted():
    found = drift([None, None], [1.0, 2.0], "float", "KolmogorovSmirnov", "JensenShannon", "ChiSquare")
    assert found["KolmogorovSmirnov"][1:] == [1, 0]
    assert found["JensenShannon"][1] == pytest.approx(math.sqrt(math.log(2)))
    assert found["ChiSquare"][2] == 0


def test_results_do_not_change_between_runs():
    assert figures(feature(range(201), "float", "Quartiles")) == {"Quartiles": [50, 100, 150]}
    values = np.random.default_rng(0).normal(size=10_000)
    wanted = "Quartiles", "FrequencyDistribution", "JensenShannon", "PopulationStabilityIndex"
    first, second = (feature(values, "float", *wanted) for _ in range(2))
    assert first.marshall() == second.marshall()
    found = figures(first, second)
    assert (found["JensenShannon"][1], found["PopulationStabilityIndex"][1]) == (0, 0)
    assert found["FrequencyDistribution"][1] == pytest.approx(np.histogram(values, 15)[0], abs=5)


def test_a_test_may_be_named_by_name():
    assert statuses([1], "float", "IsPositive", {"name": "TestIsPositive"}) == ["PASSED"]


@pytest.mark.parametrize("section", ["params", "config"])
@pytest.mark.parametrize(
    ("bins", "expected"), [(2, [[1, 5.5, 10], [5, 5]]), ([3, 5, 8], [[3, 5, 8], [2, 4]])]
)
def test_bins_are_those_of_numpy(section, bins, expected):
    wanted = {"x": [{"type": "FrequencyDistribution", section: {"bin": bins}}]}
    profile = run({"x": range(1, 11)}, input_schema=schema(x="integer"), feature_metrics=wanted).profile
    assert figures(profile) == {"FrequencyDistribution": expected}


def test_strictly_keeps_the_meaning_that_existing_configs_rely_on():
    test = {"test_name": "TestGreaterThan", "metric_key": "Min", "threshold_value": 1}
    assert statuses([1], "float", "Min", test, test | {"config": {"strictly": True}}) == ["FAILED", "PASSED"]


@pytest.mark.parametrize(
    ("stray", "hint"),
    [
        ({"post_processor": []}, "post_processors"),
        ({"test_config": {"feature_tests": []}}, "feature_metric_tests"),
        ({"feature_metrics": {"x": [{"type": "FrequencyDistribution", "params": {"bins": 2}}]}}, "bin"),
    ],
)
def test_a_key_that_does_nothing_says_so(stray, hint):
    with pytest.warns(InsightsWarning, match=f"is ignored. Did you mean '{hint}'"):
        run({"x": [1]}, input_schema=schema(x="float"), **stray)


def test_a_missing_folder_loses_no_profile(tmp_path):
    writer = {
        "type": "LocalWriterPostProcessor",
        "params": {"file_location": tmp_path / "new", "file_name": "p.bin"},
    }
    run({"x": [1, 2]}, input_schema=schema(x="float"), post_processors=[writer])
    assert figures(Profile.unmarshall((tmp_path / "new" / "p.bin").read_bytes()))["Sum"] == [3]


def test_the_same_metric_twice_shows_both_results():
    twice = [("ClassImbalance", {"feature_values_or_threshold": [label]}) for label in "ab"]
    assert figures(feature([*"aaab"], "string", *twice)) == {
        "ClassImbalance": [0.5, ["a"]],
        "ClassImbalance_2": [-0.5, ["b"]],
    }


def test_percentiles_follow_one_rule_and_print_nothing(capsys):
    wanted = ("Percentiles", {"percentile_values": ["p0", "p7", "p29", "p99.9", "p100"]})
    assert figures(feature(range(1, 101), "integer", wanted)) == {"Percentiles": [1, 8, 30, 100, 100]}
    assert capsys.readouterr().out == ""


def test_an_error_gives_its_reason():
    suite = {"dataset_metric_tests": [{"test_name": "TestEqual", "metric_key": "RowCount"}]}
    results = run({"x": [1]}, input_schema=schema(x="float"), test_config=suite).test_results
    assert "no reference profile" in json.dumps(results.to_json())


@pytest.mark.parametrize(
    ("other", "options", "values"),
    [
        ("IT", {}, ["IT", "NA"]),
        ("IT", {"na_values": ["NA"]}, ["IT"]),
        ("Italy", {}, ["Italy"]),
        ("Italy", {"keep_default_na": False}, ["Italy", "NA"]),
    ],
)
def test_na_can_be_a_country(tmp_path, other, options, values):
    reader = csv_reader(tmp_path, f"x,y\nNA,1\n{other},2\n,3\n", **options)
    found = figures(run_file(tmp_path, reader=reader, input_schema=schema(x="string")).profile)
    assert (found["TopKFrequentElements"][0], found["Count"][1]) == (values, 3 - len(values))


def test_inference_knows_booleans_flags_and_dates(tmp_path):
    csv_reader(tmp_path, "ok,flag,day,size,name\ntrue,0,2024-01-31,1.5,a\nfalse,1,2024-02-01,2.5,b\n")
    builder = InsightsBuilder().with_input_schema_using_dataset(tmp_path / "data.csv", ["flag"], [], [])
    assert {
        name: (kind.data_type, kind.variable_type, kind.column_type)
        for name, kind in builder.config.input_schema.items()
    } == {
        "ok": ("BOOLEAN", "BINARY", "INPUT"),
        "flag": ("INTEGER", "BINARY", "TARGET"),
        "day": ("DATETIME", "DATETIME", "INPUT"),
        "size": ("FLOAT", "CONTINUOUS", "INPUT"),
        "name": ("STRING", "NOMINAL", "INPUT"),
    }
