import random
from datetime import timedelta

import pytest

from cronledger import holds
from cronledger.errors import StorageError
from cronledger.ingest import report_progress
from cronledger.lifecycle import changes
from cronledger.monitor import history
from cronledger.store.tables import stored_columns

from support import at
from support.ageing import DAY
from support.alerts import ran

NIGHTLY = '[jobs.nightly]\nschedule = "0 2 * * *"\n'
#: Tables that hold the present and not the past.
AGELESS = {"expired_sightings", "gaps", "leases", "migrations", "passes", "policies", "watermarks"}
POLICIES = [
    'schedule = "0 * * * *"\nsince = 2026-08-11T00:00:00Z',
    'schedule = "0 */3 * * *"\ncatch_up = "1h"\nearly = "20m"\nmax_attempts = 3',
    'schedule = "*/30 * * * *"\ntenants = ["a", "b"]\nstages = ["load"]',
    'every = "50m"\nsince = 2026-08-11T00:00:00Z',
    'every = "2h"\ntenants = "any"\nsince = 2026-08-11T00:00:00Z',
    'timeout = "2h"',
]
KINDS = ["run_started", "run_succeeded"] * 3 + ["run_failed", "heartbeat", "stage_finished", "run_dispatched"]


def disorder(job, chance):
    """Runs that overlap, retry hours later, share an id, have none, or name a slot. Some jobs die early."""
    steps = chance.choice([40, 70, 120])
    for _ in range(chance.randrange(5, 50)):
        time = at("00:00") + timedelta(minutes=10 * chance.randrange(steps))
        run = {"job": job, "run_id": chance.choice(["", f"r{chance.randrange(10**6)}"])}
        if run["run_id"] and chance.random() < 0.15:
            run["scheduled_for"] = at(f"{chance.randrange(20):02}:00")
        tenants = chance.choice([[""], ["a"], ["b"], ["", "a", "b"]])
        for _ in range(chance.randrange(1, 5)):
            kind = {"event": chance.choice(KINDS), "stage": "load", "tenant": chance.choice(tenants)}
            yield run | kind | {"occurred_at": time}
            time += timedelta(minutes=chance.choice([0, 1, 10, 10, 200]))


def gist(rows):
    """A summary may cite an earlier run, which is gone."""
    return sorted(str(row | {"summary": ""}) for row in rows)


def test_verdicts_after_the_horizon_stay_as_they_were_and_none_is_left_before_it(scene):
    chance, jobs = random.Random(6), {f"j{n}": POLICIES[n % len(POLICIES)] for n in range(120)}
    scene.configure("".join(f"[jobs.{job}]\n{policy}\n" for job, policy in jobs.items()))
    scene.log(*(event for job in jobs for event in disorder(job, chance)))
    before, lines = scene.verdicts("23:30"), scene.count("events")
    for horizon in ("06:00", "09:50", "15:05"):
        scene.expiry(horizon, "23:30", kind="expired").run()
        assert gist(scene.verdicts("23:30")) == gist(row for row in before if row["slot"] >= at(horizon))
    assert scene.count("events") < lines * 0.35
    assert scene.count("gaps") == 1


@pytest.mark.parametrize("schedule", ['schedule = "0 2 * * *"', 'every = "1d"'])
def test_a_dead_job_and_a_silent_tenant_are_still_missed_when_all_their_lines_are_gone(scene, schedule):
    scene.configure(f"[jobs.nightly]\n{schedule}\n")
    scene.log(*ran("nightly", "2026-08-01T02:00", 2, DAY, tenant="acme"))
    scene.expiry("2026-08-11T00:00", "12:00").run()
    assert scene.count("events") == 0
    assert scene.rows("12:00") == ["11 acme missed", "12 acme missed"]
    assert scene.standing("12:00") == ["12 acme missed"]


@pytest.mark.parametrize("run_id", ["run_id=a", ""])
def test_a_run_that_may_still_end_keeps_its_start(scene, run_id):
    scene.configure(NIGHTLY + 'timeout = "20h"')
    scene.log(f"02:00 run_started {run_id}")
    expiry = scene.expiry("15:00", "16:00")
    expiry.run()
    assert expiry.lines_kept() == 1
    scene.log(f"17:00 run_failed {run_id}")
    assert scene.rows("18:00") == []


def test_a_crash_before_any_deletion_leaves_the_horizon_in_force(scene, monkeypatch):
    scene.configure(NIGHTLY)
    scene.log(*ran("nightly", "2026-08-09T02:00", 4, DAY))

    def crash(*_, **__):
        raise StorageError("killed")

    with monkeypatch.context() as patched:
        patched.setattr(changes, "mutate", crash)
        with pytest.raises(StorageError):
            scene.expiry("00:00", "12:00").run()
    assert (scene.rows("12:00"), scene.count("events")) == (["12 healthy"], 8)
    scene.expiry("00:00", "12:00").run()
    assert (scene.rows("12:00"), scene.count("events")) == (["12 healthy"], 2)


