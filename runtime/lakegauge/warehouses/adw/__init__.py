"""Oracle Autonomous Data Warehouse, through python-oracledb."""

from lakegauge.extras import needs_extra

with needs_extra("oracle"):
    from lakegauge.warehouses.adw.login import Adw
    from lakegauge.warehouses.adw.session import AdwSession

__all__ = ["Adw", "AdwSession"]
