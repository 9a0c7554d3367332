"""Readers, data sources, profile readers and post processors, on local files and in Object Storage."""

import json
import os
from datetime import date, timedelta

import pandas as pd
import pytest

from lakegauge import insights
from lakegauge.errors import LakegaugeError, SourceError
from lakegauge_sandbox.oci.tenancy import COMPARTMENT, NAMESPACE
from tests.runtime.insights.helpers import csv_reader, run, run_file, schema

TODAY = date.today()
DAYS = {
    "2024-01-30": 1,
    "2024-01-31": 2,
    "2024-02-02": 4,
    "2024-02-03": 8,
    str(TODAY - timedelta(days=1)): 16,
}
FILES = {f"{day}/part-{value}.csv": f"x\n{value}\n" for day, value in DAYS.items()} | {
    "2024-01-31/note.txt": "x\n32\n"
}
RANGE = {"start": "2024-01-31", "end": "2024-02-02"}
TESTS = {
    "dataset_metric_tests": [{"test_name": "TestEqual", "metric_key": "RowCount"}],
    "feature_metric_tests": [
        {"feature_name": "x", "tests": [{"test_name": "TestIsPositive", "tags": {"team": "a"}}]}
    ],
}


def part(kind, **params):
    return {"type": kind, "params": params}


def total(folder, reader):
    return run_file(folder, reader=reader, input_schema=schema(x="integer")).profile.read("x", "Sum")


@pytest.fixture
def lake(tmp_path):
    for name, text in FILES.items():
        (tmp_path / "lake" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "lake" / name).write_text(text)
    return str(tmp_path / "lake")


@pytest.fixture
def bucket(oci):
    oci.storage.add_bucket("lake")
    for name, text in FILES.items():
        oci.storage.put("lake", f"in/{name}", text.encode())
    return f"oci://lake@{NAMESPACE}"


def test_paths_globs_and_lists(tmp_path, lake):
    assert total(tmp_path, part("CSVNativeDataReader", file_path=f"{lake}/2024-01*/*.csv")) == 3
    assert (
        total(tmp_path, part("CSVDaskDataReader", file_path=[f"{lake}/2024-02-0{day}" for day in (2, 3)]))
        == 12
    )
    source = part("LocalFileDataSource", file_path=f"{lake}/2024-01-31/note.txt")
    assert total(tmp_path, part("CSVNativeDataReader", data_source=source)) == 32


@pytest.mark.parametrize(("days", "expected"), [({"date_range": RANGE, "offset": 1}, 6), ({"offset": 1}, 16)])
def test_folders_by_date(tmp_path, lake, bucket, days, expected):
    for source in (
        part("LocalDatePrefixDataSource", base_location=lake, file_type="csv", **days),
        part(
            "OCIDatePrefixDataSource",
            bucket_name="lake",
            namespace=NAMESPACE,
            object_prefix="in",
            file_type="csv",
            **days,
        ),
    ):
        assert total(tmp_path, part("CSVNativeDataReader", data_source=source)) == expected


def test_days_without_files_are_named(tmp_path, lake):
    days = {"start": "2024-02-04", "end": "2024-02-09"}
    source = part("LocalDatePrefixDataSource", base_location=lake, file_type="csv", date_range=days)
    with pytest.raises(SourceError, match="no csv file for the days from 2024-02-04 to 2024-02-09"):
        total(tmp_path, part("CSVNativeDataReader", data_source=source))


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ([{"contains": "2024-02"}], 12),
        ([{"prefix": "in/2024-01"}, {"suffix": "-2.csv"}], 2),
        ([{"filetype": "csv"}, {"last_n_days": "2"}], 31),
        (
            [
                {"filetype": "csv"},
                {"partition_based_date_range": RANGE | {"data_format": r".\d{4}-\d{2}-\d{2}."}},
            ],
            6,
        ),
    ],
)
def test_objects_are_searched(tmp_path, bucket, filters, expected):
    source = part("ObjectStorageFileSearchDataSource", file_path=f"{bucket}/in", filter_arg=filters)
    assert total(tmp_path, part("CSVNativeDataReader", data_source=source)) == expected


def test_files_are_searched_by_when_they_changed(tmp_path, lake):
    os.utime(f"{lake}/2024-02-03/part-8.csv", (0, 1706788800))  # noon on 2024-02-01
    source = part("ObjectStorageFileSearchDataSource", file_path=lake, filter_arg=[{"date_range": RANGE}])
    assert total(tmp_path, part("CSVNativeDataReader", data_source=source)) == 8


@pytest.mark.parametrize("params", [{}, {"sep": ";"}])
def test_a_spreadsheets_csv_reads_like_a_plain_one(tmp_path, params):
    reader = csv_reader(tmp_path, "\ufeffX;Code\r\n1,5;007\r\n\r\n2,25;NA\r\n", **params)
    profile = run_file(tmp_path, reader=reader, input_schema=schema(x="float", code="string")).profile
    assert (profile.read("x", "Sum"), profile.read("code", "Mode")) == (3.75, ["007"])