def test_the_monitor_tells_nothing_and_moves_no_watermark_because_of_a_purge(scene):
    scene.configure(NIGHTLY + "since = 2026-08-07T00:00:00Z")
    scene.run("2026-08-07T00:00")
    scene.log(*ran("nightly", "2026-08-07T02:00", end="run_failed", error_code="E_OLD"))
    assert scene.told("2026-08-07T03:00") == ["opened nightly failed 02:00"]
    scene.log(*ran("nightly", "2026-08-08T02:00", 5, DAY))
    scene.run("03:00")
    marks = history.watermarks(scene.store)
    assert scene.tables_with("E_OLD") == {"events", "transitions"}

    scene.expiry("04:00", "05:00").run()
    assert scene.told("06:00") == []
    assert history.watermarks(scene.store) == marks
    assert [scene.count(table) for table in ("events", "transitions", "attempts")] == [0, 0, 0]
    assert scene.told("2026-08-13T03:00") == ["opened nightly missed 02:00"]


@pytest.mark.parametrize("stuck", ["[jobs.stuck]", ""], ids=["configured", "unconfigured"])
def test_an_open_incident_and_an_undelivered_alert_outlive_their_evidence(scene, stuck):
    scene.configure(f"{stuck}\n[jobs.untold]")
    scene.log(*ran("stuck", "01:00", end="run_failed"))
    assert scene.told("02:00") == ["opened stuck failed 01:00"]
    scene.log(*ran("untold", "02:10", end="run_failed"), *ran("untold", "02:20"))
    scene.hooks.answers["/ops"] = (503,)
    lost = scene.run("03:00")
    scene.hooks.answers.clear()

    scene.expiry("03:00", "03:01").run()
    assert scene.run("03:02") == lost != []
    scene.log(*ran("stuck", "04:00"))
    assert scene.told("05:00") == ["recovered stuck healthy 04:00"]


def test_purged_lines_can_be_shipped_again_and_their_verdicts_come_back(scene):
    scene.configure(NIGHTLY)
    lines = ran("nightly", "2026-08-10T02:00") + ran("nightly", "02:00")
    for _ in range(2):
        assert scene.ship(lines).stored == 4
        assert scene.rows("12:00")[-1] == "12 healthy"
        scene.expiry("11:00", "12:00").run()
        assert (scene.rows("12:00"), scene.count("events")) == ([], 0)
    scene.ship(lines)
    assert scene.rows("12:00") == ["10 healthy", "12 healthy"]


def test_an_identical_insert_is_stored_again_after_a_purge(scene):
    scene.configure(NIGHTLY)
    line = "02:00 run_succeeded ingested_at=02:01"
    scene.log(line)
    scene.expiry("11:00", "12:00").run()
    scene.log(line)
    assert scene.count("events") == 1


def test_a_job_and_a_tenant_narrow_what_goes(scene):
    scene.configure(NIGHTLY + NIGHTLY.replace("nightly", "other"))
    scene.log(*ran("nightly", "2026-08-10T02:00", 3, DAY, tenant="acme"))
    scene.log(*ran("nightly", "2026-08-11T02:00", 2, DAY, tenant="globex"))
    scene.log(*ran("other", "2026-08-11T02:00", 2, DAY, tenant="acme"))
    scene.expiry("00:00", "12:00", job="nightly", tenant="acme").run()
    nightly = ["11 globex healthy", "12 acme healthy", "12 globex healthy"]
    assert scene.rows("12:00") == [*nightly, "11 acme healthy", "12 acme healthy"]
    scene.expiry("00:00", "12:00", job="other").run()
    assert scene.rows("12:00") == [*nightly, "12 acme healthy"]
    assert scene.count("events") == 8


def test_old_rejects_reports_and_pauses_go_but_a_shippers_last_word_stays(scene):
    store = scene.store
    scene.configure(NIGHTLY)
    store.insert("rejects", [{"rejected_at": at(time), "line": time} for time in ("01:00", "09:00")])
    for time in ("01:00", "02:00"):
        store.insert("shipper_reports", [{"shipper": "dead", "reported_at": at(time)}])
        holds.pause(
            store, "nightly", time, at(time), at("03:00" if time == "01:00" else "23:00"), by="", reason=""
        )
    report_progress(store, "alive", at("12:00"))
    scene.expiry("06:00", "12:00").run()
    assert store.column("SELECT line FROM rejects") == ["09:00"]
    assert store.column("SELECT reported_at FROM shipper_reports WHERE shipper = 'dead'") == [at("02:00")]
    assert store.column("SELECT tenant FROM holds") == ["02:00"]


def test_every_table_has_a_rule_for_growing_old(scene):
    scene.configure(NIGHTLY)
    ruled = {change.table for change in scene.expiry("00:00", "12:00").changes()}
    assert ruled | AGELESS == set(stored_columns(scene.store))
