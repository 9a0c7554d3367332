"""Tries everything that a deployment relies on. The errors that it meets already say how to fix them."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import Literal, NamedTuple

from lakegauge.cloud.catalog import Catalog, NotHarvestedError
from lakegauge.cloud.functions import Invoker
from lakegauge.errors import LakegaugeError
from lakegauge.jobs.loop import Loop
from lakegauge.log import describe_error
from lakegauge.publish.channels import Channel, Webhook
from lakegauge.publish.metrics import DataPoint
from lakegauge.status.record import Alert

WALLET_NOTICE = timedelta(days=60)

_SCRATCH_KEY = "doctor.txt"

Trial = tuple[str, Callable[[], object]]


class Diagnosis(NamedTuple):
    subject: str
    status: Literal["ok", "warning", "failed"]
    advice: str = ""


class _NotYetError(LakegaugeError):
    """Nothing is broken today."""


def diagnose(loop: Loop, *, alert: bool = False, retry_logins: bool = False) -> list[Diagnosis]:
    """`alert` also sends a test alert. `retry_logins` tries credentials that a warehouse has refused."""
    for name in loop.spec.warehouses if retry_logins else ():
        loop.logins.allow_retry(name)
    trials = [*_of_secrets(loop), *_of_services(loop, alert), *_of_catalog(loop), *_of_data(loop)]
    if loop.detach:
        trials.append(("calling the function", partial(loop.detach, {"ping": True})))
    diagnoses = [_try(loop, subject, trial) for subject, trial in trials]
    loop.publish()  # A refused login raises an alert.
    return diagnoses


def diagnose_from_function(loop: Loop, function: str, *, alert: bool, retry_logins: bool) -> list[Diagnosis]:
    """The function has other rights and another network than this machine."""
    answer = Invoker(loop.services.clients, function).ask(
        {"doctor": True, "alert": alert, "retry_logins": retry_logins}
    )
    return [Diagnosis(**each) for each in answer["exams"]]


def _try(loop: Loop, subject: str, trial: Callable[[], object]) -> Diagnosis:
    loop.progress(subject)
    try:
        trial()
    except _NotYetError as notice:
        return Diagnosis(subject, "warning", str(notice))
    except Exception as error:
        return Diagnosis(subject, "failed", describe_error(error))
    return Diagnosis(subject, "ok")


def _of_secrets(loop: Loop) -> Iterator[Trial]:
    deployment = loop.services.deployment
    for owner, keys in deployment.manifest.secrets.items() if deployment.manifest else ():
        for key in keys:
            yield f"secret {owner}.{key}", partial(deployment.secrets.get, owner, key)


def _of_services(loop: Loop, alert: bool) -> Iterator[Trial]:
    services = loop.services
    scratch = _SCRATCH_KEY, b"Written by lakegauge doctor.", "text/plain"
    yield "writing records", partial(services.store.write, *scratch)
    if services.monitoring:
        yield "posting metrics", partial(services.monitoring.post, [DataPoint("Doctor", 1)])
    key, title = f"doctor/{loop.now():%FT%T}", "A test from lakegauge doctor"
    test = Alert(key, title, ("Alerts arrive.",), subject="doctor", severity="warning")
    for name, channel in services.channels.items() if alert else ():
        yield f"sending alerts by {name}", partial(_send_test, channel, test)


def _send_test(channel: Channel, alert: Alert) -> None:
    channel.send(alert)
    if isinstance(channel, Webhook) and channel.service == "pagerduty":  # Or its incident would stay open.
        channel.send(replace(alert, severity="recovered"))


def _of_catalog(loop: Loop) -> Iterator[Trial]:
    paths = [dataset.catalog for dataset in loop.spec.datasets.values() if dataset.catalog]
    if catalog := loop.services.catalog:
        catalog.forget()
        for name in loop.spec.catalog_properties:
            yield f"property {name}", partial(catalog.property_key, name)
        for path in paths:
            yield f"catalog {path}", partial(_find, catalog, path)
    elif paths:
        advice = "Its names are tried only for a deployed stack. Give the stack's `spec_url` as --spec."
        yield "catalog", partial(_notice, advice)


def _of_data(loop: Loop) -> Iterator[Trial]:
    deployment, spec = loop.services.deployment, loop.spec
    for name, warehouse in spec.warehouses.items():
        # A stack needs no secrets for a warehouse that nothing uses.
        if not deployment.manifest or name in deployment.manifest.secrets:
            yield f"warehouse {name}", partial(_log_in, loop, name)
            if "wallet_password" in warehouse.other_secrets:
                yield f"wallet of {name}", partial(_check_expiry, loop, name)
    for name, dataset in spec.datasets.items():
        yield f"dataset {name}", partial(_read, loop, name)
        for rule in getattr(dataset.monitor, "not_enforced", ()):
            yield f"dataset {name}", partial(_notice, f"Not enforced: {rule}.")
    for name in spec.lakes:
        yield f"lake {name}", partial(_list_lake, loop, name)
    for name in spec.caches:
        yield f"cache {name}", partial(_send_hard_values, loop, name)


def _find(catalog: Catalog, path: str) -> None:
    try:
        catalog.name_of(catalog.find(path))
    except NotHarvestedError as absent:
        raise _NotYetError(f"{absent} Harvest it, or correct the dataset's `catalog`.") from None


def _notice(advice: str) -> None:
    raise _NotYetError(advice)


def _log_in(loop: Loop, name: str) -> None:
    with loop.warehouses[name].connect(read_only=True):
        pass


def _check_expiry(loop: Loop, name: str) -> None:
    if (expiry := loop.warehouses[name].expires_at()) and expiry < loop.now() + WALLET_NOTICE:
        raise _NotYetError(
            f"Its certificate is valid until {expiry:%F}. Download a new wallet, and deploy it."
        )


def _read(loop: Loop, name: str) -> None:
    loop.records.dataset(name).read()
    if loop.dataset(name).monitor:
        from lakegauge.jobs.sources import dataset_reader

        dataset_reader(loop, name).probe()


def _list_lake(loop: Loop, name: str) -> None:
    from lakegauge.glue.link import open_link

    with open_link(name, loop.spec, loop.warehouses) as link:
        link.require_connected()
        link.scope(link.inventory())


def _send_hard_values(loop: Loop, name: str) -> None:
    from lakegauge.cache.hard_values import send_hard_values

    if changes := send_hard_values(name, loop.spec, loop.warehouses.secrets, loop.logins):
        raise LakegaugeError(f"{' '.join(changes)} Keep columns of these kinds out of this cache.")
