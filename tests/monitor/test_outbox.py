import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from cronledger.errors import StorageError
from cronledger.monitor import actions, direct, outbox
from cronledger.monitor.health import problems
from cronledger.monitor.outage import Outage
from cronledger.store import Store

from support import at, eventually
from support.alerts import ran

NIGHTLY = '[jobs.nightly]\nschedule = "0 2 * * *"\n'


@pytest.fixture
def begin(watch):
    def configure(more=""):
        watch.configure(NIGHTLY + more)
        watch.run("01:00")
        watch.hooks.requests.clear()

    return configure


def count(watch, path="/ops"):
    return len(watch.hooks.on(path))


def trouble(watch, when):
    return [problem.text for problem in problems(watch.store, watch.config, at(when))]


@pytest.mark.parametrize("table", ["transitions", "attempts", "passes"])
def test_a_crash_before_any_write_leaves_one_intent_and_the_same_keys(watch, begin, monkeypatch, table):
    begin()
    insert = Store.insert

    def crash(store, name, *rest, **settings):
        if name == table:
            raise KeyboardInterrupt
        insert(store, name, *rest, **settings)

    with monkeypatch.context() as patch:
        patch.setattr(Store, "insert", crash)
        with pytest.raises(KeyboardInterrupt):
            watch.run("02:10")
    watch.run("02:11")
    assert watch.store.value("SELECT sum(length(alert_keys)) FROM transitions") == 1
    assert count(watch) == (2 if table == "attempts" else 1)
    assert len({(request.headers["Idempotency-Key"], request.body) for request in watch.hooks.requests}) == 1


def test_another_monitor_resends_the_body_that_serve_sent_link_included(watch, begin):
    begin()
    watch.hooks.answers["/ops"] = (500,)
    [first] = watch.run("02:10", dashboard_url="http://127.0.0.1:8787")
    assert first["link"].startswith("http://127.0.0.1:8787/incidents/")
    assert watch.run("02:11") == [first]


def test_retries_back_off_and_honour_retry_after(watch, begin):
    begin()
    watch.hooks.answers["/ops"] = (500,)
    assert [len(watch.run(when)) for when in ("02:10:00", "02:10:29", "02:10:30", "02:11:29")] == [1, 0, 1, 0]
    watch.hooks.answers["/ops"] = (429, {"Retry-After": "100"})
    assert [len(watch.run(when)) for when in ("02:11:30", "02:13:09")] == [1, 0]
    watch.hooks.answers.clear()
    assert [len(watch.run(when)) for when in ("02:13:10", "02:30")] == [1, 0]
    assert len({request.headers["Idempotency-Key"] for request in watch.hooks.requests}) == 1


def test_a_recovery_waits_behind_its_trouble(watch, begin):
    begin()
    watch.hooks.answers["/ops"] = (503,)
    watch.run("02:10")
    watch.hooks.answers.clear()
    watch.log(*ran("nightly", "02:10"))
    assert watch.told("02:10:20") == []
    assert watch.told("02:11") == ["opened nightly missed 02:00", "recovered nightly healthy 02:00"]


def test_a_refused_alert_is_loud_and_is_tried_again_when_the_config_changes(watch, begin):
    hooks = watch.hooks
    settings = f'notify = ["chat"]\n[monitor]\nping_url = "{hooks.url}/ping"\n' + hooks.channel(
        "chat", "slack"
    )
    begin(settings)
    hooks.answers["/chat"] = (410, {}, "channel_is_archived")
    [alert] = watch.run("02:10")
    assert (alert["subject"], alert["status"]) == ("channel:chat", "undeliverable")
    assert "HTTP 410 (channel_is_archived)" in alert["summary"]
    assert "nightly (missed)" in alert["summary"]
    assert watch.told("03:00") == []
    assert (count(watch, "/chat"), count(watch, "/ping")) == (1, 0)
    assert "1 alert cannot be delivered on channel chat" in trouble(watch, "03:00")[0]
    assert watch.told("2026-08-13T02:10") == ["repeated channel:chat undeliverable"]

    watch.configure(NIGHTLY + settings.replace("/chat", "/mended"))
    assert watch.told("2026-08-13T02:11") == ["recovered channel:chat healthy"]
    assert (count(watch, "/mended"), count(watch, "/ping")) == (2, 1)
    assert trouble(watch, "2026-08-13T02:11") == []


