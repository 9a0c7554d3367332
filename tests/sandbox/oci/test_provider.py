import base64

import pytest
from oci.secrets import SecretsClient

from lakegauge_sandbox.oci.buckets import Bucket, LifecyclePolicy
from lakegauge_sandbox.oci.iam import Policy
from lakegauge_sandbox.oci.protocol import ServiceError
from lakegauge_sandbox.oci.provider import OciProvider
from lakegauge_sandbox.oci.tenancy import COMPARTMENT, KEY, NAMESPACE, REGION, VAULT
from lakegauge_sandbox.oci.vault import Secret
from tests.sandbox.oci.helpers import HERE, policy, refused

BUCKET = {"compartmentId": COMPARTMENT, "namespace": NAMESPACE, "name": "data"}


@pytest.fixture
def provider(oci):
    return OciProvider(oci)


def secret(content):
    return {
        "compartmentId": COMPARTMENT,
        "vaultId": VAULT,
        "keyId": KEY,
        "secretName": "adw.cwallet.sso",
        "secretContent": {"contentType": "BASE64", "content": base64.b64encode(content).decode()},
    }


def test_new_content_is_a_new_version_of_the_same_secret(oci, provider):
    secret_id, _ = provider.create(Secret.token, secret(b"old"))
    provider.update(Secret.token, secret_id, secret(b"\x00new"))

    bundle = oci.client(SecretsClient).get_secret_bundle_by_name("adw.cwallet.sso", VAULT).data

    assert (bundle.secret_id, bundle.version_number) == (secret_id, 2)
    assert base64.b64decode(bundle.secret_bundle_content.content) == b"\x00new"


def test_a_deleted_secret_is_unreadable_and_keeps_its_name(oci, provider):
    secret_id, _ = provider.create(Secret.token, secret(b"old"))
    provider.delete(Secret.token, secret_id, {})

    with refused(404, "NotAuthorizedOrNotFound"):
        oci.client(SecretsClient).get_secret_bundle(secret_id)
    with pytest.raises(ServiceError, match="pending deletion"):
        provider.create(Secret.token, secret(b"again"))


def test_a_secret_too_large_is_refused_without_being_quoted(provider):
    with pytest.raises(ServiceError, match=r"secretContent\.content") as raised:
        provider.create(Secret.token, secret(b"x" * 20_000))

    assert "eHh4" not in str(raised.value)


def test_a_grant_reaches_only_the_secrets_that_it_names(oci, client_with):
    oci.vault.add_secret("mine", b"1")
    oci.vault.add_secret("theirs", b"2")
    reader = client_with(SecretsClient, f"read secret-bundles {HERE} where target.secret.name='mine'")

    assert reader.get_secret_bundle_by_name("mine", VAULT).data.secret_bundle_content.content == "MQ=="
    with refused(404, "NotAuthorizedOrNotFound"):
        reader.get_secret_bundle_by_name("theirs", VAULT)


def test_a_bucket_has_its_name_to_itself_and_is_deleted_only_when_empty(oci, provider):
    bucket_id, _ = provider.create(Bucket.token, BUCKET)
    oci.storage.put("data", "a", b"1")

    with pytest.raises(ServiceError, match="already exists"):
        provider.create(Bucket.token, BUCKET)
    with pytest.raises(ServiceError, match="BucketNotEmpty"):
        provider.delete(Bucket.token, bucket_id, {})


def test_lifecycle_rules_need_a_grant_to_the_service(provider):
    provider.create(Bucket.token, BUCKET)
    rule = {"name": "old", "action": "DELETE", "isEnabled": True, "timeAmount": "9", "timeUnit": "DAYS"}
    lifecycle = {"namespace": NAMESPACE, "bucket": "data", "rules": [rule]}
    with pytest.raises(ServiceError, match="InsufficientServicePermissions"):
        provider.create(LifecyclePolicy.token, lifecycle)

    provider.create(
        Policy.token, policy(f"Allow service objectstorage-{REGION} to manage object-family {HERE}")
    )

    assert provider.create(LifecyclePolicy.token, lifecycle)


def test_iam_is_written_only_in_the_home_region(provider):
    provider.configure({"region": "us-ashburn-1"})

    with pytest.raises(ServiceError, match="403-NotAllowed"):
        provider.create(Policy.token, policy(f"Allow group readers to read objects {HERE}"))


def test_a_preview_refuses_unknown_keys_and_types_but_not_unknown_values(provider):
    provider.check(Secret.token, secret(b"1") | {"vaultId": "not known yet"})

    with pytest.raises(ServiceError, match=r"secretContent\.contnet"):
        provider.check(Secret.token, secret(b"1") | {"secretContent": {"contnet": "MQ=="}})
    with pytest.raises(ServiceError, match="does not serve"):
        provider.check("oci:Core/instance:Instance", {})
