"""Exceptions to the rules, each with a written reason."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator

from lakegauge.errors import did_you_mean
from lakegauge.spec.base import Model, matching
from lakegauge.spec.documents import read_yaml, validate
from lakegauge.spec.places import Place
from lakegauge_policies import RULES
from lakegauge_policies.model import Resource, Rule


class Waiver(Model):
    rule: str
    resource: str
    stack: str | None = None
    reason: Annotated[str, matching(r"\s*(\S+\s+){2,}\S+\s*", "give the reason in three words or more.")]
    expires: date | None = None
    """The last day on which it holds."""

    def is_for(self, rule: Rule, resource: Resource) -> bool:
        is_named = (self.rule, self.resource) == (rule.name, resource.name)
        return is_named and self.stack in (None, resource.stack)

    def has_expired(self, today: date) -> bool:
        return self.expires is not None and self.expires < today


class Waivers(Model):
    waivers: Annotated[tuple[Waiver, ...], BeforeValidator(lambda given: given or ())] = ()
    """Deleting the last one leaves the key with no value."""

    @staticmethod
    def load(path: Path, rules: Sequence[Rule] = RULES) -> "Waivers":
        loaded = validate(Waivers, read_yaml(path) or {}, str(path))
        known = [rule.name for rule in rules]
        for number, waiver in enumerate(loaded.waivers):
            if waiver.rule not in known:
                place = Place(str(path)).below("waivers", number)
                raise place.error(f"there is no rule {waiver.rule!r}.{did_you_mean(waiver.rule, known)}")
        return loaded

    def find(self, rule: Rule, resource: Resource) -> Waiver | None:
        """Of the waivers for this rule and resource, the one that expires last. It may have expired."""
        fitting = [waiver for waiver in self.waivers if waiver.is_for(rule, resource)]
        return max(fitting, key=lambda waiver: waiver.expires or date.max, default=None)
