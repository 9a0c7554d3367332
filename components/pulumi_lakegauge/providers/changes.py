"""Prints how the spec changed. Pulumi calls `diff` at each preview, and shows what it prints."""

import json

from pulumi import dynamic

from lakegauge.spec.differences import differences
from lakegauge.text import printable
from pulumi_lakegauge.providers.base import Props


class ChangesProvider(dynamic.ResourceProvider):
    def diff(self, _id: str, _olds: Props, _news: Props) -> dynamic.DiffResult:
        if lines := differences(json.loads(_olds["spec"]), json.loads(_news["spec"])):
            print("\n  ".join(["Changes to the spec:", *map(printable, lines)]), flush=True)
        return dynamic.DiffResult(changes=_olds["spec"] != _news["spec"])

    def create(self, props: Props) -> dynamic.CreateResult:
        return dynamic.CreateResult("spec", props)

    def update(self, _id: str, _olds: Props, _news: Props) -> dynamic.UpdateResult:
        return dynamic.UpdateResult(_news)
