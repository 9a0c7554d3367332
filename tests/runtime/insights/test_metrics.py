"""What the recorded cases leave out: options, defaults, no data, and more values than are kept exactly."""

import math

import numpy as np
import pytest
from scipy import stats

from tests.runtime.insights.helpers import close, feature, figures, metrics, run, schema


def of_dataset(columns, declared, *wanted):
    return figures(run(columns, input_schema=declared, dataset_metrics=metrics(*wanted)).profile)


def test_defaults_follow_the_types_and_roles():
    declared = schema(
        a="float", b="integer", c="string", d="boolean", e="datetime", f="object", g="string id"
    )
    declared |= schema(y="binary target", z="binary prediction")
    columns = {name: ["1"] for name in declared} | {"e": ["2024-01-01"]}
    document = run(columns, input_schema=declared).profile.to_json()
    sizes = {name: len(results) for name, results in document["feature_metrics"].items()}
    assert sizes == {"a": 22, "b": 22, "c": 7, "d": 2, "e": 3, "f": 0, "g": 2, "y": 2, "z": 2}
    assert set(document["dataset_metrics"]) == {
        *("RowCount", "PearsonCorrelation", "CramersVCorrelation", "ConflictLabel", "ConflictPrediction"),
        *("AccuracyScore", "PrecisionScore", "RecallScore", "FBetaScore", "ConfusionMatrix"),
        *("FalsePositiveRate", "FalseNegativeRate", "Specificity"),
    }


def test_naming_one_metric_turns_the_defaults_off():
    assert of_dataset({"x": [1]}, schema(x="float"), "RowCount") == {"RowCount": [1]}


@pytest.mark.parametrize("kind", ["float", "binary"])
def test_no_rows_give_no_figures(kind):
    declared = schema(x="float", y=f"{kind} target", z=f"{kind} prediction")
    found = figures(run({"x": [], "y": [], "z": []}, input_schema=declared).profile)
    assert (found["RowCount"], found["Sum"], found["Mean"], found["IQR"]) == ([0], [0], [None], [None])
    assert found["FrequencyDistribution"] == [[], []]
    assert found["R2Score" if kind == "float" else "AccuracyScore"][-1] is None


def test_a_metric_that_does_not_suit_its_feature_says_so():
    assert figures(feature(["a"], "string", "Mean", "DateTimeMin", "ChiSquare")) == {
        "Mean": "This needs numbers, and 'x' is declared STRING.",
        "DateTimeMin": "This needs times, and 'x' is declared STRING.",
        "ChiSquare": "This needs a reference profile.",
    }


@pytest.mark.parametrize(("drop", "expected"), [(False, -0.5), (True, -1 / 3)])
def test_class_imbalance_matches_labels_in_the_features_type(drop, expected):
    wanted = ("ClassImbalance", {"feature_values_or_threshold": [1], "drop_nan_values": drop})
    assert figures(feature([1.0, 2.0, 2.0, None], "float", wanted))["ClassImbalance"] == close(
        [expected, ["1"]]
    )


def test_three_classes_by_hand():
    columns = {"y": [2, 2, 2, 10, 10, 1], "z": [2.0, 2.0, 10.0, 10.0, 2.0, 2.0]}
    declared = schema(y="integer target", z="float prediction")
    found = of_dataset(
        columns, declared, "ConfusionMatrix", "PrecisionScore", ("Specificity", {"labels": [2, 7]})
    )
    assert found["ConfusionMatrix"] == [[[0, 1, 0], [0, 2, 1], [0, 1, 1]], ["1", "2", "10"]]
    assert found["PrecisionScore"] == close([1 / 3, 1 / 2, (3 * 0.5 + 2 * 0.5) / 6, None, None])
    assert found["Specificity"] == close([[1 / 3, 1.0], [2, 7]])


def test_log_loss_of_a_list_of_scores():
    columns = {"y": ["b", "c"], "p": [[0.2, 0.5, 0.3], [0.1, 0.1, 0.8]]}
    declared = schema(y="string target", p="object prediction_score")
    found = of_dataset(columns, declared, ("LogLoss", {"labels": [*"abc"]}))
    assert found["LogLoss"][0] == pytest.approx(-math.log(0.5 * 0.8))


@pytest.mark.parametrize(
    ("truth", "scores", "wanted", "reason"),
    [
        (["yes", "no"], [0.9, 0.1], "LogLoss", "Give `labels`"),
        (["1", "0"], [1.5, 0.1], "LogLoss", "In 1 of the rows"),
        (["yes", "no"], [0.9, 0.1], "ROCAreaUnderCurve", "Check `positive_label`"),
    ],
)
def test_scores_that_cannot_be_read_give_no_figure(truth, scores, wanted, reason):
    declared = schema(y="string target", p="float prediction_score")
    assert reason in of_dataset({"y": truth, "p": scores}, declared, wanted)[wanted]


def test_the_roc_area_of_sketched_scores():
    random = np.random.default_rng(1)
    truth = random.integers(2, size=60_000)
    scores = random.normal(truth)
    wins = stats.mannwhitneyu(scores[truth == 1], scores[truth == 0]).statistic
    declared = schema(y="binary target", p="float prediction_score")
    [area] = of_dataset({"y": truth, "p": scores}, declared, "ROCAreaUnderCurve")["ROCAreaUnderCurve"]
    assert area == pytest.approx(wins / truth.sum() / (1 - truth).sum(), abs=0.001)


@pytest.mark.parametrize(("inputs", "outcomes"), [(60_000, 1), (30_000, 1), (30_000, 2), (3, 20_000)])
def test_conflicts_among_more_rows_than_are_sampled(inputs, outcomes):
    rows = np.arange(60_000)
    columns = {"x": rows % inputs, "y": rows // inputs % outcomes}
    found = of_dataset(columns, schema(x="integer", y="integer target"), "ConflictLabel")
    assert found["ConflictLabel"] == [pytest.approx(inputs * (outcomes - 1), rel=0.03)]


def test_an_estimate_says_that_it_is_one():
    results = feature(range(9000), "integer", "DistinctCount", "Sum").to_json()["feature_metrics"]["x"]
    assert [result["metadata"] for result in results.values()] == [{"exact": False}, {}]


@pytest.mark.parametrize("cells", [[7, 7], [2**62, 2**62 + 1], [0] * 99 + [5]])
def test_a_narrow_range_does_not_drift_from_itself(cells):
    profile = feature(cells, "integer", "FrequencyDistribution", "KolmogorovSmirnov", "JensenShannon")
    found = figures(profile, profile)
    assert (found["KolmogorovSmirnov"][1:], found["JensenShannon"][1]) == ([0, 1], 0)


def test_the_independence_of_two_keys_is_tested_at_once():
    keys = [f"k{row}" for row in range(30_000)]
    wanted = ("CramersVCorrelation", {"feature_list": ["a", "b"]})
    _, matrix, p_values = of_dataset({"a": keys, "b": keys}, schema(a="string", b="string"), wanted)[
        wanted[0]
    ]
    assert matrix[0][1] == pytest.approx(1)
    assert p_values[0][1] == pytest.approx(stats.chi2.sf(30_000 * 29_999, 29_999**2), rel=1e-3)
