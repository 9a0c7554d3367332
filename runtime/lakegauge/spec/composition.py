"""One spec from several documents: the files of `include`, `dbt`, `defaults`, and a stack's overrides."""

import os
from collections.abc import Iterable, Iterator, Mapping
from glob import glob
from pathlib import Path
from typing import Any

from lakegauge.errors import SpecError, did_you_mean
from lakegauge.spec.base import Duration, Many, Model, Name, listed
from lakegauge.spec.datasets import Dataset
from lakegauge.spec.dbt import Dbt, datasets_of
from lakegauge.spec.declaration import Spec
from lakegauge.spec.documents import as_mapping, read_yaml, validate_at
from lakegauge.spec.layers import NULLS, Rank, merged
from lakegauge.spec.monitor import Monitor
from lakegauge.spec.monitor_files import INSIGHTS_KEYS, monitor_mapping
from lakegauge.spec.odcs import is_contract
from lakegauge.spec.places import Place, place_of, traced

Keys = dict[str, Any]
Folder = str | os.PathLike[str]

OVERRIDES = "lakegauge:overrides"

_BY_NAME = ("pipelines", "warehouses", "datasets", "caches", "lakes", "owners", "properties")


class SpecFile(Spec):
    """A lakegauge spec as it is written, before its files are put together."""

    include: Many[str] = ()
    """Other spec files, or globs. Each file's paths start from that file."""
    defaults: dict[str, Any] = {}
    """Keys of a dataset, for every dataset that does not say otherwise."""
    dbt: Dbt | None = None
    """A dbt project, whose models and sources become datasets."""


class _Defaults(Model):
    """A mapping may be only a part of what a dataset needs, so it is judged once the two are merged."""

    after: dict[str, Any] | None = None
    every: Duration | None = None
    fresh_within: Duration | None = None
    due: dict[str, Any] | None = None
    warehouse: Name | None = None
    monitor: dict[str, Any] | str | None = None
    properties: dict[str, Any] | None = None
    owner: Name | None = None


def load_spec(
    path: Folder, overrides: Mapping[str, Any] | None = None, overrides_folder: Folder = ""
) -> Spec:
    """Read a spec, and the files that it names. Paths in `overrides` start from `overrides_folder`."""
    overrides = traced(overrides, Place(OVERRIDES, os.fspath(overrides_folder)))
    return parse_spec(read_yaml(path), Path(path).parent, str(path), overrides)


def parse_spec(
    document: Any, folder: Folder = "", origin: str = "spec", overrides: Mapping[str, Any] | None = None
) -> Spec:
    place = Place(origin, os.fspath(folder))
    first = as_mapping(traced(document, place), place)
    changes = traced(overrides or {}, Place(OVERRIDES, place.folder))
    shared = _defaults(*_take("defaults", first, changes))
    spec, defaults_of = _united(_with_included(first, shared, {Path(origin).resolve()}))
    # The overrides may name another manifest, and then a dataset that comes from it.
    from_dbt = _dbt_datasets(*_take("dbt", spec, changes))
    _refuse_slips(changes, spec | {"datasets": from_dbt | spec.get("datasets", {})})

    layers = {Rank.OVERRIDE: changes, Rank.OWN: spec, Rank.DBT: {"datasets": from_dbt}}
    sections = [layer.get("datasets") or {} for layer in layers.values()]
    defaults = {}
    for name in dict.fromkeys(name for datasets in reversed(sections) for name in datasets):
        declarations = [datasets.get(name, {}) for datasets in sections]
        if all(isinstance(each, dict) for each in declarations):  # Otherwise it is removed, or refused.
            defaults[name] = _prepare_dataset(*declarations, defaults=defaults_of.get(name, shared))
    return validate_at(Spec, merged(layers | {Rank.DEFAULT: {"datasets": defaults}}), place)


def _take(section: str, spec: Keys, changes: Keys) -> tuple[Keys, Place]:
    """Take out a section that is needed before the others, with its overrides applied."""
    # The documents' own keys are moved, since they know their places.
    own, override = ({key: each.pop(key) for key in [*each] if key == section} for each in (spec, changes))
    taken = merged({Rank.OVERRIDE: override, Rank.OWN: own})
    place = place_of(section, taken)
    return as_mapping(taken.get(section) or {}, place), place


def _with_included(file: Keys, defaults: Keys, seen: set[Path]) -> Iterator[tuple[Keys, Keys]]:
    """The file and those that it includes, each with the defaults for its datasets."""
    place, patterns = place_of("include", file), listed(file.pop("include", None) or [])
    if not (isinstance(patterns, list) and all(isinstance(each, str) for each in patterns)):
        raise place.error("give a list of files, such as [teams/*.yaml].")
    yield file, defaults
    for pattern in patterns:
        if not (matches := sorted(glob(pattern, root_dir=Path(place.folder), recursive=True))):  # noqa: PTH207
            raise place.error(f"no file matches {pattern}.")
        for path in (Path(place.folder, match) for match in matches):
            if path.resolve() in seen or path.is_dir():
                continue
            seen.add(path.resolve())
            top = Place(str(path), str(path.parent))
            included = as_mapping(traced(read_yaml(path) or {}, top), top)
            layers = {Rank.OWN: _defaults(*_take("defaults", included, {})), Rank.DEFAULT: defaults}
            yield from _with_included(included, merged(layers, "defaults."), seen)


