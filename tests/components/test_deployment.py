"""The real Pulumi CLI against the sandbox. One stack goes through its life, so the order matters."""

import base64
import json
import os
import shutil
import socket
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import yaml

from lakegauge_sandbox.clouds import PASSWORD, WALLET_PASSWORD
from lakegauge_sandbox.oci.tenancy import DATABASE
from lakegauge_sandbox.project import Project
from lakegauge_sandbox.stacks import PASSPHRASE
from tests.sandbox.projects import running_sandbox

POLICIES = ("--policy-pack", "policies")
UP = ("up", "--yes", "--skip-preview")
ROTATED = "Rotated-marker-2"
TIER = {"Tier": {"values": ["Gold", "Silver"]}}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    with running_sandbox(tmp_path_factory.mktemp("project")) as running:
        yield running


@pytest.fixture(scope="module")
def deployed(project):
    generated = {"kind": "adw", "user": "GAUGE", "database": DATABASE}
    edit_spec(
        project, lambda spec: spec["warehouses"].update(generated=generated) or spec.update(properties=TIER)
    )
    project.pulumi(
        "config", "set", "--secret", "--path", "secrets.generated.wallet_password", WALLET_PASSWORD
    )
    project.pulumi(*UP, *POLICIES)
    return project


@pytest.fixture
def account():
    """Where a user's own account would be."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        yield listener


def edit_spec(project, change):
    file = project.root / "stacks/local.yaml"
    spec = yaml.safe_load(file.read_text())
    change(spec)
    file.write_text(yaml.safe_dump(spec))


def secret_versions(project):
    secrets = [one for one in project.resources() if one["type"] == "oci:Vault/secret:Secret"]
    return {
        (one["urn"].rpartition("secrets-")[2], one["id"]): int(one["outputs"]["currentVersionNumber"])
        for one in secrets
    }


@pytest.mark.parametrize("stack", ["dev", "prod"])
def test_the_example_stacks_pass_every_policy_at_their_first_preview(project, stack):
    shown = project.pulumi("preview", "--stack", stack, *POLICIES)
    assert "aws:s3:BucketPolicy" in shown
    assert "oci:Functions:InvokeFunction" in shown
    assert "✅ lakegauge" in shown


def test_the_pack_stops_someone_elses_program_at_its_first_preview(project):
    main = project.root / "stacks/__main__.py"
    original = main.read_text()
    main.write_text(
        "import pulumi_oci as oci\n"
        "oci.objectstorage.Bucket('open', compartment_id='c', namespace='n', access_type='ObjectRead')\n"
        "app = oci.functions.Application('app', compartment_id='c', display_name='a', subnet_ids=['s'])\n"
        "oci.functions.Function('f', application_id=app.id, display_name='f', memory_in_mbs='128')\n"
    )
    waiver = {"rule": "functions-are-logged", "resource": "f", "reason": "It logs to syslog."}
    (project.root / "policies/waivers.yaml").write_text(yaml.safe_dump({"waivers": [waiver]}))
    try:
        shown = project.pulumi("preview", *POLICIES, fails=True)
    finally:
        main.write_text(original)
    assert "Here its access type is ObjectRead." in shown
    assert "Here no enabled alarm watches its errors." in shown
    assert "Reason: It logs to syslog." in shown
    assert "Here its application has no enabled log" not in shown


def test_outside_the_sandbox_the_local_stack_stops_before_any_provider_starts(project, account, tmp_path):
    """Its user has other credentials. Pulumi has only a language host, so no plugin could call out."""
    (tmp_path / "key.pem").touch()
    (tmp_path / "config").write_text(
        f"[DEFAULT]\ntenancy=ocid1.tenancy.oc1..mine\nkey_file={tmp_path}/key.pem\n"
    )
    for plugin in Project(project.root).pulumi_home.glob("plugins/language-*/"):
        shutil.copytree(plugin, tmp_path / "home/plugins" / plugin.name)
    environment = {
        "HOME": str(tmp_path),
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]),
        "LAKEGAUGE_OCI_ENDPOINT": f"http://127.0.0.1:{account.getsockname()[1]}",
        "OCI_CONFIG_FILE": str(tmp_path / "config"),
        "PULUMI_BACKEND_URL": tmp_path.as_uri(),
        "PULUMI_CONFIG_PASSPHRASE": PASSPHRASE,
        "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION": "true",
        "PULUMI_HOME": str(tmp_path / "home"),
        "PULUMI_SKIP_UPDATE_CHECK": "true",
    }

    def pulumi(*words):
        return subprocess.run(
            ["pulumi", *words], cwd=project.root, env=environment, capture_output=True, text=True
        )

    pulumi("stack", "init", "local")
    done = pulumi(*UP)
    assert "the OCI profile LAKEGAUGE_SANDBOX" in done.stdout
    assert "Traceback" not in done.stdout
    made = json.loads(pulumi("stack", "export").stdout)["deployment"]["resources"]
    assert [one["type"] for one in made] == ["pulumi:pulumi:Stack"]
    with pytest.raises(BlockingIOError):
        account.accept()


def test_a_rotated_password_and_wallet_file_update_in_place(deployed):
    before = secret_versions(deployed)
    deployed.pulumi("config", "set", "--secret", "--path", "secrets.adw.password", ROTATED)
    wallet = deployed.root / ".sandbox/Wallet_lake.zip"
    zipfile.ZipFile(wallet).extractall(deployed.root / "wallet")
    with (deployed.root / "wallet/tnsnames.ora").open("a") as names:
        names.write("\n# rotated\n")
    edit_spec(deployed, lambda spec: spec["warehouses"]["adw"].update(wallet="../wallet"))

    deployed.pulumi(*UP)
    after = secret_versions(deployed)
    assert after.keys() == before.keys()
    assert {name for (name, _), version in after.items() if version > 1} == {
        "adw.password",
        "adw.tnsnames.ora",
    }


def test_no_secret_is_plain_in_the_state_or_in_a_preview(deployed):
    key = zipfile.ZipFile(deployed.root / ".sandbox/Wallet_lake.zip").read("ewallet.pem").decode()
    markers = [PASSWORD, WALLET_PASSWORD, ROTATED, key]
    spellings = [
        text[:200] for marker in markers for text in (marker, base64.b64encode(marker.encode()).decode())
    ]
    spellings += ["PRIVATE KEY", "UEsDB"]  # a wallet's key, and any ZIP in base64
    opened = deployed.pulumi("stack", "export", "--show-secrets")
    assert base64.b64encode(ROTATED.encode()).decode() in opened
    assert "UEsDB" in opened

    deployed.pulumi("config", "set", "--secret", "--path", "secrets.adw.password", PASSWORD)
    shown = deployed.pulumi("preview", "--diff", "--show-sames")
    kept = "".join(file.read_text() for file in Project(deployed.root).backend.rglob("*.json"))
    assert [text for text in spellings if text in shown + kept] == []


def test_a_one_way_edit_of_a_property_is_refused_at_the_preview(deployed):
    edit_spec(deployed, lambda spec: spec.update(properties={"Tier": {"values": ["Gold"]}}))
    shown = deployed.pulumi("preview", fails=True)
    edit_spec(deployed, lambda spec: spec.update(properties=TIER))
    assert "'Tier' cannot lose the value 'Silver'" in shown
    assert "Traceback" not in shown


def test_no_green_outlives_its_dataset(deployed):
    def refreshes():
        shown = deployed.catalog()
        return [shown[path]["Data Refresh"] for path in ("ADW/ADWUSER01", "ADW/ADWUSER01/FLIGHTS")]

    deployed.clouds.end_task("SUCCESS")
    assert refreshes() == ["Last Update Available", "Last Update Available"]
    edit_spec(deployed, lambda spec: spec["datasets"].pop("flights"))
    deployed.pulumi(*UP)
    assert refreshes() == ["Last Update Available", "Not Known"]
