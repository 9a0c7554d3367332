"""The grammar: what it refuses, how it is written back, and the tests built in Python."""

import json
from pathlib import Path

import jsonschema
import pytest

from lakegauge import insights
from lakegauge.errors import SpecError
from lakegauge.insights.config_reader import builder_for
from lakegauge.spec import Dataset, Spec, parse_spec
from tests.runtime.insights.helpers import feature, metrics, schema

CONFIGS = sorted((Path(__file__).parent / "cases").glob("*/*config.json"))


def of_x(*tests):
    return {"test_config": {"feature_metric_tests": [{"feature_name": "x", "tests": list(tests)}]}}


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        (
            {"reader": {"type": "CSVSparkDataReader"}},
            "reader: The reader 'CSVSparkDataReader' is not supported",
        ),
        ({"reader": {"type": "CSVNativeDataReader"}}, "reader: .*give a file_path or a data_source"),
        (
            {"reader": {"type": "ADWDaskDataReader", "params": {"sql_query": "", "partition_size": "big"}}},
            "'big' is no size",
        ),
        ({"reader": "data.csv"}, "reader: give a reader. In a config, that is its type and params"),
        ({"engine_detail": {"engine_name": "spark"}}, "engine_detail.engine_name: .*'native' or 'dask'"),
        (
            {"post_processors": [{"type": "SaveMetricOutputAsJsonPostProcessor"}]},
            "'SaveMetricOutputAsJsonPostProcessor' is not",
        ),
        (
            {"input_schema": {"x": {"data_type": "REAL", "variable_type": "continuous"}}},
            r"input_schema\.x\.data_type: .*'INTEGER'",
        ),
        ({"input_schema": {}}, "no input_schema"),
        ({"input_schema": {"x": schema(x="datetime")["x"] | {"config": {"date_format": "%Q"}}}}, "strptime"),
        ({"input_schema": {"x": schema(x="timestamp")["x"] | {"config": {"origin": "julian"}}}}, "origin"),
        ({"feature_metrics": {"x": metrics("Maen")}}, r"feature_metrics\.x\[0\]: .*Did you mean 'Mean'"),
        ({"feature_metrics": {"x": ["Mean"]}}, r"feature_metrics\.x\[0\]: give a mapping"),
        ({"feature_metrics": {"xx": metrics("Mean")}}, "no column 'xx'. Did you mean 'x'"),
        (
            {"feature_metrics": {"x": metrics("Percentiles")}},
            r"x\[0\]\.config\.percentile_values: this is required",
        ),
        ({"feature_metrics": {"x": metrics(("JensenShannon", {"bin": [2, 1]}))}}, "in rising order"),
        ({"feature_metrics": {"x": metrics("RowCount")}}, "RowCount belongs under dataset_metrics"),
        ({"dataset_metrics": metrics("R2Score")}, "one feature of column_type TARGET"),
        (of_x({"test_name": "TestIsBig"}), r"tests\[0\]: The test 'TestIsBig' is not supported"),
        (
            of_x({"test_name": "TestIsBetween", "metric_key": "Min", "threshold_value": [1]}),
            "at least 2 items",
        ),
        (of_x({"test_name": "TestLessThan", "metric_key": "Min", "threshold_value": "low"}), "number"),
        (of_x({"test_name": "TestLessThan", "threshold_value": 1}), "metric_key"),
    ],
)
def test_a_mistake_is_named_with_its_place(sections, message):
    with pytest.raises(SpecError, match=message):
        builder_for({"input_schema": schema(x="float")} | sections).build()


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ({"tag": {"a": "b"}}, "The config has no key 'tag', so it is ignored. Did you mean 'tags'"),
        (
            {"dataset_metrics": [{"type": "RowCount", "param": 1}]},
            "The entry for RowCount has no key 'param'",
        ),
        (of_x({"test_name": "TestIsComplete", "threshold": 9}), "for TestIsComplete has no key 'threshold'"),
        ({2024: "a"}, "The config has no key '2024'"),
        ({"dataset_metrics": [{"type": "RowCount", 7: 1}]}, "The entry for RowCount has no key '7'"),
    ],
)
def test_a_stray_key_is_named(sections, message):
    with pytest.warns(insights.InsightsWarning, match=message):
        builder_for(sections)


