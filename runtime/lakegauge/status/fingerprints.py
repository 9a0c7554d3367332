"""A fingerprint tells whether a load has the same rows as before. It is keyed, so it confirms no guess."""

from __future__ import annotations

import hmac
from dataclasses import replace
from hashlib import sha256
from typing import TYPE_CHECKING

from lakegauge.status.history import Entry, History

if TYPE_CHECKING:
    from lakegauge.checks import Measurements
    from lakegauge.metrics import Column, Profile

_KEYED = "k:"
_ESTIMATED, _COUNTED = "~", "="


def fingerprint(measurements: Measurements, key: bytes, earlier: Entry | None = None) -> str:
    """A digest of the figures that the order of rows cannot move, so that a new one proves new data.

    A warehouse counts the distinct values that a scan estimates. So where there are many, a second digest
    follows, of the figures on which both agree. It tells whether the rows are still those of `earlier`.
    """
    profile, mark = measurements.profile, _COUNTED if measurements.is_profiled_in_sql else _ESTIMATED
    counts = {name: _value_counts(column) for name, column in profile.columns.items() if column.exact}
    own = _digest(profile, counts, key)
    if len(counts) == len(profile.columns):
        return own
    shared = _digest(profile, counts, key, of_any_engine=True).removeprefix(_KEYED)
    known = earlier.fingerprint if earlier else ""
    is_the_same = known.startswith(own) or (mark not in known and known.endswith(shared))
    return known if is_the_same else own + mark + shared


def _digest(
    profile: Profile, counts: dict[str, list[str]], key: bytes, *, of_any_engine: bool = False
) -> str:
    """Histories hold these, so any change to the figures or their spelling makes old data look new."""
    digits = 7 if of_any_engine else 11
    figures = [
        (
            name,
            column.count,
            None if of_any_engine and not column.exact else column.distinct,
            column.min,
            column.max,
            f"{column.sum:.{digits}e}" if isinstance(column.sum, float) else column.sum,
            column.lengths and column.lengths.sum,
            counts.get(name),
        )
        for name, column in sorted(profile.columns.items())
    ]
    return _keyed(sha256(repr((profile.rows, figures)).encode()).hexdigest()[:16], key)


def is_keyed(history: History) -> bool:
    """Version 1 stored its fingerprints with no key, beside profiles and reports that held rare values."""
    return all(entry.fingerprint.startswith(_KEYED) for entry in history.entries)


def with_key(history: History, key: bytes) -> History:
    entries = (replace(entry, fingerprint=_keyed(entry.fingerprint, key)) for entry in history.entries)
    return replace(history, entries=tuple(entries))


def _keyed(digest: str, key: bytes) -> str:
    return (
        digest
        if digest.startswith(_KEYED)
        else _KEYED + hmac.digest(key, digest.encode(), "sha256")[:8].hex()
    )


def _value_counts(column: Column) -> list[str]:
    from lakegauge.metrics.value_keys import digest

    counts = column.commonest()
    if not column.type.is_text:
        return sorted(map(repr, counts))
    # The text is that of `repr(Hidden(...))`, which would take several times as long.
    return sorted(
        repr((raw, rows, most))
        if len(counts) <= 200 and rows >= 10
        else f"(Hidden(digest={digest(raw)}), {rows}, {most})"
        for raw, rows, most in counts
    )
