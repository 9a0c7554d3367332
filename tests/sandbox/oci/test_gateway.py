import oci as sdk
import pytest
import requests
from oci.object_storage import ObjectStorageClient

from lakegauge_sandbox.oci import OciStandIn
from lakegauge_sandbox.oci.tenancy import NAMESPACE
from tests.sandbox.oci.helpers import refused


@pytest.fixture
def objects(oci):
    oci.storage.add_bucket("data")
    return oci.client(ObjectStorageClient)


def test_an_unsigned_request_and_another_key_are_refused(oci, tmp_path):
    with OciStandIn(tmp_path / "other") as other:
        config = sdk.config.from_file(other.environment()["OCI_CONFIG_FILE"])

    assert requests.get(f"{oci.endpoint}/n", timeout=30).status_code == 401
    with refused(401, "NotAuthenticated"):
        ObjectStorageClient(config, service_endpoint=oci.endpoint).get_namespace()


def test_what_is_not_modelled_is_refused(objects):
    with refused(404, "NotFound"):
        objects.list_object_versions(NAMESPACE, "data")
    with refused(400, "InvalidParameter"):
        objects.get_object(NAMESPACE, "data", "a", version_id="1")


def test_an_aimed_fault_does_no_work_and_is_logged(oci, objects):
    oci.faults.fail("put_object", 429)

    with refused(429, "TooManyRequests"):
        objects.put_object(NAMESPACE, "data", "a", b"1")
    objects.put_object(NAMESPACE, "data", "b", b"2")

    assert oci.storage.contents("data") == {"b": b"2"}
    assert [(call.operation, call.status) for call in oci.calls] == [("put_object", 429), ("put_object", 200)]


def test_a_timeout_does_the_work_and_loses_the_answer(oci, objects):
    oci.faults.fail("put_object", "timeout")

    with pytest.raises(sdk.exceptions.RequestException):
        objects.put_object(NAMESPACE, "data", "a", b"1")

    assert oci.storage.contents("data") == {"a": b"1"}


def test_scattered_faults_repeat_with_their_seed(oci):
    def draws(seed):
        oci.faults.scatter(0.2, seed=seed)
        return [oci.faults.draw("storage", "get_object", conditional=False) for _ in range(1000)]

    first = draws(1)

    assert first == draws(1) != draws(2)
    assert set(first) == {None, 429, 500, "timeout"}
    assert 750 < first.count(None) < 850
    assert not any(oci.faults.draw("vault", "get_secret_bundle", conditional=False) for _ in range(100))
