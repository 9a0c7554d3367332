"""The rules, as a Pulumi policy pack."""

import sys
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, date, datetime
from functools import partial
from pathlib import Path
from typing import Any

from pulumi_policy import EnforcementLevel, PolicyPack, ResourceValidationPolicy, StackValidationPolicy
from pulumi_policy.proxy import UnknownValueError

from lakegauge.errors import LakegaugeError
from lakegauge_policies import RULES
from lakegauge_policies.model import UNKNOWN, Resource, Rule, Stack
from lakegauge_policies.waivers import Waivers

Report = Callable[[str, str | None], None]
"""Takes a message, and the URN of the resource that it is about, if there is one."""


def serve(waivers: Path, rules: Sequence[Rule] = ()) -> None:
    """Answer Pulumi's engine until it ends this process. `rules` are your own, beside lakegauge's."""
    all_rules = (*RULES, *rules)
    if twice := [name for name, count in Counter(rule.name for rule in all_rules).items() if count > 1]:
        sys.exit(f"There are two rules named {twice[0]}. Rename yours.")
    try:
        PolicyPack(
            "lakegauge", policies(Waivers.load(waivers, all_rules), all_rules), EnforcementLevel.MANDATORY
        )
    except LakegaugeError as error:
        sys.exit(str(error))


def policies(waivers: Waivers, rules: Sequence[Rule] = RULES) -> list[Any]:
    """Pulumi runs a stack policy after the resources are made, so only `needs_stack` rules become one."""
    today = datetime.now(UTC).date()

    def validate(rule: Rule, resources: Stack, report: Report) -> None:
        for resource in resources:
            waiver = waivers.find(rule, resource)
            if waiver and not waiver.has_expired(today):
                continue
            note = f"\nIts waiver expired on {waiver.expires}." if waiver else ""
            for fault in rule.faults(resource, resources):
                report(f"Here {fault}.\nFix: {rule.fix}{note}", resource.urn)

    def validate_resource(rule: Rule, args: Any, report: Report) -> None:
        validate(rule, [_resource(args)] if args.resource_type in rule.types else [], report)

    def validate_stack(rule: Rule, args: Any, report: Report) -> None:
        validate(rule, _stack(args), report)

    show_waived = partial(_show_waived, waivers, rules, today)
    return [
        *(
            StackValidationPolicy(rule.name, rule.why, partial(validate_stack, rule))
            if rule.needs_stack
            else ResourceValidationPolicy(rule.name, rule.why, partial(validate_resource, rule))
            for rule in rules
        ),
        StackValidationPolicy("waived", "From the waivers:", show_waived, EnforcementLevel.ADVISORY),
    ]


def _show_waived(waivers: Waivers, rules: Sequence[Rule], today: date, args: Any, report: Report) -> None:
    stack, used = _stack(args), set()
    for rule, resource in ((rule, resource) for rule in rules for resource in stack):
        if not (waiver := waivers.find(rule, resource)):
            continue
        for fault in rule.faults(resource, stack):
            used.add(waiver)
            if not waiver.has_expired(today):
                until = f" Until {waiver.expires}." if waiver.expires else ""
                report(f"{rule.name}: {fault}.\nReason: {waiver.reason}{until}", resource.urn)
    for each in waivers.waivers if stack else ():
        if each not in used and each.stack in (None, stack[0].stack):
            advice = "Delete it, or name the stack that needs it."
            report(f"The waiver of {each.rule} for {each.resource} waives nothing. {advice}", None)


def _stack(args: Any) -> Stack:
    return [
        _resource(
            one, {key: [source.urn for source in some] for key, some in one.property_dependencies.items()}
        )
        for one in args.resources
    ]


def _resource(given: Any, dependencies: Mapping[str, Sequence[str]] | None = None) -> Resource:
    return Resource(
        given.resource_type,
        given.name,
        _plain(given.props),
        given.urn,
        given.opts.protect,
        dependencies or {},
    )


def _plain(value: Any) -> Any:
    """Copy Pulumi's properties. Reading an unknown one would raise, and skip the whole rule at a preview."""

    def item(key: Any) -> Any:
        try:
            return _plain(value[key])
        except UnknownValueError:
            return UNKNOWN

    if isinstance(value, Mapping):
        return {key: item(key) for key in value}
    if isinstance(value, Sequence) and not isinstance(value, str):
        return [item(index) for index in range(len(value))]
    return value
