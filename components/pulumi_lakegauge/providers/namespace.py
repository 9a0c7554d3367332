"""One namespace of custom properties, through Data Catalog's API."""

import re
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any
from uuid import uuid4

import oci

from lakegauge.cloud.clients import Clients, call, pages
from lakegauge.cloud.errors import CloudError
from lakegauge.spec.properties import Property
from pulumi_lakegauge.providers.claims import Existing

_GRANT = "manage data-catalog-family"
_LABELLED_TYPES = ("dataasset", "folder", "dataentity")


class Namespace:
    def __init__(self, clients: Clients, catalog_id: str, name: str) -> None:
        self._client = clients.get("data_catalog.DataCatalogClient")
        self._catalog, self._name = catalog_id, name
        self._key = self._find(self._client.list_namespaces, name)

    def get(self, name: str) -> Existing | None:
        listing = partial(self._client.list_custom_properties, namespace_id=self._key)
        if not (key := self._key and self._find(listing, name)):
            return None
        return _existing(self._call(self._client.get_custom_property, f"read {name!r}", self._key, key))

    def create(self, wanted: Property) -> Existing:
        models = oci.data_catalog.models
        if not self._key:
            namespace = models.CreateNamespaceDetails(display_name=self._name)
            self._key = self._once(
                self._client.create_namespace, f"create {self._name!r}", namespace
            ).data.key
        details = models.CreateCustomPropertyDetails(
            display_name=wanted.name,
            description=wanted.description,
            data_type="TEXT",
            allowed_values=list(wanted.values) or None,
            is_editable=True,
            is_filterable=bool(wanted.values),
            is_shown_in_list=bool(wanted.values),
        )
        return _existing(
            self._once(self._client.create_custom_property, f"create {wanted.name!r}", self._key, details)
        )

    def update(self, name: str, changed: Existing) -> None:
        details = oci.data_catalog.models.UpdateCustomPropertyDetails(
            description=changed.description, allowed_values=list(changed.values) or None
        )
        update = partial(self._client.update_custom_property, if_match=changed.etag)
        self._call(update, f"update {name!r}", self._key, changed.key, details)

    def associate(self, name: str, existing: Existing) -> None:
        """Let data assets, folders and entities hold the property."""
        details = oci.data_catalog.models.TypeCustomPropertyDetails(custom_property_ids=[existing.key])
        for type_key in sorted(self.type_keys - existing.type_keys):
            self._once(self._client.associate_custom_property, f"associate {name!r}", type_key, details)

    @cached_property
    def type_keys(self) -> frozenset[str]:
        types = pages(
            partial(self._client.list_types, self._catalog), to="list the catalog's types", grant=_GRANT
        )
        keys = {re.sub(r"[ _]", "", one.name.lower()): one.key for one in types}
        if missing := [name for name in _LABELLED_TYPES if name not in keys]:
            raise CloudError(f"The catalog lists no type {missing[0]}, so nothing can be associated with it.")
        return frozenset(keys[name] for name in _LABELLED_TYPES)

    def _find(self, listing: Callable[..., Any], name: str) -> str | None:
        request = partial(listing, self._catalog, display_name=name, lifecycle_state="ACTIVE")
        keys = [match.key for match in pages(request, to=f"look up {name!r} in the catalog", grant=_GRANT)]
        if len(keys) > 1:
            raise CloudError(
                f"The catalog has {name!r} {len(keys)} times ({', '.join(keys)}). Rename all but one."
            )
        return keys[0] if keys else None

    def _call(self, operation: Callable[..., Any], to: str, *arguments: Any) -> Any:
        return call(lambda: operation(self._catalog, *arguments), to=f"{to} in the catalog", grant=_GRANT)

    def _once(self, operation: Callable[..., Any], to: str, *arguments: Any) -> Any:
        """Names need not be unique, so only the token keeps a retry from making a twin."""
        return self._call(partial(operation, opc_retry_token=uuid4().hex), to, *arguments)


def _existing(response: Any) -> Existing:
    found = response.data
    return Existing(
        key=found.key,
        description=found.description or "",
        values=tuple(found.allowed_values or ()),
        is_single_text=found.data_type == "TEXT" and not found.is_multi_valued,
        type_keys=frozenset(scope.type_id for scope in found.scope or ()),
        etag=response.headers.get("etag"),
    )
