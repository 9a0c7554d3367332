"""Work on spilled rows in little memory: in buckets by their keys, or as a stream for DuckDB."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa

from lakegauge.metrics.arrays import Array
from lakegauge.metrics.categories import grouped_rows
from lakegauge.metrics.cells import row_hashes
from lakegauge.readers import QueryReader
from lakegauge.readers.spill import Block, Spill

BYTES_IN_MEMORY = 2**23
_MOST_BUCKETS = 128


def spilled_reader(spill: Spill, schema: pa.Schema, blocks: Sequence[Block]) -> QueryReader:
    """These blocks, for queries in DuckDB's SQL."""
    # A function that reads only warehouses has no DuckDB.
    from lakegauge.gauging.local_sql import local_reader

    return local_reader(schema, lambda: map(spill.read, blocks))


def count_repeats(spill: Spill, blocks: list[Block]) -> int:
    """The rows less the distinct keys. Nulls equal each other, as in SQL's GROUP BY."""
    repeats = 0
    for bucket in dealt(spill, blocks, bucket_count(blocks), row_hashes).values():
        keys = pa.concat_tables(map(spill.read, bucket))
        repeats += len(keys) - len(keys.group_by(keys.column_names).aggregate([]))
    return repeats


def bucket_count(blocks: Sequence[Block]) -> int:
    """Enough for each to fit in memory."""
    size = sum(block.bytes_in_memory for block in blocks)
    return max(min(math.ceil(size / BYTES_IN_MEMORY), _MOST_BUCKETS), 1)


def dealt(
    spill: Spill, blocks: Sequence[Block], count: int, hashes: Callable[[pa.Table], Array]
) -> dict[int, list[Block]]:
    """Deal the rows out by their keys' hashes, so that equal keys share a bucket."""
    if count == 1:
        return {0: list(blocks)} if blocks else {}
    buckets = defaultdict(list)
    for rows in map(spill.read, blocks):
        for number, part in grouped_rows(rows, (hashes(rows) % count).astype(np.int16)):
            buckets[number].append(spill.write(part))
    return buckets
