"""No two rows may have the same key. Rows with no time are compared with one another, as a window is."""

from collections.abc import Iterator

from lakegauge.checks import wording
from lakegauge.checks.check import Context, Finding, Measurements, Schema
from lakegauge.checks.declared.rules import Rule
from lakegauge.checks.needs import BrokenCount, RepeatedKeys, RowCount
from lakegauge.metrics import find_column


class Unique(Rule[tuple[str, ...]]):
    keys = ("unique",)
    counts = "row"
    rule = "no key twice"
    by = None  # A key is unique within each segment just if it is unique together with the segment's column.

    @property
    def columns(self) -> list[str]:
        return [*super().columns, *self.declared]

    def needs(self, schema: Schema) -> list[RepeatedKeys | RowCount]:
        return [RepeatedKeys(self._key(schema)), *([RowCount()] if 0 < self.entry.allow < 1 else [])]

    def judge(self, measurements: Measurements, context: Context) -> Iterator[Finding]:
        key = self._key(measurements.schema)
        repeats = measurements[RepeatedKeys(key)]
        seen = f"{wording.counted(repeats, 'row')} with the key of an earlier row"
        count = BrokenCount(measurements[RowCount()] if 0 < self.entry.allow < 1 else 0, repeats)
        yield self.tallied(count, seen, context, check=f"unique ({', '.join(key)})", value=repeats)

    def _key(self, schema: Schema) -> tuple[str, ...]:
        return tuple(dict.fromkeys(find_column(name, schema) for name in self.columns))
