"""Limits learned from history: a load that is unlike its past gets a finding."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from lakegauge.checks import wording
from lakegauge.checks.distances import Floats, Mask
from lakegauge.checks.history import FEWEST_LOADS, PastLoad, is_good
from lakegauge.checks.learned import firsts
from lakegauge.checks.learned.bands import BASES, Bands, LoadFacts, learn_bands
from lakegauge.checks.learned.readings import Readings
from lakegauge.checks.learned.series import Series
from lakegauge.checks.learned.watched import column_figures, null_figure, table_figures
from lakegauge.checks.verdict import Finding, Trend
from lakegauge.metrics import figures

Watched = tuple[str | None, Series]
"""A figure, and its column."""

_JUDGED_IN_A_PARTIAL_LOAD = {
    "rows",
    "duplicate_rows",
    "duplicates",
    "null_share",
    "range",
    "text shape",
    "new values",
}
"""Too much of these is unusual even in an open window or on a holiday."""


class Limits:
    """Judges the last of these loads by the others. Either all their profiles are redacted, or none."""

    def __init__(self, loads: Sequence[PastLoad]) -> None:
        self.loads, self.profiles = loads, [load.profile for load in loads]
        self.rows = np.array([profile.rows for profile in self.profiles], float)
        self._good = np.array([*map(is_good, loads[:-1]), False])
        self._faulty = [(n, it.at_fault) for n, it in enumerate(loads[:-1]) if it.at_fault is not None]

    def findings(self, ignore: Collection[str] = (), *, partial: bool = False) -> list[Finding]:
        """One for each kind of figure that is unusual in a column, the most unusual first."""
        ignored = {name.casefold() for name in ignore}
        names = [name for name in self.profiles[-1].columns if name.casefold() not in ignored]
        columns = list(map(self._readings, names))
        watched = self._table_figures() + [(it.name, each) for it in columns for each in column_figures(it)]
        if partial:
            watched = [
                (name, replace(figure, side="high"))
                for name, figure in watched
                if figure.check in _JUDGED_IN_A_PARTIAL_LOAD
            ]
        found: dict[tuple[str | None, str], Finding] = {}
        for finding in chain(self._outside_bands(watched), self._firsts(columns, partial=partial)):
            found.setdefault((finding.column, finding.check), finding)
        seen = f"all {len(watched):,} figures are like those of the last {len(self.loads) - 1} loads"
        return [*found.values()] or [
            Finding("learned limits", "passed", "a load like its past", seen, learned=True)
        ]

    def with_trend(self, finding: Finding) -> Finding:
        """Add a chart's data to a broken bound: the figure's past values, and the band learned from them."""
        if finding.status == "passed" or finding.value is None or finding.segment:
            return finding
        figure = self._declared_figure(finding.check, finding.column)
        if figure is None or np.isnan(figure.values[-1]):
            return finding
        bands = self._bands([(finding.column, figure)])
        return finding if np.isnan(bands.low[0]) else replace(finding, trend=self._trend(figure, bands, 0))

    def _declared_figure(self, check: str, name: str | None) -> Series | None:
        if name is None:
            return next((figure for _, figure in self._table_figures() if figure.check == check), None)
        if self.profiles[-1].get(name) is None:
            return None
        readings = self._readings(name)
        if check == "null_share":
            return null_figure(readings)
        found = [column and figures(column).get(check) for column in readings.columns]
        values = np.array([it if isinstance(it, int | float) else np.nan for it in found], float)
        return Series(check, check, values, float, wording.number, 0)

    def _table_figures(self) -> list[Watched]:
        copies = np.array([profile.duplicates.rows for profile in self.profiles], float)
        return [(None, figure) for figure in table_figures(self.rows, copies)]

    def _readings(self, name: str) -> Readings:
        columns = [profile.columns.get(name) or profile.get(name) for profile in self.profiles]
        return Readings.of(name, columns, self._teaches(name))

    def _teaches(self, subject: str) -> Mask:
        """The loads in which nothing was wrong with this column or check. If those are too few, all teach."""
        teaches = self._good.copy()
        for place, at_fault in self._faulty:
            teaches[place] |= subject.casefold() not in at_fault
        return teaches if teaches.sum() >= FEWEST_LOADS else np.arange(len(teaches)) < len(teaches) - 1

    def _bands(self, watched: Sequence[Watched]) -> Bands:
        subjects = [figure.check if name is None else name for name, figure in watched]
        teaching = {subject: self._teaches(subject) for subject in set(subjects)}
        teaches = np.array([teaching[subject] for subject in subjects])
        days = [load.at.weekday() for load in self.loads if load.at]
        weekdays = np.array(days) if len(days) == len(self.loads) else np.arange(len(self.loads)) % 7
        loads = LoadFacts(self.rows, weekdays, np.array([load.accepted for load in self.loads]))
        return learn_bands([figure for _, figure in watched], teaches, loads)

    def _firsts(self, columns: Sequence[Readings], *, partial: bool) -> Iterator[Finding]:
        yield from firsts.doubling(self.profiles)
        for column in columns:
            yield from firsts.first_flaws(column)
            yield from firsts.emptied(column)
            yield from firsts.respelling(column)
        if not partial:
            yield from firsts.repetition(self.profiles, columns, self._teaches("repeated load"))
            yield from firsts.shrinking(self.rows, self._teaches("rows"))
            yield from chain.from_iterable(map(firsts.stuck, columns))

    def _outside_bands(self, watched: Sequence[Watched]) -> Iterator[Finding]:
        bands = self._bands(watched)
        now = np.array([figure.values[-1] for _, figure in watched])
        sides = np.array([figure.side for _, figure in watched])
        over, under = (now - bands.high) * (sides != "low"), (bands.low - now) * (sides != "high")
        excess: Floats = np.maximum(over, under) / (bands.high - bands.low)
        for place in sorted(np.flatnonzero(excess > 0).tolist(), key=lambda place: -excess[place]):
            name, figure = watched[place]
            forecast, trend = figure.natural(bands.forecast[place]), self._trend(figure, bands, place)
            yield _finding(name, figure, forecast, trend, BASES[bands.basis[place]])

    def _trend(self, figure: Series, bands: Bands, place: int) -> Trend:
        values = tuple(None if np.isnan(it) else figure.natural(it) for it in figure.values)
        low, high = figure.natural(bands.low[place]), figure.natural(bands.high[place])
        is_share = figure.written is wording.percent
        has_low = figure.side != "high" and not (is_share and low == 0)
        has_high = figure.side != "low" and not (is_share and high == 1)
        times = tuple(load.at for load in self.loads)
        return Trend(values, times, low if has_low else None, high if has_high else None, is_share)


def _finding(column: str | None, figure: Series, forecast: float, trend: Trend, basis: str) -> Finding:
    value = figure.natural(figure.values[-1])
    low, high, written = (None if it is None else figure.written(it) for it in (trend.low, trend.high, value))
    # Rounding may write the value just as it writes the limit that the value broke.
    if value > forecast and written == high:
        expected = f"under {high}" if low in (None, high) else f"at least {low} and under {high}"
    elif value < forecast and written == low:
        expected = f"over {low}" if high in (None, low) else f"over {low} and at most {high}"
    else:
        expected = wording.between(low, high)
    verb = "rose" if value > forecast else "fell"
    moved = f"{verb} from about {figure.written(forecast)} to {written}"
    if not figure.is_value:
        change = moved
    elif figure.written is wording.number and value * forecast > 0 and abs(value / forecast - 1) > 0.1:
        change = f"is {wording.number(float(f'{value / forecast:.2g}'))} times the usual"
    else:
        change = f"{verb} further than is usual"
    seen = f"{figure.detail or figure.label} {moved}"
    finding = Finding(figure.check, "warning", f"{expected}, {basis}", seen, column, value=round(value, 9))
    return replace(finding, learned=True, trend=trend, change=f"{figure.label} {change}")
