"""OCI statements and dynamic groups are bound to particular things."""

import re
from collections.abc import Iterator

from lakegauge_policies.model import UNKNOWN, Resource, Stack, known_items, rule
from lakegauge_policies.oci_statements import Statement, parse_statement, required_values

POLICY = "oci:Identity/policy:Policy"

_PRINCIPAL_IDS = ("request.principal.id", "request.principal.compartment.id", "request.user.id")


@rule(
    POLICY,
    why="A broad grant turns one leaked credential into access to everything it covers.",
    fix="Name the resource type and the compartment, and bind any-user by request.principal.id.",
)
def oci_grants_are_bound(policy: Resource, _: Stack) -> Iterator[str]:
    for text in known_items(policy.read("statements")):
        if statement := parse_statement(text):
            yield from (f"{fault}: {text}" for fault in _too_broad(statement))
        elif not re.match(r"\s*(define|deny)\s", text, re.IGNORECASE):
            yield f"this is no statement that can be checked: {text}"


def _too_broad(statement: Statement) -> Iterator[str]:
    if "all-resources" in statement.access:
        yield "it grants all-resources"
    if re.match(r"(any-)?tenancy\b|compartment\s+id\s+ocid1\.tenancy\.", statement.location):
        yield "it covers the whole tenancy"
    anyone = re.search(r"\bany-(user|group)\b", statement.subject)
    if anyone and not required_values(statement.condition, _PRINCIPAL_IDS):
        yield f"it does not say which {anyone[0]}"


@rule(
    "oci:Identity/dynamicGroup:DynamicGroup",
    why="Whatever is created later and matches the rule gets the group's rights.",
    fix="Match by resource.id or instance.id.",
)
def dynamic_groups_are_bound(group: Resource, _: Stack) -> Iterator[str]:
    matching = group.read("matchingRule") or ""
    if matching != UNKNOWN and not required_values(matching, ("resource.id", "instance.id")):
        yield f"it matches more than named resources: {matching}"
