"""Ways in which a run could call bad data good, or lose what it knew. 2 February 2013 was a Saturday."""

import json
from datetime import date
from pathlib import Path

import pytest

from lakegauge import LakegaugeError, Profile, Project
from tests.runtime.jobs.shop import NO_NULLS, WINDOW

AT_LEAST_100 = {"rows": {"min": 100}}
WEEKDAYS = ["mon", "tue", "wed", "thu", "fri"]


@pytest.mark.parametrize(
    ("checks", "status"), [([AT_LEAST_100], "failed"), ([], "warning"), ([{"rows": {"min": 0}}], "passed")]
)
@pytest.mark.parametrize("how", ["a later load", "the clock", "a backfill"])
def test_a_closed_window_with_no_rows_is_judged(project, checks, status, how):
    project.declare(window=WINDOW, checks=checks)
    project.add(4)
    project.after(4).run("sales")

    if how == "a backfill":
        [verdict] = project.after(9).backfill("sales", date(2013, 2, 5), date(2013, 2, 5))
    elif how == "the clock":
        verdict = project.after(5).run("sales")
    else:
        project.add(6)
        verdict = project.after(6).run("sales")

    assert verdict.status == status
    assert ("2013-02-05", status, 0) in project.history()


def test_a_day_that_is_not_expected_may_be_empty_or_small(project):
    project.declare(window=WINDOW | {"days": WEEKDAYS}, checks=[AT_LEAST_100])
    project.add(1)
    assert [project.report_load(day).status for day in (1, 2)] == ["passed", "passed"]
    project.add(3, rows=5)
    project.add(4)

    assert project.report_load(4).status == "passed"
    assert project.report_load(5).status == "failed"
    assert [at[-2:] for at, _, _ in project.history()][:4] == ["01", "03", "04", "05"]


def test_weekends_that_are_usually_empty_do_not_warn_but_a_missing_tuesday_does(project):
    project.declare(window=WINDOW, checks=[])
    for day in range(1, 26):
        if date(2013, 2, day).weekday() < 5 and day != 19:
            project.add(day, rows=20)

    verdicts = project.after(25).backfill("sales", date(2013, 1, 20), date(2013, 2, 25))

    assert [each.at for each in verdicts if not each.rows and each.status != "passed"] == ["2013-02-19"]
    assert verdicts[0].at == "2013-02-01"


def test_a_window_whose_rows_were_deleted_fails(project):
    project.declare(window=WINDOW, checks=[])
    project.add(1)
    project("run", "sales")
    project.sql("DELETE FROM sales")

    assert [project("run", "sales")[0] for _ in range(2)] == [1, 1]


@pytest.mark.parametrize(
    ("checks", "status"), [([{"column": "at", "nulls": {"max": 0}}], "failed"), ([], "warning")]
)
def test_rows_with_no_time_are_counted_and_judged(project, checks, status):
    project.declare(window=WINDOW, checks=checks)
    project.add(1)
    project.sql("INSERT INTO sales SELECT NULL, 1, 'x' FROM range(7)")

    verdict = project("run", "sales", "--json")[1]

    assert (verdict["status"], verdict["findings"][0]["column"], verdict["findings"][0]["value"]) == (
        status,
        "at",
        7,
    )


def test_old_rows_are_late_at_the_first_run_and_the_run_says_so(project):
    project.declare(window=WINDOW, fresh_within="26h")
    project.add(1)

    code, printed = project("run", "sales")

    assert (code, "Late" in printed) == (1, True)
    assert [project.status()[key] for key in ("freshness", "quality", "refreshed_at")] == [
        "Late",
        "Passed",
        "2013-02-02T05:00:00Z",
    ]


def test_yesterday_s_rows_are_on_time_at_the_first_run(project):
    project.declare(window=WINDOW, fresh_within="26h")
    project.add(1)

    project.after(1).run("sales").raise_for_status()
    with pytest.raises(LakegaugeError, match="freshness"):
        project.after(3).run("sales").raise_for_status()


def test_a_verdict_falls_when_its_monitor_changes_but_not_with_the_rest_of_the_spec(project):
    project.declare()
    project.add(1)
    project("run", "sales")

    project.declare(fresh_within="9d")
    assert project.status()["quality"] == "Passed"
    project.declare(checks=[NO_NULLS, {"rows": {"min": 999}}])
    assert (project.status()["quality"], project.status()["report"]) == ("Not Known", None)


def test_a_repaired_window_keeps_its_failure_and_its_report(project):
    project.declare(window=WINDOW)
    project.add(1, null=True)
    project("run", "sales")
    project.sql("DELETE FROM sales WHERE amount IS NULL")
    for _ in range(2):
        assert project("run", "sales")[0] == 0

    failed, repaired = project("history", "sales", "--json")[1]

    assert [(each["status"], each["replaced"]) for each in (failed, repaired)] == [
        ("failed", True),
        ("passed", False),
    ]
    assert "200 rows" in Path(failed["report"]).read_text()
    assert "199 rows" in Path(repaired["report"]).read_text()


