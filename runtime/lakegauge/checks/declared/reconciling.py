"""Totals must agree with those of another source."""

import math
from collections.abc import Iterator, Mapping
from datetime import date, datetime, time
from fractions import Fraction
from itertools import islice
from typing import Any

from lakegauge.checks import wording
from lakegauge.checks.check import CannotTellError, Check, Context, Finding, Measurements, Schema
from lakegauge.checks.estimates import position
from lakegauge.checks.needs import Totals
from lakegauge.spec.checks import Reconcile

_WINDOWS_NAMED = 5
_EXTREMES = ("min", "max")
_FLOAT_NOISE = Fraction(1, 10**12)
"""Two engines add floats in different orders."""


class Reconciles(Check[Reconcile]):
    keys = ("reconcile",)
    judges_empty_loads = True
    counts_undated_rows = True

    @property
    def expected(self) -> str:
        within = f", within {self.declared.within * 100:g}%" if self.declared.within else ""
        return f"the same as in {self.declared.label}{within}"

    @property
    def columns(self) -> list[str]:
        return [column for _, column in self.declared.figures if column]

    def needs(self, schema: Schema) -> list[Totals]:
        return [Totals(self.declared)]

    def judge(self, measurements: Measurements, context: Context) -> Iterator[Finding]:
        found = measurements[Totals(self.declared)]
        sides = found.ours, found.theirs
        starts = sorted({*found.ours, *found.theirs}, key=lambda start: (start is None, start))
        for place, (name, column) in enumerate(self.declared.figures if starts else ()):
            title = f"reconcile ({name} of {column})" if column else f"reconcile ({name})"
            if column and name in ("sum", "min", "max") and measurements.profile.column(column).sensitive:
                yield self.undecided("a sensitive column keeps only counts", check=title)
                continue
            pairs = {start: [_figure(side.get(start), place, name) for side in sides] for start in starts}
            differing = {start: pair for start, pair in pairs.items() if not self._agree(*pair)}
            is_hidden = context.redact and name in _EXTREMES
            gaps = (abs(ours - theirs) for ours, theirs in differing.values())
            rows = int(sum(gaps)) if name == "rows" else None
            seen = _in_words(differing, is_hidden, starts != [None]) if differing else "the same"
            yield self.decided(not differing, seen, check=title, rows=rows)

    def _agree(self, ours: object, theirs: object) -> bool:
        if isinstance(ours, date) and isinstance(theirs, date):
            return position(ours) == position(theirs)
        if not (isinstance(ours, wording.Number) and isinstance(theirs, wording.Number)):
            return ours == theirs
        if not (math.isfinite(ours) and math.isfinite(theirs)):
            raise CannotTellError("a total is NaN or infinite")
        noise = _FLOAT_NOISE if float in (type(ours), type(theirs)) else 0
        allowed = abs(position(theirs)) * (position(self.declared.within) + noise)
        return abs(position(ours) - position(theirs)) <= allowed


def _figure(figures: tuple[object, ...] | None, place: int, name: str) -> Any:
    """A side with no rows in a window has counts and sums of zero there."""
    found = figures[place] if figures else None
    return 0 if found is None and name not in _EXTREMES else found


def _in_words(differing: Mapping[datetime | None, list[Any]], is_hidden: bool, has_windows: bool) -> str:
    parts = []
    for start, pair in islice(differing.items(), _WINDOWS_NAMED):
        if is_hidden or any(isinstance(figure, str | bytes) for figure in pair):
            text = "one value against another"  # an extreme is a value of the data
        else:
            text = " against ".join(
                f"{it:,.15g}" if isinstance(it, float) else wording.shown(it) for it in pair
            )
        label = "rows with no time" if start is None else start.date() if start.time() == time() else start
        parts.append(f"{label}: {text}" if has_windows else text)
    more = len(differing) - len(parts)
    return "; ".join(parts + [f"and {wording.counted(more, 'more window')}"] * bool(more))
