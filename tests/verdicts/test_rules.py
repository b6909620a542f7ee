"""Rules that the random histories do not reach, or that deserve a readable example."""

from datetime import timedelta

import pytest

from cronledger import policies
from cronledger.config import Config
from cronledger.errors import UsageError
from cronledger.times import END_OF_TIME
from cronledger.verdicts import Judge, Window

from support import add_events, at, event


def test_deadlines_are_inclusive(scene):
    assert scene.told("02:15") == ["12 02:00 waiting"]
    assert scene.told("02:15:00.000001") == ["12 02:00 missed/no_start"]
    scene.log("02:20 run_started run_id=a")
    assert scene.told("03:50") == ["12 02:00 running late"]
    assert scene.told("03:50:00.000001") == ["12 02:00 timed_out/deadline late"]


def test_a_summary_says_how_far_the_run_got(scene):
    scene.policy(stages=["extract", "normalize", "index"], max_attempts=3)
    scene.log("02:01 run_started run_id=r1 attempt=3", "02:20 stage_finished run_id=r1 stage=normalize")
    [row] = scene.rows("04:00")
    assert row["summary"] == "run r1, attempt 3, timed out after normalize; no index completion event"
    assert (row["last_stage"], row["next_stage"], row["rests_on"]) == ("normalize", "index", at("03:31"))


def test_a_failed_row_says_when_a_further_attempt_is_under_way(scene):
    scene.log("02:01 run_started run_id=a", "02:02 run_failed run_id=a", "02:03 run_started run_id=a")
    assert scene.rows("02:30")[0]["summary"].endswith("attempt 2 is under way")
    assert "under way" not in scene.rows("05:00")[0]["summary"]


def test_a_miss_names_the_run_that_was_still_going_in_any_window(scene):
    scene.policy(timeout="30h", since=None)
    scene.log("2026-08-11T02:00 run_started run_id=slow", "02:40 run_succeeded run_id=slow")
    for since in ("2026-08-01T00:00", "02:00"):
        assert "the previous run, slow, was still going" in scene.rows("03:00", since)[-1]["summary"]


def test_a_miss_says_when_other_tenants_were_still_starting(scene):
    scene.policy(tenants=["acme", "globex", "initech"]).log("02:01 run_succeeded tenant=acme")
    assert "grace" not in scene.rows("02:30")[-1]["summary"]
    scene.log("02:19 run_started tenant=globex")
    assert "still starting at 02:19:00, so the grace may be too short" in scene.rows("02:30")[-1]["summary"]


@pytest.mark.parametrize(
    ("began", "hint"), [("00:00:05", "2h earlier"), ("15:00:02", "13h later"), ("00:23", None)]
)
def test_a_miss_suggests_a_wrong_zone_for_a_run_whole_hours_away(scene, began, hint):
    [missed] = [row for row in scene.log(f"{began} run_succeeded").rows("16:00") if row["status"] == "missed"]
    assert (
        f"began {hint}, so the time zone may be wrong" in missed["summary"]
        if hint
        else "zone" not in missed["summary"]
    )


def test_a_new_schedule_governs_later_slots_only(scene):
    policies.apply(
        scene.store, scene.policy(since=at("2026-08-10T00:00")).config, at("2026-08-01T00:00"), restore=True
    )
    scene.log("2026-08-10T02:00 run_succeeded", "2026-08-11T02:00 run_succeeded", "04:00 run_succeeded")
    scene.policy(schedule="0 4 * * *", since=at("2026-08-10T00:00"))
    policies.apply(scene.store, scene.config, at("2026-08-11T12:00"), restore=True)
    assert [
        f"{row['slot']:%a %H:%M} {row['status']} v{row['policy_version']}" for row in scene.rows("05:00")
    ] == [
        "Mon 02:00 healthy v1",
        "Tue 02:00 healthy v1",
        "Wed 04:00 healthy v2",
    ]


def test_a_job_that_never_logs_is_missed_from_when_it_was_stored_until_it_is_retired(scene):
    assert scene.policy(since=None).told("03:00") == []
    policies.apply(scene.store, scene.config, at("2026-08-10T12:00"), restore=True)
    policies.retire(scene.store, "nightly", at("12:00"))
    assert scene.told("2026-08-15T00:00") == ["11 02:00 missed/no_start", "12 02:00 missed/no_start"]


def test_slots_are_expected_from_the_first_filled_one_however_long_after_the_first_run(scene):
    scene.policy(since=None).log("2026-03-01T20:00 run_succeeded run_id=trial")
    assert scene.told("03:00", since="00:00") == []
    scene.log("2026-06-01T02:00 run_succeeded run_id=first")
    assert scene.told("03:00", since="00:00") == ["12 02:00 missed/no_start"]


def test_a_job_that_is_not_configured_is_judged_by_the_defaults(scene):
    scene.config = Config({"defaults": {"timeout": "10m", "schedule": "0 2 * * *"}})
    assert scene.log("02:00 run_started").told("02:11") == ["12 02:00 timed_out/deadline unscheduled"]


def test_a_success_below_min_count_fails_until_a_rerun_produces_enough(scene):
    scene.policy(min_count=10).log("02:01 run_started run_id=a", "02:05 run_succeeded run_id=a count=9")
    assert scene.told("03:00") == ["12 02:00 failed/empty"]
    scene.log("03:10 run_started run_id=b", "03:15 run_succeeded run_id=b count=10")
    assert scene.told("04:00") == ["12 02:00 healthy retried"]


