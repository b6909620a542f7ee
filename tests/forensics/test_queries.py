import re
from datetime import timedelta
from pathlib import Path

import pytest

from cronledger import forensics, holds
from cronledger.config.ingest import Ingest
from cronledger.errors import UsageError
from cronledger.forensics.views import summaries
from cronledger.ingest import load
from cronledger.verdicts import Judge

from support import add_events, at, event, json_lines

NIGHTLY = '[jobs.nightly]\nschedule = "0 2 * * *"\nmax_attempts = 2\nstages = ["load", "index"]\n'


def night(day, tenant="acme", index=10, month=8):
    """A run that loads for a minute and indexes for `index` minutes, or hangs."""
    date = f"2026-{month:02}-{day:02}"
    steps = ["02:00 run_started", "02:01 stage_finished stage=load count=7"]
    if index:
        steps += [f"02:{index + 1:02} stage_finished stage=index", f"02:{index + 1:02} run_succeeded count=7"]
    return [f"{date}T{step} tenant={tenant} run_id=r{month}-{day}" for step in steps]


def picked(rows, *keys):
    return [tuple(row[key] for key in keys) for row in rows]


def test_trouble_is_followed_back_to_the_last_success_however_old(store, ask):
    healthy = [line for day in range(1, 13) for line in night(day, "globex", None if day == 10 else 10)]
    add_events(store, *night(20, month=7), *night(21, index=None, month=7), *healthy)
    assert picked(
        ask(NIGHTLY).query("affected-tenants"), "tenant", "last_success", "bad_since", "bad_slots"
    ) == [("acme", at("2026-07-20T02:00"), at("2026-07-21T02:00"), 23)]
    week = ask(NIGHTLY, since=at("2026-08-05T00:00"), tenants=("globex",)).query("affected-tenants")
    assert picked(week, "bad_since", "recovered_slot", "next_stage") == [
        (at("2026-08-10T02:00"), at("2026-08-11T02:00"), "index")
    ]
    assert picked(ask(NIGHTLY).query("last-success"), "tenant", "succeeded_at", "bad_slots_since") == [
        ("acme", at("2026-07-20T02:11"), 23),
        ("globex", at("02:11"), 0),
    ]


def test_a_retired_tenants_old_trouble_is_not_dug_up(store, ask):
    add_events(
        store, *night(1, "gone", None, month=6), *(line for day in range(1, 13) for line in night(day))
    )
    holds.retire_tenant(store, "nightly", "gone", at("2026-06-01T12:00"), by="me", reason="left")
    assert ask(NIGHTLY).query("affected-tenants") == []


def test_a_shared_run_that_skipped_a_tenant_is_no_durable_success(store, ask):
    add_events(store, "02:00 run_started run_id=r", "02:01 stage_finished run_id=r tenant=acme stage=index")
    add_events(store, "02:02 run_succeeded run_id=r")
    rows = ask(NIGHTLY + 'tenants = ["acme", "globex"]').query("last-success")
    assert picked(rows, "tenant", "last_success")[0] == ("globex", None)
    assert ("acme", at("02:00")) in picked(rows, "tenant", "last_success")


def test_an_old_run_is_compared_with_the_good_one_before_it(store, ask):
    add_events(store, *night(1, index=5, month=6), *night(2, index=None, month=6), *night(3, month=6))
    rows = ask(NIGHTLY).query("compare-run", run="r6-2")
    assert picked(rows, "stage", "seconds", "good_seconds", "good_run_id") == [
        ("load", 60, 60, "r6-1"),
        ("index", None, 300, "r6-1"),
        ("(whole attempt)", 60, 360, "r6-1"),
    ]
    assert picked(ask(NIGHTLY).query("compare-run", run="r6-1"), "good_seconds") == [(None,)] * 3
    with pytest.raises(UsageError, match="no run 'r6-22'"):
        ask(NIGHTLY).query("compare-run", run="r6-22")


def test_one_tenants_slower_stage_is_found(store, ask):
    for day in range(6, 13):
        add_events(store, *night(day, index=30 if day > 10 else 10), *night(day, "globex", 40))
    inquiry = ask(NIGHTLY)
    assert picked(inquiry.query("stage-regressions"), "tenant", "stage", "usual_seconds", "ratio") == [
        ("acme", "index", 600, 3),
        ("acme", "(whole attempt)", 660, 2.82),
    ]
    assert inquiry.query("stage-regressions", factor=4) == []
    assert picked(inquiry.query("stage-durations"), "stage", "finished", "longest") == [
        ("load", 14, 60),
        ("index", 14, 2400),
        ("(whole attempt)", 14, 2460),
    ]


def test_errors_and_retries_are_counted_once_each(store, ask):
    add_events(
        store,
        "2026-08-10T02:00 run_failed run_id=a attempt=1 error_code=OLD",
        "02:00 run_started run_id=b attempt=1",
        *["02:01 run_failed run_id=b attempt=1 error_code=NEW"] * 3,
        "02:02 run_started run_id=b attempt=2",
        "02:04 run_failed run_id=b attempt=2 error_code=OLD",
        "02:05 run_started run_id=b attempt=3",
        "02:06 run_succeeded run_id=b attempt=3",
    )
    inquiry = ask(NIGHTLY)
    assert picked(inquiry.query("errors", per=timedelta(hours=1)), "period", "error", "failures") == [
        (at("2026-08-10T02:00"), "OLD", 1),
        (at("02:00"), "NEW", 1),
        (at("02:00"), "OLD", 1),
    ]
    assert picked(inquiry.query("new-errors"), "error", "first_run") == [("NEW", "b")]
    assert picked(inquiry.query("retry-hot-spots"), "retries", "slots_run", "seconds_lost") == [(2, 2, 180)]
    assert picked(inquiry.query("duplicates"), "event", "extra_copies") == [("run_failed", 2)]
    assert picked(inquiry.query("on-time"), "percent", "missed", "timed_out") == [(33.33, 1, 1)]
    assert picked(inquiry.sql("SELECT * FROM runs WHERE run_id = 'b'"), "outcome", "attempts", "seconds") == [
        ("succeeded", 3, 360)
    ]


