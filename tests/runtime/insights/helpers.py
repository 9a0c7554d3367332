import json

import pyarrow as pa
import pytest

from lakegauge.insights import InsightsConfigReader
from lakegauge.insights.config_reader import builder_for

KINDS = {
    "float": ("FLOAT", "CONTINUOUS"),
    "integer": ("INTEGER", "DISCRETE"),
    "string": ("STRING", "NOMINAL"),
    "boolean": ("BOOLEAN", "BINARY"),
    "binary": ("INTEGER", "BINARY"),
    "object": ("OBJECT", "OBJECT"),
    "datetime": ("DATETIME", "DATETIME"),
    "timestamp": ("TIMESTAMP", "DATETIME"),
}


def close(expected):
    """`pytest.approx` at any depth."""
    if isinstance(expected, dict):
        return {key: close(value) for key, value in expected.items()}
    if isinstance(expected, list):
        return [close(value) for value in expected]
    return pytest.approx(expected, rel=1e-9, abs=1e-300) if isinstance(expected, float) else expected


def schema(**features):
    """From `x="float"` or `y="binary target"`."""
    declared = {}
    for name, words in features.items():
        kind, _, role = words.partition(" ")
        data_type, variable_type = KINDS[kind]
        declared[name] = {
            "data_type": data_type,
            "variable_type": variable_type,
            "column_type": role or "input",
        }
    return declared


def metrics(*wanted):
    """From names, or from a name and its options."""
    return [
        {"type": each} if isinstance(each, str) else {"type": each[0], "config": each[1]} for each in wanted
    ]


def run(columns, reference=None, **config):
    builder = builder_for(config).with_data_frame(pa.table(columns))
    return (builder.with_reference_profile(reference) if reference else builder).build().run()


def feature(cells, kind, *wanted):
    return run({"x": cells}, input_schema=schema(x=kind), feature_metrics={"x": metrics(*wanted)}).profile


def figures(profile, reference=None):
    """Each metric of the feature x or of the dataset, as its data or its error."""
    document = json.loads(json.dumps(profile.to_json(reference), allow_nan=False))
    results = document["dataset_metrics"] | document["feature_metrics"].get("x", {})
    return {name: result.get("error") or result["metric_data"] for name, result in results.items()}


def run_file(folder, **config):
    path = folder / "config.json"
    path.write_text(json.dumps(config))
    return InsightsConfigReader(config_location=path).get_builder().build().run()


def csv_reader(folder, text, **params):
    (folder / "data.csv").write_text(text)
    return {"type": "CSVNativeDataReader", "params": {"file_path": str(folder / "data.csv"), **params}}
