import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

from lakegauge.errors import SpecError
from tests.runtime.metrics.helpers import profile_of, reloaded

CITIES = pa.array(["Rome", "Oslo", None, "Rome", "Oslo", "Rome"])


@pytest.mark.parametrize(
    "cities",
    [CITIES, CITIES.dictionary_encode(), CITIES.cast(pa.string_view()), pc.run_end_encode(CITIES)],
    ids=lambda cities: str(cities.type),
)
def test_each_segment_is_the_profile_of_its_rows(cities):
    profile = reloaded(profile_of({"city": cities, "n": [1, 2, 3, 4, 5, 1]}, (2,), by="CITY"))

    assert list(profile.segments) == ["Rome", "Oslo", None]
    assert profile.segments["Rome"].to_dict() == profile_of({"city": ["Rome"] * 3, "n": [1, 4, 1]}).to_dict()
    assert [(each["value"], each["rows"]) for each in profile.to_dict()["segments"]] == [
        ("Rome", 3), ("Oslo", 2), (None, 1),
    ]  # fmt: skip


def test_there_may_be_200_segments_and_one_for_nulls():
    assert len(profile_of({"key": [*range(200), None]}, by="key").segments) == 201


@pytest.mark.parametrize("cuts", [(), (100,)])
def test_more_segments_are_refused(cuts):
    with pytest.raises(SpecError, match="'key' has more than 200 values"):
        profile_of({"key": np.arange(201)}, cuts, by="key")


def test_a_nested_column_makes_no_segments():
    with pytest.raises(SpecError, match="'key' is nested"):
        profile_of({"key": [[1]]}, by="key")


def test_lists_of_text_views_as_polars_gives_them_are_segmented():
    tags = pa.array([["a"], None, ["a"]], pa.large_list(pa.string_view()))

    segments = profile_of({"key": [1, 2, 1], "tags": tags}, by="key").segments

    assert (segments[1].duplicates.rows, segments[2].columns["tags"].nulls) == (1, 1)


def test_a_list_of_columns_is_refused():
    with pytest.raises(SpecError, match=r"Name one column, as text, in place of \['key'\]"):
        profile_of({"key": [1]}, by=["key"])
