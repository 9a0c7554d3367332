"""Custom properties: made or adopted, extended, and never deleted."""

from collections.abc import Iterator
from dataclasses import replace

from pulumi import dynamic
from pulumi.runtime.rpc import UNKNOWN

from lakegauge.errors import LakegaugeError, SpecError
from lakegauge.spec.properties import Property
from pulumi_lakegauge.providers import claims
from pulumi_lakegauge.providers.base import CatalogProvider, Props, changed_address
from pulumi_lakegauge.providers.namespace import Namespace


class PropertiesProvider(CatalogProvider):
    def check(self, _olds: Props, _news: Props) -> dynamic.CheckResult:
        """Runs at a preview too, so an edit that the catalog cannot make is refused before any update."""
        try:
            objections = list(filter(None, self._objections(_olds, _news)))
        except LakegaugeError as error:
            objections = [str(error)]
        return dynamic.CheckResult(_news, [dynamic.CheckFailure("", text) for text in objections[:1]])

    def create(self, props: Props) -> dynamic.CreateResult:
        self._create_or_adopt({}, props)
        return dynamic.CreateResult(props["namespace"], props)

    def update(self, _id: str, _olds: Props, _news: Props) -> dynamic.UpdateResult:
        kept = _declared(_news).keys() if _olds["owner"] == _news["owner"] else set()
        self._release(_olds, _declared(_olds).keys() - kept)
        self._create_or_adopt(_declared(_olds), _news)
        return dynamic.UpdateResult(_news)

    def read(self, id_: str, props: Props) -> dynamic.ReadResult:
        """Drop from the state each property that someone changed, so that the next update restores it."""
        namespace = self._namespace(props)

        def is_as_declared(wanted: Property) -> bool:
            found = namespace.get(wanted.name)
            return (
                found is not None
                and found == claims.adopted(found, wanted, props["owner"], None)
                and found.type_keys >= namespace.type_keys
            )

        kept = {
            name: props["properties"][name] for name, one in _declared(props).items() if is_as_declared(one)
        }
        return dynamic.ReadResult(id_, {**props, "properties": kept})

    def delete(self, _id: str, _props: Props) -> None:
        self._release(_props, set(_declared(_props)))

    def _objections(self, olds: Props, news: Props) -> Iterator[str | None]:
        if UNKNOWN in (news["catalog"], news["namespace"], news["owner"]):
            return
        before = {} if changed_address(olds, news) else _declared(olds)
        namespace = self._namespace(news)
        for name, wanted in _declared(news).items():
            if name in before:
                yield claims.objection_to_edit(before[name], wanted)
            elif found := namespace.get(name):
                yield claims.objection_to_adopting(found, wanted, news["owner"])

    def _create_or_adopt(self, before: dict[str, Property], props: Props) -> None:
        namespace, owner = self._namespace(props), props["owner"]
        for name, wanted in _declared(props).items():
            found = namespace.get(name)
            if found is None:
                found = namespace.create(
                    replace(wanted, description=claims.with_claim(wanted.description, owner))
                )
            elif objection := claims.objection_to_adopting(found, wanted, owner):
                raise SpecError(objection)
            elif (changed := claims.adopted(found, wanted, owner, before.get(name))) != found:
                namespace.update(name, changed)
            namespace.associate(name, found)

    def _release(self, props: Props, names: set[str]) -> None:
        """Remove the stack's claim. Deleting a property would delete its value on every object."""
        namespace = self._namespace(props)
        for name in sorted(names):
            if (found := namespace.get(name)) and found.owner == props["owner"]:
                namespace.update(name, found.released())

    def _namespace(self, props: Props) -> Namespace:
        return Namespace(self.clients, props["catalog"], props["namespace"])


def _declared(props: Props) -> dict[str, Property]:
    return {
        name: Property(name, given["description"], tuple(given["values"]))
        for name, given in props["properties"].items()
    }
