from cronledger.lifecycle.retention import sweep

from support import at, eventually
from support.ageing import DAY
from support.alerts import ran

NIGHTLY = '[jobs.nightly]\nschedule = "0 2 * * *"\n'


def ten_days(scene, storage):
    scene.configure(f"[storage]\n{storage}\n{NIGHTLY}")
    scene.log(*ran("nightly", "2026-08-03T02:00", 10, DAY, end=""))
    scene.log(*ran("nightly", "2026-08-03T02:00", 10, DAY)[1::2])


def lines(scene):
    return scene.count("events", "NOT is_context"), scene.count("events", "is_context")


def test_nothing_is_deleted_when_retention_is_unset(scene):
    ten_days(scene, "")
    assert not sweep(scene.store, scene.config, at("2036-08-12T12:00"), wait=True)
    assert lines(scene) == (20, 10)


def test_a_job_that_may_run_for_millennia_does_not_stop_a_sweep(scene):
    ten_days(scene, 'retention = "5d"\n[defaults]\ntimeout = "800d"\nmax_attempts = 1000')
    assert sweep(scene.store, scene.config, at("12:00"), wait=True)
    assert lines(scene) == (10, 5)


def test_context_goes_sooner_and_a_sweep_waits_until_enough_has_expired(scene):
    ten_days(scene, 'retention = "5d"\ncontext_retention = "2d"')
    assert sweep(scene.store, scene.config, at("12:00"), wait=True)
    assert lines(scene) == (10, 2)
    assert scene.rows("12:00") == [f"{day:02} healthy" for day in range(8, 13)]
    assert not sweep(scene.store, scene.config, at("13:00"), wait=True)
    assert sweep(scene.store, scene.config, at("2026-08-13T12:00"), wait=True)
    assert (lines(scene), scene.count("gaps")) == ((8, 1), 2)


def test_context_retention_alone_changes_no_verdict(scene):
    ten_days(scene, 'context_retention = "2d"')
    before = scene.verdicts("12:00")
    sweep(scene.store, scene.config, at("12:00"), wait=True)
    assert (lines(scene), scene.verdicts("12:00")) == ((20, 2), before)


def test_the_monitor_applies_retention_and_expired_lines_that_come_again_page_nobody(scene):
    ten_days(scene, 'retention = "5d"')
    scene.run("2026-08-03T00:00")
    assert scene.told("03:00") == []
    assert lines(scene) == (10, 5)
    scene.log(*ran("nightly", "2026-08-04T02:00", end="run_failed"))
    assert scene.told("04:00") == []


def test_a_sweep_that_does_not_wait_is_finished_by_the_engine(scene):
    ten_days(scene, 'retention = "5d"\ncontext_retention = "2d"')
    sweep(scene.store, scene.config, at("12:00"), wait=False)
    assert len(scene.rows("12:00")) == 5
    eventually(lambda: lines(scene) == (10, 2))


def test_a_sweep_under_a_clock_that_had_jumped_does_not_hide_misses_for_years(scene):
    ten_days(scene, 'retention = "5d"')
    sweep(scene.store, scene.config, at("2190-01-01T00:00"), wait=True)
    assert scene.standing("2026-08-13T12:00") == ["13 missed"]
    assert sweep(scene.store, scene.config, at("2026-08-13T12:00"), wait=True)
