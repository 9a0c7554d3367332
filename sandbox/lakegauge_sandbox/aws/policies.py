"""What IAM policy documents allow. A part of the grammar that is not known here is an error."""

import json
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from typing import Any

Statement = Mapping[str, Any]

_KNOWN_PARTS = {"Sid", "Effect", "Action", "Resource", "Principal", "Condition"}


def permits(documents: Iterable[str], action: str, resource: str, context: Mapping[str, str]) -> bool:
    """Whether the policies of a user or role allow the action on the resource."""
    return _decide(
        statement
        for statement in _statements(documents, action, context)
        if _matches(resource, statement["Resource"])
    )


def trusts(document: str, principal: str, external_id: str | None) -> bool:
    """Whether a role's trust policy lets a service or an ARN assume it."""
    context = {"sts:ExternalId": external_id} if external_id else {}
    return _decide(
        statement
        for statement in _statements([document], "sts:AssumeRole", context)
        if any(principal in _listed(names) for names in statement["Principal"].values())
    )


def _decide(statements: Iterable[Statement]) -> bool:
    return {statement["Effect"] for statement in statements} == {"Allow"}


def _statements(documents: Iterable[str], action: str, context: Mapping[str, str]) -> Iterable[Statement]:
    for document in documents:
        for statement in _listed(json.loads(document)["Statement"]):
            if unknown := statement.keys() - _KNOWN_PARTS:
                raise NotImplementedError(f"The stand-in does not evaluate {sorted(unknown)}.")
            if _matches(action, statement["Action"]) and _holds(statement.get("Condition", {}), context):
                yield statement


def _holds(condition: Mapping[str, Mapping[str, Any]], context: Mapping[str, str]) -> bool:
    tests = {"StringLike": _matches, "StringEquals": _equals}
    return all(
        key in context and tests[operator](context[key], wanted)
        for operator, keys in condition.items()
        for key, wanted in keys.items()
    )


def _matches(value: str, patterns: Any) -> bool:
    return any(fnmatchcase(value, pattern.replace("[", "[[]")) for pattern in _listed(patterns))


def _equals(value: str, wanted: Any) -> bool:
    return value in _listed(wanted)


def _listed(one_or_many: Any) -> list[Any]:
    return one_or_many if isinstance(one_or_many, list) else [one_or_many]
