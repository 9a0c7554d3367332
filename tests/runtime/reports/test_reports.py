import json
from html import unescape
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa
import pytest
from rich.console import Console

import lakegauge
from lakegauge.reports import charts, html, junit, terminal


def on_screen(subject):
    console = Console(width=160)
    with console.capture() as screen:
        console.print(terminal.render(subject))
    return screen.get()


def test_the_terminal_gives_the_verdict_and_then_its_causes(verdict):
    lines = [" ".join(line.split()) for line in on_screen(verdict).splitlines() if line.strip()]
    assert lines[0].startswith("FAILED 1 failed, 1 not evaluated,")
    assert lines[1:5] == [
        "failed x null_share",
        "seen 50% (100 of 200 rows)",
        "expected at most 10%",
        "over time ▁▁▁▁▁▁▁▁▁█",
    ]


def test_names_and_values_stay_text_in_the_terminal(verdict):
    for screen in (on_screen(verdict), on_screen(verdict.profile)):
        assert "[red]" in screen
        assert "\x1b" not in screen


def test_a_profile_shows_its_pairs_and_segments():
    table = pa.table({"a": [1, 2, 3, 4], "b": [2, 4, 6, 8], "shop": ["n", "n", "n", "s"]})
    profile = lakegauge.profile(table, pairs=[("a", "b")], by="shop")
    for text in (on_screen(profile), unescape(html.render(profile))):
        assert all(part in text for part in ("a and b", "1.000", "'n'", "75%"))


def test_junit_has_a_case_for_each_result(verdict):
    suite = ElementTree.fromstring(junit.render(verdict, "shop")).find("testsuite")
    assert (suite.get("failures"), suite.get("errors")) == ("1", "1")
    assert len({case.get("name") for case in suite}) == int(suite.get("tests")) == len(verdict.results)
    assert suite.find("testcase/failure").text == "x null_share: 50% (100 of 200 rows); expected at most 10%"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rows", [0, 1, 3])
def test_every_kind_of_column_is_judged_and_shown(odd_table, rows):
    earlier = lakegauge.profile(odd_table)
    verdict = lakegauge.check(odd_table.slice(0, rows), baseline=earlier, history=[earlier] * 8)
    assert json.loads(json.dumps(verdict.to_dict(), allow_nan=False))["rows"] == rows
    assert (verdict.status == "passed") == (rows == 3)
    for text in (html.render(verdict), on_screen(verdict.profile)):
        assert all(name in text for name in odd_table.column_names)


def test_a_histogram_is_not_flattened_by_an_outlier():
    values = np.append(np.repeat([1, 2, 3], [100, 200, 99]), 10**9)
    chart = charts.histogram(lakegauge.profile(pa.table({"x": values})).columns["x"])
    assert (chart.heights, chart.first, chart.last) == ([0.5, 1, 0.5], "1", "≥ 3")


def test_bars_show_a_value_that_vanished():
    now, then = (lakegauge.profile(pa.table({"x": list(text)})).columns["x"] for text in ("aa", "ab"))
    assert charts.bars(now, then) == [charts.Bar("'a'", "100%", 1, 0.5), charts.Bar("'b'", "0%", 0, 0.5)]


def test_a_notebook_gets_the_page_in_a_frame(verdict):
    for subject in (verdict, verdict.profile):
        frame = subject._repr_html_()
        assert frame.count("<") == 2
        assert html.render(subject) in unescape(frame)
