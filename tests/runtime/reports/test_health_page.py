"""The health page as Chromium lays it out, framed by a second page that works its filter."""

import json
import re
from datetime import UTC, datetime, timedelta
from html import escape, unescape

import pytest

from lakegauge.reports import health
from lakegauge.status.current import DatasetStatus
from lakegauge.status.overview import ProjectStatus
from lakegauge.status.record import BriefVerdict, Recap
from tests.runtime.reports.conftest import MARKUP
from tests.runtime.reports.test_in_chromium import brightness, dump_dom, pytestmark

__all__ = ["pytestmark"]

NOW = datetime(2026, 3, 5, 12, tzinfo=UTC)
MEASURE = """
onload = () => document.body.textContent = JSON.stringify(Object.fromEntries(
  [...document.querySelectorAll("iframe")].map(({name, contentDocument: page, contentWindow: view}) => {
    const shown = () => [...page.querySelectorAll("#datasets li:not([hidden]) h3")].map(it => it.innerText);
    const form = page.querySelector("form");
    const filtered = values => {
      form.reset();
      for (const [key, value] of Object.entries(values))
        form.elements[key][value === true ? "checked" : "value"] = value;
      form.dispatchEvent(new view.Event("input"));
      return shown();
    };
    return [name, {
      start: page.body.innerText.slice(0, 2000),
      fetches: page.querySelectorAll("img, link, [src]").length,
      scripts: page.scripts.length,
      overflow: page.documentElement.scrollWidth - view.innerWidth,
      ink: view.getComputedStyle(page.body).color,
      paper: view.getComputedStyle(page.body).backgroundColor,
      signs: page.querySelector("#datasets .verdicts").textContent.trim(),
      all: shown(),
      byText: filtered({text: "T_49 money"}),
      failing: filtered({failing: true, owner: "shop"}),
    }];
  })));
"""


def dataset(number):
    failed = number == 7
    recent = [
        BriefVerdict(f"day {day}", "failed" if failed and day == 29 else "passed", f"{day}.html")
        for day in range(30)
    ]
    incidents = (BriefVerdict("2026-03-04", "failed", "29.html", MARKUP),) * failed
    return DatasetStatus(
        quality="failed" if failed else "passed",
        freshness="late" if number == 9 else "on time",
        refreshed_at=NOW - timedelta(hours=3),
        detail=MARKUP,
        owner="shop" if number % 2 else "money",
        recap=Recap(tuple(recent), incidents, len(incidents)),
    )


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    def page(datasets):
        status = ProjectStatus(
            NOW, {f"t_{number}" + "x" * 60 * (number == 3): dataset(number) for number in range(datasets)}
        )
        return escape(health.render(status, MARKUP, link=lambda report: report))

    frames = {
        "light": ("width:1200px;color-scheme:light", 500),
        "phone": ("width:360px;color-scheme:dark", 10),
    }
    body = "".join(
        f'<iframe name="{name}" style="{style}" srcdoc="{page(count)}"></iframe>'
        for name, (style, count) in frames.items()
    )
    dumped = dump_dom(tmp_path_factory.mktemp("chromium"), f"<script>{MEASURE}</script>{body}")
    return json.loads(unescape(re.search(r"<body>(.*)</body>", dumped, re.DOTALL)[1]))


def test_incidents_come_first_and_then_the_worst_of_five_hundred(seen):
    start = seen["light"]["start"]
    assert start.index("Open incidents") < start.index("Datasets")
    assert (seen["light"]["all"][:2], len(seen["light"]["all"])) == (["t_7", "t_9"], 500)


def test_the_filter_works(seen):
    assert seen["light"]["byText"] == ["t_490", "t_492", "t_494", "t_496", "t_498"]
    assert seen["light"]["failing"] == ["t_7", "t_9"]


def test_it_fetches_nothing_and_text_stays_text(seen):
    assert (seen["light"]["fetches"], seen["light"]["scripts"]) == (0, 1)
    assert MARKUP in seen["light"]["start"]


def test_it_fits_a_phone_follows_the_scheme_and_needs_no_colour(seen):
    assert max(seen["phone"]["overflow"], seen["light"]["overflow"]) <= 0
    assert brightness(seen["phone"]["ink"]) - brightness(seen["phone"]["paper"]) > 180
    assert seen["light"]["signs"] == "✓" * 29 + "✕"
