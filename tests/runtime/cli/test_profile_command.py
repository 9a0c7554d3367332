import json
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from lakegauge import Profile
from lakegauge.cli.profiling import commands
from lakegauge.errors import FormatError, SpecError


@pytest.fixture
def sales(tmp_path):
    path = tmp_path / "sales.csv"
    path.write_text("shop,buyer,units,price\nnorth,Ada,1,2.5\nnorth,Bo,2,5.0\nsouth,Cy,4,10.0\nsouth,,,\n")
    return path


def run(*arguments):
    return CliRunner().invoke(commands, list(map(str, arguments)), catch_exceptions=False).stdout


def test_a_file_is_shown_as_a_table(sales):
    shown = run(sales)

    assert all(text in shown for text in ("4 rows", "shop", "units", "25"))


def test_segments_pairs_and_sensitive_columns_are_options(sales):
    found = json.loads(run(sales, "--json", "--by", "SHOP", "--pair", "units, price", "--sensitive", "buyer"))

    assert {each["value"]: each["columns"]["units"]["sum"] for each in found["segments"]} == {
        "north": 3,
        "south": 4,
    }
    assert found["pairs"][0]["value"] == pytest.approx(1)
    assert "Ada" not in str(found)


def test_saved_profiles_are_added_up(sales, tmp_path):
    run(sales, "--save", tmp_path / "day.profile")

    found = json.loads(run(tmp_path / "day.profile", tmp_path / "day.profile", "--json"))

    assert (found["rows"], found["duplicate_rows"], found["columns"]["units"]["sum"]) == (8, 4, 14)


def test_new_data_is_added_to_a_saved_profile(sales, tmp_path):
    total = tmp_path / "all.profile"
    run(sales, "--save", total)

    run(total, sales, "--save", total, "--sensitive", "buyer")

    found = Profile.load(total)
    assert (found.rows, found.column("units").sum, found.column("buyer").value_counts()) == (8, 14, {})


def test_redaction_covers_every_output(sales, tmp_path):
    shown = run(sales, "--redact", "--save", tmp_path / "p", "--html", tmp_path / "out/p.html")

    page = (tmp_path / "out/p.html").read_text()
    assert "buyer" in page
    assert "Ada" not in shown + page + str(Profile.load(tmp_path / "p").to_dict())


@pytest.mark.parametrize("option", ["--save", "--html"])
def test_the_data_is_never_overwritten(sales, option):
    with pytest.raises(SpecError, match="would replace the data"):
        run(sales, option, sales)
    assert sales.read_text().startswith("shop,")


def test_a_report_never_overwrites_a_profile(sales, tmp_path):
    saved = tmp_path / "day.profile"
    run(sales, "--save", saved)

    for arguments in ([saved], [sales, "--save", saved]):
        with pytest.raises(SpecError, match="would replace the data"):
            run(*arguments, "--html", saved)
    assert Profile.load(saved).rows == 4


def test_a_profile_that_lost_its_header_is_not_taken_for_text(tmp_path):
    (tmp_path / "cut.profile").write_bytes(b"lakegau")

    with pytest.raises(FormatError, match=r"cut\.profile is not a lakegauge profile"):
        run(tmp_path / "cut.profile")


def test_a_damaged_profile_ends_in_one_message(tmp_path):
    (tmp_path / "p").write_bytes(b"lakegauge profile 1\n")
    command = [Path(sys.executable).with_name("lakegauge"), "profile", tmp_path / "p"]

    done = subprocess.run(command, capture_output=True, text=True)

    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "is damaged" in done.stderr
