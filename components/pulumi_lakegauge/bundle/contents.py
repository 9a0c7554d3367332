"""What goes into the ZIP, and what stays out to keep it under OCI's limit."""

import re

from lakegauge.spec import InsightsMonitor, Monitor, Spec
from lakegauge.spec.declaration import Engine
from pulumi_lakegauge.uses import declared_monitors, reads_from_aws, source_urls, table_formats

_ALWAYS = {"cronsim", "fdk", "filelock", "jinja2", "oci", "pydantic", "pyyaml", "tenacity", "tzdata"}
_TO_READ_DATA = {"cryptography", "fsspec", "numpy", "pyarrow", "rich", "sqlglot"}

_READER_OF_FORMAT = {"delta": "deltalake", "iceberg": "pyiceberg"}

NEVER_IMPORTED = ("cython", "pbr", "pytest", "pytest-asyncio", "wheel")
"""The FDK declares the tools that build and test it as dependencies."""

OCI_SERVICES = ("data_catalog", "functions", "monitoring", "object_storage", "ons", "secrets")
_OCI_CORE = ("_vendor", "auth", "circuit_breaker", "dns", "pagination", "retry", "work_requests")
_AWS_SERVICES = ("glue", "s3", "signin", "sso", "sso-oidc", "sts")

_LEFT_OUT = re.compile(
    "|".join(
        [
            rf"oci/(?!({'|'.join(OCI_SERVICES + _OCI_CORE)})/)[^/]+/.*",
            rf"botocore/data/(?!({'|'.join(_AWS_SERVICES)})/)[^/]+/.*",
            r"pyarrow/(include/.*|[^/]*flight[^/]*)",
            r"(fdk|numpy|pandas|pyarrow)/(.*/)?tests/.*",
            r".*\.(a|c|cc|cpp|h|hpp|pxd|pxi|pyc|pyi|pyx)",
            # These differ with the machine that installed them.
            r"bin/.*|\.lock|[^/]+\.dist-info/(INSTALLER|RECORD|REQUESTED|direct_url\.json|uv_.*)",
        ]
    )
)


def libraries(spec: Spec) -> list[str]:
    """The distributions that the function imports when it serves this spec."""
    monitors = declared_monitors(spec)
    # `doctor` also signs in to a warehouse that nothing uses yet.
    needed = _ALWAYS | {warehouse.driver for warehouse in spec.warehouses.values()}
    if monitors or spec.warehouses:
        needed |= _TO_READ_DATA
    if source_urls(spec):
        needed |= {"duckdb", "s3fs"} if reads_from_aws(spec) else {"duckdb"}
    needed |= {_READER_OF_FORMAT[format] for format in table_formats(spec)}
    own_monitors = [monitor for monitor in monitors if isinstance(monitor, Monitor)]
    if any(isinstance(monitor, InsightsMonitor) for monitor in monitors):
        needed |= {"jmespath", "pandas"}
    if any(check.reconcile for monitor in own_monitors for check in monitor.checks):
        needed |= {"duckdb"}  # it totals a window's rows, even those of a warehouse
    if any(monitor.learn and monitor.learn.holidays for monitor in own_monitors):
        needed |= {"holidays"}
    if spec.caches:
        needed |= {"boto3", "s3fs"} if "duckdb" in needed else {"boto3"}
    if isinstance(spec.engine, Engine):
        needed |= {"dask", "distributed"}
    return sorted(needed)


def is_shipped(path: str) -> bool:
    """Whether a file of an installed library goes into the ZIP."""
    return not _LEFT_OUT.fullmatch(path)
