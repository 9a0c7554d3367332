import json

import pyarrow as pa
import pytest
from rich.console import Console

import lakegauge
from lakegauge.errors import SpecError
from lakegauge.reports import html, junit, terminal


def everything_said(verdict):
    console = Console(width=300)
    with console.capture() as screen:
        console.print(terminal.render(verdict))
    stored = json.dumps([verdict.to_dict(), verdict.profile.to_dict()])
    return "\n".join([screen.get(), stored, html.render(verdict), junit.render(verdict)])


def people(diagnosis, salary, rows=300):
    return pa.table({"diagnosis": [diagnosis] * rows, "salary": [salary] * rows, "age": [200] * rows})


def test_no_value_of_a_sensitive_column_is_said_even_if_earlier_profiles_hold_it():
    earlier = lakegauge.profile(people("gout", 424))
    checks = [
        {"column": "diagnosis", "values_in": ["gout"], "drift": {}},
        {"column": "salary", "between": [0, 424], "max": {"max": 1}, "by": "age"},
        {"column": "age", "between": [0, 120]},
    ]
    options = {"baseline": earlier, "history": [earlier] * 8, "sample": 3}
    verdict = lakegauge.check(people("mumps", 737), checks, sensitive=["Diagnosis", "SALARY"], **options)
    failed = {each.title: each.sample for each in verdict.findings if each.status == "failed"}
    assert failed == {"diagnosis values_in": (), "salary between": (), "age between": ({"age": "200"},) * 3}
    said = everything_said(verdict)
    assert [value for value in ("gout", "mumps", "424", "737") if value in said] == []


def test_segments_of_a_sensitive_column_are_refused():
    with pytest.raises(SpecError, match="sensitive"):
        lakegauge.check(people("gout", 1), [{"rows": {"min": 1}, "by": "diagnosis"}], sensitive="diagnosis")


def test_a_redacted_verdict_spells_out_only_categories():
    earlier = lakegauge.profile(pa.table({"name": ["common"] * 20 + ["oldrare"] * 9}))
    load = pa.table({"name": ["common"] * 20 + ["newrare"] * 9})
    checks = [{"rows": {"min": 99}, "by": "name"}]
    for past in ({"baseline": earlier}, {"history": [earlier] * 8}):
        said = everything_said(lakegauge.check(load, checks, redact=True, **past))
        assert "common" in said
        assert "name is a rare value" in said
        assert "oldrare" not in said
        assert "newrare" not in said


def test_the_summary_holds_no_value():
    history = [lakegauge.profile(people("gout", 424))] * 8
    verdict = lakegauge.check(
        people("mumps", 737), [{"rows": {"max": 1}, "by": "diagnosis"}], history=history
    )
    assert "mumps" in str(verdict.findings)
    assert not any(value in verdict.summary + repr(verdict) for value in ("gout", "mumps", "424", "737"))


def test_a_wide_row_shows_the_cell_at_fault_first_and_does_not_flood_the_terminal():
    wide = pa.table({f"c{place}": [place] for place in range(200)})
    verdict = lakegauge.check(wide, [{"column": "c150", "between": [0, 1]}], sample=1)
    assert list(verdict.findings[0].sample[0])[:2] == ["c150", "c0"]
    said = everything_said(verdict)
    assert "c150=150, c0=0" in said
    assert "c8=8, and 190 more" in said
