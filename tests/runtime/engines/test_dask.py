import socket
import subprocess
import sys
from dataclasses import replace

import cloudpickle
import numpy as np
import pyarrow as pa
import pytest
from distributed import Client, LocalCluster

import lakegauge
from lakegauge.cloud.secrets import VaultSecrets
from lakegauge.deadline import time_limit
from lakegauge.engines import dask, run_folds
from lakegauge.errors import DeadlineError, LakegaugeError, SourceError
from lakegauge.readers import QueryReader
from lakegauge.spec.declaration import Engine
from lakegauge.warehouses.adw import Adw
from lakegauge_sandbox.adw import AdwStandIn
from lakegauge_sandbox.oci import OciStandIn
from lakegauge_sandbox.oci.tenancy import VAULT
from tests.runtime.engines.sources import (
    FatalOnce,
    batch_sizes,
    mixed_table,
    most_at_once,
    profile_scan,
    scan_of,
    set_environment,
    unreadable,
)

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_dask_gives_natives_figures(client):
    scan = scan_of(mixed_table(70_000), 7)

    native, on_dask = (
        profile_scan(scan, pairs=[("id", "score")], engine=engine) for engine in (None, client)
    )

    ours, theirs = native.to_dict(), on_dask.to_dict()
    for name, column in native.columns.items():
        for sketched in [] if column.exact else ["quantiles", "top", "bounds"]:
            ours["columns"][name].pop(sketched, None)
            theirs["columns"][name].pop(sketched, None)
    assert ours == theirs
    assert on_dask.columns["id"].quantile(0.5) == pytest.approx(35_000, abs=0.005 * 70_000)


def test_quartiles_of_ten_small_partitions_are_exact(client):
    profile = profile_scan(scan_of(pa.table({"x": np.arange(1, 101)}), 10), engine=client)

    assert [profile.columns["x"].quantile(share) for share in (0.25, 0.5, 0.75)] == [25, 50, 75]


def test_a_scheduler_is_found_by_its_address(client):
    scan, address = scan_of(mixed_table(10), 3), client.scheduler.address

    assert run_folds(scan, [batch_sizes], address) == ((3, 3, 4),)
    assert run_folds(scan, [len], Engine(dask=address)) == (10,)


def test_the_sources_cap_on_connections_holds_and_rows_stay_in_order(client, tmp_path):
    table = pa.table({"x": range(6)})

    def values(batch):
        return batch["x"].to_pylist()

    assert run_folds(scan_of(table, 6, 1, pause=0.05, log=tmp_path / "log"), [values], client) == (
        [*range(6)],
    )
    assert most_at_once(tmp_path / "log") == 1
    assert run_folds(scan_of(table, 6, 4), [values], client) == ([*range(6)],)


def test_a_partitions_error_arrives_as_it_is(client):
    scan = scan_of(mixed_table(10), 2)

    with pytest.raises(SourceError, match="part-7 is damaged"):
        run_folds(replace(scan, partitions=[*scan.partitions, unreadable]), [len], client)


def test_a_stream_that_cannot_travel_is_folded_here(client):
    assert lakegauge.profile(mixed_table(10).to_reader(), engine=client).rows == 10


def test_workers_read_the_vault_themselves_so_no_password_is_in_the_graph(client, tmp_path):
    password = "Only-in-the-vault-7"
    with (
        AdwStandIn(tmp_path / "adw") as adw,
        OciStandIn(tmp_path / "oci") as oci,
        pytest.MonkeyPatch.context() as patch,
    ):
        adw.create_user("GAUGE", password)
        adw.load("GAUGE.ORDERS", pa.table({"id": range(1, 101)}))
        held = {"password": password.encode(), "wallet_password": adw.wallet_password.encode()}
        for name, value in held.items():
            oci.vault.add_secret(name, value)
        for name, value in oci.environment().items():
            patch.setenv(name, value)
        client.run(set_environment, oci.environment())
        warehouse = Adw(
            "adw", VaultSecrets(VAULT, {"adw": {key: key for key in held}}), "GAUGE", wallet=adw.wallet
        )

        with QueryReader.of_table(warehouse, "orders", partition_by="id", partitions=3).open() as scan:
            sent = cloudpickle.dumps(scan.partitions)
            profile = profile_scan(scan, engine=client)

    assert (len(scan.partitions), profile.column("id").sum) == (3, 5_050)
    assert not any(secret in sent for secret in held.values())


def test_a_worker_killed_mid_run_changes_no_byte(client, tmp_path):
    scan = scan_of(mixed_table(60_000), 6)
    partitions = [
        *scan.partitions[:4],
        FatalOnce(scan.partitions[4], tmp_path / "killed"),
        scan.partitions[5],
    ]

    calm = profile_scan(scan, engine=client)
    troubled = profile_scan(replace(scan, partitions=partitions), engine=client)

    assert (tmp_path / "killed").exists()
    assert troubled.to_bytes() == calm.to_bytes()


def test_a_script_with_no_main_guard_gets_a_cluster_that_leaves_no_trace(tmp_path, monkeypatch):
    script = tmp_path / "script.py"
    script.write_text(
        "import os, lakegauge, pyarrow as pa\n"
        "print(lakegauge.profile(pa.table({'x': [1, 2]}), engine='dask').rows)\n"
        "print(os.getenv('OMP_NUM_THREADS'), os.getenv('MKL_NUM_THREADS'))"
    )
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    monkeypatch.delenv("MKL_NUM_THREADS", raising=False)

    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=120, check=True)

    assert (done.stdout, done.stderr) == ("2\n3 None\n", "")


def test_a_scheduler_that_is_not_there_is_named(monkeypatch):
    monkeypatch.setattr(dask, "CONNECT_SECONDS", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"

        with pytest.raises(LakegaugeError, match=f"Cannot use the Dask scheduler at {address}"):
            run_folds(scan_of(mixed_table(1), 1), [len], address)


def test_a_cluster_with_no_workers_is_not_waited_on_for_ever(monkeypatch):
    monkeypatch.setattr(dask, "WORKER_SECONDS", 0.3)

    with LocalCluster(n_workers=0, **LOOPBACK) as empty, pytest.raises(LakegaugeError, match="no worker for"):
        run_folds(scan_of(mixed_table(2), 2), [len], empty.scheduler_address)


def test_slow_workers_are_waited_for(client, monkeypatch, tmp_path):
    monkeypatch.setattr(dask, "WORKER_SECONDS", 2)

    assert run_folds(scan_of(mixed_table(2), 2, pause=0.7, log=tmp_path / "log"), [len], client) == (2,)


def test_a_closed_client_is_refused(client):
    with Client(client.scheduler.address, set_as_default=False) as closed:
        pass

    with pytest.raises(LakegaugeError, match="not a connected Dask client"):
        run_folds(scan_of(mixed_table(1), 1), [len], closed)


@pytest.mark.parametrize("on_dask", [False, True])
def test_threads_and_workers_obey_the_callers_time_limit(client, on_dask):
    scan = scan_of(mixed_table(10), 2, pause=0.2)
    with pytest.raises(DeadlineError), time_limit(0.1):
        run_folds(scan, [batch_sizes], client if on_dask else None)