def test_a_key_that_was_left_empty_says_nothing():
    config = {"input_schema": schema(x="float"), "dataset_metrics": metrics("RowCount")}
    empty = {"reader": None, "engine_detail": {}, "test_config": {}, "tags": None}
    assert builder_for(config | empty).build() == builder_for(config).build()


def test_a_star_imports_the_names_of_ml_insights_and_no_module():
    assert {"Mean", "FEATURE_LIST", "InsightsBuilder"} < set(insights.__all__)
    assert {"profile", "config", "needs_extra", "TYPE_CHECKING"}.isdisjoint(insights.__all__)


def test_a_custom_metric_class_is_named():
    with pytest.raises(SpecError, match="Halved is a custom metric class"):
        insights.MetricMetadata(klass=type("Halved", (), {}))


@pytest.mark.parametrize("path", CONFIGS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_written_config_loads_as_the_same_run(path):
    builder = insights.InsightsConfigReader(path).get_builder()
    written = json.loads(insights.InsightsConfigWriter(builder).to_json("monitor-1", {"storage_type": "x"}))
    assert written["monitor_id"] == "monitor-1"
    assert builder_for(written).build() == builder.build()


def test_a_builder_writes_each_part_that_it_was_given():
    count = insights.FeatureType("INTEGER", "DISCRETE")
    double = insights.ConditionalFeatureMetadata(
        insights.FeatureMetadata("y", count), insights.Expression("df.x * 2")
    )
    rows = insights.DatasetMetricSelector("CURRENT", "RowCount")
    builder = (
        insights.InsightsBuilder()
        .with_input_schema({"x": count})
        .with_reader(insights.CSVDaskDataReader(data_source=insights.LocalFileDataSource("a.csv")))
        .with_transformers([insights.ConditionalFeatureTransformer([double])])
        .with_metrics(insights.MetricDetail(dataset_metrics=[insights.MetricMetadata(insights.RowCount)]))
        .with_engine(insights.EngineDetail("dask", engine_client=object()))
        .with_reference_profile(insights.LocalProfileReader("old.bin"))
        .with_test_config(insights.TestConfig([insights.TestIsBetween(rows, [1, 9])]))
        .with_post_processors([insights.LocalWriterPostProcessor("new.bin", "out")])
        .with_tags({"model": "m1"})
    )
    types = {"data_type": "INTEGER", "variable_type": "DISCRETE"}
    source = {"type": "LocalFileDataSource", "params": {"file_path": ["a.csv"]}}
    features = [{"feature_name": "y", "expression": "df.x * 2", **types}]
    test = {"test_name": "TestIsBetween", "metric_key": "RowCount", "threshold_value": [1, 9]}

    assert insights.InsightsConfigWriter(builder).get_config() == {
        "input_schema": {"x": types},
        "reader": {"type": "CSVDaskDataReader", "params": {"data_source": source}},
        "transformers": [
            {"type": "ConditionalFeatureTransformer", "params": {"conditional_features": features}}
        ],
        "dataset_metrics": [{"type": "RowCount"}],
        "engine_detail": {"engine_name": "dask"},
        "reference_profile_reader": {"type": "LocalProfileReader", "params": {"path": "old.bin"}},
        "test_config": {
            "dataset_metric_tests": [test | {"config": {"strictly": False}, "tags": {}}],
            "feature_metric_tests": [],
            "tags": {},
        },
        "post_processors": [
            {"type": "LocalWriterPostProcessor", "params": {"file_name": "new.bin", "file_location": "out"}}
        ],
        "tags": {"model": "m1"},
    }


def test_tests_built_in_python_run_on_existing_profiles():
    wanted = "Mean", "Max", "Count", "Mode"
    context = insights.ProfileTestContext(
        feature([2, 4, None], "float", *wanted), feature([1, 3], "float", *wanted)
    )
    mean, most, mode = (
        insights.FeatureMetricSelector(insights.ProfileSource.CURRENT, "x", key)
        for key in ("Mean", "Max", "Mode")
    )
    earlier = insights.FeatureMetricSelector(insights.ProfileSource.REFERENCE, "x", "Mean")
    builder = insights.InsightsTestBuilder().with_context(context).with_user_defined_tags({"suite": "s"})
    builder.add_test(insights.TestIsBetween(lhs=mean, rhs=[earlier, most]))
    builder.add_test(insights.TestIsComplete(feature_name="x"))
    builder.add_test(insights.TestLessThan(lhs=mode, rhs=1))
    results = builder.build().run()
    by_status = results.group_tests_by(insights.GroupByKey.TEST_STATUS_KEY)
    assert {status: [each.name for each in group] for status, group in by_status.items()} == {
        "PASSED": ["TestIsBetween"],
        "FAILED": ["TestIsComplete"],
        "ERROR": ["TestLessThan"],
    }
    assert (builder.get_test_count(), results.user_defined_tags) == (3, {"suite": "s"})


def test_a_configs_tests_run_on_existing_profiles(tmp_path):
    tests = [
        {"test_name": "TestStringEquals", "metric_key": "DateTimeMax.datetime_max", "threshold_value": day}
        for day in ("2024-02-01 00:00:00", "2024-02-02 00:00:00")
    ]
    (tmp_path / "tests.json").write_text(json.dumps(of_x(*tests), indent="\t"))
    context = insights.ProfileTestContext(feature(["2024-02-01"], "datetime", "DateTimeMax"))
    results = insights.InsightsConfigReader(tmp_path / "tests.json").get_test_builder(context).build().run()
    assert [each.status for each in results.test_results] == ["PASSED", "FAILED"]


@pytest.mark.parametrize("wrap", [lambda config: config, lambda config: {"insights": config}])
def test_no_credentials_enter_a_spec(wrap):
    source = {
        "type": "OCIObjectStorageDataSource",
        "params": {"file_path": "oci://b@n/x", "storage_options": {"k": "hush"}},
    }
    config = {
        "input_schema": schema(auth="string"),
        "reader": {"type": "CSVNativeDataReader", "params": {"data_source": source}},
        "post_processors": [
            {"type": "OCIMonitoringPostProcessor", "params": {"auth": {"profile_name": "hush"}}}
        ],
    }
    spec = parse_spec({"datasets": {"d": {"monitor": wrap(config)}}})
    assert "hush" not in spec.model_dump_json()
    assert spec.datasets["d"].monitor.insights["input_schema"] == config["input_schema"]
    assert parse_spec(json.loads(spec.model_dump_json())) == spec


def test_in_a_spec_paths_start_from_the_configs_folder(tmp_path):
    reader = {"type": "CSVNativeDataReader", "params": {"file_path": ["a.csv", "oci://b@n/c.csv"]}}
    (tmp_path / "monitors").mkdir()
    (tmp_path / "monitors" / "m.json").write_text(json.dumps({"reader": reader}))
    monitor = parse_spec({"datasets": {"d": {"monitor": "monitors/m.json"}}}, tmp_path).datasets["d"].monitor
    assert monitor.insights["reader"]["params"]["file_path"] == [
        f"{tmp_path}/monitors/a.csv",
        "oci://b@n/c.csv",
    ]


def test_a_spec_keeps_no_credential_wherever_it_stands():
    secret = {"auth": {"db_password": "hunter2"}, "storage_options": {"key": "hunter2"}}
    monitor = {
        "input_schema": schema(auth="string"),
        "reader": {"type": "CSVNativeDataReader", "params": {"file_path": "a.csv"}, **secret},
        "post_processor": [{"type": "ObjectStorageWriterPostProcessor", "params": secret}],
        **secret,
    }
    kept = Dataset(monitor=monitor).monitor.insights
    assert "hunter2" not in json.dumps(kept)
    assert kept["input_schema"] == monitor["input_schema"]


def test_editors_accept_a_config_inside_a_spec():
    spec = {"datasets": {"sizes": {"monitor": {"input_schema": schema(x="float")}}}}
    assert jsonschema.Draft202012Validator(Spec.model_json_schema()).is_valid(spec)
