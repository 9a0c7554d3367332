"""The sixty metrics of ML Insights, each a reading of states that one scan computes."""

from lakegauge.insights.metrics import drift, labels, numbers, regression, scores, tables, times, values
from lakegauge.insights.metrics.definition import InsightsMetric

METRICS = {
    metric.name: metric
    for table in (values, numbers, times, drift, tables, regression, labels, scores)
    for metric in vars(table).values()
    if isinstance(metric, InsightsMetric)
}
