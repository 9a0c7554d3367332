"""Posting JSON to an address that is a secret, and so appears in no error."""

import json
import time
from base64 import b64encode
from collections.abc import Mapping
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.parse import unquote, urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from lakegauge.cloud.clients import retrying
from lakegauge.cloud.errors import CloudError, TransientError
from lakegauge.deadline import seconds_left

_SECONDS_PER_TRY = 5


class RejectedError(CloudError):
    """The service answered, and will not take this message."""


class BadMessageError(RejectedError):
    """The service finds fault with the message itself, so it may still take the next one."""


class _NoRedirects(HTTPRedirectHandler):
    """urllib would follow one with a GET and no body, and the message would pass for delivered."""

    def redirect_request(self, *_: object) -> None:
        return None


def post_json(
    address: str, message: Mapping[str, object], *, to: str, headers: Mapping[str, str] | None = None
) -> None:
    """`to` says what the request does. A service that is busy or silent is tried a few times."""
    url = urlsplit(address)
    sent = {"Content-Type": "application/json", "User-Agent": "lakegauge", **(headers or {})}
    login, _, host = url.netloc.rpartition("@")
    if login:
        sent["Authorization"] = f"Basic {b64encode(unquote(login).encode()).decode()}"
    request = Request(url._replace(netloc=host).geturl(), json.dumps(message).encode(), sent)
    retrying(TransientError, attempts=5)(_post_once, request, to)


def _post_once(request: Request, to: str) -> None:
    seconds = max(0.1, min(_SECONDS_PER_TRY, seconds_left()))
    try:
        build_opener(_NoRedirects).open(request, timeout=seconds).close()
    except HTTPError as error:
        error.close()
        failure, pause = f"Could not {to}: the answer was {error.code}.", error.headers.get("Retry-After", "")
        if error.code in (400, 413, 422):
            raise BadMessageError(f"{failure} Check its address.") from None
        if error.code != 429 and error.code < 500:
            raise RejectedError(f"{failure} Check its address.") from None
        if pause.isdigit():
            if int(pause) >= min(seconds_left(), 60):
                raise CloudError(f"{failure} It asks for a pause of {pause} s.") from None
            time.sleep(int(pause))
        raise TransientError(failure) from None
    except (OSError, HTTPException, ValueError):
        raise TransientError(f"Could not {to}: there was no answer.") from None
