"""The speed benchmark's tables, as Snappy Parquet."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

ROW_GROUP = 250_000


def warehouse_rows(rng, start, n):
    """Sixteen columns as a warehouse has them: keys, amounts, skewed counts, nulls, codes, text and times."""

    def labels(prefix, codes):
        return pc.binary_join_element_wise(prefix, pa.array(codes).cast(pa.string()), "")

    return {
        "id": np.arange(start, start + n),
        "customer": rng.integers(0, 500_000, n),
        "quantity": rng.poisson(3, n),
        "visits": np.minimum(rng.zipf(1.5, n), 10**9),
        "age": pa.array(rng.integers(18, 90, n), mask=rng.random(n) < 0.05),
        "price": np.round(rng.lognormal(3, 1, n), 2),
        "score": rng.normal(0, 1, n),
        "latency": rng.exponential(200, n),
        "discount": pa.array(rng.random(n), mask=rng.random(n) < 0.3),
        "meter": 1e9 + rng.normal(0, 1, n),
        "country": labels("C", np.minimum(rng.zipf(1.8, n), 200)),
        "status": labels("status-", rng.integers(0, 5, n)),
        "sku": labels("SKU-", np.minimum(rng.zipf(1.2, n), 50_000)),
        "email": labels("someone.", rng.integers(0, 10**9, n)),
        "active": rng.random(n) < 0.8,
        "created": pa.array(1_700_000_000_000_000 + rng.integers(0, 3 * 10**13, n), pa.timestamp("us")),
    }


def write_table(path, rows, columns=16):
    """More columns than sixteen are further draws of the same sixteen."""
    rng = np.random.default_rng(1)

    def row_group(start, n):
        draws = (warehouse_rows(rng, start, n) for _ in range(0, columns, 16))
        named = [(f"{name}_{i}", cells) for i, draw in enumerate(draws) for name, cells in draw.items()]
        return pa.table(dict(named[:columns]))

    groups = (row_group(start, min(ROW_GROUP, rows - start)) for start in range(0, rows, ROW_GROUP))
    first = next(groups)
    with pq.ParquetWriter(path, first.schema) as out:
        out.write_table(first)
        for group in groups:
            out.write_table(group)
