import re
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

from lakegauge.errors import LakegaugeError
from lakegauge.spec import parse_spec
from pulumi_lakegauge import uses
from pulumi_lakegauge.bundle import Platform, archive, build_bundle, contents
from tests.components.specs import flights_spec

ROOT = Path(__file__).parents[2]
HOST = Platform.named("host")
STATUS_ONLY = parse_spec({"datasets": {"d": {"catalog": "ADW"}}})


def imports_from(bundle, folder, modules):
    """Import with nothing but the ZIP and the standard library on the path, as OCI does."""
    zipfile.ZipFile(bundle.path).extractall(folder)
    code = f"import sys; sys.path[:0] = ['function', 'python']; import {', '.join(modules)}"
    done = subprocess.run([sys.executable, "-ISc", code], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_spec_without_monitors_gets_a_small_zip_that_runs_the_handler(tmp_path):
    bundle = build_bundle(STATUS_ONLY, HOST)
    assert not any(
        name.startswith(("python/pyarrow", "python/oci/core"))
        for name in zipfile.ZipFile(bundle.path).namelist()
    )
    imports_from(
        bundle,
        tmp_path,
        ["func", "fdk.scripts.fdk", *(f"oci.{service}" for service in contents.OCI_SERVICES)],
    )


def test_a_monitor_on_adw_finds_its_libraries_in_the_zip(tmp_path):
    modules = ["lakegauge.gauging.checking", "lakegauge.reports", "lakegauge.warehouses.adw", "oracledb"]
    imports_from(build_bundle(flights_spec(), HOST), tmp_path, modules)


def test_the_zip_keeps_every_oci_service_that_the_runtime_calls():
    code = "".join(path.read_text() for path in (ROOT / "runtime").rglob("*.py"))
    called = set(re.findall(r'"(\w+)\.[A-Z]\w+Client"', code))
    assert {"data_catalog", "secrets"} <= called <= set(contents.OCI_SERVICES)


def test_only_the_command_lines_library_is_never_shipped():
    base = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    on_files = parse_spec({"datasets": {"d": {"monitor": {"source": {"path": "oci://b@ns/x.csv"}}}}})
    assert {re.split(r"[^\w-]", line)[0] for line in base} - set(contents.libraries(on_files)) == {
        "holidays",
        "typer",
    }


def test_the_sources_that_checks_name_get_their_libraries_and_grants():
    checks = [
        {"column": "k", "references": {"source": {"path": "oci://parents@ns/a.csv"}, "column": "id"}},
        {"reconcile": {"source": {"warehouse": "raw", "table": "t"}}},
    ]
    raw = {"kind": "redshift", "host": "raw.example.com", "database": "d", "user": "u"}
    monitor = {"source": {"path": "oci://children@ns/b.csv"}, "checks": checks}
    spec = parse_spec({"warehouses": {"raw": raw}, "datasets": {"d": {"monitor": monitor}}})
    assert (uses.read_buckets(spec), uses.used_warehouses(spec)) == ({"children", "parents"}, {"raw"})
    assert {"duckdb", "redshift-connector"} <= set(contents.libraries(spec))


def test_each_declared_warehouse_gets_its_driver_since_doctor_signs_in_to_it():
    pg = {"kind": "postgres", "host": "db.example.com", "database": "d", "user": "u"}
    libraries = contents.libraries(parse_spec({"warehouses": {"pg": pg}, "engine": "warehouse"}))
    assert {"psycopg[binary]", "pyarrow", "oracledb", "dask"} & set(libraries) == {
        "psycopg[binary]",
        "pyarrow",
    }


def test_the_same_inputs_give_the_same_bytes_from_any_cache(tmp_path, monkeypatch):
    arm = Platform.named("arm")
    built = []
    for cache in ("one", "an other"):
        monkeypatch.setenv("LAKEGAUGE_CACHE", str(tmp_path / cache))
        built.append(build_bundle(STATUS_ONLY, arm).path)
    assert built[0].name == built[1].name
    assert built[0].read_bytes() == built[1].read_bytes()
    native = [name for name in zipfile.ZipFile(built[0]).namelist() if "cpython" in name]
    assert native
    assert all(name.endswith("cpython-312-aarch64-linux-gnu.so") for name in native)


def test_a_cached_zip_is_not_built_again():
    first, second = (build_bundle(STATUS_ONLY, HOST).path.stat().st_ino for _ in range(2))
    assert first == second


def test_a_zip_over_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(archive, "MAX_BYTES", 2_000_000)
    with pytest.raises(LakegaugeError, match=r"OCI Functions takes 2 MB\. It holds cronsim, fdk"):
        build_bundle(STATUS_ONLY, HOST)


def test_the_holidays_are_taken_only_for_a_monitor_that_names_a_country():
    def libraries(learn):
        monitor = {"source": {"path": "oci://b@ns/x.csv"}, "learn": learn}
        return contents.libraries(parse_spec({"datasets": {"d": {"monitor": monitor}}}))

    assert ["holidays" in libraries(learn) for learn in ({"holidays": "US"}, {}, False)] == [
        True,
        False,
        False,
    ]
