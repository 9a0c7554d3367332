"""OCI on loopback: one HTTP server that the real SDK talks to, and the tenancy behind it."""

from lakegauge_sandbox.oci.standin import OciStandIn

__all__ = ["OciStandIn"]
