"""The keys of another source, which may be anywhere, and the rows that refer to none of them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from lakegauge.checks.needs import Orphans
from lakegauge.checks.verdict import CannotTellError
from lakegauge.errors import SourceError, SpecError
from lakegauge.gauging.buckets import bucket_count, dealt
from lakegauge.gauging.source import MonitoredSource, blaming_the_other
from lakegauge.metrics import ColumnType, find_column
from lakegauge.metrics.arrays import Array
from lakegauge.metrics.categories import take_rows
from lakegauge.metrics.cells import plain, row_hashes
from lakegauge.readers.spill import Block


@dataclass
class ParentKeys:
    """Keys are compared by hashes of 64 bits, which are the same for 5, 5.0 and 5.00."""

    source: MonitoredSource
    need: Orphans
    schema: pa.Schema

    def orphans(self, blocks: Sequence[Block]) -> Iterator[pa.Table]:
        """The rows of these blocks that have a whole key, which the parent lacks."""
        spill, (buckets, as_text) = self.source.spill, self._buckets

        def hashes(rows: pa.Table) -> Array:
            return _hashes(rows.select(self.need.key), as_text)

        for number, children in dealt(spill, blocks, len(buckets), hashes).items():
            known = [spill.read(block)[0].to_numpy() for block in buckets[number]]
            keys = np.sort(np.concatenate([np.zeros(0, np.uint64), *known]))
            for rows in map(spill.read, children):
                is_known = _is_among(hashes(rows), keys)
                yield take_rows(rows, np.flatnonzero(has_key(rows, self.need.key) & ~is_known))

    @cached_property
    def _buckets(self) -> tuple[list[list[Block]], list[bool]]:
        """Also says which parts of the key are text on one side, as a file's ids may be, and so on both."""
        spill, columns = self.source.spill, self.need.parent.column
        parent = self.source.other(self.need.parent).reader
        with blaming_the_other(SourceError, SpecError), parent.select(columns, distinct=True).open() as scan:
            names = [find_column(name, scan.schema.names) for name in columns]
            sides = zip(map(self.schema.field, self.need.key), map(scan.schema.field, names), strict=True)
            as_text = [any(ColumnType.of(field.type).is_text for field in pair) for pair in sides]
            tables = (pa.table(batch).select(names) for batch in scan.batches())
            blocks = [
                spill.write(pa.table({"key": _hashes(keys, as_text)[has_key(keys, names)]}))
                for keys in tables
            ]
        count = bucket_count(blocks)
        buckets = dealt(spill, blocks, count, lambda keys: keys[0].to_numpy())
        return [buckets.get(number, []) for number in range(count)], as_text


def has_key(rows: pa.Table, key: Sequence[str]) -> Array:
    """As in a foreign key, a row with a null in any part refers to nothing."""
    return np.asarray(np.all([np.asarray(plain(rows[name]).is_valid()) for name in key], axis=0), bool)


def _is_among(wanted: Array, in_order: Array) -> Array:
    """`isin` would sort or hash all the parent's keys again for each block of rows."""
    places = np.searchsorted(in_order, wanted).clip(max=len(in_order) - 1)
    return np.asarray(in_order[places] == wanted) if len(in_order) else np.zeros(len(wanted), bool)


def _hashes(keys: pa.Table, as_text: Iterable[bool]) -> Array:
    def comparable(cells: pa.ChunkedArray, is_text: bool) -> pa.ChunkedArray:
        kind = ColumnType.of(cells.type).kind
        if kind == "nested":
            raise CannotTellError("the column is nested")
        if kind == "date" and not is_text:  # Oracle's dates are timestamps
            return plain(cells).cast(pa.timestamp("s"))
        if is_text and kind == "float" and not np.any(np.asarray(cells.drop_null()) % 1):
            cells = cells.cast(pa.int64(), safe=False)  # pandas makes floats of ids that have nulls
        return cells.cast(pa.string()) if is_text and not ColumnType.of(cells.type).is_text else cells

    columns = [comparable(*each) for each in zip(keys.columns, as_text, strict=True)]
    return row_hashes(pa.table(columns, keys.column_names))
