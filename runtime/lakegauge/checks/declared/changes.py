"""How far a figure may move from the last good load."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import Any

from lakegauge.checks import wording
from lakegauge.checks.check import CannotTellError, Check, Context, Finding, Measurements
from lakegauge.checks.declared.figures import GROWS_WITH_THE_LOAD
from lakegauge.checks.estimates import Estimate, estimate, is_lost, position
from lakegauge.metrics import Profile
from lakegauge.spec.checks import Change


class BoundedChange(Check[Change]):
    keys = ("change",)
    comparative = True

    @property
    def figure(self) -> str:
        return self.key.removesuffix(" change")

    @property
    def expected(self) -> str:
        limits = (None if limit is None else str(limit) for limit in (self.declared.min, self.declared.max))
        return f"a change of {wording.between(*limits)} from the last good load"

    @property
    def judges_empty_loads(self) -> bool:
        return self.figure == "rows"

    def judge(self, measurements: Measurements, context: Context) -> Iterator[Finding]:
        if not context.references:
            raise CannotTellError("there is no baseline to compare with")
        earlier = context.references[-1].get(self.column) if self.entry.column else None
        if earlier and context.baseline is None and is_lost(earlier, self.figure):
            # The check is newer than that load, so this one is its first baseline.
            yield self.decided(True, "no earlier figure to compare with")
            return
        now, then = self._read(measurements.profile), self._read(context.references[-1])
        if not all(isinstance(each.value, wording.Number) for each in (now, then)):
            raise CannotTellError("change needs a column of numbers")
        before, moved = position(then.value), position(now.value) - position(then.value)

        def edge(limit: float | str | None) -> Fraction | None:
            if isinstance(limit, str):
                return abs(before) * position(limit.removesuffix("%")) / 100
            return None if limit is None else position(limit)

        is_waived = context.waive_minimums and self.figure in GROWS_WITH_THE_LOAD
        low, high = None if is_waived else edge(self.declared.min), edge(self.declared.max)
        (least, most), (least_before, most_before) = (
            map(position, each.range or (each.value, each.value)) for each in (now, then)
        )
        ends = least - most_before, most - least_before
        holds = Estimate(moved, range=ends, rounding=now.rounding + then.rounding).is_between(low, high)
        seen = f"from {wording.shown(then.value)} to {wording.shown(now.value)}"
        yield self.decided(holds, seen, value=float(moved))

    def kept_in(self, redacted: Profile, exact: Profile) -> Profile:
        """With the exact figure that the next load will be compared with."""
        column = redacted.columns.get(self.entry.column or "")
        if column and column.type.is_number and is_lost(column, self.figure):
            with suppress(CannotTellError):
                kept: dict[str, Any] = {**(column.kept or {}), self.figure: self._read(exact).value}
                return replace(redacted, columns=redacted.columns | {self.column: replace(column, kept=kept)})
        return redacted

    def _read(self, profile: Profile) -> Estimate:
        if self.entry.column is None:
            return Estimate(profile.rows)
        if (column := profile.get(self.column)) is None:
            raise CannotTellError("the last good load has no such column")
        return estimate(column, self.figure, 64)
