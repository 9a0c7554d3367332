"""When a stack may take over a catalog property, and what the property then becomes.

A catalog has no field for an owner, so the claim is the last sentence of the property's description.
"""

import re
from dataclasses import dataclass, replace

from lakegauge.spec.properties import Property

_CLAIM = re.compile(r"\s*Kept by the lakegauge stack (\S+)\.\s*$")


@dataclass(frozen=True)
class StoredProperty:
    key: str
    description: str
    values: tuple[str, ...]
    is_single_text: bool
    type_keys: frozenset[str]
    etag: str | None = None

    @property
    def owner(self) -> str | None:
        return claim[1] if (claim := _CLAIM.search(self.description)) else None

    def released(self) -> "StoredProperty":
        return replace(self, description=_CLAIM.sub("", self.description))


def objection_to_edit(old: Property, new: Property) -> str | None:
    """Why Data Catalog cannot make this edit, if it cannot. A new property would lose all values."""
    if bool(old.values) != bool(new.values):
        return f"{new.name!r} cannot change between a list of values and free text. Declare a new property."
    if removed := [value for value in old.values if value not in new.values]:
        return (
            f"{new.name!r} cannot lose the value {removed[0]!r}: Data Catalog only adds values. Put it back."
        )
    return None


def objection_to_adopting(existing: StoredProperty, wanted: Property, owner: str) -> str | None:
    """Why this stack cannot take over the property, if it cannot."""
    advice = "Give this stack another oci.catalog_namespace."
    if existing.owner not in (None, owner):
        return (
            f"{wanted.name!r} belongs to the stack {existing.owner}. {advice} "
            "If that stack is gone, delete the last sentence of the property's description."
        )
    if not existing.is_single_text:
        return f"{wanted.name!r} exists, but does not hold one plain text, and that cannot change. {advice}"
    if existing.values and not wanted.values:
        return f"{wanted.name!r} exists with a list of values, but must take any text. {advice}"
    return None


def with_claim(description: str, owner: str) -> str:
    return f"{description} Kept by the lakegauge stack {owner}.".lstrip()


def adopted(
    existing: StoredProperty, wanted: Property, owner: str, declared_before: Property | None
) -> StoredProperty:
    """The property once this stack owns it. It keeps its values, and a description that others wrote."""
    description = existing.released().description
    if not description or (declared_before and description == declared_before.description):
        description = wanted.description
    values = tuple(dict.fromkeys(existing.values + wanted.values)) if existing.values else ()
    return replace(existing, description=with_claim(description, owner), values=values)
