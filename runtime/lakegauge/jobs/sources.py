"""From a declared dataset to its rows."""

from lakegauge.cloud.deadline import deadline
from lakegauge.cloud.deployment import Deployment
from lakegauge.errors import SpecError
from lakegauge.readers import Reader, declared_reader
from lakegauge.spec import Dataset, InsightsMonitor, Source
from lakegauge.warehouses import Warehouse, open_warehouse


def open_warehouses(deployment: Deployment) -> dict[str, Warehouse]:
    declared = deployment.spec.warehouses
    return {name: open_warehouse(name, warehouse, deployment.secrets) for name, warehouse in declared.items()}


def config_warehouse(deployment: Deployment, dataset: Dataset) -> Warehouse | None:
    """What stands in for an ML Insights config's `auth`."""
    name = dataset.warehouse
    return open_warehouse(name, deployment.spec.warehouses[name], deployment.secrets) if name else None


def dataset_reader(deployment: Deployment, dataset: Dataset) -> Reader:
    """Its queries are cancelled when the work's time is up."""
    if isinstance(dataset.monitor, InsightsMonitor):
        from lakegauge.insights.verdicts import config_reader

        reader = config_reader(dataset.monitor.insights, config_warehouse(deployment, dataset))
    elif dataset.monitor and dataset.monitor.source:
        reader = _source_reader(deployment, dataset, dataset.monitor.source)
    else:
        raise SpecError("This dataset has nothing to read. Give it a monitor.")
    return reader.until(end) if (end := deadline()) else reader


def _source_reader(deployment: Deployment, dataset: Dataset, source: Source) -> Reader:
    spec, name = deployment.spec, source.warehouse
    if name is None:
        return declared_reader(source, {}, deployment.secrets)
    warehouse = open_warehouse(name, spec.warehouses[name], deployment.secrets)
    if dataset.after and dataset.after.lake and (table := spec.glue_table(dataset)):
        from lakegauge.glue import locate

        source = source.model_copy(
            update={"table": locate(dataset.after.lake, spec, deployment.secrets, table)}
        )
    return declared_reader(source, {name: warehouse})
