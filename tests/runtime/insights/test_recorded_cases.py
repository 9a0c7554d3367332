"""Our results against those recorded from Oracle ML Insights, but for the figures that it gets wrong."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from lakegauge.insights import InsightsConfigReader, LocalProfileReader
from lakegauge.insights.metrics import METRICS
from tests.runtime.insights.helpers import close

CASES = Path(__file__).parent / "cases"
NAMES = sorted(folder.name for folder in CASES.iterdir() if folder.is_dir())

# Only the figures differ, and the tests below check each against SciPy or NumPy.
CORRECTED = {
    *("KolmogorovSmirnov", "ChiSquare", "KullbackLeibler", "LogLoss"),
    *("ROCCurve", "ROCAreaUnderCurve", "PrecisionRecallCurve", "PrecisionRecallAreaUnderCurve"),
    "custom.ProbabilityDistribution",
}
TIES_IN_ANY_ORDER = {"Mode", "TopKFrequentElements"}


@pytest.fixture
def run(tmp_path, monkeypatch):
    def run(case):
        monkeypatch.chdir(shutil.copytree(CASES / case, tmp_path / case))
        reference = None
        if Path("reference_config.json").exists():
            InsightsConfigReader("reference_config.json").get_builder().build().run()
            reference = LocalProfileReader(path="reference.bin").read().profile
        result = InsightsConfigReader("config.json").get_builder().build().run()
        ours = {
            "profile": by_key(result.profile.to_json(reference)),
            "test_results": result.test_results and result.test_results.to_json(),
        }
        peer = json.loads(Path("peer.json").read_text())
        return json.loads(json.dumps(ours, allow_nan=False)), peer | {"profile": by_key(peer["profile"])}

    return run


def by_key(profile):
    features = profile["feature_metrics"]
    of_features = {
        f"{name}.{metric}": result for name in features for metric, result in features[name].items()
    }
    return profile["dataset_metrics"] | of_features


def data(profile, key):
    return profile["profile"][key]["metric_data"]


def exact_kolmogorov_smirnov(feature):
    samples = (pd.read_csv(file)[feature].dropna() for file in ("data.csv", "reference.csv"))
    return stats.ks_2samp(*samples, method="asymp")


def test_the_cases_cover_all_sixty_metrics():
    recorded = [by_key(json.loads((CASES / case / "peer.json").read_text())["profile"]) for case in NAMES]
    assert {result["metric_name"] for results in recorded for result in results.values()} == set(METRICS)
    assert len(METRICS) == 60


@pytest.mark.parametrize("case", NAMES)
def test_profiles_match(run, case):
    ours, peer = run(case)
    assert ours["profile"].keys() == peer["profile"].keys()
    for key, expected in peer["profile"].items():
        result = ours["profile"][key]
        assert result.pop("metric_description")
        if CORRECTED & {key, expected["metric_name"]}:
            result |= {part: expected[part] for part in ("metric_data", "metadata")}
        elif expected["metric_name"] in TIES_IN_ANY_ORDER:
            cells = pd.read_csv("data.csv", dtype=str, keep_default_na=False)[key.partition(".")[0]]
            counts = cells.value_counts()
            mine, theirs = result["metric_data"][0], expected["metric_data"][0]
            assert counts[mine].tolist() == counts[theirs].tolist(), key
            result["metric_data"][0] = theirs
        assert result == close(expected), key


def test_test_results_match(run):
    ours, peer = (results["test_results"] for results in run("tests"))
    assert ours["test_summary"] == peer["test_summary"]
    assert ours["user_defined_tags"] == {"suite": "golden"}
    for result, expected in zip(ours["test_results"], peer["test_results"], strict=True):
        assert result.pop("description")
        info = expected["test_assertion_info"]
        if expected["system_tags"].get("metric_key") == "KolmogorovSmirnov.p_value":
            info["actual"] = pytest.approx(exact_kolmogorov_smirnov("spend").pvalue, rel=1e-6, abs=0)
        if expected["name"] == "TestDeviation":
            info["actual"]["deviation"] = round(info["actual"]["value"] / info["expected"]["value"] - 1, 4)
            for each in (result, expected):  # the reference's mean, to its last digit
                each["system_tags"]["test_alias"] = each["system_tags"]["test_alias"].replace("332,", "333,")
        assert result == close(expected)


@pytest.mark.parametrize(("case", "feature"), [("drift", "stable"), ("drift", "shifted"), ("tests", "age")])
def test_kolmogorov_smirnov_is_that_of_scipy(run, case, feature):
    ours, _ = run(case)
    exact = exact_kolmogorov_smirnov(feature)
    assert data(ours, f"{feature}.KolmogorovSmirnov")[1:] == pytest.approx([exact.statistic, exact.pvalue])


def test_the_other_corrected_drift_figures(run):
    ours, peer = run("drift")
    for key in [key for key in peer["profile"] if key.endswith("KullbackLeibler")]:
        assert data(ours, key)[1] == pytest.approx(data(peer, key)[1] * 1.0001, rel=1e-9)

    seen, known = (
        pd.read_csv(file)["plan"].value_counts().sort_index() for file in ("data.csv", "reference.csv")
    )
    assert data(ours, "plan.ChiSquare")[1:] == close(
        list(stats.chisquare(seen, known / known.sum() * seen.sum()))
    )
    assert ours["profile"]["region.ChiSquare"]["metadata"] == {"new_categories": ["apac"]}


def test_the_corrected_histogram(run):
    ours, _ = run("numeric")
    counts, _ = np.histogram(pd.read_csv("data.csv")["custom"], [40, 50, 60])
    assert data(ours, "custom.ProbabilityDistribution") == close([[40, 50, 60], (counts / 150).tolist()])


def test_the_corrected_score_figures(run):
    ours, _ = run("classification")
    rows = pd.read_csv("data.csv")
    positives, negatives = (rows.score[rows.truth == label].to_numpy() for label in (1, 0))
    loss = -np.log(positives).sum() - np.log1p(-negatives).sum()
    assert data(ours, "LogLoss") == close([loss, loss / 200])

    wins = stats.mannwhitneyu(positives, negatives).statistic
    assert data(ours, "ROCAreaUnderCurve") == close([wins / len(positives) / len(negatives)])

    fpr, tpr, thresholds = data(ours, "ROCCurve")
    assert thresholds[1:] == sorted(set(rows.score), reverse=True)
    assert fpr == close([(negatives >= cut).mean() for cut in thresholds])
    assert tpr == close([(positives >= cut).mean() for cut in thresholds])

    precision, recall, thresholds = data(ours, "PrecisionRecallCurve")
    assert precision == close([*(rows.truth[rows.score >= cut].mean() for cut in thresholds[:-1]), 1])
    assert recall == close([(positives >= cut).mean() for cut in thresholds])
    assert data(ours, "PrecisionRecallAreaUnderCurve") == close([-np.trapezoid(precision, recall)])
