"""Declared checks, fitted to a load's columns: what they need from the scan, and what they make of it."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from lakegauge.checks import wording
from lakegauge.checks.bounds import judge_bounds, judge_count
from lakegauge.checks.claims import Claim
from lakegauge.checks.rules import Breaches, RowRule
from lakegauge.checks.segments import PerSegment, ProfileOf
from lakegauge.checks.verdict import Finding
from lakegauge.errors import SpecError
from lakegauge.metrics import Fold, Profile, find_column
from lakegauge.spec.checks import ROW_RULES, Check

Key = tuple[str, ...]
_NEEDS_ROWS = "this needs the rows, which a profile does not hold"


@dataclass(frozen=True)
class Evidence:
    """What a scan found. A profile that was made earlier comes with no states and no repeats."""

    profile: Profile
    states: Mapping[Fold, Any] = field(default_factory=dict)
    repeats: Mapping[Key, int] = field(default_factory=dict)
    """For each key, the rows that repeat an earlier row's."""


@dataclass(frozen=True)
class Plan:
    checks: tuple[Check, ...]
    """With their columns named as the load names them."""
    columns: Key
    sensitive: frozenset[str]
    orphans: tuple[tuple[Check, str], ...]
    """Each check that names a column which the load lacks, with that name."""

    @classmethod
    def of(cls, checks: Iterable[Check], columns: Sequence[str], sensitive: Iterable[str]) -> "Plan":
        hidden = frozenset(find_column(name, columns) for name in sensitive)
        present = {name.casefold() for name in columns}
        fitted, orphans = [], []
        for check in checks:
            names = [name for name in (check.column, check.by, *(check.unique or ())) if name is not None]
            if absent := [name for name in names if name.casefold() not in present]:
                orphans.append((check, absent[0]))
            else:
                fitted.append(_fitted(check, columns, hidden))
        return cls(tuple(fitted), tuple(columns), hidden, tuple(orphans))

    def refuse_unknown_columns(self, earlier: Iterable[Profile]) -> None:
        """A name that no load ever had is a mistake in the check. One that is gone is a fault in the load."""
        known = {name.casefold(): name for profile in earlier for name in profile.columns}
        known |= {name.casefold(): name for name in self.columns}
        for _, name in self.orphans:
            find_column(name, known.values())

    @property
    def folds(self) -> list[Fold]:
        """What to compute beside the profile."""
        folds: list[Fold] = []
        for check in self.checks:
            if check.by is None:
                folds += self._rules(check)
            else:
                folds.append(PerSegment(check.by, _profile_of(check)))
                folds += [PerSegment(check.by, rule) for rule in self._rules(check)]
        return list(dict.fromkeys(folds))

    @property
    def keys(self) -> list[Key]:
        """The sets of columns whose repeats must be counted exactly."""
        keys = [check.unique for check in self.checks if check.unique]
        return list(dict.fromkeys(keys + [self.columns for check in self.checks if check.duplicate_rows]))

    def judge(self, evidence: Evidence, now: datetime) -> Iterator[Finding]:
        for check, name in self.orphans:
            claim = Claim(check.model_copy(update={"column": name}), "presence", "a column to check")
            yield claim.decided(False, "the column is gone")
        for check in self.checks:
            if check.unique:
                yield _judge_key(check, check.unique, evidence.repeats.get(check.unique))
            if check.by is None:
                yield from self._judge_whole(check, evidence, now)
            else:
                yield from self._judge_segments(check, check.by, evidence, now)

    def _judge_whole(self, check: Check, evidence: Evidence, now: datetime) -> Iterator[Finding]:
        yield from judge_bounds(check, evidence.profile, now)
        for rule in self._rules(check):
            yield rule.judge(evidence.states.get(rule, Breaches(obstacle=_NEEDS_ROWS)))
        if check.duplicate_rows:
            known = evidence.profile.duplicates
            if (repeats := evidence.repeats.get(self.columns, known.rows if known.exact else None)) is None:
                yield Claim(check, "duplicate_rows", "an exact count").undecided(_NEEDS_ROWS)
            else:
                yield judge_count(check, "duplicate_rows", check.duplicate_rows, repeats)

    def _judge_segments(self, check: Check, by: str, evidence: Evidence, now: datetime) -> Iterator[Finding]:
        if not evidence.states:
            yield Claim(check, f"by {by}", "a result for each segment").undecided(_NEEDS_ROWS)
            return
        column = evidence.profile.columns[by]
        for label, part in evidence.states[PerSegment(by, _profile_of(check))].labelled(column):
            findings = judge_bounds(check, part.withholding(self.sensitive & part.columns.keys()), now)
            yield from (replace(finding, segment=label) for finding in findings)
        for rule in self._rules(check):
            for label, breaches in evidence.states[PerSegment(by, rule)].labelled(column):
                yield replace(rule.judge(breaches), segment=label)

    def _rules(self, check: Check) -> list[RowRule]:
        return [RowRule(check, name, self.sensitive) for name in check.given(ROW_RULES)]


def _judge_key(check: Check, key: Key, repeats: int | None) -> Finding:
    claim = Claim(check, f"unique ({', '.join(key)})", "no key twice")
    if repeats is None:
        return claim.undecided(_NEEDS_ROWS)
    seen = f"{wording.counted(repeats, 'row')} with the key of an earlier row"
    return claim.decided(not repeats, seen, value=repeats, rows=repeats)


def _profile_of(check: Check) -> ProfileOf:
    return ProfileOf(check.column or check.by or "")


def _fitted(check: Check, columns: Sequence[str], sensitive: Collection[str]) -> Check:
    column, by = (name if name is None else find_column(name, columns) for name in (check.column, check.by))
    if by in sensitive:
        raise SpecError(f"The column {by!r} is sensitive, and segments would show its values. Use another.")
    # A key is unique within each segment just if it is unique together with the segment's column.
    key = [name for name in (by, *check.unique) if name is not None] if check.unique else []
    unique = tuple(dict.fromkeys(find_column(name, columns) for name in key)) or None
    by = None if unique and not check.rows else by
    return check.model_copy(update={"column": column, "by": by, "unique": unique})
