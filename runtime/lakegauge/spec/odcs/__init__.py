"""A data contract in the Open Data Contract Standard, version 3, as a monitor of one of its tables."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from lakegauge.errors import did_you_mean
from lakegauge.spec.documents import validate_at
from lakegauge.spec.odcs import columns, quality
from lakegauge.spec.odcs.model import (
    Contract,
    Relationship,
    SchemaObject,
    SchemaProperty,
    Server,
    ServiceLevel,
)
from lakegauge.spec.places import Place, traced
from lakegauge.spec.translation import Entry, NotEnforcedError, Promise, one_line, translated

_SECONDS = {
    "ms|milliseconds?": 0.001,
    "s|secs?|seconds?": 1,
    "m|mins?|minutes?": 60,
    "h|hrs?|hours?": 3_600,
    "d|days?": 86_400,
    "w|weeks?": 604_800,
    "y|yrs?|years?": 365 * 86_400,
}


def is_contract(document: Any) -> bool:
    return isinstance(document, dict) and document.get("kind") == "DataContract"


def monitor_of(document: Any, place: Place, choice: str, warehouse: str | None) -> Any:
    """As a monitor's file would declare it. `choice` is TABLE, TABLE@SERVER or @SERVER."""
    contract = validate_at(Contract, document, place)
    table_name, _, server_name = choice.partition("@")
    table, server = _table(contract, table_name, place), _server(contract, server_name, warehouse, place)
    translation = _Translation(contract, table, server, warehouse)
    monitor = {
        "source": translation.source(table),
        "text_columns": table.text_columns,
        "sensitive": [each.column for each in table.columns if each.is_sensitive],
        **translated(translation.promises(), place),
    }
    return traced({key: value for key, value in monitor.items() if value}, place)


def _table(contract: Contract, name: str, place: Place) -> SchemaObject:
    names = [table.name for table in contract.tables]
    if not name and len(names) == 1:
        return contract.tables[0]
    if found := contract.table(name):
        return found
    problem = f"has no table {name!r}.{did_you_mean(name, names)}" if name else "has several tables."
    raise place.error(f"the contract {problem} Name one after a #, as in FILE#{names[0]}.")


def _server(contract: Contract, name: str, warehouse: str | None, place: Place) -> Server | None:
    fitting = [each for each in contract.servers if bool(each.files) != bool(warehouse)]
    names = [each.server for each in fitting]
    if name and name not in names:
        kind = "warehouse" if warehouse else "server of files"
        raise place.error(f"the contract has no {kind} named {name!r}.{did_you_mean(name, names)}")
    fitting = [each for each in fitting if name in ("", each.server)]
    locations = {each.files or each.schema_name for each in fitting}
    if len(locations) > 1 and warehouse:
        raise place.error(f"the contract's servers have different schemas. Name one, as in FILE#@{names[0]}.")
    if len(locations) != 1:
        return None
    if variable := re.search(quality.VARIABLE, locations.pop() or ""):
        if not warehouse:
            return None  # The caller can still give the files.
        raise place.error(
            f"lakegauge fills in no variable, such as {variable[0]}. Write the server's schema out."
        )
    return fitting[0]


def _not_stored() -> Entry:
    raise NotEnforcedError("it is a formula, and no column")


@dataclass(frozen=True)
class _Translation:
    contract: Contract
    table: SchemaObject
    server: Server | None
    warehouse: str | None

    def source(self, table: SchemaObject) -> dict[str, Any] | None:
        if self.warehouse:
            schema = self.server.schema_name if self.server and "." not in table.stored_name else None
            return {"warehouse": self.warehouse, "table": ".".join(filter(None, [schema, table.stored_name]))}
        if not (self.server and self.server.files):
            return None
        path, placeholders = re.subn(r"\$?\{(model|object)\}", lambda _: table.stored_name, self.server.files)
        if len(self.contract.tables) > 1 and not placeholders:
            return None
        format = str(self.server.format).lower()
        known = {"format": format} if format in ("csv", "parquet", "delta", "iceberg") else {}
        return {"path": path, **known, "text_columns": table.text_columns}

    def promises(self) -> Iterator[Promise]:
        table = self.table
        if key := table.primary_key:
            yield "primary key", lambda: {"unique": key, "scope": "table"}
        yield from ((each.name, _not_stored) for each in table.properties if not each.is_stored)
        for each in table.columns:
            yield from ((f"{each.name} {title}", make) for title, make in columns.promises(each, key))
            for link in each.relationships:
                yield f"{each.name} relationship", partial(self._references, link, each)
            for rule in each.quality:
                yield f"{each.name} {rule.title}", partial(quality.check_of, rule, table, each)
        yield from (("relationship", partial(self._references, link, None)) for link in table.relationships)
        yield from ((rule.title, partial(quality.check_of, rule, table, None)) for rule in table.quality)
        for level in self.contract.sla_properties:
            yield from self._service_level(level)

    def _references(self, link: Relationship, owner: SchemaProperty | None) -> Entry:
        if link.type != "foreignKey":
            raise NotEnforcedError(f"its type is {one_line(link.type)}, and only a foreignKey is checked")
        keys = [(self.table, owner)] if owner else list(map(self._column, link.children))
        if not keys or any(table is not self.table for table, _ in keys):
            raise NotEnforcedError("its `from` must name columns of this table")
        children = [column for _, column in keys]
        targets = list(map(self._column, link.to))
        if not (source := self.source(targets[0][0])):
            raise NotEnforcedError(f"the contract does not say where {targets[0][0].name} is kept")
        parent = {"source": source, "column": [column.column for _, column in targets]}
        if len(children) == 1:
            return {"column": children[0].column, "references": parent, "optional": True}
        return {"references": parent | {"from": [each.column for each in children]}, "optional": True}

    def _column(self, reference: str) -> tuple[SchemaObject, SchemaProperty]:
        by_id = re.fullmatch(r"#?/?schema/([^/]+)/properties/([^/]+)", reference)
        table_name, _, name = (by_id[1], "", by_id[2]) if by_id else reference.rpartition(".")
        table = self.contract.table(table_name) if table_name else self.table
        if not (table and (column := table.find(name))):
            raise NotEnforcedError(f"{reference} is not a column in this contract")
        return table, column

    def _service_level(self, level: ServiceLevel) -> Iterator[Promise]:
        for element in (level.element or self.contract.sla_default_element or "").split(","):
            other = self.contract.table(element.strip().rpartition(".")[0] or element.strip())
            if other in (None, self.table):
                yield f"service level {level.property}", partial(self._latency, level, element.strip())

    def _latency(self, level: ServiceLevel, element: str) -> Entry:
        if level.property.lower() not in ("latency", "ly", "freshness"):
            raise NotEnforcedError("only latency is measured")
        if not element or self.contract.table(element):
            raise NotEnforcedError("it names no column. Give the dataset a fresh_within")
        seconds = next((size for unit, size in _SECONDS.items() if re.fullmatch(unit, level.unit, re.I)), 0)
        if not (seconds and re.fullmatch(r"\d{1,9}(\.\d+)?", str(level.value))):
            raise NotEnforcedError("give a number, and a unit such as h or d")
        days, rest = divmod(max(round(float(level.value) * seconds), 1), 86_400)
        return {
            "name": "latency",
            "column": self._column(element)[1].column,
            "fresh_within": f"{days}d{rest}s",
        }