@pytest.mark.parametrize("window", [None, WINDOW | {"lookback": 2}])
def test_a_planned_change_of_schema_is_accepted_at_once(project, window):
    project.declare(window=window)
    for day in (1, 2, 3, 4):
        project.add(day)
        project("run", "sales")
    project.sql("ALTER TABLE sales DROP buyer")
    assert project("run", "sales")[0] == 1

    project("accept", "sales")

    assert project.status()["quality"] == "Passed"
    assert project("run", "sales")[0] == 0
    project.sql('INSERT INTO sales SELECT "at" + INTERVAL 4 DAY, amount FROM sales LIMIT 200')
    assert project("run", "sales")[0] == 0


def test_accept_takes_the_window_at_fault_or_the_one_named_and_waives_no_declared_rule(project):
    project.declare(window=WINDOW)
    project.add(1)
    project("run", "sales")
    project.add(2, null=True)
    project.add(3)
    project("run", "sales")

    assert "2013-02-02 is now normal" in project("accept", "sales")[1]
    assert project("accept", "sales", "--window", "2013-02-01", "--json")[1]["at"] == "2013-02-01"
    assert project("accept", "sales", "--window", "2013-02-09")[0] == 2
    assert project.status()["quality"] == "Failed"


def test_a_damaged_profile_is_left_out_with_a_note(project):
    project.declare()
    project.add(1)
    project("run", "sales")
    damaged = Path(project("history", "sales", "--json")[1][0]["profile"])
    damaged.write_bytes(damaged.read_bytes()[:100])
    project.add(2)

    code, verdict = project("run", "sales", "--json")

    assert code == 0
    assert any("left out" in note and damaged.name in note for note in verdict["notes"])


@pytest.mark.parametrize("command", ["run", "history"])
def test_marking_a_column_sensitive_purges_what_is_stored(project, command):
    project.declare(window=WINDOW)
    project.sql(
        "INSERT INTO sales SELECT '2013-02-01 12:00Z'::TIMESTAMPTZ + to_days(n % 2), "
        "n, 'Quimby' FROM range(99) t(n)"
    )
    project("run", "sales", "--from", "2013-02-01", "--to", "2013-02-02")

    def stored():
        profiles = [Profile.load(path).to_dict() for path in project.folder.rglob("*.profile")]
        return json.dumps(profiles), "".join(path.read_text() for path in project.folder.rglob("*.html"))

    assert all("Quimby" in each for each in stored())
    project.declare(window=WINDOW, sensitive=["BUYER"])
    project(command, "sales")
    assert not any("Quimby" in each for each in stored())


def test_a_column_s_name_stays_text_in_status_and_history(project):
    name = "Audit Report: \x1b[31mid"
    project.declare()
    project.sql(f'ALTER TABLE sales RENAME buyer TO "{name}"')
    project.add(1)
    project("run", "sales")
    project.sql(f'ALTER TABLE sales DROP "{name}"')
    project("run", "sales")

    assert name in project.status()["detail"]
    assert Path(project.status()["report"]).is_file()
    assert "\x1b" not in project("status")[1] + project("history", "sales")[1]


def test_a_project_takes_a_dict_and_keeps_its_state_in_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.csv").write_text("id\n1\n1\n")
    project = Project(
        {"datasets": {"a": {"monitor": {"source": {"path": "a.csv"}, "checks": [{"unique": "id"}]}}}}
    )

    assert project.run("a").status == "failed"
    assert Project(project.spec).status().datasets["a"].quality == "failed"


@pytest.fixture(params=["warehouse", "file"])
def week(project, request):
    """Six days have been judged. Gives a function that runs the dataset on the morning after a day."""
    project.declare(window=WINDOW, fresh_within="26h")
    if request.param == "file":
        monitor = {"source": {"path": "sales.csv"}, "window": WINDOW, "checks": [NO_NULLS]}
        project.spec.write_text(
            json.dumps({"datasets": {"sales": {"monitor": monitor, "fresh_within": "26h"}}})
        )

    def run(day):
        project.sql(f"COPY sales TO '{project.folder}/sales.csv'")
        return project.after(day).run("sales")

    project.add(1, rows=20)
    run(1)
    for day in range(2, 7):
        project.add(day, rows=20)
    assert run(6).status == "passed"
    return run


def test_rows_that_come_late_are_judged_with_no_lookback(project, week):
    project.add(2, rows=1, null=True)
    project.add(7, rows=20)

    assert week(7).status == "failed"
    assert ("2013-02-02", "failed", 21) in project.history()


@pytest.mark.parametrize(("days", "status"), [("(3)", "failed"), ("(1, 2)", "passed")])
def test_a_window_that_was_deleted_fails_unless_it_was_among_the_oldest(project, week, days, status):
    project.sql(f'DELETE FROM sales WHERE day("at" - INTERVAL 12 HOUR) IN {days}')
    project.add(7, rows=20)

    assert week(7).status == status


