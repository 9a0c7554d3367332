"""The ADW readers, through the real driver, on Oracle's sample HR tables."""

import json

import pandas as pd
import pytest
import yaml
from pyarrow import csv
from scipy import stats

from lakegauge import insights
from lakegauge.errors import LakegaugeError
from lakegauge.spec import load_spec
from lakegauge_sandbox.adw import AdwStandIn
from lakegauge_sandbox.oci.tenancy import TENANCY, VAULT
from tests.runtime.insights.helpers import close, metrics, run_file, schema

PASSWORD = "Throwaway-4-tests"
STAFF = (
    "select e.employee_id as en, e.first_name as FN, d.department_name as DN, e.salary as salary, "
    "e.hire_date from EMPLOYEES e, DEPARTMENTS d where e.department_id = d.department_id"
)
SALARY = ["Count", "Quartiles", "FrequencyDistribution", "ProbabilityDistribution", "DistinctCount"]
SALARY += ["Skewness", "Variance", "TypeMetric", "KolmogorovSmirnov"]
NATIVE = "ADWNativeDataReader", {"chunksize": 10000}
DASK = "ADWDaskDataReader", {"index_col": "en", "partition_size": 10240}


@pytest.fixture(scope="module")
def adw(tmp_path_factory, reference_data):
    with AdwStandIn(tmp_path_factory.mktemp("adw")) as stand_in:
        stand_in.create_user("HR", PASSWORD)
        for table in ("employees", "departments"):
            stand_in.load(f"HR.{table.upper()}", csv.read_csv(reference_data / "hr" / f"{table}.csv"))
        yield stand_in


@pytest.fixture(scope="module")
def staff(reference_data):
    return pd.read_csv(reference_data / "hr" / "employees.csv").dropna(subset="department_id")


@pytest.fixture
def wallet(adw, monkeypatch):
    monkeypatch.setenv("LAKEGAUGE_ADW_WALLET_PASSWORD", adw.wallet_password)
    return {"wallet_location": str(adw.wallet), "db_username": "HR", "db_password": PASSWORD}


def fill_vault(oci, adw, prefix=""):
    secrets = adw.wallet_files() | {"db_username": b"HR", "db_password": PASSWORD.encode()}
    for name, content in secrets.items():
        oci.vault.add_secret(prefix + name, content)
    return {name: prefix + name for name in secrets}


def config(reader, auth, **params):
    kind, usual = reader
    return {
        "input_schema": schema(salary="integer", fn="string"),
        "dataset_metrics": metrics("RowCount"),
        "feature_metrics": {
            "salary": metrics(*SALARY),
            "fn": metrics("Count", "TopKFrequentElements", "TypeMetric", "ChiSquare"),
        },
        "reader": {"type": kind, "params": {"auth": auth, "sql_query": STAFF, **usual, **params}},
    }


def build(reader):
    salary = insights.FeatureType(
        data_type=insights.DataType.FLOAT, variable_type=insights.VariableType.CONTINUOUS
    )
    wanted = insights.MetricDetail(
        univariate_metric={"salary": [insights.MetricMetadata(klass=insights.Sum)]},
        dataset_metrics=[insights.MetricMetadata(klass=insights.RowCount)],
    )
    builder = insights.InsightsBuilder().with_input_schema({"salary": salary}).with_metrics(metrics=wanted)
    return builder.with_reader(reader=reader).build().run().profile


