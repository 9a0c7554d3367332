"""Snowflake on loopback: fakesnow, with logins that are checked and a COPY INTO that is strict."""

from lakegauge_sandbox.snowflake.server import SnowflakeStandIn
from lakegauge_sandbox.snowflake.stages import EXTERNAL_ID, PRINCIPAL

__all__ = ["EXTERNAL_ID", "PRINCIPAL", "SnowflakeStandIn"]
