import oci as sdk
import pytest

from lakegauge_sandbox.oci import OciStandIn


@pytest.fixture
def oci(tmp_path):
    with OciStandIn(tmp_path) as stand_in:
        yield stand_in


@pytest.fixture
def client_with(oci, monkeypatch):
    """Makes an SDK client that signs as a resource principal with only the given grants."""

    def make(kind, *grants):
        for name, value in oci.principal_environment(*grants).items():
            monkeypatch.setenv(name, value)
        return kind(
            {},
            signer=sdk.auth.signers.get_resource_principals_signer(),
            service_endpoint=oci.endpoint,
            retry_strategy=sdk.retry.NoneRetryStrategy(),
            circuit_breaker_strategy=sdk.circuit_breaker.NoCircuitBreakerStrategy(),
        )

    return make
