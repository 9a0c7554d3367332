"""A test of one cache's route on the accounts themselves, with the values that loads tend to damage."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from secrets import token_hex

from lakegauge.cache.ledger import Ledger
from lakegauge.cache.loading import CacheLoad
from lakegauge.cache.route import Route
from lakegauge.cloud.secrets import Secrets
from lakegauge.spec import Cache, Spec
from lakegauge.warehouses import LoginGuard, Session, Warehouses
from lakegauge.warehouses.bulk import BulkLoader, SqlColumn, SqlType
from lakegauge.warehouses.bulk.columns import DOUBLE_BITS

# In the form in which they travel. Each column is filled up with NULLs.
HARD_VALUES: Mapping[SqlColumn, list[str]] = {
    SqlColumn("words", SqlType.TEXT): ["", " ", "\\N", "NULL", "a\r\nb\n", "\"'|,~c", "C:\\tmp\\", "é漢😀"],
    SqlColumn("whole", SqlType.INTEGER, 19): ["9007199254740993", "-9223372036854775808"],
    SqlColumn("exact", SqlType.DECIMAL, 38, 10): ["9999999999999999999999999999.9999999999", "-0.0000000001"],
    SqlColumn("doubles", SqlType.FLOAT, DOUBLE_BITS): ["0.30000000000000004", "1e-300", "NaN", "-inf"],
    SqlColumn("truth", SqlType.BOOLEAN): ["1", "0"],
    SqlColumn("days", SqlType.DATE): ["0001-01-01", "9999-12-31"],
    SqlColumn("clock", SqlType.TIME, scale=6): ["23:59:59.999999000"],
    SqlColumn("far", SqlType.TIMESTAMP, scale=6): [
        "0001-01-01 00:00:00.000000000",
        "9999-12-31 23:59:59.999999000",
    ],
    SqlColumn("zoned", SqlType.ZONED, scale=6): ["2024-03-10 01:30:00.123456000-08:00"],
    SqlColumn("bytes", SqlType.BINARY): ["00ff0a5c4e"],
    SqlColumn("document", SqlType.JSON): ['{"a":[1,null,"x\\ny"]}'],
}
_ROWS = max(map(len, HARD_VALUES.values())) + 1
_MEANINGS: Mapping[SqlType, Callable[[str], object]] = {
    **dict.fromkeys([SqlType.BOOLEAN, SqlType.INTEGER, SqlType.DECIMAL], Decimal),
    **dict.fromkeys([SqlType.DATE, SqlType.TIMESTAMP, SqlType.ZONED], datetime.fromisoformat),
    SqlType.FLOAT: lambda text: float(text).hex(),
    SqlType.BINARY: bytes.fromhex,
    SqlType.JSON: json.loads,
}


def send_hard_values(name: str, spec: Spec, secrets: Secrets, guard: LoginGuard | None = None) -> list[str]:
    """Load them along a declared cache's route into a scratch table, which is dropped again.

    Nothing is written in the source. Returns a line for each value that changed; ADW's turning '' into
    NULL and the loss of an offset, which a real load would refuse, are not among them.
    """
    route = Route.declared(name, spec, Warehouses(spec.warehouses, secrets, guard))
    scratch = route.table.beside(f"lakegauge_test_{token_hex(4)}")
    test = Cache(
        warehouse=route.cache.source_warehouse,
        query=" UNION ALL ".join(_row(route.source, number) for number in range(_ROWS)),
        target=f"{route.cache.target_warehouse}.{scratch}",
        prefix=route.cache.prefix,
        accept_losses={"*": ("empty", "offset")},
    )
    try:
        CacheLoad(replace(route, cache=test)).run()
        with route.target.connect() as session:
            keeps_empty = route.source.holds_empty_text and route.target.holds_empty_text
            return list(_changes(session, route.target, str(scratch), keeps_empty))
    finally:
        with route.target.connect() as session:
            if scratch.columns(session) is not None:
                scratch.drop(session)
                Ledger(session, scratch).forget()


def _row(source: BulkLoader, number: int) -> str:
    selected = [f"CAST({number} AS INTEGER) AS n"]
    for column, values in HARD_VALUES.items():
        text = source.literal(values[number]) if number < len(values) else "NULL"
        typed = f"CAST({text} AS {source.short_text})"
        selected.append(f"{source.decoded(column.type, source.stored(column), typed)} AS {column.name}")
    return f"SELECT {', '.join(selected)}{source.no_table}"


def _changes(session: Session, target: BulkLoader, table: str, keeps_empty: bool) -> Iterator[str]:
    _, *stored = target.columns(session, f"SELECT * FROM {table}")
    for (column, values), found in zip(HARD_VALUES.items(), stored, strict=True):
        name, meaning = target.quote(found.name), _MEANINGS.get(column.type, str)
        text = f"CASE WHEN {name} IS NOT NULL THEN {target.encoded(found, name)} END"
        for number, (arrived,) in enumerate(session.rows(f"SELECT {text} FROM {table} ORDER BY n")):
            sent = values[number] if number < len(values) and (values[number] or keeps_empty) else None
            if (sent and meaning(sent)) != (arrived and meaning(arrived)):
                yield f"The {column} {sent!r} arrived as {arrived!r}."
