"""The function's ZIP: the installed lakegauge, and the locked wheels that a spec needs."""

from pulumi_lakegauge.bundle.archive import HANDLER, Bundle, build_bundle
from pulumi_lakegauge.bundle.platforms import Platform, PlatformName

__all__ = ["HANDLER", "Bundle", "Platform", "PlatformName", "build_bundle"]
