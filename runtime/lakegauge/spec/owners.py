"""The teams that own datasets, and how each is told of trouble."""

import re
from ipaddress import ip_address
from typing import Annotated, Literal
from urllib.parse import parse_qs, urlsplit

from lakegauge.errors import SpecError
from lakegauge.spec.base import Many, Model, matching
from lakegauge.spec.clouds import Email

Service = Literal["slack", "pagerduty", "webhook"]

PAGERDUTY_EVENTS = "https://events.pagerduty.com/v2/enqueue"


class Owner(Model):
    notify: Many[Service] = ()
    """The services to alert. The address of each is the owner's secret of that name."""
    email: Many[Email] = ()
    """The addresses to alert."""
    runbook: (
        Annotated[str, matching(r"https?://[^\s<>|]{1,2000}", "give an address that starts with https://.")]
        | None
    ) = None
    """A page on what to do. Each alert links to it."""


def check_address(service: str, address: str, where: str) -> None:
    """`where` names the secret, since no message may repeat it."""
    if service == "pagerduty" and re.fullmatch(r"\w{8,64}", address):
        return
    try:
        url = urlsplit(address)
        is_safe = (
            url.port != 0
            and url.hostname
            and (url.scheme == "https" or (url.scheme == "http" and is_loopback(url.hostname)))
        )
    except ValueError:
        is_safe = False
    if service == "pagerduty" and not (is_safe and "routing_key" in parse_qs(url.query)):
        raise SpecError(
            f"{where}: give the integration key, or an address such as {PAGERDUTY_EVENTS}?routing_key=KEY."
        )
    if not is_safe or not re.fullmatch(r"[!-~]+", address):
        raise SpecError(
            f"{where}: give an address that starts with https://. Only this machine may use http://."
        )


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
