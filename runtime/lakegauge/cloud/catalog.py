"""Data Catalog's assets, folders and entities: found by name, and labelled without harm to the rest."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from lakegauge.cloud.clients import Clients, call, pages, retrying
from lakegauge.cloud.errors import CloudError, ConflictError, InvalidRequestError, RefusedError

_OBJECTS = "use data-catalog-data-assets"
_NAMESPACES = "read data-catalog-namespaces"
_SHORT_VALUE_BYTES = 255


class NotHarvestedError(CloudError):
    """The catalog has no object of that name yet."""


class AmbiguousNameError(CloudError):
    """The catalog has several things of that name."""


@dataclass(frozen=True)
class CatalogObject:
    kind: str
    """`data_asset`, `folder` or `entity`, as the SDK spells them."""
    keys: tuple[str, ...]
    """The data asset's key, and then the folder's or entity's."""


class Catalog:
    """Keys are looked up once, and again when they stop working or after `forget`."""

    def __init__(self, clients: Clients, catalog_id: str, namespace: str) -> None:
        self._clients, self.id, self.namespace = clients, catalog_id, namespace
        self._objects: dict[str, CatalogObject] = {}
        self._properties: dict[str, str] = {}

    def forget(self) -> None:
        self._objects, self._properties = {}, {}

    def label(self, path: str, values: Callable[[], Mapping[str, str]]) -> set[str]:
        """Make the object show `values()`, and tell which of them had to be written.

        The values are asked for after the object's etag is read, so older ones never replace newer.
        """
        return retrying(ConflictError, attempts=12)(self._label_once, path, values)

    def find(self, path: str) -> CatalogObject:
        if not (found := self._objects.get(path)):
            found = self._objects[path] = self._look_up(path)
        return found

    def name_of(self, target: CatalogObject) -> str:
        return str(self._get(target, f"the {target.kind} {target.keys[-1]}").data.display_name)

    def property_key(self, name: str) -> str:
        if not (key := self._properties.get(name)):
            key = self._properties[name] = self._look_up_property(name)
        return key

    def _label_once(self, path: str, values: Callable[[], Mapping[str, str]]) -> set[str]:
        target, current = self._fetch(path)
        shown = {each.key: each.value for each in current.data.custom_property_members or ()}
        changes = {
            name: value
            for name, value in values().items()
            if shown.get(self.property_key(name)) not in (value, _shortened(value))
        }
        if not changes:
            return set()
        try:
            self._write(path, target, current, changes)
        except InvalidRequestError:
            # Oracle states no longest value. A long detail must not keep a status out of the catalog.
            shortened = {name: _shortened(value) for name, value in changes.items()}
            if shortened == changes:
                raise
            self._write(path, target, current, shortened)
        return set(changes)

    def _write(self, path: str, target: CatalogObject, current: Any, changes: Mapping[str, str]) -> None:
        from oci.data_catalog import models

        # The other properties are sent too, in case the service replaces the whole list.
        members = {
            each.key: (each.display_name, each.namespace_name, each.value)
            for each in current.data.custom_property_members or ()
            if each.value
        }
        members |= {self.property_key(name): (name, self.namespace, value) for name, value in changes.items()}
        usages = [
            models.CustomPropertySetUsage(key=key, display_name=name, namespace_name=namespace, value=value)
            for key, (name, namespace, value) in members.items()
        ]
        details = getattr(models, f"Update{target.kind.title().replace('_', '')}Details")
        update = partial(getattr(self._client, f"update_{target.kind}"), if_match=current.headers.get("etag"))
        arguments = self.id, *target.keys, details(custom_property_members=usages)
        call(update, *arguments, to=f"update {path} in the catalog", grant=_OBJECTS)

    def _fetch(self, path: str) -> tuple[CatalogObject, Any]:
        if remembered := self._objects.get(path):
            try:
                response = self._get(remembered, path)
                if response.data.lifecycle_state not in ("DELETING", "DELETED"):
                    return remembered, response
            except RefusedError:
                pass  # It may have been harvested anew. The look-up below tells that from a missing grant.
            self.forget()
        target = self.find(path)
        return target, self._get(target, path)

    def _get(self, target: CatalogObject, name: str) -> Any:
        get = getattr(self._client, f"get_{target.kind}")
        return call(get, self.id, *target.keys, to=f"read {name} in the catalog", grant=_OBJECTS)

    def _look_up(self, path: str) -> CatalogObject:
        *above, name = path.split("/", 2)
        if not above:
            return CatalogObject("data_asset", (self._key(self._client.list_data_assets, name, path),))
        parent = self.find("/".join(above))
        asset = parent.keys[0]
        if parent.kind == "data_asset":
            kind, listing = "folder", partial(self._client.list_folders, data_asset_key=asset)
        else:
            kind = "entity"
            listing = partial(self._client.list_entities, data_asset_key=asset, folder_key=parent.keys[1])
        return CatalogObject(kind, (asset, self._key(listing, name, path)))

    def _look_up_property(self, name: str) -> str:
        try:
            namespace = self._key(self._client.list_namespaces, self.namespace, self.namespace, _NAMESPACES)
            listing = partial(self._client.list_custom_properties, namespace_id=namespace)
            return self._key(listing, name, f"the property {name}", _NAMESPACES)
        except NotHarvestedError:
            raise CloudError(
                f"The catalog has no property {name!r} in the namespace {self.namespace!r}. "
                "Run `pulumi up --refresh` to create it."
            ) from None

    def _key(self, listing: Callable[..., Any], name: str, what: str, grant: str = _OBJECTS) -> str:
        request = partial(listing, self.id, display_name=name, lifecycle_state="ACTIVE")
        matches = list(pages(request, to=f"look up {what} in the catalog", grant=grant))
        if not matches:
            raise NotHarvestedError(f"The catalog has no {what} yet.")
        if len(matches) > 1:
            listed = ", ".join(f"{match.display_name} (key {match.key})" for match in matches)
            raise AmbiguousNameError(
                f"The catalog has {len(matches)} matches for {what}: {listed}. Rename or delete all but one."
            )
        return str(matches[0].key)

    @property
    def _client(self) -> Any:
        return self._clients.get("data_catalog.DataCatalogClient")


def _shortened(value: str) -> str:
    if len(value.encode()) <= _SHORT_VALUE_BYTES:
        return value
    return value.encode()[: _SHORT_VALUE_BYTES - 3].decode(errors="ignore") + "..."