@pytest.mark.parametrize(
    ("reader", "more"), [(NATIVE, {}), (DASK, {"engine_detail": {"engine_name": "dask"}})]
)
def test_a_config_with_a_wallet_folder(tmp_path, wallet, staff, reader, more):
    profile = run_file(tmp_path, **config(reader, wallet), **more).profile
    ordered = sorted(staff.salary)
    assert profile.read(None, "RowCount") == 106
    assert profile.to_pandas(profile).loc["salary"].dropna().filter(
        regex="^(Quart|Distinct|Skew|Var)"
    ).to_dict() == close(
        {f"Quartiles.q{quarter}": ordered[106 * quarter // 4] for quarter in (1, 2, 3)}
        | {
            "DistinctCount": len(set(ordered)),
            "Skewness": stats.skew(ordered),
            "Variance": staff.salary.var(ddof=0),
        }
    )
    assert profile.read("salary", "TypeMetric.integral_type_count") == 106
    assert (
        profile.read("fn", "TopKFrequentElements.estimate") == staff.first_name.value_counts().tolist()[:10]
    )


@pytest.mark.parametrize("reader", [NATIVE, DASK])
def test_the_builder_with_a_vault(oci, adw, wallet, staff, reader):
    fill_vault(oci, adw)
    params = {"auth": {"vault_ocid": VAULT, "vault_tenancy_ocid": TENANCY}, "sql_query": STAFF, **reader[1]}
    profile = build(getattr(insights, reader[0])(**params))
    assert (profile.read(None, "RowCount"), profile.read("salary", "Sum")) == (106, staff.salary.sum())


def test_secrets_under_other_names_with_binds_and_partitions(oci, adw, staff):
    names = fill_vault(oci, adw, "custom-")
    oci.vault.add_secret("wallet_password", adw.wallet_password.encode())
    reader = insights.ADWDaskDataReader(
        auth={"vault_ocid": VAULT, "vault_secret_names": names},
        sql_query=f"{STAFF} and e.hire_date > TO_DATE(:hired, 'DD-MM-YY')",
        bind_variables={"hired": "13-01-16"},
        index_col="EN",
        no_of_partitions=3,
    )
    assert build(reader).read("salary", "Sum") == staff.salary[staff.hire_date > "2016-01-13"].sum()


def test_a_vault_without_the_wallets_password_says_what_to_do(oci, adw):
    fill_vault(oci, adw)
    with pytest.raises(LakegaugeError, match="LAKEGAUGE_ADW_WALLET_PASSWORD"):
        build(insights.ADWNativeDataReader(auth={"vault_ocid": VAULT}, sql_query=STAFF))


@pytest.mark.parametrize(
    "mistake", [{"db_username": "NOBODY"}, {"db_password": [PASSWORD]}, {"wallet_location": ""}]
)
def test_no_password_is_in_an_error(tmp_path, wallet, mistake):
    with pytest.raises(LakegaugeError) as refusal:
        run_file(tmp_path, **config(NATIVE, wallet | mistake))
    assert PASSWORD not in str(refusal.getrepr(style="native"))


def test_no_password_is_shown_or_written(wallet):
    reader = insights.ADWNativeDataReader(auth=wallet, sql_query=STAFF)
    written = insights.InsightsConfigWriter(insights.InsightsBuilder().with_reader(reader)).to_json()
    assert PASSWORD not in written + repr(reader)
    assert json.loads(written)["reader"]["params"]["auth"]["db_username"] == "HR"


def test_a_dataset_runs_a_config_on_its_own_warehouse(lakegauge, tmp_path, adw, wallet, monkeypatch):
    monkeypatch.setenv("LAKEGAUGE_ADW_PASSWORD", PASSWORD)
    monitor = config(
        NATIVE, {"wallet_location": "", "db_username": "someone", "db_password": "left-in-the-file"}
    )
    monitor["test_config"] = {
        "feature_metric_tests": [
            {"feature_name": "fn", "tests": [{"test_name": "TestNoNewCategory", "threshold_value": []}]}
        ]
    }
    (tmp_path / "staff.json").write_text(json.dumps(monitor))
    spec = {
        "warehouses": {"adw": {"kind": "adw", "wallet": str(adw.wallet), "user": "HR"}},
        "datasets": {"staff": {"monitor": "staff.json", "warehouse": "adw"}},
    }
    (tmp_path / "spec.yaml").write_text(yaml.safe_dump(spec))
    assert "left-in-the-file" not in load_spec("spec.yaml").model_dump_json()

    code, outcome = lakegauge("run", "staff", "--spec", "spec.yaml")
    assert code == 1
    assert "fn TestNoNewCategory" in json.dumps(outcome)
    reports = [path.read_text() for path in tmp_path.rglob("*.html")]
    assert reports
    assert not any("Steven" in text for text in [*reports, json.dumps(outcome)])
