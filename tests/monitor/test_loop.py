import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta

import pytest
import time_machine

from cronledger import times
from cronledger.errors import UsageError
from cronledger.monitor import actions, health, swap
from cronledger.monitor.lease import TERM, Lease
from cronledger.monitor.ledger import Ledger
from cronledger.monitor.loop import Monitor
from cronledger.monitor.preview import preview

from support import at, eventually

NIGHTLY = '[jobs.nightly]\nschedule = "0 2 * * *"\n'


@pytest.fixture(autouse=True)
def _configured(watch):
    watch.configure(NIGHTLY)


@contextmanager
def running(watch, every, **options):
    monitor = Monitor(watch.config, **options)
    thread = threading.Thread(target=monitor.run, args=(watch.store.session, every))
    thread.start()
    try:
        eventually(lambda: health.last_pass(watch.store))
        yield monitor
    finally:
        monitor.stop()
        thread.join()


def fail_now(watch, job):
    watch.log({"occurred_at": times.now(), "event": "run_failed", "job": job})


def test_two_monitors_that_both_think_they_have_the_lease_leave_one_intent(watch, monkeypatch):
    watch.run("01:00")
    both_have_judged, commit, waited = threading.Barrier(2, timeout=60), Ledger.commit, threading.local()

    def commit_together(ledger, now, **more):
        if not vars(waited):
            waited.once = both_have_judged.wait()
        return commit(ledger, now, **more)

    monkeypatch.setattr(Lease, "take", lambda lease, store: True)
    monkeypatch.setattr(Ledger, "commit", commit_together)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: Monitor(watch.config).run_once(watch.store.session, at("02:10")), range(2)))
    assert watch.store.value("SELECT sum(length(alert_keys)) FROM transitions") == 1
    assert len({alert["key"] for alert in watch.hooks.alerts()}) == 1


def test_an_ack_made_during_a_pass_is_not_overwritten(watch, monkeypatch):
    watch.run("01:00")
    watch.run("02:10")
    commit = Ledger.commit

    def ack_first(ledger, now, **more):
        monkeypatch.undo()
        actions.acknowledge(watch.store, actions.choose(watch.store, "nightly"), now, by="ana")
        return commit(ledger, now, **more)

    monkeypatch.setattr(Ledger, "commit", ack_first)
    assert watch.told("2026-08-13T02:10") == []
    assert [(row["acked_by"], row["bad_slots"]) for row in watch.incidents()] == [("ana", 2)]


def test_a_revision_whose_rows_were_purged_is_stepped_over(store):
    assert swap.append(store, "leases", [{"holder": "a"}], 0, "a") == 1
    with pytest.raises(swap.OvertakenError):
        swap.append(store, "leases", [{"holder": "b"}], 0, "b")
    store.execute("ALTER TABLE leases DELETE WHERE holder = 'a' SETTINGS mutations_sync = 2")
    swap.append(store, "leases", [{"holder": "c"}], 0, "c")
    assert store.column("SELECT holder FROM leases") == ["c"]


def test_a_monitor_elsewhere_takes_over_when_the_holders_term_ends(watch, tmp_path):
    watch.run("01:00")
    holder = Lease(tmp_path / "another-host")
    assert holder.take(watch.store)
    assert watch.told("02:10") == []
    with time_machine.travel(times.now() + TERM):
        assert watch.told("02:11") == ["opened nightly missed 02:00"]
    holder.forget()


def test_a_monitor_beside_a_dead_holder_takes_over_at_once(store, tmp_path):
    holder, other = Lease(tmp_path), Lease(tmp_path)
    assert holder.take(store)
    assert not other.take(store)
    holder.forget()
    assert other.take(store)
    other.forget()


def test_a_suspended_holder_is_taken_over_from_when_its_term_ends(watch):
    watch.run("01:00")
    suspended = Lease(watch.config.storage.path)
    assert suspended.take(watch.store)
    assert watch.told("02:10") == []
    with time_machine.travel(times.now() + TERM):
        assert watch.told("02:11") == ["opened nightly missed 02:00"]
        assert suspended.take(watch.store)
    suspended.forget()


