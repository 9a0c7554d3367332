"""A first monitor, from one load. It claims only what the next ordinary load will also satisfy."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import combinations, islice
from typing import Any, NamedTuple

import numpy as np

from lakegauge.checks import wording
from lakegauge.checks.estimates import position
from lakegauge.checks.roles import is_calendar, is_id, is_key_part
from lakegauge.metrics import Column, Profile
from lakegauge.metrics.distinct import DISTINCT_ERROR

MOST_CHECKS = 20
_CHANCE_REPEATS = 5
_ENOUGH_ROWS = 50
_MOST_LISTED = 10
_ROWS_OF_RAREST = 20
_MOST_KEY_PARTS, _MOST_KEYS_TRIED = 8, 12
_DAY = 86_400
_NO_EVENT = re.compile(r"(?i)birth|due|expir|valid|until|updated|modified")
"""Times that do not say when a row came, or that move later."""


@dataclass(frozen=True)
class Suggestion:
    check: dict[str, Any]
    reason: str


class Days(NamedTuple):
    """A column by which a table grows day by day."""

    column: str
    rows: int
    """Of an average day."""
    has_weekends: bool

    @property
    def window(self) -> dict[str, Any]:
        days = {} if self.has_weekends else {"days": ["mon", "tue", "wed", "thu", "fri"]}
        return {"column": self.column, "grain": "day", **days}


def suggest_checks(
    profile: Profile, key: Sequence[str] = (), days: Days | None = None, now: datetime | None = None
) -> list[Suggestion]:
    """The most useful kinds first, and few enough to read. With `days`, they are for one day's rows."""
    rows = days.rows if days else profile.rows
    fewest = max(1, _round_down(rows / (10 if days else 4)))
    found = [
        Suggestion({"rows": {"min": fewest}}, f"{'an average day' if days else 'this load'} has {rows:,}")
    ]
    if key:
        scope = {"scope": "table"} if days and days.column not in key else {}
        found.append(Suggestion({"unique": list(key), **scope}, "it looks like a key, and never repeats"))
    required = dict.fromkeys(key, "it is part of the key")
    required |= {days.column: "it decides a row's window"} if days else {}
    required = {name: why for name, why in required.items() if not profile.columns[name].nulls}
    found += [Suggestion({"column": name, "nulls": {"max": 0}}, why) for name, why in required.items()]
    found += _freshness(profile, days, now) if now else ()
    columns = {name: column for name, column in profile.columns.items() if column.count}
    found += [each for name, column in columns.items() for each in _listed_values(name, column)]
    optional = (name for name in columns if name not in required)
    found += [each for name in optional for each in _completeness(name, columns[name], rows)]
    found += [each for name, column in columns.items() for each in _sign(name, column)]
    return found[:MOST_CHECKS]


def possible_keys(profile: Profile) -> list[tuple[str, ...]]:
    """The likeliest first. Only the rows can confirm one, since large distinct counts are estimates."""
    rows, columns = profile.rows, profile.columns
    # Only the first id is tried alone: later ones are often foreign keys, unique only by chance.
    for name in islice(filter(is_id, columns), 1):
        column = columns[name]
        low, high = column.min, column.max
        span = high - low if isinstance(low, int) and isinstance(high, int) else 0
        is_distinct = (column.distinct or 0) >= rows * (1 if column.exact else 1 - DISTINCT_ERROR)
        if is_distinct and rows**2 / 2 >= _CHANCE_REPEATS * span:
            return [(name,)]
    sizes = {
        name: column.distinct
        for name, column in columns.items()
        if column.distinct
        and 1 < column.distinct < 0.9 * rows
        and not column.nulls
        and is_key_part(name, column)
    }
    parts = sorted(sizes, key=lambda name: not is_id(name))[:_MOST_KEY_PARTS]
    # Its parts must have enough values for all the rows, and so few that chance alone would repeat some.
    keys = (key for size in (2, 3) for key in combinations(parts, size))
    most = rows**2 / 2 / _CHANCE_REPEATS
    likely = (key for key in keys if rows <= math.prod(sizes[name] for name in key) <= most)
    return list(islice(likely, _MOST_KEYS_TRIED))