def test_an_open_attempt_has_no_end(store, ask):
    add_events(store, "02:00 run_started run_id=a", "02:01 heartbeat run_id=a")
    assert picked(ask().sql("SELECT * FROM attempts"), "outcome", "ended_at", "seconds") == [
        ("open", None, 60)
    ]


def test_unscheduled_runs_that_begin_together_keep_their_own_attempts(store, ask):
    add_events(store, "02:00 run_started run_id=a", "02:00 run_started", "02:05 run_failed")
    attempts = ask().sql("SELECT * FROM attempts ORDER BY run_id")
    assert picked(attempts, "run_id", "outcome") == [("", "failed"), ("a", "open")]


def test_runs_overlap_only_within_a_job_and_tenant(store, ask):
    steps = ["02:00 run_started run_id=a", "03:10 run_succeeded run_id=a", "03:00 run_started run_id=b"]
    add_events(store, *steps, "03:30 run_succeeded run_id=b", "03:30 run_started run_id=c")
    add_events(store, "02:30 run_started run_id=d tenant=acme")
    assert picked(ask().query("overlaps"), "run_id", "earlier_run", "overlap_seconds") == [("b", "a", 600)]


def test_the_same_minutes_take_in_silence_as_well_as_errors(store, ask):
    add_events(
        store,
        "2026-06-01T02:00 run_started run_id=a host=w1",
        event("2026-06-01T02:03 run_failed error_code=ENOSPC host=w1", job="other"),
        event("2026-06-01T02:40 run_failed error_code=LATER host=w1", job="other"),
    )
    rows = ask(NIGHTLY).query("same-minutes", around="2026-06-01T02:05Z")
    assert picked(rows, "host", "kind", "error", "jobs") == [
        ("w1", "timed_out", "deadline", ["nightly"]),
        ("w1", "failed", "ENOSPC", ["other"]),
    ]


def test_lag_and_rejects_are_told_by_source(store, ask):
    add_events(store, "02:00 run_started source=a.log ingested_at=02:05")
    load(
        store,
        Ingest(),
        json_lines([{"event": "run_started", "job": "x", "time": n} for n in "ab"]).encode(),
        "b.log",
    )
    assert picked(ask().query("ingestion-lag"), "source", "p50") == [("a.log", 300)]
    assert picked(ask().query("rejected"), "source", "lines", "first_line") == [("b.log", 2, 1)]


def test_views_keep_to_the_time_and_the_scope_asked_about(store, ask):
    add_events(
        store,
        "02:00 run_started tenant=acme ingested_at=02:00",
        "02:30 run_succeeded tenant=acme ingested_at=09:00",
    )
    sql = "SELECT (SELECT count() FROM events), (SELECT any(status) FROM verdicts), count() FROM standing"
    for options, expected in [
        ({}, [2, "healthy", 0]),
        ({"now": "02:10"}, [1, "running", 0]),
        ({"known_at": at("08:00")}, [1, "timed_out", 1]),
        ({"known_at": at("08:00"), "since": at("02:15")}, [0, "", 1]),
        ({"known_at": at("08:00"), "tenants": ("globex",)}, [0, "", 0]),
    ]:
        assert list(ask(NIGHTLY, **options).sql(sql)[0].values()) == expected, options


def test_verdicts_are_computed_only_when_they_are_read_and_only_once(ask, monkeypatch):
    calls, judge = [], Judge.judge
    monkeypatch.setattr(Judge, "judge", lambda *given, **more: calls.append(judge(*given, **more)))
    inquiry = ask(NIGHTLY)
    inquiry.sql("SELECT count() AS runs, 'FROM verdicts' FROM events ORDER BY runs -- FROM stages")
    assert not calls
    assert inquiry.sql("SELECT * FROM verdicts") == inquiry.sql("SELECT * FROM `verdicts` AS v")
    assert len(calls) == 1


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("eror", {}, "Did you mean 'errors'"),
        ("errors", {"by": "1h"}, "It takes per"),
        ("errors", {"per": "0s"}, "at least 1s"),
        ("same-minutes", {}, "needs around=TIME"),
        ("affected-tenants", {"incident": "abc"}, "no incident 'abc'"),
    ],
)
def test_a_wrong_question_is_refused_with_the_cause(ask, name, arguments, cause):
    with pytest.raises(UsageError, match=cause):
        ask().query(name, **arguments)


def test_the_page_names_every_query_and_the_exact_columns_of_every_view(ask):
    page, inquiry = (Path(__file__).parents[2] / "docs/queries.md").read_text(), ask()
    assert all(f"| `{name}` |" in page for name in forensics.named_queries())
    for view in summaries():
        listed = re.search(rf"(?m)^\| `{view}` \|.*\| (.*) \|$", page)[1]
        statement = inquiry.prepare_sql(f"SELECT * FROM {view}", {})
        columns = inquiry.judge.store.column(f"DESCRIBE ({statement.sql})", **statement.parameters)
        if listed == "those of `verdicts`":
            listed = re.search(r"(?m)^\| `verdicts` \|.*\| (.*) \|$", page)[1]
        assert listed.split(", ") == columns
