"""Reads the whole catalog through the real SDK, as a data consumer's tool would."""

from typing import Any

from oci.pagination import list_call_get_all_results_generator

from lakegauge_sandbox.oci.properties import shown_name
from lakegauge_sandbox.oci.tenancy import CATALOG


def browse(client: Any) -> dict[str, dict[str, str]]:
    """The custom properties of each `asset[/folder[/entity]]`."""
    shown = {}
    for asset in _all(client.list_data_assets):
        shown[asset.display_name] = _values(client.get_data_asset(CATALOG, asset.key))
        for folder in _all(client.list_folders, asset.key):
            path = f"{asset.display_name}/{folder.display_name}"
            shown[path] = _values(client.get_folder(CATALOG, asset.key, folder.key))
            for entity in _all(client.list_entities, asset.key, folder_key=folder.key):
                shown[f"{path}/{entity.display_name}"] = _values(
                    client.get_entity(CATALOG, asset.key, entity.key)
                )
    return shown


def _all(listing: Any, *keys: str, **filters: str) -> Any:
    return list_call_get_all_results_generator(listing, "record", CATALOG, *keys, **filters)


def _values(response: Any) -> dict[str, str]:
    members = response.data.custom_property_members
    return {shown_name(each.namespace_name, each.display_name): each.value for each in members if each.value}
