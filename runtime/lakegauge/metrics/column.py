"""The state of one column, and the figures that are read from it."""

import math
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from lakegauge.metrics.arrays import Array
from lakegauge.metrics.kinds import ColumnType, Value
from lakegauge.metrics.moments import Moments, as_float
from lakegauge.metrics.shapes import Shapes
from lakegauge.metrics.tally import EXACT_LIMIT, Tally
from lakegauge.metrics.value_keys import Hidden, digest, value_key
from lakegauge.metrics.values import Values

_NOTHING = Tally(np.zeros(0, np.int64), np.zeros(0, np.int64))


@dataclass(frozen=True, eq=False)
class Withheld:
    """What a sensitive column keeps in place of its values."""

    distinct: int | None
    exact: bool


@dataclass(frozen=True, eq=False)
class Column:
    """A figure that is undefined is None. NaNs and infinities are in `count` and in no other figure."""

    type: ColumnType
    rows: int
    nulls: int
    nans: int = 0
    infinities: int = 0
    values: Values | None = None
    """None if there are none, or the column is nested or sensitive."""
    moments: Moments | None = None
    zeros: int | None = None
    lengths: "Column | None" = None
    """Of a string in characters, of binary in bytes."""
    shapes: Shapes | None = None
    withheld: Withheld | None = None
    kept: dict[str, int | float | Decimal] | None = None
    """Figures that a monitor compares from load to load, and which redaction would have rounded."""

    @property
    def count(self) -> int:
        return self.rows - self.nulls

    @property
    def finite(self) -> int:
        return self.count - self.nans - self.infinities

    @property
    def null_share(self) -> float | None:
        return self.nulls / self.rows if self.rows else None

    @property
    def sensitive(self) -> bool:
        return self.withheld is not None

    @property
    def is_redacted(self) -> bool:
        # Version 1 marked only text as redacted.
        return bool(self.values and (self.values.redaction or self.values.spelled is not None))

    @property
    def is_rounded(self) -> bool:
        return bool(self.values and self.values.redaction and self.values.ranks)

    @property
    def distinct_is_exact(self) -> bool:
        return self.values.redaction.is_exact if self.values and self.values.redaction else self.exact

    @property
    def exact(self) -> bool:
        """Whether every value is listed, which makes `distinct`, the quantiles and the counts exact."""
        return self.withheld.exact if self.withheld else self._tally.exact

    @cached_property
    def distinct(self) -> int | None:
        if self.withheld:
            return self.withheld.distinct
        if self.values is None:
            return None if self.finite else 0
        if self.values.redaction:
            return self.values.redaction.distinct
        if self.exact:
            return len(self._tally.values)
        if self.values.distinct is None:
            return self.values.counted
        return min(max(self.values.distinct.estimate(), EXACT_LIMIT + 1), self.finite)

    @property
    def sum(self) -> int | float | Decimal | None:
        if self.moments is None or not self.moments.has_total:
            return None
        if self.type.kind == "float":
            return as_float(self.moments.total)
        raw = int(self.moments.total * 10**self.type.scale)
        return raw if self.type.kind == "integer" else Decimal(f"{raw}e{-self.type.scale}")

    @property
    def mean(self) -> float | None:
        return self.moments.mean if self.moments else None

    @cached_property
    def stddev(self) -> float | None:
        return self.moments.stddev() if self.moments else None

    @cached_property
    def min(self) -> Value | None:
        return self.quantile(0)

    @cached_property
    def max(self) -> Value | None:
        return self.quantile(1)

    def quantile(self, share: float) -> Value | None:
        """By nearest rank: the lowest value that at least this share of the values do not exceed."""
        return self.at_rank(math.ceil(Fraction(str(share)) * self.finite))

    def at_rank(self, rank: int) -> Value | None:
        """The value at this place in order, from 1."""
        [raw] = self.raw_at_ranks([rank])
        return None if raw is None else self.type.value(raw)

    def raw_at_ranks(self, ranks: Sequence[int]) -> list[Any]:
        if self.values is None or not self.type.is_ordered:
            return [None] * len(ranks)
        low, high = self.values.extremes().tolist()
        points = self._points.values.take(np.searchsorted(self._ranks, ranks), mode="clip").tolist()
        return [
            low if rank <= 1 else high if rank >= self.finite else point
            for rank, point in zip(ranks, points, strict=True)
        ]

    @property
    def rank_error(self) -> float:
        """The most by which the share of values at or below any point can be off."""
        return self.values.ranks.error / self.finite if self.values and self.values.ranks else 0.0

    def distribution(self) -> tuple[Array, Array]:
        """Points in order, as floats (times in seconds), and the rows that each stands for."""
        return self.type.floats(self._points.values), self._points.counts

    def histogram(self, bins: int | Sequence[float] = 20) -> tuple[Array, Array]:
        """Counts and edges, as `numpy.histogram` gives them for the whole column."""
        points, weights = self.distribution()
        if isinstance(bins, int):
            low, high = self.type.floats(self.values.extremes()) if self.values and len(points) else (0, 1)
            margin = 0.5 if low == high else 0
            # In quarters, since the distance between two floats need not fit in one.
            edges = 4 * np.linspace((low - margin) / 4, (high + margin) / 4, bins + 1)
            edges[[0, -1]] = low - margin, high + margin
            return np.histogram(points, edges, weights=weights)
        return np.histogram(points, bins, weights=weights)

    @property
    def count_error(self) -> int:
        """The most by which a value's count can be short, and so the most that an unlisted value has."""
        return self._tally.error

    def value_counts(self) -> dict[Value | Hidden, int]:
        """Every value if the column is exact, else the frequent ones; the commonest first."""
        counts: Counter[Value | Hidden] = Counter()
        for raw, count, _ in self.commonest():
            counts[raw if isinstance(raw, Hidden) else self.type.value(raw)] += count
        return dict(counts)

    def counts_by_key(self) -> dict[Hashable, int]:
        """The same counts under keys that compare across profiles, whether they are redacted or not."""
        if self.values and self.values.spelled is not None:  # Not cached, since a history has many of these.
            digests, counts = self._tally.values.tolist(), self._tally.counts.tolist()
            return dict(zip(map(Hidden, digests), counts, strict=True))
        return {key: count for key, (_, count, _) in self._by_key.items()}

    def most_rows(self, key: Hashable) -> int:
        """The most that the count of a key can be, whether it is listed or not."""
        return self._by_key[key][2] if key in self._by_key else self.count_error

    def spell(self, key: Hashable) -> Value | Hidden | None:
        """The value behind a key of `counts_by_key`, or None if this column does not list it."""
        raw, *_ = self._by_key.get(key, (None, 0, 0))
        return raw if raw is None or isinstance(raw, Hidden) else self.type.value(raw)

    def commonest(self, limit: int | None = None) -> list[tuple[Any, int, int]]:
        """Each raw or hidden value with its count and the most that its count can be."""
        tally = self._tally
        order = np.argsort(-tally.counts, kind="stable")[:limit]
        values = tally.values[order].tolist()
        if self.values and self.values.spelled is not None:
            spelled = {digest(text): text for text in self.values.spelled}
            values = [spelled.get(key, Hidden(key)) for key in values]
        return list(zip(values, tally.counts[order].tolist(), tally.most[order].tolist(), strict=True))

    @cached_property
    def _by_key(self) -> dict[Hashable, tuple[Any, int, int]]:
        return {
            raw if isinstance(raw, Hidden) else value_key(raw, self.type): (raw, count, most)
            for raw, count, most in self.commonest()
        }

    @property
    def _tally(self) -> Tally:
        return self.values.tally if self.values else _NOTHING

    @cached_property
    def _points(self) -> Tally:
        return self.values.points() if self.values and self.type.is_ordered else _NOTHING

    @cached_property
    def _ranks(self) -> Array:
        return np.cumsum(self._points.counts)
