"""Exceptions to the rules, each with a written reason."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator

from lakegauge.errors import did_you_mean
from lakegauge.spec.base import Model, matching
from lakegauge.spec.documents import read_yaml, validate
from lakegauge_policies import RULES
from lakegauge_policies.model import Resource, Rule


def _known_rule(name: str) -> str:
    if name not in (known := [rule.name for rule in RULES]):
        raise ValueError(f"there is no rule {name!r}.{did_you_mean(name, known)}")
    return name


class Waiver(Model):
    rule: Annotated[str, AfterValidator(_known_rule)]
    resource: str
    stack: str | None = None
    reason: Annotated[str, matching(r"\s*(\S+\s+){2,}\S+\s*", "give the reason in three words or more.")]


class Waivers(Model):
    waivers: tuple[Waiver, ...] = ()

    @staticmethod
    def load(path: Path) -> "Waivers":
        return validate(Waivers, read_yaml(path), str(path))

    def reason(self, rule: Rule, resource: Resource) -> str | None:
        for waiver in self.waivers:
            if (waiver.rule, waiver.resource) == (rule.name, resource.name) and waiver.stack in (
                None,
                resource.stack,
            ):
                return waiver.reason
        return None
