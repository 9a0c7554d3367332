"""OCI's clients, with retries that respect the deadline and errors that name the missing grant."""

import os
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial
from importlib import import_module
from typing import Any, TypeVar

from tenacity import RetryCallState, Retrying, retry_if_exception_type, wait_random_exponential

from lakegauge.cloud.errors import (
    CloudError,
    ConflictError,
    InvalidRequestError,
    RefusedError,
    ThrottledError,
    TransientError,
)
from lakegauge.deadline import seconds_left
from lakegauge.extras import needs_extra

ENDPOINT_VARIABLE = "LAKEGAUGE_OCI_ENDPOINT"

_THROTTLED_SECONDS = 120  # OCI counts requests by the minute, so this outlasts a whole one

T = TypeVar("T")


def retrying(on: type[Exception], attempts: int) -> Retrying:
    """Back off with jitter, and stop before a pause would pass the deadline.

    Throttling ends by itself, so it is waited out, with longer pauses and however many attempts that takes.
    """

    def is_throttled(state: RetryCallState) -> bool:
        return state.outcome is not None and isinstance(state.outcome.exception(), ThrottledError)

    def pause(state: RetryCallState) -> float:
        return wait_random_exponential(multiplier=0.02, max=15 if is_throttled(state) else 2)(state)

    def should_stop(state: RetryCallState) -> bool:
        if state.upcoming_sleep >= seconds_left():
            return True
        return (
            state.idle_for >= _THROTTLED_SECONDS if is_throttled(state) else state.attempt_number >= attempts
        )

    return Retrying(retry=retry_if_exception_type(on), wait=pause, stop=should_stop, reraise=True)


class Clients:
    """Builds each client once.

    Without `config`, a function signs as its resource principal, and anyone else as the profile
    `OCI_CLI_PROFILE` of the file `OCI_CONFIG_FILE`, or of ~/.oci/config.
    """

    def __init__(
        self, config: Mapping[str, Any] | None = None, signer: Any = None, *, region: str | None = None
    ) -> None:
        self._config, self._signer, self._region = config, signer, region
        self._built: dict[tuple[str, str | None], Any] = {}

    @cached_property
    def credentials(self) -> dict[str, Any]:
        """`config` and `signer`, as the SDK's clients take them."""
        config, signer = _find_credentials() if self._config is None else (self._config, self._signer)
        config = {**config, "region": self._region} if self._region else dict(config)
        return {"config": config, "signer": signer} if signer else {"config": config}

    def get(self, name: str, endpoint: str | None = None, timeout: float = 10) -> Any:
        """The client that the SDK calls `oci.<name>`, such as `secrets.SecretsClient`."""
        if (name, endpoint) not in self._built:
            address = os.environ.get(ENDPOINT_VARIABLE) or endpoint
            self._built[name, endpoint] = self._build(name, address, timeout)
        return self._built[name, endpoint]

    def _build(self, name: str, endpoint: str | None, timeout: float) -> Any:
        with needs_extra("oracle"):
            import oci

        service, client = name.split(".")
        try:
            return getattr(import_module(f"oci.{service}"), client)(
                **self.credentials,
                service_endpoint=endpoint,
                timeout=timeout,
                # The SDK's own retries outlast a function, and its breaker is shared by all services.
                retry_strategy=oci.retry.NoneRetryStrategy(),
                circuit_breaker_strategy=oci.circuit_breaker.NoCircuitBreakerStrategy(),
            )
        except oci.exceptions.ClientError as error:
            raise CloudError(
                f"No usable OCI credentials were found ({type(error).__name__}). "
                "Set up ~/.oci/config, or name a file in OCI_CONFIG_FILE and a profile in OCI_CLI_PROFILE."
            ) from None


def _find_credentials() -> tuple[Mapping[str, Any], Any]:
    with needs_extra("oracle"):
        import oci

    if "OCI_RESOURCE_PRINCIPAL_VERSION" in os.environ:
        return {}, oci.auth.signers.get_resource_principals_signer()
    # Left to itself, the SDK would prefer ~/.oci/config to the file that the user named.
    file = os.environ.get("OCI_CONFIG_FILE", oci.config.DEFAULT_LOCATION)
    return oci.config.from_file(file, os.environ.get("OCI_CLI_PROFILE", oci.config.DEFAULT_PROFILE)), None


def call(request: Callable[..., T], *arguments: Any, to: str, grant: str, **options: Any) -> T:
    """Make a request that is safe to repeat. `to` says what it does, and `grant` what allows it."""
    ready = partial(request, *arguments, **options)
    return retrying(TransientError, attempts=10)(lambda: call_once(ready, to, grant))


def pages(request: Callable[..., Any], *, to: str, grant: str) -> Iterator[Any]:
    """Every item of a listing. The SDK's own pager is not used, since it retries for ten minutes."""
    following: dict[str, str] = {}
    while True:
        response = call(request, to=to, grant=grant, **following)
        yield from response.data.items
        if not response.has_next_page:
            return
        following["page"] = response.next_page


def call_once(request: Callable[[], T], to: str, grant: str) -> T:
    with needs_extra("oracle"):
        from oci.exceptions import ServiceError
        from urllib3.exceptions import HTTPError

    try:
        return request()
    except ServiceError as error:
        raise _translated(error.status, error.code, error.message, to, grant) from None
    except (OSError, HTTPError):
        raise TransientError(
            f"Could not {to}: OCI did not answer. Check the network's route to its services."
        ) from None


def _translated(status: int, code: str, message: str, to: str, grant: str) -> CloudError:
    failure = f"Could not {to} ({status} {code})"
    if status in (403, 404):
        return RefusedError(
            f"{failure}. Either it does not exist, or the grant '{grant}' is missing. "
            "A new grant can take 15 minutes to reach a function.",
            code,
        )
    if status == 429:
        return ThrottledError(f"{failure}: the service kept limiting requests. Try again later.", code)
    if status >= 500 or code in ("IncorrectState", "LockConflict"):
        return TransientError(f"{failure}: the service is busy or down. Try again later.", code)
    if status in (409, 412):
        return ConflictError(f"{failure}: others kept changing it. Try again.", code)
    return (InvalidRequestError if status == 400 else CloudError)(f"{failure}: {message}", code)
