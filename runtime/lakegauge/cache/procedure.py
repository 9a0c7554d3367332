"""`load`, which takes the arguments of Denodo's CLOUD_CACHE_LOAD_BYPASS, by their names or in their order."""

from typing import Any

from lakegauge.cache.loading import CacheLoad, Progress
from lakegauge.cache.report import LoadReport
from lakegauge.cache.route import Route
from lakegauge.cloud.aws import AwsKeys
from lakegauge.cloud.deployment import SpecLike, open_deployment
from lakegauge.cloud.secrets import Secrets
from lakegauge.errors import SpecError
from lakegauge.spec import Cache
from lakegauge.spec.documents import validate
from lakegauge.warehouses import Warehouses

_OPTIONS = {"mode", "audit", "accept_losses", "adopt", "allow_empty", "change_columns"}


def load(
    database_name: str | None = None,
    data_source_name: str | None = None,
    view_name: str | None = None,
    query_conditions: str | None = None,
    invalidate_before_loading: bool | None = None,
    bucket_name: str | None = None,
    aws_access_key_id: str | None = None,
    aws_secret_access_key: str | None = None,
    object_prefix: str | None = None,
    region: str | None = None,
    max_file_size: float | None = None,
    *,
    cache: str,
    spec: SpecLike | None = None,
    secrets: Secrets | None = None,
    aws_session_token: str | None = None,
    load_id: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> LoadReport:
    """Fill `cache` (WAREHOUSE.SCHEMA.TABLE) from a view, or a table, of the warehouse `data_source_name`.

    `spec` declares the warehouses; by default it is the one that LAKEGAUGE_SPEC names. `options` are those
    of a declared cache: mode, audit, accept_losses, adopt, allow_empty and change_columns.
    """
    if unknown := options.keys() - _OPTIONS:
        raise SpecError(
            f"load() has no argument {min(unknown)!r}. Its options are {', '.join(sorted(_OPTIONS))}."
        )
    if not (data_source_name and view_name and bucket_name):
        raise SpecError("load() needs data_source_name, view_name and bucket_name.")
    declaration = {
        "source": _source(database_name, data_source_name, view_name),
        "target": cache,
        "where": (query_conditions or "").strip() or None,
        "bucket": bucket_name,
        "prefix": object_prefix or "",
        "region": region or None,
        "max_file_size": max_file_size,
        **options,
        "mode": _mode(invalidate_before_loading, options.get("mode")),
    }
    keys = _keys(aws_access_key_id, aws_secret_access_key, aws_session_token)
    deployment = open_deployment(spec)
    warehouses = Warehouses(deployment.spec.warehouses, secrets or deployment.secrets)
    route = Route.open(validate(Cache, declaration, "load()", ""), warehouses, keys)
    return CacheLoad(route, load_id, progress).run()


def _source(database: str | None, data_source: str, view: str) -> str:
    """A view's database is its schema. A data source needs none, since a spec names each warehouse once."""
    if "." not in "".join(view.split('"')[::2]):
        if not database:
            raise SpecError("view_name has no database. Write it as DATABASE.VIEW, or give database_name.")
        view = f"{database}.{view}"
    return f"{data_source.rpartition('.')[2]}.{view}"


def _mode(invalidate: object, mode: str | None) -> str:
    if not isinstance(invalidate, bool):
        raise SpecError("invalidate_before_loading must be True or False.")
    if mode and (mode == "append") == invalidate:
        raise SpecError(f"mode {mode} contradicts invalidate_before_loading={invalidate}.")
    return mode or ("replace" if invalidate else "append")


def _keys(key: str | None, secret: str | None, token: str | None) -> AwsKeys | None:
    if key and secret:
        return AwsKeys(key, secret, token or None)
    if key or secret or token:
        raise SpecError("Give both aws_access_key_id and aws_secret_access_key, or neither to use roles.")
    return None
