import gzip
from base64 import b64encode
from datetime import date
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest

from lakegauge.metrics import Hidden
from tests.runtime.metrics.helpers import profile_of, reloaded


def spelled(profile, name="x"):
    return {value for value in profile.columns[name].value_counts() if not isinstance(value, Hidden)}


def holds(profile, text):
    stored = gzip.decompress(profile.to_bytes().partition(b"\n")[2])
    return b64encode(text.encode()) in stored or text in str(profile.to_dict())


def test_only_values_that_ten_rows_share_are_spelled_out():
    plain = profile_of({"x": ["common"] * 10 + ["scarce"] * 9})

    redacted = reloaded(plain.redacted())

    assert spelled(redacted) == {"common"}
    assert holds(plain, "scarce")
    assert not holds(redacted, "scarce")
    assert redacted.to_dict()["columns"]["x"]["top"] == [{"value": "common", "count": 10}]


@pytest.mark.parametrize(("distinct", "shown"), [(200, 200), (201, 0), (9_000, 0)])
def test_only_a_column_of_few_values_has_categories(distinct, shown):
    texts = [f"v{n}" for n in range(distinct)] * 10 + ["v0"] * 500

    assert len(spelled(profile_of({"x": texts}).redacted())) == shown


def test_binary_is_hidden_like_text():
    assert spelled(profile_of({"x": [b"token"]}).redacted()) == set()


def test_nothing_stored_depends_on_rare_text():
    first, second = (profile_of({"x": ["shared"] * 12 + [f"{it}{n}" for n in range(50)]}) for it in "ab")

    assert first.redacted().to_bytes() == second.redacted().to_bytes()
    assert first.redacted().columns["x"].distinct == 51


def test_a_column_with_no_rare_value_keeps_all_its_figures():
    plain = profile_of({"x": ["a"] * 12 + ["bb"] * 10 + [None], "n": [123_457] * 13 + [-1] * 10})

    redacted = reloaded(plain.redacted())

    assert redacted.to_dict() == plain.to_dict()
    assert redacted.redacted().to_bytes() == redacted.to_bytes()


