"""A column's values must be distributed as in the baseline."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from lakegauge.checks import drift, wording
from lakegauge.checks.check import CannotTellError, Check, Context, Finding, Measurements
from lakegauge.checks.roles import is_calendar, is_id
from lakegauge.metrics import Column, Profile
from lakegauge.spec.checks import Bounds, DriftLimits

_LARGEST_POSSIBLE = {"ks": 1, "jensen_shannon": math.sqrt(math.log(2))}


class NoDrift(Check[DriftLimits]):
    keys = ("drift",)
    comparative = True
    expected = "the baseline's distribution"
    by = None  # Its segments are in the profile, since the baseline needs them too.

    @property
    def limits(self) -> dict[str, float]:
        return self.declared.model_dump(exclude_none=True)

    @property
    def loophole(self) -> str | None:
        wide = [name for name, most in _LARGEST_POSSIBLE.items() if self.limits.get(name, 0) >= most]
        return f"{wide[0]} is never above {_LARGEST_POSSIBLE[wide[0]]:.3g}" if wide else None

    def judge(self, measurements: Measurements, context: Context) -> Iterator[Finding]:
        load, by = measurements.profile, self.entry.by
        if (baseline := context.drift_baseline) is None:
            raise CannotTellError("there is no baseline to compare with")
        if by is None:
            yield from self._compare_profiles(load, baseline, 1)
        elif load.by == by and str(baseline.by).casefold() == by.casefold():
            count, shown = len(load.by_key), load.redacted() if context.redact else load
            values = {id(part): value for value, part in shown.segments.items()}
            names = {key: wording.shown(values[id(part)]) for key, part in shown.by_key.items()}
            for key, part in sorted(load.by_key.items(), key=lambda item: -item[1].rows):
                then, label = baseline.by_key.get(key), f"{by} is {names.get(key, wording.RARE)}"
                found = self._compare_profiles(part, then, count) if then else [self._first_baseline()]
                yield from (replace(each, segment=label) for each in found)
        elif load.by == by and context.baseline is None:
            yield self._first_baseline()
        else:
            raise CannotTellError(f"both profiles must be made with by={by}")

    def _first_baseline(self) -> Finding:
        return self.decided(True, "no earlier rows to compare with")

    def _compare_profiles(self, load: Profile, baseline: Profile, segments: int) -> list[Finding]:
        alpha = drift.FALSE_ALARMS / (2 * max(len(load.columns), 1) * segments)
        names = [self.column] if self.entry.column else [it for it in load.columns if it != self.entry.by]
        findings = [
            replace(finding, column=name)
            for name in names
            if (then := baseline.get(name)) or self.entry.column
            for finding in self._compare(name, load.columns[name], then, alpha)
        ]
        if not findings:
            raise CannotTellError("no column can be compared unless a check names it")
        return findings

    def _compare(self, name: str, now: Column, then: Column | None, alpha: float) -> Iterator[Finding]:
        if then is None or not then.rows:
            yield self.undecided("the baseline has no rows of this column")
            return
        if not self.limits:
            yield from self._compare_missing(now, then, alpha)
        if not self.entry.column and not self._is_compared_unasked(name, now, then):
            return
        if obstacle := _obstacle(now, then):
            yield self.undecided(obstacle)
        elif not now.type.is_like(then.type):
            yield self.decided(False, f"the type went from {then.type} to {now.type}")
        else:
            yield from self._compare_values(now, then, alpha)

    def _compare_missing(self, now: Column, then: Column, alpha: float) -> Iterator[Finding]:
        """The test of the values sees neither nulls, nor NaNs and infinities."""
        totals = now.rows, then.rows
        for key, label, counts in (
            ("null_share", "nulls", (now.nulls, then.nulls)),
            ("nans", "NaNs and infinities", (now.count - now.finite, then.count - then.finite)),
        ):
            if any(counts):
                usual = f"about {wording.percent(counts[1] / then.rows)}, as in the baseline"
                shift = drift.share_shift(label, counts, totals, alpha)
                yield self._of_shift(shift, check=f"{key} drift", expected=usual, rows=counts[0])

    def _compare_values(self, now: Column, then: Column, alpha: float) -> Iterator[Finding]:
        found = drift.drift_measures(now, then)
        if not self.limits:
            test = drift.ordered_shift if now.type.is_ordered else drift.category_shift
            yield self._of_shift(test(now, then, alpha), measures=found)
        for measure, limit in self.limits.items():
            about = {"check": f"drift {measure}", "expected": f"at most {limit:g}"}
            if (value := found.get(measure)) is None:
                yield self.undecided(f"{measure} needs numbers or times", **about)
            else:
                seen = wording.number(value) if value <= limit else wording.outside(value, Bounds(max=limit))
                yield self.decided(value <= limit, seen, value=value, measures=found, **about)

    def _of_shift(self, shift: drift.Shift, **details: Any) -> Finding:
        return self.decided(
            not shift.has_drifted, shift.seen, value=shift.size, change=shift.change, **details
        )

    def _is_compared_unasked(self, name: str, now: Column, then: Column) -> bool:
        """Times and serial ids change with every load, so they are compared only when a check names them."""
        counted = now if then.distinct is None else then  # A sum of redacted profiles has no distinct count.
        serial = then.type.kind == "integer" and is_id(name) and (counted.distinct or 0) > 0.9 * counted.count
        always_changes = serial or is_calendar(name, then) or then.type.kind in ("date", "timestamp")
        opaque = now.sensitive or then.sensitive or then.type.kind == "nested" or not then.finite
        unmeasurable = self.limits.keys() & {"ks", "wasserstein"} and not then.type.is_ordered
        return not (always_changes or opaque or unmeasurable)


def _obstacle(now: Column, then: Column) -> str | None:
    if now.sensitive or then.sensitive:
        return "a sensitive column keeps only counts"
    if not now.finite or not then.finite:
        return f"the column has no values in the {'baseline' if now.finite else 'load'}"
    return "the column is nested" if "nested" in (now.type.kind, then.type.kind) else None