def _united(files: Iterable[tuple[Keys, Keys]]) -> tuple[Keys, dict[str, Keys]]:
    """The files as one spec, and the defaults for each of its datasets."""
    spec: Keys = {}
    defaults_of: dict[str, Keys] = {}
    for file, defaults in files:
        for section, value in file.items():
            if section in _BY_NAME:
                _add_once(spec.setdefault(section, {}), as_mapping(value or {}, place_of(section)))
            else:
                _add_once(spec, {section: value})
        defaults_of |= dict.fromkeys(file.get("datasets") or (), defaults)
    return spec, defaults_of


def _add_once(declared: Keys, more: Keys) -> None:
    if repeated := next((key for key in more if key in declared), None):
        first, second = place_of(repeated, declared), place_of(repeated)
        raise SpecError(f"{second.line}: {second.path} is also declared in {first.line}. Keep one of them.")
    declared.update(more)


def _defaults(section: Keys, place: Place) -> Keys:
    for key in section:
        if key in Dataset.model_fields and key not in _Defaults.model_fields:
            raise place_of(key).error("this is one dataset's own, and cannot have a default.")
    validate_at(_Defaults, section, place)
    _open_monitor(section, warehouse=None)
    return section


def _dbt_datasets(section: Keys, place: Place) -> Keys:
    if not section:
        return {}
    usual = traced({"manifest": Dbt.model_fields["manifest"].default}, place)  # It is beside this section.
    return datasets_of(validate_at(Dbt, merged({Rank.OWN: section, Rank.DEFAULT: usual}), place))


def _prepare_dataset(override: Keys, own: Keys, from_dbt: Keys, *, defaults: Keys) -> Keys:
    """Turn each layer's monitor into a mapping, so that they merge. Gives the defaults that fit."""
    if (from_dbt | own | override).get("monitor") in NULLS:
        return {key: value for key, value in defaults.items() if key not in ("every", "monitor")}
    dbt_source = from_dbt.get("monitor", {}).get("source", {})
    warehouse = (defaults | dbt_source | own | override).get("warehouse") or None
    if isinstance(override.get("monitor"), str) or is_contract(override.get("monitor")):
        for layer in (own, from_dbt):  # A whole monitor replaces the spec's.
            layer.pop("monitor", None)
    for layer in (override, own):
        _open_monitor(layer, warehouse)
    _refuse_other_kind(override.get("monitor"), own.get("monitor") or from_dbt.get("monitor"))
    return defaults


def _refuse_other_kind(patch: Any, monitor: Any) -> None:
    """A monitor and an ML Insights config share no key, so a patch of one would silently drop the other."""
    if isinstance(patch, dict) and isinstance(monitor, dict):
        is_config = not INSIGHTS_KEYS.isdisjoint(monitor)
        foreign = Monitor.model_fields if is_config else INSIGHTS_KEYS
        if key := next((key for key in patch if key in foreign), None):
            kind = "an ML Insights config" if is_config else "a monitor"
            raise place_of(key).error(f"{kind} has no such key. To replace it whole, give a file's name.")


def _open_monitor(dataset: Keys, warehouse: str | None) -> None:
    if monitor := dataset.get("monitor"):
        place = place_of("monitor", dataset)
        try:
            dataset["monitor"] = monitor_mapping(monitor, place, warehouse)
        except SpecError as error:
            raise place.error(str(error)) if isinstance(monitor, str) else error from None


def _refuse_slips(changes: Keys, spec: Keys) -> None:
    """A misspelt name would add a new part, and leave the one that was meant as it is."""
    if "include" in changes:
        raise place_of("include", changes).error(
            "this cannot be overridden. Give the stack its own spec file."
        )
    for section in (key for key in changes if key in _BY_NAME):
        declared = spec.get(section, {})
        for name, patch in as_mapping(changes[section] or {}, place_of(section)).items():
            advice = did_you_mean(str(name), declared, cutoff=0.8)
            if name not in declared and (not patch or (advice and not _stands_alone(patch))):
                raise place_of(name).error(f"the spec declares no such name.{advice}")


def _stands_alone(part: Any) -> bool:
    """Whether this is a whole declaration, so that a name like another's was meant."""
    match part:
        case {"kind": _} | {"catalog": _} | {"target": _} | {"task": _} | {"tables": _}:
            return True
        case {"monitor": str() | {"source": _}}:
            return True
    return False
