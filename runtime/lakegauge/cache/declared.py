"""Loading a cache that a spec declares."""

from datetime import datetime

from lakegauge.cache.flow import Flow, Progress
from lakegauge.cache.report import LoadReport
from lakegauge.cache.route import Route
from lakegauge.cloud.secrets import Secrets
from lakegauge.errors import SpecError, did_you_mean
from lakegauge.spec import Cache, Spec


def load_declared(
    name: str,
    spec: Spec,
    secrets: Secrets,
    *,
    load_id: str | None = None,
    deadline: datetime | None = None,
    progress: Progress | None = None,
) -> LoadReport:
    """An append is done once for each `load_id`, however often it is tried."""
    return Flow(
        Route.open(declared_cache(name, spec), spec, secrets, deadline=deadline), load_id, progress
    ).run()


def planned_sql(name: str, spec: Spec, secrets: Secrets) -> str:
    """What a load would send. It reads the columns on both sides, and writes nothing."""
    route = Route.open(declared_cache(name, spec), spec, secrets).without_keys()
    with route.target.connect() as session:
        return route.plan(session).script()


def declared_cache(name: str, spec: Spec) -> Cache:
    if name not in spec.caches:
        known = did_you_mean(name, spec.caches) or f" It has: {', '.join(spec.caches) or 'none'}."
        raise SpecError(f"The spec has no cache named {name!r}.{known}")
    return spec.caches[name]
