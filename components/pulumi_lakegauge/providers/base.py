"""What the providers of catalog resources share."""

from typing import Any

from pulumi import dynamic

from lakegauge.cloud.clients import Clients
from pulumi_lakegauge.providers.credentials import stack_clients

STATE_VERSION = 1

Props = dict[str, Any]


class CatalogProvider(dynamic.ResourceProvider):
    """A provider of resources that live in one `namespace` of one `catalog`. Outputs repeat the inputs."""

    clients: Clients

    def configure(self, req: dynamic.ConfigureRequest) -> None:
        self.clients = stack_clients(lambda key: req.config.get(f"oci:{key}"))

    def diff(self, _id: str, _olds: Props, _news: Props) -> dynamic.DiffResult:
        changed = [key for key, value in _news.items() if key != "__provider" and _olds.get(key) != value]
        return dynamic.DiffResult(changes=bool(changed), replaces=changed_address(_olds, _news))


def changed_address(olds: Props, news: Props) -> list[str]:
    """Which of `catalog` and `namespace` changed. The catalog ignores letter case."""
    return [key for key in ("catalog", "namespace") if olds.get(key, "").casefold() != news[key].casefold()]