@pytest.mark.parametrize(
    ("days", "form", "earliest"),
    [
        (["31.01.2024", "01.02.2024"], {}, "2024-01-31 00:00:00"),
        (["01/02/2024", "02/01/2024"], {"date_format": "%d/%m/%Y"}, "02/01/2024"),
    ],
)
def test_dates_in_other_spellings(tmp_path, days, form, earliest):
    declared = {"x": schema(x="datetime")["x"] | {"config": form}}
    result = run_file(tmp_path, reader=csv_reader(tmp_path, "\n".join(["x", *days])), input_schema=declared)
    assert result.profile.read("x", "DateTimeMin.datetime_min") == earliest


def test_json_lines(tmp_path):
    (tmp_path / "rows.jsonl").write_text('{"x": 1, "s": "NA"}\n{"x": "2"}\n{"x": null, "s": "2024-01-01"}\n')
    reader = part("JsonlNativeDataReader", file_path=str(tmp_path / "rows.jsonl"))
    profile = run_file(tmp_path, reader=reader, input_schema=schema(x="integer", s="string")).profile
    assert (profile.read("x", "Sum"), profile.read("s", "Mode")) == (3, ["2024-01-01", "NA"])


def test_nested_json(tmp_path):
    (tmp_path / "nested.json").write_text(json.dumps({"r": [{"v": 2**53 + 1}, {}, {"v": 2}]}))
    params = {"file_path": str(tmp_path / "nested.json"), "query_engine_name": "JMESPATH"}
    assert (
        total(tmp_path, part("NestedJsonNativeDataReader", query="r[].[{column: 'x', value: v}]", **params))
        == 2**53 + 3
    )
    with pytest.raises(SourceError, match="does not give a list of"):
        total(tmp_path, part("NestedJsonDaskDataReader", query="r", **params))


def test_a_profile_goes_to_a_bucket_and_serves_as_a_reference(oci, bucket):
    names = {"object_name": "p.bin", "test_results_object_name": "tests.json"}
    writer = part(
        "ObjectStorageWriterPostProcessor", namespace=NAMESPACE, bucket_name="lake", prefix="out", **names
    )
    config = {"input_schema": schema(x="integer"), "test_config": TESTS}
    first = run({"x": [1, 2]}, post_processors=[writer], **config)
    assert first.post_processor_run_result[0].status == "success"
    assert json.loads(oci.storage.contents("lake")["out/tests.json"]) == first.test_results.to_json()

    reference = part("OCIObjectStorageProfileReader", path=f"{bucket}/out/p.bin")
    assert (
        run(
            {"x": [3, 4]}, reference_profile_reader=reference, **config
        ).test_results.test_summary.passed_tests
        == 2
    )


def test_a_config_goes_to_a_bucket_and_runs_from_there(bucket):
    source = insights.OCIObjectStorageDataSource(file_path=f"{bucket}/in/2024-02-*/*.csv")
    builder = insights.InsightsBuilder().with_input_schema(schema(x="integer"))
    builder.with_reader(insights.CSVNativeDataReader(data_source=source))
    insights.InsightsConfigWriter(builder).save_config_to_object_storage("lake", "m/config.json", NAMESPACE)
    assert (
        insights.InsightsConfigReader(f"{bucket}/m/config.json")
        .get_builder()
        .build()
        .run()
        .profile.read("x", "Sum")
        == 12
    )


def test_a_failed_write_warns_unless_it_is_critical(oci):
    def write(**more):
        params = {
            "namespace": NAMESPACE,
            "bucket_name": "absent",
            "prefix": "",
            "object_name": "p.bin",
            **more,
        }
        return run(
            {"x": [1]},
            input_schema=schema(x="integer"),
            post_processors=[part("ObjectStorageWriterPostProcessor", **params)],
        )

    with pytest.warns(insights.InsightsWarning, match="Could not write oci://absent"):
        assert write().post_processor_run_result[0].status == "failed"
    with pytest.raises(LakegaugeError, match="Could not write oci://absent"):
        write(is_critical=True)


def test_test_results_go_to_monitoring(oci):
    auth = {"file_location": os.environ["OCI_CONFIG_FILE"], "profile_name": "DEFAULT"}
    poster = part(
        "OCIMonitoringPostProcessor", compartment_id=COMPARTMENT, dimensions={"model": "m1"}, auth=auth
    )
    run({"x": [1]}, input_schema=schema(x="integer"), test_config=TESTS, post_processors=[poster])
    posted = {
        each.name: (each.namespace, each.dimensions, each.datapoints[0].value)
        for each in oci.monitoring.metrics
    }
    assert posted == {
        "TestIsPositive": (
            "ml_monitoring",
            {"feature_name": "x", "metric_key": "IsPositive", "team": "a", "model": "m1"},
            0,
        ),
        "TestEqual": ("ml_monitoring", {"metric_key": "RowCount", "model": "m1"}, 1),
    }


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("x,y\n1,a\n,\n\n3,b\n", "x"),
        ('x\n1\n\n""\n3\n', "x"),
        ("k,0.5\na,1.5\nb,2.5\n", "0.5"),
        ("k, x\na,1\nb,1\nTotal,2\n", " x"),
    ],
)
def test_a_csv_file_has_the_rows_that_pandas_finds(tmp_path, text, name):
    reader = csv_reader(tmp_path, text)
    profile = run_file(tmp_path, reader=reader, input_schema=schema(**{name: "float"})).profile
    cells = pd.read_csv(tmp_path / "data.csv")[name]
    found = [profile.read(name, key) for key in ("Count.total_count", "Count.missing_count", "Sum")]
    assert found == [len(cells), cells.isna().sum(), cells.sum()]