def daily_growth(profile: Profile) -> Days | None:
    """The first column of times that has enough rows on nearly every day, for a week or more."""
    for name, column in _event_times(profile):
        points, rows = column.distribution()
        shares = np.cumsum(rows) / rows.sum()  # the ends may be placeholders, such as 1900
        inner = points[(shares > 0.01) & (shares - rows / rows.sum() < 0.99)]
        days = np.unique(inner // _DAY).astype(np.int64)
        if len(days) >= 7 and column.count / len(days) >= _ENOUGH_ROWS:
            dates = days.astype("datetime64[D]")
            has_weekends = not np.is_busday(dates).all()
            expected = days[-1] - days[0] if has_weekends else np.busday_count(dates[0], dates[-1])
            if len(days) >= 0.95 * expected:
                return Days(name, column.count // len(days), has_weekends)
    return None


def _event_times(profile: Profile) -> Iterator[tuple[str, Column]]:
    for name, column in profile.columns.items():
        is_time = column.type.kind in ("date", "timestamp") and column.min is not None
        if is_time and column.nulls <= 0.01 * column.rows and not _NO_EVENT.search(name):
            yield name, column


def _freshness(profile: Profile, days: Days | None, now: datetime) -> Iterator[Suggestion]:
    """Data that is already old may be an extract, of which nothing new is expected."""
    for name, column in islice((it for it in _event_times(profile) if not days or it[0] == days.column), 1):
        age = float(position(now) - position(column.max)) / _DAY
        if -1 <= age <= 7:
            limit = max(math.ceil(2 * age), 2) + (0 if days and days.has_weekends else 2)
            check = {"column": name, "fresh_within": f"{limit}d"}
            yield Suggestion(check, f"the newest is {wording.shown(column.max)}")


def _listed_values(name: str, column: Column) -> Iterator[Suggestion]:
    """A load with a rare value suggests that there are rarer ones, which it happens to lack."""
    has_few = column.type.kind == "string" and 2 <= (column.distinct or 0) <= _MOST_LISTED
    if not has_few or is_calendar(name, column):
        return
    counts = column.value_counts()
    values = sorted(value for value in counts if isinstance(value, str) and not re.search(r"\d{4}", value))
    if values and len(values) == len(counts) and min(counts.values()) >= _ROWS_OF_RAREST:
        yield Suggestion({"column": name, "values_in": values}, "each is common, so the list looks complete")


def _completeness(name: str, column: Column, rows: int) -> Iterator[Suggestion]:
    share = column.nulls / column.rows
    # Nulls come in bursts, so one load says little about the next, and a small one less.
    limit = math.ceil(20 * (3 * share + (0.15 if share else 0.05) + min(15 / rows, 0.25))) / 20
    if limit <= 0.5 and not is_calendar(name, column):
        yield Suggestion({"column": name, "null_share": {"max": limit}}, f"{wording.percent(share)} are null")


def _sign(name: str, column: Column) -> Iterator[Suggestion]:
    """Values that merely happen to be above zero, as winter temperatures may, are left alone."""
    has_enough = column.finite == column.count >= _ENOUGH_ROWS
    if not (column.moments and has_enough) or is_id(name) or is_calendar(name, column):
        return
    piled_on_zero = (column.moments.skewness or 0) > 1
    far_above_zero = (column.mean or 0) > 10 * (column.stddev or 0)
    if position(column.min) >= 0 and (piled_on_zero or far_above_zero):
        check = {"column": name, "between": [0, None], "severity": "warning"}
        yield Suggestion(check, f"the lowest is {wording.shown(column.min)}")


def _round_down(number: float) -> int:
    unit: int = 10 ** int(math.log10(max(number, 1)))
    return int(number // unit) * unit
