"""A source written as one piece of text, with its options behind it: `sales.csv?encoding=cp1252`."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from urllib.parse import unquote

from lakegauge.cloud.secrets import EnvironmentSecrets, Secrets
from lakegauge.errors import SpecError, did_you_mean
from lakegauge.extras import needs_extra
from lakegauge.readers.files import FileReader
from lakegauge.readers.locations import StorageOptions
from lakegauge.readers.queries import QueryReader
from lakegauge.readers.scan import Reader
from lakegauge.spec.documents import validate
from lakegauge.spec.sources import FileOptions, TableFormat, table_format
from lakegauge.warehouses import inventory

_WITH_OPTIONS = re.compile(r"(.+?)\?(\w+=[^&]*(?:&\w+=[^&]*)*)")
_LISTS = ("null_values", "as_text", "text_columns")


def reader_at(
    addresses: Sequence[str],
    options: FileOptions,
    storage_options: StorageOptions = None,
    secrets: Secrets | None = None,
) -> Reader:
    """Options behind any of the addresses hold for them all."""
    parts = list(map(_split, addresses))
    places = [place for place, _ in parts]
    given = {key: text for _, pairs in parts for key, text in pairs.items()}
    if len(places) == 1 and places[0].lower().endswith((".duckdb", ".ddb")):
        _refuse_other_options(f"{places[0]}: a DuckDB file", given, ["table"])
        return _duckdb_table(places[0], given.get("table"))
    if len(places) == 1 and (format := table_format(addresses[0], options.format) or _on_disk(places[0])):
        _refuse_other_options(
            f"{places[0]}: a table of {format.title()}", given, ["format", "region", "warehouse"]
        )
        with needs_extra(format):
            if format == "delta":
                from lakegauge.readers.tables.delta import delta_reader

                return delta_reader(places[0], given.get("region"), storage_options)
            from lakegauge.readers.tables.iceberg import IcebergReader

            return IcebergReader(places[0], given, storage_options, secrets or EnvironmentSecrets())
    typed = {
        key: text.split(",") if key in _LISTS and text != "true" else text for key, text in given.items()
    }
    declared = options.model_dump(include=set(FileOptions.model_fields))
    return FileReader(places, validate(FileOptions, declared | typed, ", ".join(places)), storage_options)


def _split(address: str) -> tuple[str, dict[str, str]]:
    found = _WITH_OPTIONS.fullmatch(address)
    if found is None or os.path.lexists(address):
        return address, {}
    pairs = (pair.split("=", 1) for pair in found[2].split("&"))
    return found[1], {key: unquote(text) for key, text in pairs}


def _refuse_other_options(subject: str, given: Iterable[str], known: Sequence[str]) -> None:
    for key in set(given) - set(known):
        raise SpecError(f"{subject} takes no {key!r}.{did_you_mean(key, known)}")


def _on_disk(place: str) -> TableFormat | None:
    """A table in a bucket must declare its format, since that decides what the function's ZIP holds."""
    if "://" not in place and Path(place, "_delta_log").expanduser().is_dir():
        return "delta"
    if "://" not in place and any(Path(place, "metadata").expanduser().glob("*.metadata.json")):
        return "iceberg"
    return None


def _duckdb_table(path: str, table: str | None) -> Reader:
    from lakegauge.warehouses.duckdb import DuckDb

    database = DuckDb(Path(path).name, path)
    if table is not None:
        return QueryReader.of_table(database, table)
    with database.connect(read_only=True) as session:
        found = inventory.tables(session)
    parts = ([it if it.isidentifier() else database.dialect.quote(it) for it in name] for name in found)
    tables = [".".join(name).removeprefix("main.") for name in parts]
    if len(tables) != 1:
        known = f" It has {', '.join(tables)}." if tables else ""
        raise SpecError(f"{path} has {len(tables)} tables. Name one, as in '{path}?table=NAME'.{known}")
    return QueryReader.of_table(database, tables[0])
