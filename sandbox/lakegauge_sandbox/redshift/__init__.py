"""Redshift on loopback: PostgreSQL, behind a proxy that serves UNLOAD and COPY."""

from lakegauge_sandbox.redshift.server import RedshiftStandIn

__all__ = ["RedshiftStandIn"]
