"""Which datasets are built from which, and which share a pipeline, cache, lake or warehouse."""

from collections import defaultdict
from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter

from lakegauge.spec.datasets import Dataset
from lakegauge.spec.places import InnerError


class Lineage:
    def __init__(self, datasets: Mapping[str, Dataset]) -> None:
        self._parents = {name: dataset.upstream for name, dataset in datasets.items()}
        self._children: defaultdict[str, list[str]] = defaultdict(list)
        self.followers: dict[str, list[str]] = {}
        """The datasets that depend on each subject, such as `pipeline load_dwh` or `warehouse adw`."""
        for name, dataset in datasets.items():
            for parent in dataset.upstream:
                self._children[parent].append(name)
            for subject in filter(None, (dataset.feed, dataset.source_subject)):
                self.followers.setdefault(subject, []).append(name)
        try:
            self.upstream_first = list(TopologicalSorter(self._parents).static_order())
        except CycleError as error:
            circle = error.args[1][::-1]
            reason = f"these form a circle: {' -> '.join(circle)}. Remove one step."
            raise InnerError(reason, "datasets", circle[0], "upstream") from None

    def upstream_of(self, name: str) -> list[str]:
        return _reachable(name, self._parents)

    def downstream_of(self, name: str) -> list[str]:
        return _reachable(name, self._children)

    def is_shared(self, subject: str | None) -> bool:
        return len(self.followers.get(subject or "", ())) > 1


def _reachable(start: str, links: Mapping[str, tuple[str, ...] | list[str]]) -> list[str]:
    """The nearest come first."""
    found, seen = [start], {start}
    for name in found:
        new = [each for each in dict.fromkeys(links.get(name, ())) if each not in seen]
        found += new
        seen.update(new)
    return found[1:]
