"""Columns that came, went or changed their type."""

from collections import Counter
from collections.abc import Iterator, Sequence

from lakegauge.checks.claims import Claim
from lakegauge.checks.verdict import Finding
from lakegauge.metrics import Column, ColumnType, Profile
from lakegauge.spec.checks import Check, SchemaChange

Schema = dict[str, ColumnType]


def namesake(name: str, profile: Profile) -> Column | None:
    """A column of another profile. Its name may be in another case, as when a file becomes a table."""
    if name in profile.columns:
        return profile.columns[name]
    return next((c for other, c in profile.columns.items() if other.casefold() == name.casefold()), None)


def is_alike(first: Column, second: Column) -> bool:
    """Whether their values can be compared."""
    return first.type.kind == second.type.kind or (first.type.is_number and second.type.is_number)


def usual_schema(profiles: Sequence[Profile]) -> Schema:
    """The columns that most of the profiles have, each with its commonest type."""
    names, types = {}, dict[str, Counter[ColumnType]]()
    for profile in profiles:
        for name, column in profile.columns.items():
            names[name.casefold()] = name
            types.setdefault(name.casefold(), Counter())[column.type] += 1
    return {
        names[key]: max(seen, key=lambda type: (type.kind != "null", seen[type]))
        for key, seen in types.items()
        if 2 * seen.total() > len(profiles)
    }


def judge_schema(check: Check | None, profile: Profile, earlier: Sequence[Profile]) -> Iterator[Finding]:
    """With no check declared, a removed column fails and other changes warn."""
    allowed = check.schema_changes.allow if check and check.schema_changes else ()
    changes = [
        each for each in _changes(profile, earlier, strict=check is not None) if each[0] not in allowed
    ]
    for change, name, expected, seen in changes:
        severity = check.severity if check else "error" if change == "removed" else "warning"
        subject = Check.model_construct(column=name, severity=severity)
        yield Claim(subject, "schema", expected).decided(False, seen, rows=profile.rows)
    if not changes:
        yield Finding("schema", "passed", "no change", "only allowed changes" if allowed else "no change")


def _changes(
    profile: Profile, earlier: Sequence[Profile], *, strict: bool
) -> Iterator[tuple[SchemaChange, str, str, str]]:
    usual = usual_schema(earlier)
    for name, was in usual.items():
        column = namesake(name, profile)
        if column is None:
            yield "removed", name, f"a column of type {was}", "the column is gone"
        elif _is_retyped(was, column, strict=strict):
            yield "retyped", name, str(was), f"the type is now {column.type}"
    known = {name.casefold() for name in [*usual, *earlier[-1].columns]}
    for name, column in profile.columns.items():
        if name.casefold() not in known:
            yield "added", name, "no such column", f"a new column of type {column.type}"


def _is_retyped(was: ColumnType, column: Column, *, strict: bool) -> bool:
    """Text files are typed by their values: no value gives no type, and whole prices give integers."""
    if was.kind == "null" or not column.count:
        return False
    return str(was) != str(column.type) and (strict or not (was.is_number and column.type.is_number))
