from collections import Counter

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lakegauge.metrics import Shape
from tests.runtime.metrics.helpers import column_of, figures_of


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        ("", Shape(0)),
        ("JFK", Shape.UPPER),
        ("007", Shape.DIGIT),
        ("New York", Shape.UPPER | Shape.LOWER | Shape.SPACE),
        ("a-1", Shape.LOWER | Shape.SYMBOL | Shape.DIGIT),
        ("x ", Shape.LOWER | Shape.SPACE | Shape.PADDED),
        ("\tX", Shape.UPPER | Shape.SPACE | Shape.PADDED),
        ("ÉÖ", Shape.UPPER | Shape.NON_ASCII),
        ("да", Shape.LOWER | Shape.NON_ASCII),
        ("東京", Shape.NON_ASCII),
        ("1\N{NO-BREAK SPACE}", Shape.DIGIT | Shape.NON_ASCII | Shape.SPACE | Shape.PADDED),
    ],
)
def test_a_value_has_the_shape_of_its_characters(text, shape):
    assert column_of([text, text, None]).shapes.counts() == {shape: 2}


def test_traits_count_rows():
    shapes = figures_of(["AB", "AB", "ab ", "Ab", "12", ""], (3,))["shapes"]

    assert {name: rows for name, rows in shapes.items() if rows} == {
        "upper_case": 2, "lower_case": 1, "mixed_case": 1, "only_digits": 1, "with_digits": 1,
        "with_spaces": 1, "padded": 1, "empty": 1,
    }  # fmt: skip


@given(st.lists(st.text(max_size=20), min_size=1), st.integers(0, 1))
def test_values_and_lengths_agree_with_python(texts, cut):
    column = column_of(texts, (cut,))

    assert column.value_counts() == Counter(texts)
    assert column.lengths.value_counts() == Counter(map(len, texts))


def test_text_of_many_values_has_exact_lengths_and_shapes():
    texts = [f"é{n}" if n % 4 else f" N{n}" for n in range(30_000)] + [""]

    column = column_of(texts)

    assert column.lengths.value_counts() == Counter(map(len, texts))
    assert [column.shapes.traits()[name] for name in ("padded", "lower_case", "empty")] == [7_500, 22_500, 1]


def test_long_values_are_shortened_and_stay_distinct():
    essay = "é" * 50_000

    found = figures_of([essay + "a", essay + "b", essay + "a", "short"], (2,))

    assert (found["distinct"], found["length"]["max"], found["top"][0]["count"]) == (3, 50_001, 2)
    assert found["top"][0]["value"].startswith("é" * 500 + "éé… ")
    assert len(found["top"][0]["value"].encode()) <= 1_024


def test_text_that_is_not_utf8_does_not_stop_a_profile():
    found = figures_of(pa.array([b"caf\xe9", b"caf\xe8"]).view(pa.string()))

    assert [each["value"] for each in found["top"]] == [r"caf\xe8", r"caf\xe9"]


def test_binary_is_measured_in_bytes_and_shown_in_hex():
    found = figures_of(["é".encode()])

    assert (found["length"]["max"], found["top"]) == (2, [{"value": "c3a9", "count": 1}])