@pytest.mark.parametrize(
    ("when", "why"), [("00:59", "before the last pass"), ("2199-01-01T00:00", "in the future")]
)
def test_a_replay_cannot_go_back_or_ahead(watch, when, why):
    watch.run("01:00")
    with pytest.raises(UsageError, match=why):
        watch.run(when)


def test_a_stopped_monitor_is_a_problem_and_one_that_never_ran_is_not(watch):
    assert health.problems(watch.store, watch.config, at("01:00")) == []
    watch.run("01:00")
    assert health.problems(watch.store, watch.config, at("01:10")) == []
    [problem] = health.problems(watch.store, watch.config, at("01:11"))
    assert problem.fails_check
    assert problem.text.startswith("The monitor has stopped: its last pass was 11m ago")


def test_a_preview_stores_nothing_and_shows_what_a_pass_then_sends(watch):
    watch.configure(NIGHTLY + "since = 2026-08-12T00:00:00Z\n")
    [previewed] = preview(watch.store, watch.config, at("02:10"))["ops"]
    assert (
        watch.store.value(
            "SELECT count() FROM system.parts WHERE database = currentDatabase() AND table != 'migrations'"
        )
        == 0
    )
    [sent] = watch.run("02:10")
    assert (previewed.kind, previewed.row["summary"]) == (sent["kind"], sent["summary"])


def test_waking_the_loop_tells_a_failure_at_once_even_while_a_channel_hangs(watch):
    watch.configure(watch.hooks.channel("slow") + watch.hooks.channel("chat", "slack"))
    release = threading.Event()
    watch.hooks.answers["/slow"] = lambda request: (200 if release.wait(60) else 500,)
    with running(watch, timedelta(hours=1), dashboard_url="https://ledger.example.com/") as monitor:
        for number, job in enumerate(["first", "second"], 1):
            fail_now(watch, job)
            monitor.wake()
            eventually(lambda number=number: len(watch.hooks.alerts()) == number)
        release.set()
        eventually(lambda: {alert["job"] for alert in watch.hooks.alerts("/slow")} == {"first", "second"})
    link = f"https://ledger.example.com/incidents/{watch.hooks.alerts()[0]['incident']}"
    assert link in watch.hooks.on("/chat")[0].json["text"]
    assert link == watch.hooks.alerts()[0]["link"]


def test_the_loop_outlives_an_outage_and_follows_its_config(watch):
    with running(watch, timedelta(milliseconds=200), reload=lambda: watch.config):
        watch.store.execute("RENAME TABLE events TO away")
        eventually(watch.hooks.alerts)
        watch.store.execute("RENAME TABLE away TO events")
        eventually(lambda: len(watch.hooks.alerts()) == 2)
        watch.configure(watch.hooks.channel("new"), ops=False)
        reloaded = times.now() + timedelta(seconds=1)
        eventually(lambda: health.last_pass(watch.store)["judged_at"] > reloaded)
        fail_now(watch, "api")
        eventually(lambda: watch.hooks.alerts("/new"))
    assert [alert["kind"] for alert in watch.hooks.alerts()] == ["opened", "recovered"]


def test_a_clock_that_was_far_ahead_holds_nothing_up_once_it_is_put_back(watch, tmp_path):
    watch.hooks.answers["/ops"] = (429, {"Retry-After": "60"})
    with time_machine.travel(at("00:30")):
        Monitor(watch.config).run_once(watch.store.session)
    with time_machine.travel(at("2026-08-19T00:30")):
        Monitor(watch.config).run_once(watch.store.session)
        dead = Lease(tmp_path / "another-host")
        assert dead.take(watch.store)
        dead.forget()
        monitor = Monitor(watch.config, started_at=times.now())
    watch.hooks.answers.clear()
    watch.hooks.requests.clear()
    for when in ("00:40", "02:10"):
        with time_machine.travel(at(when)):
            monitor.run_once(watch.store.session)
    told = [(alert["job"], alert["slot"]) for alert in watch.hooks.alerts() if alert["kind"] == "opened"]
    assert ("nightly", "2026-08-18T02:00:00Z") in told
    assert told[-1] == ("nightly", "2026-08-12T02:00:00Z")
