"""Event rules ask for particular events, and never for those that their own function causes."""

import re
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from typing import Any

from lakegauge_policies.model import UNKNOWN, Resource, Stack, known_items, of_type, rule
from lakegauge_policies.oci_iam import POLICY
from lakegauge_policies.oci_statements import parse_statement, required_values

OCI_RULE = "oci:Events/rule:Rule"
AWS_RULE = "aws:cloudwatch/eventRule:EventRule"

_PROPERTY_CHANGED = "com.oraclecloud.datacatalog.object.customproperty.update"
_OBJECT_CHANGED = [f"com.oraclecloud.objectstorage.{verb}object" for verb in ("create", "update", "delete")]
_WRITES_OBJECTS = re.compile(
    r"\b(manage|use)\s+(objects|object-family|all-resources)\b|\bobject_(create|overwrite|delete)\b"
)


def _condition(event_rule: Resource) -> Mapping[str, Any] | None:
    """OCI takes it as one document or in two parts. None while it is unknown."""
    if not event_rule.get("conditionDetails"):
        return event_rule.document("condition")
    types, data = event_rule.read("conditionDetails.eventTypes"), event_rule.document("conditionDetails.data")
    return None if types == UNKNOWN or data is None else {"eventType": types, "data": data}


@rule(
    OCI_RULE,
    AWS_RULE,
    why="A rule without a type fires on every event in its scope, and each one is a billed call.",
    fix="List the event types in full: eventType in OCI, detail-type in AWS.",
)
def event_rules_filter_by_type(event_rule: Resource, _: Stack) -> Iterator[str]:
    if event_rule.get("scheduleExpression") and not event_rule.get("eventPattern"):
        return
    in_oci = event_rule.type == OCI_RULE
    condition = _condition(event_rule) if in_oci else event_rule.document("eventPattern")
    if condition is None:
        return
    if not (types := condition.get("eventType" if in_oci else "detail-type")):
        yield "it names no event type"
    for event_type in known_items(types):
        if isinstance(event_type, Mapping) or "*" in event_type:  # AWS writes a pattern as {"prefix": …}
            yield f"its event type {event_type} is a pattern"


@rule(
    OCI_RULE,
    why="A function that receives the events of its own writes calls itself without end.",
    fix="Drop that event type, or limit the rule by bucketName to buckets that the function cannot write.",
    needs_stack=True,
)
def event_rules_cannot_loop(event_rule: Resource, stack: Stack) -> Iterator[str]:
    actions = known_items(event_rule.read("actions.action")) + known_items(event_rule.read("actions.actions"))
    condition = _condition(event_rule)
    if condition is None or not any(action.get("actionType") == "FAAS" for action in actions):
        return

    def matches(*events: str) -> bool:
        patterns = known_items(condition.get("eventType") or "*")
        return any(fnmatchcase(event, pattern) for pattern in patterns for event in events)

    if matches(_PROPERTY_CHANGED):
        yield "it calls a function when a catalog property changes"
    if matches(*_OBJECT_CHANGED):
        details = condition.get("data", {}).get("additionalDetails", {})
        buckets = known_items(details.get("bucketName")) or ["*"]
        for written in _writable_buckets(stack):
            if written is None or any(fnmatchcase(written, bucket) for bucket in buckets):
                yield f"it calls a function on changes in {written or 'a bucket'}, which this stack may write"


def _writable_buckets(stack: Stack) -> Iterator[str | None]:
    """The buckets that the stack's dynamic groups may write. None stands for any bucket."""
    for policy in of_type(stack, POLICY):
        for statement in filter(None, map(parse_statement, known_items(policy.read("statements")))):
            if "dynamic-group" in statement.subject and _WRITES_OBJECTS.search(statement.access):
                buckets = required_values(statement.condition, ["target.bucket.name"])
                yield from sorted(buckets) if buckets else [None]
