"""Ways to spoil a load. Each takes a table and a random generator, and picks its own column."""

import pyarrow as pa
import pyarrow.compute as pc

from tests.benchmarks.daily_loads import CALENDAR

SWAPS = [
    *[("origin", "dest"), ("air_time", "distance"), ("hour", "minute"), ("carrier", "tailnum")],
    *[("temp", "pressure"), ("store", "product"), ("quantity", "amount")],
]
FEEDS = {"origin": ["EWR", "JFK", "LGA"], "store": ["NORTH", "SOUTH", "WEB"]}


def number(kind):
    return pa.types.is_integer(kind) or pa.types.is_floating(kind)


def put(load, name, values):
    return load.set_column(load.schema.get_field_index(name), name, values)


def in_rows(share, is_kind, change):
    """A fault that changes one column of a kind in a random share of the rows."""

    def fault(load, rng):
        names = [field.name for field in load.schema if is_kind(field.type) and field.name not in CALENDAR]
        name = str(rng.choice(names))
        hit = pa.array(rng.random(len(load)) < share)
        return put(load, name, pc.if_else(hit, change(load[name]), load[name]))

    return fault


def swap_columns(load, rng):
    pairs = [pair for pair in SWAPS if set(pair) <= set(load.column_names)]
    first, second = pairs[rng.integers(len(pairs))]
    return put(put(load, first, load[second]), second, load[first])


def drop_feed(load, rng):
    name = next(name for name in FEEDS if name in load.column_names)
    return load.filter(pc.not_equal(load[name], str(rng.choice(FEEDS[name]))))


def repeat_rows(load, rng):
    """The volume stays as it was."""
    tenth = len(load) // 10
    return pa.concat_tables([load.slice(tenth), load.slice(len(load) - tenth)])


text = pa.types.is_string
COMMON = {
    "unit times 60": in_rows(1, number, lambda column: pc.multiply(column, 60)),
    "2% sentinel -9999": in_rows(0.02, number, lambda column: pa.scalar(-9999)),
    "30% zeroed": in_rows(0.3, number, lambda column: pa.scalar(0)),
    "30% null": in_rows(0.3, lambda kind: True, lambda column: pa.scalar(None, column.type)),
    "20% lower case": in_rows(0.2, text, pc.utf8_lower),
    "20% padded": in_rows(0.2, text, lambda column: pc.binary_join_element_wise(column, " ", "")),
    "columns swapped": swap_columns,
    "load cut at 40%": lambda load, rng: load.slice(0, int(0.4 * len(load))),
    "load doubled": lambda load, rng: pa.concat_tables([load, load]),
    "one feed missing": drop_feed,
}
SUBTLE = {
    "unit over 100": in_rows(1, number, lambda column: pc.divide(column, 100)),
    "unit times 2": in_rows(1, number, lambda column: pc.multiply(column, 2)),
    "sign flipped": in_rows(1, number, pc.negate),
    "stuck at one value": in_rows(1, number, lambda column: column.drop_null().take([0] * len(column))),
    "5% times 1,000": in_rows(0.05, number, lambda column: pc.multiply(column, 1_000)),
    "10% null": in_rows(0.1, lambda kind: True, lambda column: pa.scalar(None, column.type)),
    "10% UNKNOWN": in_rows(0.1, text, lambda column: pa.scalar("UNKNOWN")),
    "text cut short": in_rows(1, text, lambda column: pc.utf8_slice_codeunits(column, 0, -1)),
    "10% repeated": repeat_rows,
    "load cut at 60%": lambda load, rng: load.filter(pa.array(rng.random(len(load)) < 0.6)),
}
FAULTS = {"common": COMMON, "subtle": SUBTLE}