@pytest.mark.parametrize("rows", [1, 3, 12, 500, 20_000])
@pytest.mark.parametrize("kind", [int, float, Decimal, lambda n: Decimal(n) * 10**20, np.uint64])
def test_percentiles_are_rounded_and_within_their_stated_error(rows, kind):
    numbers = np.sort(np.random.default_rng(rows).choice(10**8, rows, replace=False) * 10 + 3)
    cells = [kind(int(n)) for n in numbers]

    column = reloaded(profile_of({"x": cells}).redacted()).columns["x"]

    stored = {column.at_rank(rank) for rank in range(1, rows + 1, rows // 500 or 1)} | {column.max}
    assert not stored & set(cells)
    assert len(stored) <= min(max(rows // 10, 4), 100) + 2
    points, weights = column.distribution()
    true_shares = np.searchsorted(np.array(cells, float), points, side="right") / rows
    assert np.abs(weights.cumsum() / rows - true_shares).max() <= column.rank_error + 1e-12
    assert float(column.max) == pytest.approx(float(cells[-1]), rel=0.05)


def test_dates_and_the_largest_floats_are_rounded_too():
    redacted = profile_of({"born": [date(1971, 3, 9)], "x": [1.7976931348623157e308]}).redacted()

    assert (redacted.columns["born"].min, redacted.columns["x"].max) == (date(1971, 3, 7), 1.7e308)


@pytest.mark.parametrize("shared", [[], [0] * 100])
def test_the_sum_of_a_few_rare_values_is_not_kept(shared):
    first, second = (profile_of({"x": [*shared, 51_234 + n, 73_111, 98_765]}).redacted() for n in (0, 1))

    assert first.to_bytes() == second.to_bytes()
    assert first.columns["x"].sum is None
    assert (first + profile_of({"x": range(99)})).columns["x"].sum is None


def test_sums_of_many_stay_exact_and_add_up():
    parts = np.random.default_rng(1).integers(10**9, 10**9 + 10**6, (3, 200))

    total = sum(profile_of({"x": part}).redacted() for part in parts).columns["x"]

    assert (total.count, total.sum, total.distinct) == (600, parts.sum(), None)
    assert total.stddev == pytest.approx(parts.std(ddof=1), rel=1e-3)


def test_without_sums_an_added_row_cannot_be_worked_out():
    salaries = np.random.default_rng(1).integers(30_000, 300_000, 500).tolist()

    first, second = (profile_of({"x": [*salaries, n]}).redacted(keep_sums=False) for n in (81_234, 81_235))

    assert first.to_bytes() == second.to_bytes()
    assert first.columns["x"].mean == pytest.approx(np.mean(salaries), rel=0.01)


def test_adding_a_plain_profile_to_a_redacted_one_hides_its_text_too():
    redacted = profile_of({"x": ["shared"] * 10}).redacted()
    plain = profile_of({"x": ["shared"] * 10 + ["private"], "new": ["also private"] * 9 + [None] * 2})

    for merged in (redacted + plain, plain + redacted):
        assert merged.columns["x"].value_counts() == {"shared": 20}
        assert not holds(merged, "private")
        assert not holds(merged, "also private")


def test_only_the_same_key_shows_the_rows_that_two_loads_share():
    def load(start, key):
        return reloaded(profile_of(pa.table({"id": range(start, start + 5_000)})).redacted(key))

    first = load(0, b"key")

    assert first.share_in_common(load(0, b"key")) == 1
    assert first.share_in_common(load(2_500, b"key")) == pytest.approx(0.5, abs=0.15)
    assert first.share_in_common(load(5_000, b"key")) == first.share_in_common(load(0, b"other")) == 0
    assert first.share_in_common(load(0, None)) is None


def test_segments_spell_out_no_more_than_the_whole():
    table = {
        "team": ["big"] * 300 + ["tiny"] * 9 + ["fair"] * 10,
        "x": [f"v{n}" for n in range(309)] + ["few"] * 10,
    }

    redacted = profile_of(table, by="team", pairs=[("team", "x")]).redacted()

    assert [str(name)[0] for name in redacted.segments] == ["b", "f"]
    assert not holds(redacted, "tiny")
    assert not holds(redacted, "few")
    assert spelled((redacted + redacted).segments["fair"], "team") == {"fair"}


def test_the_hashes_of_rows_are_not_kept():
    first, second = (profile_of({"x": ["shown"] * 10 + [rare]}).redacted() for rare in ("a", "b"))

    assert first.row_sample == second.row_sample
    assert (first.duplicates.rows, first.duplicates.exact) == (9, True)
    assert ((first + second).duplicates.rows, (first + second).duplicates.exact) == (18, False)


@pytest.mark.parametrize(
    ("secrets", "others"),
    [([0, 5, 5, None], [-7, -7, 10**9, None]), (["a", "a", "", None], ["B1 ", "é", "é", None])],
)
def test_nothing_stored_depends_on_a_sensitive_value(secrets, others):
    first, second = (
        profile_of({"secret": cells, "n": range(4), "k": [1] * 4}, by="k", pairs=[("secret", "n")])
        for cells in (secrets, others)
    )

    assert first.withholding(["SECRET"]).to_bytes() == second.withholding(["secret"]).to_bytes()
    column = first.withholding(["secret"]).columns["secret"]
    assert (column.sensitive, column.count, column.nulls, column.distinct) == (True, 3, 1, 2)


def test_a_column_that_is_sensitive_on_one_side_is_so_in_the_sum():
    merged = profile_of({"x": ["plain"], "k": [1]}, by="k") + profile_of(
        {"x": ["b"], "k": [2]}, by="k"
    ).withholding(["x"])

    assert (merged.columns["x"].count, merged.columns["x"].distinct) == (2, None)
    assert not holds(merged, "plain")
