"""From a source to the text of a first monitor."""

import json
import math
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

import yaml

from lakegauge.checks.roles import looks_personal
from lakegauge.checks.suggestions import Suggestion, daily_growth, possible_keys, suggest_checks
from lakegauge.engines import EngineChoice
from lakegauge.errors import SourceError
from lakegauge.gauging.checking import check
from lakegauge.gauging.profiling import profile
from lakegauge.readers import Data

_HEADER = """\
# Suggested from one load, with room for ordinary change. Tighten what you know to be tighter.
# Limits learned from history apply as well, once the dataset has some."""
_BARE = re.compile(r"(?!(?i:null|true|false|yes|no|on|off|y|n)$)[A-Za-z_][\w./-]*", re.ASCII)


def suggest(
    source: Data, sensitive: list[str], engine: EngineChoice = None, key: tuple[str, ...] = ()
) -> tuple[dict[str, Any], list[Suggestion]]:
    """A monitor's `window` and `sensitive`, if it needs them, and its checks. `key` is a declared one."""
    whole = profile(source, sensitive=sensitive, engine=engine)
    if not whole.rows:
        raise SourceError("The source has no rows, so there is nothing to suggest checks from.")
    hidden = [name for name, it in whole.columns.items() if it.sensitive or looks_personal(name, it)]
    whole = whole.withholding(hidden)
    keys = [] if key else possible_keys(whole)
    results = check(source, [{"unique": key} for key in keys], engine=engine).results if keys else ()
    key = next((key for key, result in zip(keys, results, strict=False) if result.status == "passed"), key)
    days = daily_growth(whole)
    heading = {"window": days.window if days else None, "sensitive": hidden}
    suggestions = suggest_checks(whole, key, days, datetime.now(UTC))
    return {name: it for name, it in heading.items() if it}, suggestions


def monitor_text(heading: Mapping[str, Any], suggestions: list[Suggestion]) -> str:
    lines = [_HEADER, *(f"{key}: {flow(value)}" for key, value in heading.items()), *check_lines(suggestions)]
    return "\n".join(lines) + "\n"


def check_lines(suggestions: list[Suggestion]) -> list[str]:
    """YAML libraries drop comments, so the lines are laid out here."""
    checks = [f"  - {flow(each.check)}" for each in suggestions]
    width = min(max(map(len, checks), default=0), 64)
    lines = [f"{line:<{width}}  # {each.reason}" for line, each in zip(checks, suggestions, strict=True)]
    return ["checks:", *lines] if lines else []


def flow(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {flow(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(flow, value)) + "]"
    if isinstance(value, str) and not _BARE.fullmatch(value):
        return yaml.safe_dump(value, default_style='"', allow_unicode=True, width=math.inf).strip()
    return value if isinstance(value, str) else json.dumps(value)
