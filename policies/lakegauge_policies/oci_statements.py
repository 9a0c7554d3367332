"""Reading OCI's policy statements, and the conditions that they share with dynamic groups."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

_STATEMENT = re.compile(
    r"\s*(?:allow|admit|endorse)\s+(.+?)\s+to\s+(.+?)\s+in\s+(.+?)(?:\s+where\s+(.+?))?\s*",
    re.IGNORECASE | re.DOTALL,
)
_TOKEN = re.compile(
    r"[\s,]*+(?:(?P<group>all|any)\s*\{|(?P<end>\})|(?P<test>(?:'[^']*'|/[^/]*/|\([^)]*\)|[^,{}])+))",
    re.IGNORECASE,
)
_EQUALS_ONE_VALUE = re.compile(r"([\w.-]+)\s*=\s*'([^'*]*)'\s*")


class Statement(NamedTuple):
    """Allow SUBJECT to ACCESS in LOCATION where CONDITION. All but the condition are in lower case."""

    subject: str
    access: str
    location: str
    condition: str


def parse_statement(text: str) -> Statement | None:
    """None if the text grants nothing, or cannot be read."""
    if not (parts := _STATEMENT.fullmatch(text)):
        return None
    return Statement(parts[1].lower(), parts[2].lower(), parts[3].lower(), parts[4] or "")


def required_values(condition: str, variables: Collection[str]) -> set[str] | None:
    """The condition holds only if one of the variables has one of these values.

    None means that it can hold whatever their values are.
    """
    members = _members(_TOKEN.finditer(condition), variables)
    return members[0] if len(members) == 1 else None


def _members(tokens: Iterator[re.Match[str]], variables: Collection[str]) -> list[set[str] | None]:
    """The required values of each member of a group, up to its closing brace."""
    members: list[set[str] | None] = []
    for token in tokens:
        if token["end"]:
            break
        if token["group"]:
            inner = _members(tokens, variables)
            values = {value for member in inner for value in member or ()}
            # One member that requires nothing is enough for `any` to hold.
            is_open = token["group"].lower() == "any" and None in inner
            members.append(values if values and not is_open else None)
        else:
            test = _EQUALS_ONE_VALUE.fullmatch(token["test"])
            members.append({test[2]} if test and test[1].lower() in variables else None)
    return members
