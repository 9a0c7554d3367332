"""The state of a whole table."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from lakegauge.disk import write_atomically
from lakegauge.metrics import redaction, storage
from lakegauge.metrics.arrays import Array
from lakegauge.metrics.categories import refuse_too_many_segments
from lakegauge.metrics.column import Column, Withheld
from lakegauge.metrics.duplicates import Duplicates, RowSample
from lakegauge.metrics.kinds import ColumnType, Value
from lakegauge.metrics.merging import MergeError, merged
from lakegauge.metrics.names import common_names, find_column
from lakegauge.metrics.pairs import Association, Pair, Rounded
from lakegauge.metrics.summary import figures
from lakegauge.metrics.value_keys import NO_VALUE, Hidden, category_key
from lakegauge.notebooks import ShownInNotebooks


@dataclass(frozen=True, eq=False, repr=False)
class Profile(ShownInNotebooks):
    """What one scan learned about a table. Profiles add up: `a + b` describes the rows of both."""

    rows: int
    columns: dict[str, Column]
    row_sample: RowSample | Duplicates
    associations: tuple[tuple[Pair, Association], ...] = ()
    by: str | None = None
    by_key: dict[int, "Profile"] = field(default_factory=dict)
    snapshot: bool | None = None
    """Whether all partitions read one snapshot of a database. None where that does not apply."""
    row_marks: Array | None = None
    """Keyed hashes of a few rows, which redaction with a key keeps for `share_in_common`."""

    def column(self, name: str) -> Column:
        """The column of that name, in any letter case."""
        return self.columns[find_column(name, self.columns)]

    def get(self, name: str) -> Column | None:
        """Like `column`, but None if there is none. Names may change case, as when a file becomes a table."""
        folded = (column for other, column in self.columns.items() if other.casefold() == name.casefold())
        return self.columns.get(name) or next(folded, None)

    @property
    def duplicates(self) -> Duplicates:
        return self.row_sample.duplicates() if isinstance(self.row_sample, RowSample) else self.row_sample

    @property
    def pairs(self) -> dict[Pair, Association]:
        return dict(self.associations)

    @property
    def segments(self) -> dict[Value | Hidden | None, "Profile"]:
        """A profile for each value of the column `by`, the largest first."""
        return {
            raw if raw is None or isinstance(raw, Hidden) else type.value(raw): segment
            for raw, type, segment in self._segments()
        }

    def __add__(self, other: "Profile") -> "Profile":
        """A column that one side lacks is null in that side's rows."""
        if not isinstance(other, Profile):
            return NotImplemented
        other = other._renamed(common_names([self.columns, other.columns]))
        if (self.by, self.pairs.keys()) != (other.by, other.pairs.keys()):
            raise MergeError(
                f"One profile has {self._extras()} and the other has {other._extras()}. "
                "Profile both with the same `by` and `pairs`."
            )
        # What either side hid stays hidden, also in the segments and columns that only the other had.
        is_redacted = self.is_redacted or other.is_redacted
        total = self.redacted()._plus(other.redacted()) if is_redacted else self._plus(other)
        return total.withholding(name for name, column in total.columns.items() if column.sensitive)

    def __radd__(self, other: int) -> "Profile":
        """Lets `sum(profiles)` start from its zero."""
        return self if other == 0 else NotImplemented

    def withholding(self, sensitive: Iterable[str]) -> "Profile":
        """Keep only counts of these columns, and nothing else that was made from their values."""
        names = {find_column(name, self.columns) for name in sensitive}
        if not names:
            return self
        by_key = {} if self.by in names else self.by_key
        return replace(
            self,
            columns={name: _withheld(c) if name in names else c for name, c in self.columns.items()},
            row_sample=self.duplicates,
            row_marks=None,
            associations=tuple(
                each for each in self.associations if not {each[0].left, each[0].right} & names
            ),
            by=None if self.by in names else self.by,
            by_key={key: part.withholding(names & part.columns.keys()) for key, part in by_key.items()},
        )

    @property
    def is_redacted(self) -> bool:
        return any(column.is_redacted for column in self.columns.values())

    def redacted(self, key: bytes | None = None, *, keep_sums: bool = True) -> "Profile":
        """A profile from which no value that fewer than ten rows share can be read or guessed.

        With a secret `key` of up to 64 bytes, it can still tell its `share_in_common` with another.
        Turn `keep_sums` off for a table that is profiled again and again, since two sums that are a row
        apart give that row away.
        """
        marks = self.row_sample.marks(key) if key and isinstance(self.row_sample, RowSample) else None
        return replace(self._redacted({}, keep_sums), row_marks=self.row_marks if marks is None else marks)

    def share_in_common(self, other: "Profile") -> float | None:
        """About what share of the larger table's distinct rows are in both. Redact both with one key."""
        if self.row_marks is None or other.row_marks is None or not (self.rows and other.rows):
            return None
        common = np.intersect1d(self.row_marks, other.row_marks)
        return len(common) / max(len(self.row_marks), len(other.row_marks))

    def to_dict(self) -> dict[str, Any]:
        """All figures, as strict JSON."""
        found: dict[str, Any] = {
            "rows": self.rows,
            "duplicate_rows": self.duplicates.rows,
            "duplicate_rows_exact": self.duplicates.exact,
            "columns": {name: figures(column) for name, column in self.columns.items()},
        }
        if self.snapshot is not None:
            found["snapshot"] = self.snapshot
        if self.associations:
            found["pairs"] = [
                {
                    "columns": [pair.left, pair.right],
                    "measure": pair.measure,
                    "value": it.value,
                    "rows": it.rows,
                }
                for pair, it in self.associations
            ]
        if self.by is not None:
            found["by"] = self.by
            found["segments"] = [_named(raw, type) | part.to_dict() for raw, type, part in self._segments()]
        return found

    def to_bytes(self) -> bytes:
        return storage.encode(self)

    @classmethod
    def from_bytes(cls, stored: bytes, name: str = "The profile") -> "Profile":
        return storage.decode(cls, stored, name)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the file whole or not at all."""
        write_atomically(path, self.to_bytes())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Profile":
        return cls.from_bytes(storage.read(path), os.fspath(path))

    def __repr__(self) -> str:
        return f"<Profile of {self.rows:,} rows and {len(self.columns):,} columns>"

    def _renamed(self, names: Mapping[str, str]) -> "Profile":
        if all(names[name] == name for name in self.columns):
            return self
        return replace(
            self,
            columns={names[name]: column for name, column in self.columns.items()},
            row_sample=self.duplicates,  # row hashes depend on the names, so they no longer compare
            associations=tuple(
                (replace(pair, left=names[pair.left], right=names[pair.right]), association)
                for pair, association in self.associations
            ),
            by=self.by and names[self.by],
            by_key={key: segment._renamed(names) for key, segment in self.by_key.items()},
        )

    def _plus(self, other: "Profile") -> "Profile":
        names, by_key = self.columns | other.columns, self.by_key | other.by_key
        columns = {name: merged(name, self._or_nulls(name), other._or_nulls(name)) for name in names}
        refuse_too_many_segments(len(by_key.keys() - {NO_VALUE}), self.by or "")
        for key in self.by_key.keys() & other.by_key.keys():
            by_key[key] = self.by_key[key]._plus(other.by_key[key])
        theirs: dict[Pair, Any] = other.pairs
        return Profile(
            self.rows + other.rows,
            columns,
            self._row_sample_with(other),
            tuple((pair, mine + theirs[pair]) for pair, mine in self.associations),
            self.by,
            dict(sorted(by_key.items())),
            other.snapshot if self.snapshot is None else self.snapshot and other.snapshot is not False,
        )

    def _or_nulls(self, name: str) -> Column:
        return self.columns.get(name) or Column(ColumnType("null"), self.rows, self.rows)

    def _row_sample_with(self, other: "Profile") -> RowSample | Duplicates:
        if isinstance(self.row_sample, RowSample) and isinstance(other.row_sample, RowSample):
            return self.row_sample + other.row_sample
        if self.rows and other.rows:
            return self.duplicates + other.duplicates
        return (self if self.rows else other).duplicates

    def _extras(self) -> str:
        pairs = [f"the {pair.measure} of {pair.left!r} and {pair.right!r}" for pair in self.pairs]
        segments = [f"segments by {self.by!r}"] if self.by else []
        return ", ".join(segments + pairs) or "no segments or pairs"

    def _redacted(self, whole: Mapping[str, Column], keep_sums: bool) -> "Profile":
        columns = {
            name: redaction.redacted(column, keep_sum=keep_sums, whole=whole.get(name))
            for name, column in self.columns.items()
        }
        # Segments keep no sums, or the table's less theirs would be that of the segments left out.
        by_key = {
            key: segment._redacted(columns, keep_sums=False)
            for key, segment in self.by_key.items()
            if segment.rows >= redaction.SHARED_ROWS
        }
        associations = tuple((pair, Rounded.of(it)) for pair, it in self.associations)
        return replace(
            self, columns=columns, row_sample=self.duplicates, associations=associations, by_key=by_key
        )

    def _segments(self) -> list[tuple[Any, ColumnType, "Profile"]]:
        if self.by is None:
            return []
        column = self.columns[self.by]
        raws = {
            raw.digest if isinstance(raw, Hidden) else category_key(raw, column.type): raw
            for raw, _, _ in column.commonest()
        }
        largest_first = sorted(self.by_key.items(), key=lambda item: -item[1].rows)
        return [(raws.get(key), column.type, segment) for key, segment in largest_first]


def _withheld(column: Column) -> Column:
    withheld = Withheld(column.distinct, column.distinct_is_exact)
    return Column(column.type, column.rows, column.nulls, column.nans, column.infinities, withheld=withheld)


def _named(raw: Any, type: ColumnType) -> dict[str, Any]:
    if isinstance(raw, Hidden):
        return {"value": None, "hash": str(raw)}
    return {"value": None if raw is None else type.json(raw)}
