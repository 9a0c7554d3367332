"""Count repeated keys exactly, in little memory: keys go to disk in buckets, and equal keys share one."""

import uuid
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa

from lakegauge.metrics import ColumnType
from lakegauge.metrics.cells import cell_hashes, plain, row_hashes

_BUCKETS = 64


@dataclass(frozen=True)
class SpillKeys:
    """A fold whose state is the list of files that it wrote."""

    key: tuple[str, ...]
    folder: Path

    def __call__(self, batch: pa.Table) -> list[Path]:
        if not len(batch):
            return []
        keys = pa.table({str(place): _comparable(batch[name]) for place, name in enumerate(self.key)})
        buckets = (row_hashes(keys) % _BUCKETS).astype(np.uint8)
        in_order = keys.take(np.argsort(buckets, kind="stable")).combine_chunks().to_batches()[0]
        path = self.folder / f"{uuid.uuid4()}.arrow"
        with pa.ipc.new_file(path, keys.schema) as file:
            for start, end in pairwise([0, *np.cumsum(np.bincount(buckets, minlength=_BUCKETS))]):
                file.write_batch(in_order.slice(start, end - start))
        return [path]


def count_repeats(files: list[Path]) -> int:
    """The rows less the distinct keys. Nulls equal each other, as in SQL's GROUP BY."""
    repeats = 0
    for bucket in range(_BUCKETS if files else 0):
        keys = pa.Table.from_batches([_read(path, bucket) for path in files])
        repeats += len(keys) - len(keys.group_by(keys.column_names).aggregate([]))
    return repeats


def _read(path: Path, bucket: int) -> pa.RecordBatch:
    with pa.OSFile(str(path)) as file:
        return pa.ipc.open_file(file).get_batch(bucket)


def _comparable(column: pa.ChunkedArray) -> pa.Array:
    """Arrow groups floats by their bits, and nested values not at all. A float's hash is one to one."""
    is_awkward = ColumnType.of(column.type).kind in ("float", "nested", "null")
    return pa.array(cell_hashes(column)) if is_awkward else plain(column)