def test_a_channel_that_stays_down_is_told_on_the_others_once(watch, begin):
    begin(watch.hooks.channel("down"))
    watch.hooks.answers["/down"] = (502,)
    assert watch.told("02:10") == ["opened nightly missed 02:00"]
    assert watch.told("02:16") == ["opened channel:down undeliverable"]
    assert watch.told("02:30") == []


def test_with_every_channel_dead_the_word_goes_to_stdout(watch, begin, capsys):
    begin(watch.hooks.channel("other"))
    watch.hooks.answers = {"/ops": (404,), "/other": (403,)}
    watch.run("02:10")
    watch.run("02:11")
    printed = capsys.readouterr().out
    assert printed.count("cannot be delivered on channel") >= 1
    assert len(trouble(watch, "02:11")) == 2
    assert len(watch.hooks.requests) <= 3


def test_a_message_that_a_channel_chokes_on_does_not_block_the_next(watch, begin):
    begin()
    watch.hooks.answers["/ops"] = lambda request: (500,) if b'"missed"' in request.body else (200,)
    watch.run("02:10")
    watch.run("02:20")
    watch.log(*ran("other", "02:20:10", end="run_failed"))
    assert watch.told("02:30") == ["opened nightly missed 02:00", "opened other failed 02:20"]
    assert "1 alert cannot" in trouble(watch, "02:30")[0]


def test_an_operator_can_retry_or_drop_refused_alerts(watch, begin):
    begin()
    watch.hooks.answers["/ops"] = (404,)
    watch.run("02:10")
    assert actions.settle_backlog(watch.store, "ops", "requeued", at("02:11"), by="ana") == 1
    watch.run("02:12")
    assert count(watch) == 2
    actions.settle_backlog(watch.store, "ops", "dropped", at("02:13"), by="ana")
    watch.run("02:14")
    assert (count(watch), trouble(watch, "02:14")) == (2, [])


def test_a_slow_channel_delays_no_other(watch, begin):
    begin(watch.hooks.channel("a-slow"))
    answered = threading.Event()

    def wait_for_the_other(request):
        eventually(lambda: watch.hooks.on("/ops"), seconds=8)
        answered.set()
        return (200,)

    watch.hooks.answers["/a-slow"] = wait_for_the_other
    watch.hooks.answers["/ops"] = lambda request: (
        200 if eventually(lambda: count(watch, "/a-slow"), 8) else 500,
    )
    watch.run("02:10")
    assert answered.is_set()
    assert trouble(watch, "02:10") == []


def test_a_channel_that_hangs_is_given_up_on(watch, begin, monkeypatch):
    begin()
    monkeypatch.setattr(outbox, "LONGEST_TURN_SECONDS", 0.3)
    release = threading.Event()
    watch.hooks.answers["/ops"] = lambda request: (200 if release.wait(60) else 500,)
    watch.run("02:10")
    release.set()
    assert "no answer in time" in trouble(watch, "02:10")[0]


def test_ten_thousand_tenants_make_one_slack_message_and_one_page(watch, begin):
    tenants = ", ".join(f'"t{number}"' for number in range(10_000))
    hooks = watch.hooks
    begin(f"tenants = [{tenants}]\n" + hooks.channel("chat", "slack") + hooks.channel("pager", "pagerduty"))
    hooks.answers["/ops"] = lambda request: (503,) if count(watch) == 7 else (200,)
    watch.run("02:10")
    watch.run("02:11")
    [message], [page] = hooks.on("/chat"), hooks.on("/pager")
    assert message.json["text"].startswith("nightly missed a run for 10,000 tenants\n")
    assert len(message.json["text"].splitlines()) < 10
    assert page.json["event_action"] == "trigger"
    # Only the POST that failed is sent again.
    assert (count(watch), len({alert["key"] for alert in hooks.alerts()})) == (21, 10_000)


def test_a_pager_rings_until_the_last_tenant_has_recovered_or_been_resolved(watch, begin):
    begin('tenants = ["acme", "globex"]\n' + watch.hooks.channel("pager", "pagerduty"))
    watch.run("02:10")
    watch.log(*ran("nightly", "02:20", tenant="acme"))
    watch.run("02:21")
    assert count(watch, "/pager") == 1
    actions.resolve(watch.store, actions.choose(watch.store, "nightly"), at("02:30"), by="ana")
    assert watch.told("02:31") == []
    trigger, resolve = (request.json for request in watch.hooks.on("/pager"))
    assert (resolve["event_action"], resolve["dedup_key"]) == ("resolve", trigger["dedup_key"])


