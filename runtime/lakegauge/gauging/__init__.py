"""From a source to its profile and measurements, and from there to a verdict."""

from lakegauge.gauging.measuring import WindowMeasurements, measure, measure_windows
from lakegauge.gauging.source import MonitoredSource

__all__ = ["MonitoredSource", "WindowMeasurements", "measure", "measure_windows"]
