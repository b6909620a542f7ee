"""What a pass reads, and that it misses nothing by reading little."""

from datetime import timedelta

import pytest

from cronledger import times
from cronledger.config import Config
from cronledger.monitor import health, history
from cronledger.monitor.progress import Progress
from cronledger.verdicts import Judge, Window, slices

from support import at, event
from support.alerts import ran

HOURLY = '[jobs.hourly]\nschedule = "0 * * * *"\n'


def rows_judged(watch):
    return health.last_pass(watch.store)["rows_judged"]


def test_a_pass_judges_what_is_new_and_not_what_is_stored(watch):
    watch.configure(HOURLY)
    watch.log(*ran("hourly", "2026-08-01T00:00", 268, 60))
    assert watch.told("02:30") == []
    assert rows_judged(watch) < 10
    watch.run("02:40")
    assert rows_judged(watch) == 0
    watch.run("03:30")
    assert rows_judged(watch) == 1
    assert watch.store.value("SELECT count() FROM transitions") == 0


def test_only_watermarks_that_moved_are_written(watch):
    watch.configure("[jobs.api]\n")
    watch.store.execute("SYSTEM STOP MERGES watermarks")
    watch.log(*ran("api", "02:00", tenant="acme"), *ran("api", "02:00", tenant="globex"))
    watch.run("02:10")
    watch.log(*ran("api", "01:00", tenant="acme"), *ran("api", "02:15", tenant="globex"))
    watch.run("02:20")
    assert watch.store.column("SELECT tenant FROM watermarks ORDER BY tenant") == ["acme", "globex", "globex"]


def test_a_success_that_arrives_days_late_recovers_its_incident(watch):
    watch.configure('[jobs.weekly]\nschedule = "0 2 * * 3"\n')
    watch.run("01:00")
    assert watch.told("02:10") == ["opened weekly missed 02:00"]
    watch.run("2026-08-16T00:00")
    watch.log(*ran("weekly", "02:00"))
    assert watch.told("2026-08-16T00:01") == ["recovered weekly healthy 02:00"]


def test_new_events_reach_the_old_slots_of_their_runs(watch):
    watch.configure('[defaults]\nschedule = "0 2 * * 3"\n[jobs.by-id]\n[jobs.idless]\n[jobs.named]\n')
    watch.run("01:00")
    watch.log(event("02:00 run_started run_id=a", "by-id"), event("02:00 run_started", "idless"))
    assert len(watch.run("04:00")) == 3
    watch.run("2026-08-16T00:00")
    watch.log(
        event("2026-08-16T09:00 run_succeeded run_id=a", "by-id"),
        event("2026-08-16T09:00 run_succeeded", "idless"),
        *ran("named", "2026-08-16T09:00", scheduled_for=at("02:00")),
    )
    assert watch.told("2026-08-16T09:01") == [
        f"recovered {job} healthy 02:00" for job in ("by-id", "idless", "named")
    ]


def test_an_insert_that_became_visible_after_the_cursor_passed_it_is_noticed(watch):
    watch.configure("[jobs.api]\n")
    watch.run("01:00")
    watch.run("03:00")
    stamped = Progress.read(watch.store).ingested_through - timedelta(seconds=1)
    watch.log(*ran("api", "02:00", end="run_failed", ingested_at=stamped))
    assert watch.told("03:01") == ["opened api failed 02:00"]
    watch.run("03:02")
    assert rows_judged(watch) == 0


def test_an_incident_follows_a_row_that_a_late_start_has_moved(watch):
    watch.configure("[jobs.api]\n")
    watch.run("01:00")
    watch.log("02:10 run_failed run_id=a", job="api")
    assert watch.told("02:11") == ["opened api failed 02:10"]
    watch.log("02:00 run_started run_id=a", job="api")
    assert watch.told("02:12") == []
    watch.log("02:20 run_started run_id=a", "02:21 run_succeeded run_id=a", job="api")
    assert watch.told("02:22") == ["recovered api healthy 02:00"]


def test_a_success_that_late_events_have_moved_does_not_hide_later_trouble(watch):
    watch.configure('[jobs.api]\ntimeout = "30m"\n')
    watch.run("01:00")
    watch.log("02:10 run_started run_id=b", "02:20 run_succeeded run_id=a", job="api")
    assert watch.told("02:21") == []
    watch.log("02:00 run_started run_id=a", job="api")
    assert [(alert["run_id"], alert["state"]) for alert in watch.run("02:41")] == [("b", "open")]
    watch.log("02:42 run_started run_id=c", job="api")
    assert watch.told("02:43") == []
    assert [row["watermark"] for row in history.watermarks(watch.store)] == [at("02:20")]