def test_one_incident_is_one_mail_thread(watch, begin, mailbox):
    begin(
        f'[channels.mail]\ntype = "email"\nurl = "{mailbox.url}"\n'
        'from = "a@example.com"\nto = "b@example.com"\n'
    )
    watch.run("02:10")
    watch.log(*ran("other", "02:15", end="run_failed"), *ran("nightly", "02:20"))
    watch.run("02:16")
    watch.run("02:21")
    opened, unrelated, recovered = mailbox.mails
    assert recovered["In-Reply-To"] == recovered["References"] == opened["Message-ID"]
    assert recovered["Subject"] == f"Re: {opened['Subject']}"
    assert unrelated["In-Reply-To"] is None


def test_no_channel_url_reaches_the_store_or_the_log(watch, begin, capsys):
    secret = f"{watch.hooks.url}/s3cr3t"
    begin(
        f'[channels.a]\ntype = "webhook"\nurl = "{secret}"\n[channels.b]\ntype = "slack"\nurl = "http://127.0.0.1:1/s3cr3t"\n'
    )
    watch.hooks.answers["/s3cr3t"] = (404, {}, f"no route for {secret}")
    watch.run("02:10")
    assert len(trouble(watch, "02:10")) == 2
    stored = [
        watch.store.formatted(f"SELECT * FROM {table}", "TSV")
        for table in ("transitions", "attempts", "passes")
    ]
    assert "s3cr3t" not in f"{stored}{capsys.readouterr()}{watch.hooks.alerts()}"


def test_a_store_that_fails_is_announced_once_and_makes_no_misses(watch, begin):
    begin()
    watch.log(*ran("nightly", "02:00"))
    watch.store.execute("RENAME TABLE events TO away")
    for when in ("02:10", "02:11"):
        with pytest.raises(StorageError):
            watch.run(when)
    [alert] = watch.hooks.alerts()
    assert (alert["kind"], alert["subject"], alert["status"]) == ("opened", "store", "unreachable")
    watch.store.execute("RENAME TABLE away TO events")
    assert watch.told("02:12") == ["recovered store healthy"]
    assert watch.told("02:13") == []
    assert watch.incidents() == []


def test_a_full_disk_needs_no_room_to_remember_its_outage(watch, begin):
    def room():
        status = (watch.config.storage.path / "outage.json").stat()
        return status.st_ino, status.st_size

    begin()
    set_aside = room()
    Outage(watch.config).announce(watch.config, "no space", at("02:00"))
    assert room() == set_aside
    assert watch.told("02:01") == ["recovered store healthy"]
    assert room() == set_aside


def test_monitors_that_lose_the_store_together_announce_it_once(watch, begin):
    begin()
    watch.hooks.answers["/ops"] = lambda _: time.sleep(0.3) or (200,)
    with ThreadPoolExecutor() as pool:
        list(
            pool.map(lambda when: Outage(watch.config).announce(watch.config, "gone", at(when)), ["02", "03"])
        )
    assert count(watch) == 1


def test_the_end_of_an_outage_is_told_where_its_start_got_no_answer(watch, begin):
    begin()
    watch.hooks.answers["/ops"] = (504,)
    Outage(watch.config).announce(watch.config, "gone", at("02:00"))
    watch.hooks.answers.clear()
    assert watch.told("02:01") == ["recovered store healthy"]


def test_a_new_outage_is_told_though_a_monitor_died_as_it_told_the_end_of_the_last(watch, begin, monkeypatch):
    def send_and_die(*arguments, **options):
        monkeypatch.undo()
        direct.send(*arguments, **options)
        raise KeyboardInterrupt

    begin()
    Outage(watch.config).announce(watch.config, "gone", at("02:00"))
    monkeypatch.setattr(direct, "send", send_and_die)
    with pytest.raises(KeyboardInterrupt):
        Outage(watch.config).end(watch.config)
    Outage(watch.config).announce(watch.config, "gone again", at("02:01"))
    assert [alert["kind"] for alert in watch.hooks.alerts()] == ["opened", "recovered", "opened"]
