from contextlib import nullcontext

import pytest

from lakegauge.errors import SpecError
from lakegauge.spec.warehouses.wallets import read_wallet
from pulumi_lakegauge.secret_rules import check_secrets, wallet_files
from tests.components.specs import WALLET, flights_spec, write_wallet

ADW = {"adw": {"password": "marker"}}
LAKES = {"lake": {"warehouse": "adw", "region": "us-west-2", "tables": {"parq": ["store"]}}}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (
            {},
            "secrets.adw.password: this is required. Run: pulumi config set --secret --path lakegauge:",
        ),
        ({"awd": {"password": "marker"}}, "secrets.awd: this is no warehouse, lake or owner"),
        ({"adw": {"pasword": "marker"}}, "secrets.adw.pasword: unknown key. Did you mean 'password'"),
        ({"adw": "marker"}, "secrets.adw: give a mapping"),
        ({"adw": {"password": 7}}, "secrets.adw.password: give this as text"),
        ({"adw": {"password": ""}}, "adw.password is empty"),
        ({"adw": {"password": "marker" * 3126}}, "is 25,008 bytes in base64"),
        (ADW | {"aws": {"access_key_id": "marker"}}, "secrets.aws.secret_access_key: this is required"),
        (ADW | {"lake": {"access_key_id": "arn:aws:iam::1:role/marker"}}, "ADW takes no role for Glue"),
    ],
)
def test_a_wrong_secret_is_named_and_never_shown(given, message):
    with pytest.raises(SpecError, match=message) as refusal:
        check_secrets(flights_spec(lakes=LAKES), given)
    assert "marker" not in str(refusal.value)


def test_a_warehouse_named_iceberg_shares_that_name_with_the_catalogs_secrets():
    spec = flights_spec(warehouses={"iceberg": {"kind": "adw", "user": "A", "dsn": "x"}}, datasets={})
    check_secrets(spec, {"iceberg": {"password": "p", "token": "t"}})
    with pytest.raises(SpecError, match="unknown key"):
        check_secrets(spec, {"iceberg": {"slack": "s"}})


def test_only_what_is_used_needs_a_secret():
    check_secrets(flights_spec(datasets={}), {})
    with pytest.raises(SpecError, match=r"secrets\.aws\.access_key_id: this is required"):
        check_secrets(flights_spec(datasets={"d": {"monitor": {"source": {"path": "s3://b/x.csv"}}}}), {})


def test_a_wallet_reads_the_same_from_its_zip_a_rezipped_folder_and_a_folder(tmp_path):
    for name, content in WALLET.items():
        (tmp_path / name).write_bytes(content)
    rezipped = {f"Wallet/{name}": content for name, content in WALLET.items()} | {
        "__MACOSX/._ewallet.pem": b"x"
    }
    assert read_wallet(write_wallet(tmp_path / "a.zip", WALLET | {"README": b"x"})) == WALLET
    assert read_wallet(write_wallet(tmp_path / "b.zip", rezipped)) == read_wallet(tmp_path) == WALLET


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"cwallet.sso": b"x"}, "warehouses.adw.wallet: .* holds no ewallet.pem or tnsnames.ora"),
        (WALLET | {"tnsnames.ora": bytes(100_000)}, "adw.tnsnames.ora is .* OCI Vault takes 25,000"),
        (
            WALLET | {"ewallet.pem": b"-----BEGIN ENCRYPTED PRIVATE KEY"},
            "secrets.adw.wallet_password: this is required",
        ),
    ],
)
def test_a_wallet_that_cannot_work_is_refused(tmp_path, files, message):
    with pytest.raises(SpecError, match=message):
        wallet_files(flights_spec(write_wallet(tmp_path / "Wallet.zip", files)), ADW)


@pytest.mark.parametrize(
    ("password", "taken"),
    [("Short-1", False), ("onlyletters", False), ("1234567!", False), ("letters1", True), ("letters!", True)],
)
def test_the_password_of_a_wallet_to_generate_must_meet_ocis_rule(password, taken):
    adw = {"kind": "adw", "user": "GAUGE", "database": "ocid1.autonomousdatabase.oc1..a"}
    refusal = pytest.raises(SpecError, match=r"secrets\.adw\.wallet_password: OCI generates a wallet only")
    with nullcontext() if taken else refusal:
        assert (
            wallet_files(flights_spec(warehouses={"adw": adw}), {"adw": {"wallet_password": password}}) == {}
        )