def test_deleting_an_old_row_is_no_refresh(project, week):
    project.sql('DELETE FROM sales WHERE buyer = (SELECT buyer FROM sales ORDER BY "at" LIMIT 1 OFFSET 50)')

    assert week(8).findings[0].check == "freshness"
    assert ("2013-02-03", "passed", 19) in project.history()


def test_rows_that_come_months_late_are_judged(project):
    project.declare(window=WINDOW | {"days": ["fri"]})
    for day in (1, 99):
        project.add(day, rows=20)
        project.after(day).run("sales").raise_for_status()
    project.add(1, rows=1, null=True)

    assert "amount nulls failed: 1" in project.after(99).run("sales").summary


def test_a_table_that_looks_ahead_has_its_future_rows_counted_in_the_notes(project, week):
    project.add(20, rows=2)
    project.add(4000, rows=3)

    verdict = week(6)

    assert (verdict.status, verdict.notes[1]) == ("passed", "Rows dated in the future, not judged yet: 5.")


def test_stray_dates_warn_until_they_are_repaired_and_explain_shows_their_rows(project, week):
    strays = ["0001-01-02", "1900-01-01", "1970-01-01", "2014-02-06", "9999-12-30"]
    project.sql(f"INSERT INTO sales SELECT unnest({strays})::TIMESTAMPTZ, 1, 'stray'")

    assert [week(6).summary for _ in range(2)] == ["stray dates warned: broken by 5 of 125 values (4%)"] * 2
    [found] = project.after(6).explain("sales").findings
    assert (found.rows, {row["buyer"] for row in found.sample}) == (5, {"stray"})
    project.sql("DELETE FROM sales WHERE buyer = 'stray'")
    assert week(6).status == "passed"


@pytest.mark.parametrize("stray", ["-infinity", "0001-01-01 00:00Z", "9999-12-31 00:00Z"])
def test_a_placeholder_is_stray_at_the_ends_of_time_and_in_a_table_that_looks_ahead(project, stray):
    project.declare(window=WINDOW)
    project.add(1, rows=20)
    project.add(9, rows=4)
    project.sql(f"INSERT INTO sales VALUES ('{stray}', 1, 'x')")

    assert project.after(1).run("sales").summary == "stray dates warned: broken by 1 of 25 values (4%)"


def test_a_placeholder_does_not_make_the_days_before_a_table_began_missing(project):
    project.declare(window=WINDOW)
    project.add(5, rows=20)
    project.sql("INSERT INTO sales VALUES ('1970-01-01', 1, 'x')")

    project.after(5, hour=4).run("sales")
    project.after(5).backfill("sales", date(2013, 2, 1))

    assert {at for at, _, _ in project.history()} == {"2013-02-05"}


def test_the_first_and_the_last_date_are_taken_as_arguments(project):
    project.declare(window=WINDOW)
    project.add(1, rows=20)

    assert len(project.after(1).backfill("sales", date(2013, 2, 1), date.max)) == 1
    with pytest.raises(LakegaugeError, match="A history holds 1,000 windows"):
        project.after(1).backfill("sales", date.min)
    with pytest.raises(LakegaugeError, match="has no verdict on 9999-12-31"):
        project.after(1).explain("sales", date.max)


@pytest.mark.parametrize("time", ["NULL", "'1900-01-01'"])
def test_in_a_backfill_the_newest_window_alone_answers_for_rows_in_no_window(project, time):
    project.declare(window=WINDOW, checks=[{"holds": 'amount > 0 or "at" > now()'}, NO_NULLS])
    project.add(1, rows=20)
    project.add(2, rows=20)
    project.sql(f"INSERT INTO sales VALUES ({time}, -1, 'x'), ({time}, NULL, 'x')")

    def backfill(last):
        verdicts = project.after(2).backfill("sales", date(2013, 2, 1), date(2013, 2, last))
        return [each.status for each in verdicts]

    assert (backfill(1), backfill(2)) == (["passed"], ["passed", "failed"])


@pytest.mark.parametrize(
    ("dates", "checks"),
    [
        (["1965-01-01", "1975-01-01"], []),
        (["9999-12-30"], [{"column": "at", "between": ["2000-01-01", None]}]),
    ],
)
def test_dates_are_not_stray_in_a_table_of_old_records_or_where_the_monitor_allows_them(
    project, dates, checks
):
    project.declare(window=WINDOW, checks=checks)
    project.add(1, rows=20)
    project.sql(f"INSERT INTO sales SELECT unnest({dates})::TIMESTAMPTZ, 1, 'x'")

    assert project.after(1).run("sales").status == "passed"


@pytest.mark.parametrize("change", [{"timezone": "Asia/Tokyo"}, {"grain": "week"}])
def test_an_open_incident_outlives_a_change_of_windows(project, change):
    project.declare(window=WINDOW)
    project.add(1, rows=20, null=True)
    project.after(1).run("sales")
    for day in range(2, 16):
        project.add(day, rows=20)
    project.after(15).run("sales")

    project.declare(window=WINDOW | change)
    project.after(15).run("sales")

    assert project.status()["open_incidents"] == 1
