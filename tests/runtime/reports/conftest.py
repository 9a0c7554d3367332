from datetime import UTC, date, datetime, time
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest

import lakegauge

MARKUP = '"><script>document.title="run"</script><b>[red]\x1b[2J{{7*7}}&amp;'


@pytest.fixture(scope="session")
def verdict():
    """Every status, with markup for a column's name and for its values."""

    def load(nulls, value):
        return pa.table(
            {MARKUP: [value] * 200, "x": pa.array(np.arange(200) % 50, mask=np.arange(200) < nulls)}
        )

    checks = [
        {"column": "x", "null_share": {"max": 0.1}},
        {"column": MARKUP, "values_in": ["a"], "sample": 1, "severity": "warning", "by": MARKUP},
        {"column": MARKUP, "mean": {"max": 1}},
    ]
    return lakegauge.check(load(100, MARKUP), checks, history=[lakegauge.profile(load(0, "a"))] * 9)


@pytest.fixture(scope="session")
def odd_table():
    return pa.table(
        {
            "huge": [-1.7e308, 1.7e308, float("nan")],
            "tiny": [0.0, 5e-324, float("inf")],
            "wide": [-(2**63), 2**63 - 1, 0],
            "close": [2**62, 2**62 + 1, None],
            "constant": [0.5] * 3,
            "decimal": [Decimal("1.25"), Decimal("1e30"), None],
            "date": [date.min, date.max, None],
            "moment": [datetime(1, 1, 2, tzinfo=UTC), datetime(9999, 1, 1, tzinfo=UTC), None],
            "time": [time(1), time(23), None],
            "flag": [True, False, None],
            "bytes": [b"\xff", b"", None],
            "long": ["x" * 5_000, "", None],
            "list": [[1], [], None],
            "null": [None] * 3,
            "nans": [float("nan")] * 3,
        }
    )
