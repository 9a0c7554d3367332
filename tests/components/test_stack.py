import json

import pulumi
import pytest

from lakegauge.errors import FormatError
from lakegauge.spec.manifest import Manifest
from pulumi_lakegauge import read_stack
from pulumi_lakegauge.testing import deploy

SPEC = {"datasets": {"flights": {"catalog": "ADW"}}}
INLINE = {"lakegauge:spec": json.dumps(SPEC)}


def read(folder, config):
    found = []
    deploy(lambda: found.append(read_stack(folder)), config=config)
    return found[0]


def test_a_spec_is_the_same_inline_and_in_a_file(tmp_path):
    (tmp_path / "spec.yaml").write_text(json.dumps(SPEC))
    from_file = read(tmp_path, {"lakegauge:spec": "spec.yaml", "lakegauge:memory": "512"})
    assert from_file.spec == read(tmp_path, INLINE).spec
    assert (list(from_file.spec.datasets), from_file.settings.memory) == (["flights"], 512)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({}, "lakegauge:spec: this is required"),
        ({"lakegauge:spec": "gone.yaml"}, "Cannot read .*gone.yaml"),
        ({"lakegauge:spec": '{"datasets": {"a": {"catalogg": "x"}}}'}, "datasets.a.catalogg: unknown key"),
        (
            {"lakegauge:spec": '{"oci": {"tenancy": "ocid1.user.oc1..a"}}'},
            "oci.tenancy: give an OCID that starts with 'ocid1.tenancy.'",
        ),
        (INLINE | {"lakegauge:secrets": '{"adw": {"password": "p"}}'}, "these are in plain text"),
        (
            INLINE | {"lakegauge:enviroment": "prod"},
            "lakegauge:enviroment: unknown key. Did you mean 'environment'",
        ),
        (INLINE | {"lakegauge:memory": "4096"}, "memory: this should be 512, 1024, 2048 or 3072"),
        (INLINE | {"lakegauge:keep_days": "7"}, "keep_days: this should be greater than or equal to 30"),
    ],
)
def test_a_wrong_stack_file_gets_one_plain_message(tmp_path, config, message):
    with pytest.raises(pulumi.RunError, match=message):
        read(tmp_path, config)


def test_a_plain_secret_is_refused_beside_an_encrypted_one(tmp_path):
    written = {"adw": {"password": {"secure": "v1:x"}, "wallet_password": "marker"}}
    (tmp_path / "Pulumi.dev.yaml").write_text(json.dumps({"config": {"lakegauge:secrets": written}}))
    config = INLINE | {"lakegauge:secrets": {"adw": {"password": "p", "wallet_password": "marker"}}}
    with pytest.raises(pulumi.RunError, match=r"secrets\.adw\.wallet_password: this is in plain") as refusal:
        deploy(lambda: read_stack(tmp_path), config=config, secret_keys=["lakegauge:secrets"])
    assert "marker" not in str(refusal.value)


def test_a_manifest_of_the_first_version_opens_and_one_of_a_later_is_refused():
    stored = {"version": 1, "name": "a", "spec": SPEC, "region": "r", "namespace": "n", "data_bucket": "b"}
    manifest = Manifest.from_json(json.dumps(stored))
    assert Manifest.from_json(manifest.to_json()) == manifest
    with pytest.raises(FormatError, match="has version 2, and this release reads 1"):
        Manifest.from_json(json.dumps(stored | {"version": 2}))
    with pytest.raises(FormatError, match="is not a manifest"):
        Manifest.from_json(b"\xff")
