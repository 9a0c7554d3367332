"""What any measurer must answer. The expected values are worked out by hand."""

from contextlib import contextmanager
from dataclasses import replace

import pyarrow as pa
import pytest

import lakegauge
from lakegauge.checks import needs
from lakegauge.checks.predicates import Between, Condition
from lakegauge.gauging import MonitoredSource
from lakegauge.gauging.measuring import answer_alone
from lakegauge.readers import Reader, Scan
from lakegauge.spec import Monitor

TABLE = pa.table({"shop": list("aaabbb"), "x": [1, 1, None, 2, 9, 9], "paid": [1, 1, 1, None, 1, 0]})
SCAN = Scan(TABLE.schema, [TABLE.slice(row, 2).to_batches for row in (0, 2, 4)])
PAID = Condition.of("paid = 1")


class InPieces(Reader):
    @contextmanager
    def open(self):
        yield SCAN


def answer(need):
    with MonitoredSource(Monitor(), InPieces()) as source:
        return answer_alone(source, [need])[need]


@pytest.mark.parametrize(
    ("need", "read", "whole", "paid_by_shop"),
    [
        (needs.RowCount(), int, 6, [3, 1]),
        (needs.NullCount("x"), lambda count: count.broken, 1, [1, 0]),
        (needs.Figure("x", "sum"), lambda figure: figure.value, 22, [2, 9]),
        (needs.ColumnProfile("x"), lambda column: column.distinct, 3, [1, 1]),
        (needs.BrokenRows(Between("x", (0, 5))), lambda count: count.broken, 2, [0, 1]),
        (needs.RepeatedKeys(("x",)), int, 2, [1, 0]),
    ],
)
def test_a_need_is_answered_whole_and_with_a_filter_and_a_grouping(need, read, whole, paid_by_shop):
    assert read(answer(need)) == whole
    by_shop = answer(replace(need, where=PAID, by="shop")).states
    assert [read(by_shop[shop]) for shop in (b"a", b"b")] == paid_by_shop


def test_a_filter_that_does_not_fit_its_column_leaves_the_need_unanswered():
    assert "its SQL failed" in answer(needs.RowCount(where=Condition.of("shop + 1 > 0"))).reason


def test_a_readers_notes_reach_the_verdict():
    class Tidied(Reader):
        @contextmanager
        def open(self):
            yield replace(SCAN, notes=("2 rows of totals were left out.",))

    assert lakegauge.check(Tidied()).notes == ("2 rows of totals were left out.",)
