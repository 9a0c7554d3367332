"""The catalog's custom properties, and the objects that show them."""

from collections.abc import Iterable

import pulumi
from pulumi import Input, ResourceOptions, dynamic

from lakegauge.spec.properties import STANDARD_PROPERTIES, Property
from pulumi_lakegauge.providers.base import STATE_VERSION
from pulumi_lakegauge.providers.labels import LabelsProvider
from pulumi_lakegauge.providers.properties import PropertiesProvider


class CatalogProperties(dynamic.Resource, module="lakegauge", name="CatalogProperties"):
    """Properties on data assets, folders and entities. Adopted if they exist, and kept on destroy.

    A property that another `owner` holds is refused. `owner` is one word, by default the stack's full name.
    """

    def __init__(
        self,
        name: str,
        *,
        catalog_id: Input[str],
        namespace: Input[str] = "Custom Properties",
        properties: Iterable[Property] = STANDARD_PROPERTIES,
        owner: Input[str] | None = None,
        opts: ResourceOptions | None = None,
    ) -> None:
        stack = f"{pulumi.get_organization()}/{pulumi.get_project()}/{pulumi.get_stack()}"
        props = {
            "version": STATE_VERSION,
            "catalog": catalog_id,
            "namespace": namespace,
            "owner": stack if owner is None else owner,
            "properties": {
                one.name: {"description": one.description, "values": list(one.values)} for one in properties
            },
        }
        # Deleting gives up the claim on the properties, so a replacement must claim them afterwards.
        opts = ResourceOptions.merge(ResourceOptions(delete_before_replace=True), opts)
        super().__init__(PropertiesProvider(), name, props, opts)


class CatalogLabels(dynamic.Resource, module="lakegauge", name="CatalogLabels"):
    """Resets a catalog object's status to Not Known when it leaves `paths`, or on `destroy`."""

    def __init__(
        self,
        name: str,
        *,
        catalog_id: Input[str],
        namespace: Input[str] = "Custom Properties",
        paths: Iterable[str],
        opts: ResourceOptions | None = None,
    ) -> None:
        props = {
            "version": STATE_VERSION,
            "catalog": catalog_id,
            "namespace": namespace,
            "paths": sorted(set(paths)),
        }
        super().__init__(LabelsProvider(), name, props, opts)