def test_in_a_shared_run_a_tenants_count_is_that_of_its_own_last_stage(scene):
    scene.policy(min_count=1).log(
        "02:01 run_started run_id=a",
        "02:02 stage_finished run_id=a tenant=acme stage=load count=0",
        "02:03 stage_finished run_id=a tenant=globex stage=load count=7",
        "02:05 run_succeeded run_id=a count=7",
    )
    assert scene.told("03:00") == [
        "12 02:00 healthy",
        "12 02:00 acme failed/empty",
        "12 02:00 globex healthy",
    ]


@pytest.mark.parametrize("tenants", [["acme", "globex", "initech"], "seen"])
def test_a_tenant_may_have_its_own_schedule_zone_and_timeout(scene, tenants):
    overrides = {
        "globex": {"timezone": "Europe/London"},
        "initech": {"schedule": "0 3 * * *", "timeout": "5m"},
    }
    scene.policy(tenants=tenants, overrides=overrides)
    scene.log(*(f"2026-08-11T03:00 run_succeeded tenant={name}" for name in ("acme", "globex", "initech")))
    scene.log("02:00 run_started tenant=acme", "03:00 run_started tenant=initech")
    assert scene.told("03:06", since="00:00") == [
        "12 01:00 globex missed/no_start",
        "12 02:00 acme running",
        "12 03:00 initech timed_out/deadline",
    ]


def hold(scene, kind, job, tenant, starts_at, ends_at=END_OF_TIME, recorded_at="00:00"):
    row = {
        "id": kind,
        "kind": kind,
        "job": job,
        "tenant": tenant,
        "starts_at": at(starts_at),
        "ends_at": ends_at,
    }
    scene.store.insert("holds", [row | {"recorded_at": at(recorded_at)}])


def test_a_pause_covers_its_tenant_or_every_job_and_its_last_record_counts(scene):
    scene.policy(tenants=["acme", "globex"])
    hold(scene, "pause", "nightly", "acme", "01:00")
    assert scene.told("03:00") == ["12 02:00 acme paused", "12 02:00 globex missed/no_start"]
    hold(scene, "pause", "", "", "02:00", recorded_at="04:00")
    assert scene.told("03:00") == ["12 02:00 acme paused", "12 02:00 globex paused"]
    assert scene.told("03:00", known_at="03:00")[1] == "12 02:00 globex missed/no_start"
    hold(scene, "pause", "", "", "01:00", at("02:00"), recorded_at="05:00")
    assert [row["status"] for row in scene.rows("03:00")] == ["missed", "missed"]


def test_a_retired_tenant_is_no_longer_expected(scene):
    scene.log("00:00 run_dispatched tenant=acme", "00:00 run_dispatched tenant=globex")
    hold(scene, "retired", "nightly", "acme", "01:00")
    assert scene.told("03:00") == ["12 02:00 globex missed/no_start"]


def test_a_miss_is_unobserved_until_the_shipper_catches_up_or_blind_for_ends(scene):
    def report(read_through):
        row = {"shipper": "web-1", "read_through": at(read_through), "reported_at": at(read_through)}
        scene.store.insert("shipper_reports", [row])

    scene.log("2026-08-11T02:00 run_succeeded shipper=web-1")
    report("02:10")
    assert scene.told("02:45", since="00:00") == ["12 02:00 unobserved/no_start"]
    assert scene.told("02:46", since="00:00") == ["12 02:00 missed/no_start unconfirmed"]
    report("02:16")
    assert scene.told("02:20", since="00:00") == ["12 02:00 missed/no_start"]


def test_context_lines_and_unknown_events_change_nothing(scene):
    scene.log(event("02:01 x run_id=a tenant=acme") | {"event": ""}, "02:02 run_teleported run_id=a")
    assert scene.told("03:00") == ["12 02:00 missed/no_start"]


def test_a_shared_run_of_many_tenants_and_heartbeats_is_judged(scene):
    beats = [
        event("02:00 heartbeat run_id=a") | {"occurred_at": at("02:00") + timedelta(seconds=n)}
        for n in range(3600)
    ]
    stages = [f"02:30 stage_finished run_id=a stage=load tenant=t{n}" for n in range(2000)]
    scene.policy(heartbeat="1m").log("02:00 run_started run_id=a", *beats, *stages)
    rows = scene.rows("03:05")
    assert len(rows) == 2001
    assert {(row["reason"], row["rests_on"]) for row in rows} == {("heartbeat", at("03:00:59"))}


def test_a_question_with_too_many_rows_is_refused(scene):
    scene.policy(schedule="* * * * *", since=at("2001-01-01T00:00"))
    with pytest.raises(UsageError, match="more than 5,000,000 rows"):
        Judge(scene.store, scene.config, at("03:00")).judge_window(Window())
    assert len(scene.rows("03:00", since="02:51")) == 10


def test_an_event_that_arrives_during_a_question_is_not_known_earlier(store, monkeypatch):
    add_events(store, "02:00 run_succeeded run_id=a tenant=acme")
    known_at, add = store.value("SELECT max(ingested_at) FROM events"), store.add

    def add_after_an_arrival(*arguments, **parameters):
        monkeypatch.undo()
        late = {"occurred_at": at("01:00"), "ingested_at": known_at + timedelta(seconds=1)}
        add_events(store, late | {"event": "run_started", "job": "nightly", "tenant": "globex"})
        add(*arguments, **parameters)

    monkeypatch.setattr(store, "add", add_after_an_arrival)
    config = Config({"jobs": {"nightly": {"schedule": "0 2 * * *"}}})
    Judge(store, config, at("09:00"), known_at).judge_window(Window())
    assert store.column("SELECT (tenant, status) FROM verdicts") == [("acme", "healthy")]
