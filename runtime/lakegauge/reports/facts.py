"""What every kind of report says, before it is laid out."""

from collections import Counter

from lakegauge.checks import Verdict, wording
from lakegauge.metrics import Column, Profile

HEADLINES = {"passed": "Passed", "warning": "Warning", "unknown": "Not known", "failed": "Failed"}


def tally(verdict: Verdict) -> str:
    counts = Counter[str](result.status for result in verdict.results)
    words = {"failed": "failed", "unknown": "not evaluated", "warning": "warned", "passed": "passed"}
    return ", ".join(f"{counts[status]:,} {word}" for status, word in words.items() if counts[status])


def size(profile: Profile) -> str:
    parts = [wording.counted(profile.rows, "row"), wording.counted(len(profile.columns), "column")]
    if (duplicates := profile.duplicates).rows:
        about = "" if duplicates.exact else "about "
        parts.append(about + wording.counted(duplicates.rows, "duplicate row"))
    return ", ".join(parts)


def column_facts(column: Column) -> dict[str, str]:
    """The figures that apply, by their labels. An estimate starts with a tilde."""
    about = "" if column.exact else "~"
    rounded = "~" if column.is_rounded else ""
    facts = {"nulls": wording.percent(column.null_share or 0)}
    if column.distinct is not None:
        facts["distinct"] = f"{'' if column.distinct_is_exact else '~'}{column.distinct:,}"
    if column.min is not None:
        facts["min"] = rounded + wording.shown(column.min)
        facts["median"] = about + wording.shown(column.quantile(0.5))
        facts["max"] = rounded + wording.shown(column.max)
    for label, value in {"mean": column.mean, "stddev": column.stddev}.items():
        if value is not None:
            facts[label] = rounded + wording.number(value)
    if column.lengths:
        facts["length"] = wording.between(*map(wording.shown, (column.lengths.min, column.lengths.max)))
    odd = {"NaN": column.nans, "infinite": column.infinities}
    return facts | {label: f"{count:,}" for label, count in odd.items() if count}


def redaction_note(total: Profile) -> str:
    """What a sum of stored profiles cannot give."""
    columns = total.columns.items()
    lacking = {
        "sum": [name for name, it in columns if it.type.is_number and it.finite and it.sum is None],
        "distinct count": [name for name, it in columns if it.distinct is None],
    }
    lacks = [f"It has no {what} for {', '.join(map(repr, of))}." for what, of in lacking.items() if of]
    return " ".join(["The profile has exact counts. Rare values are left out or rounded.", *lacks])


def pair_facts(profile: Profile) -> list[tuple[str, str, str]]:
    values = {
        pair: "undefined" if it.value is None else f"{it.value:.3f}" for pair, it in profile.pairs.items()
    }
    return [(f"{pair.left} and {pair.right}", pair.measure, value) for pair, value in values.items()]


def segment_facts(profile: Profile) -> list[tuple[str, str, str]]:
    return [
        (wording.shown(value), f"{part.rows:,}", wording.percent(part.rows / profile.rows))
        for value, part in profile.segments.items()
    ]