@pytest.mark.parametrize("limit", ["SLICE_ROWS", "SLICE_EVENTS"])
def test_a_week_off_is_judged_in_slices_and_told_once(watch, monkeypatch, limit):
    monkeypatch.setattr(slices, limit, 130)
    watch.configure(HOURLY + 'tenants = ["acme", "globex"]\n')
    watch.run("2026-08-04T23:30")
    watch.log(*ran("hourly", "2026-08-05T00:00", 5, 60, tenant="acme"))
    watch.log(*ran("hourly", "2026-08-05T01:00", 168, 60, tenant="globex"))
    assert watch.told("00:30") == ["opened hourly acme missed 00:00", "opened hourly globex missed 00:00"]
    assert rows_judged(watch) == 2 * 169
    assert [(row["state"], row["bad_slots"]) for row in watch.incidents()] == [
        ("open", 164),
        ("recovered", 1),
    ]


def test_jobs_with_no_schedule_are_sliced_by_their_events(watch, monkeypatch):
    monkeypatch.setattr(slices, "SLICE_EVENTS", 20)
    watch.log(*ran("api", "00:00", 25, 30), *ran("rare", "01:00"), *ran("unasked", "01:00"))
    jobs = Judge(watch.store, Config({}), at("13:00")).jobs
    assert list(
        slices.slices(watch.store, dict.fromkeys(["api", "rare"], Window(at("00:10"))), jobs, at("13:00"))
    ) == [
        {"api": Window(at("00:10"), at("04:59:59.999999"))},
        {"api": Window(at("05:00"), at("09:59:59.999999"))},
        {"api": Window(at("10:00")), "rare": Window(at("00:10"))},
    ]


def test_a_scheduled_job_is_not_sliced_finer_than_its_timeout(watch, monkeypatch):
    monkeypatch.setattr(slices, "SLICE_EVENTS", 20)
    watch.log(*ran("api", "00:00", 25, 30))
    config = Config({"jobs": {"api": {"schedule": "0 0 * * *", "timeout": "6h"}}})
    jobs = Judge(watch.store, config, at("13:00")).jobs
    assert list(slices.slices(watch.store, {"api": Window(at("00:10"))}, jobs, at("13:00"))) == [
        {"api": Window(at("00:10"), at("09:59:59.999999"))},
        {"api": Window(at("10:00"))},
    ]


def test_a_job_that_looks_back_before_the_year_one_stops_no_other(watch):
    watch.configure(
        HOURLY + '[jobs.rare]\nevery = "800d"\nalert_after = 1000\nsince = 2020-01-01T00:00:00Z\n'
    )
    watch.run("01:30")
    assert watch.told("02:10") == ["opened hourly missed 02:00"]


def test_a_timeline_gets_the_alerts_of_its_row(watch):
    watch.configure(HOURLY)
    watch.run("01:30")
    watch.hooks.answers["/ops"] = (503,)
    watch.run("02:10")
    watch.hooks.answers.clear()
    watch.run("02:11")
    asked = [
        {"job": "hourly", "tenant": None, "slot": slot} for slot in (at("01:00"), times.iso(at("02:00")))
    ]
    [alert] = history.alert_history(watch.store, asked)
    assert (alert["slot"], alert["created_at"], alert["delivered_at"]) == (
        at("02:00"),
        at("02:10"),
        at("02:11"),
    )
    assert (alert["attempted_at"], alert["errors"]) == ([at("02:10"), at("02:11")], ["HTTP 503", ""])


def test_a_pass_does_not_read_all_that_a_shipper_has_ever_reported(watch):
    watch.configure('[jobs.nightly]\nschedule = "0 2 * * *"\n')
    watch.log("02:00 run_succeeded shipper=web")
    watch.store.execute(
        "INSERT INTO shipper_reports SELECT 'web', toDateTime('2026-08-12 02:10:00') - number AS at, at"
        " FROM numbers(200000)",
    )
    watch.store.execute("SET max_rows_to_read = 100000")
    assert watch.told("02:10") == []
    assert watch.told("02:20") == ["opened shipper:web silent"]
