import json
import socket
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from uuid import uuid4

import pytest

from cronledger import policies
from cronledger.config import Job, load_config
from cronledger.server import bodies, catalog, intake
from cronledger.server.retries import Retries

from support import at, eventually
from support.serving import KEY

UUID = "5bf66975-d4c7-4bf5-bcc8-b8d8a82ea278"
JOBS = f'[jobs.nightly]\nping_uuid = "{UUID}"\nmax_attempts = 2\n[jobs."Billing.Sync/eu"]\n'


def test_each_signal_is_its_event_by_uuid_or_by_key(serve):
    server, rid = serve(JOBS), str(uuid4())
    signals = {"/start": "run_started", "/log": None, "/fail": "run_failed", "/3": "run_failed"}
    signals |= {"": "run_succeeded", "/": "run_succeeded", "/0": "run_succeeded"}
    for method, base in (("HEAD", UUID), ("GET", f"{KEY}/nightly"), ("POST", UUID.upper())):
        for signal in signals:
            query = {"rid": rid.upper(), "tenant": f"{method}{signal}"}
            answer = server.request(method, f"/ping/{base}{signal}", params=query)
            assert (answer.status_code, answer.text) == (200, "" if method == "HEAD" else "OK")
            assert answer.headers["Ping-Body-Limit"] == "10000"
            assert answer.headers["Access-Control-Allow-Origin"] == "*"
    events = {event["tenant"]: event for event in server.rows("events", job="nightly", run=rid)}
    assert {tenant: event["event"] for tenant, event in events.items()} == {
        method + signal: name for method in ("HEAD", "GET", "POST") for signal, name in signals.items()
    }
    assert (events["GET/3"]["error_code"], events["GET/3"]["source"]) == ("exit_3", "ping")
    assert server.ping("Billing.Sync%2Feu/start").text == "OK"


def test_what_healthchecks_refuses_is_refused_alike_and_stores_nothing(serve, store):
    server = serve(JOBS)
    for path, expected in {
        f"{uuid4()}": (404, "not found"),
        f"{uuid4()}/start": (404, "not found"),
        f"{UUID}/stop": (404, "not found"),
        f"{UUID}/-1": (404, "not found"),
        f"{UUID}/start/more": (404, "not found"),
        f"{UUID}/256": (400, "invalid url format"),
        f"{UUID}?rid=12": (400, "invalid uuid format"),
        f"{UUID}?rid=": (400, "invalid uuid format"),
        "": (404, "not found"),
        f"{KEY}": (404, "not found"),
        f"{KEY}/other": (404, "not found"),
        f"{KEY}/other?create=0": (404, "not found"),
        f"{KEY}/a%20b?create=1": (404, "not found"),
        f"{KEY}/Other?create=1": (400, "invalid url format"),
        f"{KEY}/other/256?create=1": (400, "invalid url format"),
        "wrong/nightly": (404, "not found"),
        "wr%FFng/other?create=1": (404, "not found"),
    }.items():
        answer = server.get(f"/ping/{path}")
        assert (answer.status_code, answer.text) == expected, path
    assert server.options(f"/ping/{UUID}").status_code == 405
    assert server.rows("events") == []
    assert "other" not in policies.stored_versions(store)


def test_the_body_is_kept_up_to_the_limit_without_secrets_and_is_never_an_event(serve, tmp_path):
    server = serve(JOBS)
    traced = f"+ curl /ping/{UUID}/start /ping/{KEY}/x\npassword=hunter2\ndisk full\n"
    server.post(f"/ping/{UUID}/1", content=traced)
    assert not any(b"hunter2" in path.read_bytes() for path in (tmp_path / "data").glob("pings/*.jsonl"))
    server.ping("nightly/log", "run_succeeded")
    server.ping("nightly/start", b"\xff" + b"x" * 5_000_000)
    failed, logged, started = server.rows("events")
    assert failed["error_message"] == "disk full"
    assert not any(secret in failed["line"] for secret in (UUID, KEY, "hunter2"))
    assert (logged["event"], logged["message"]) == (None, "pinged: run_succeeded")
    assert json.loads(started["line"])["output_tail"] == "\ufffd" + "x" * 9999


@pytest.mark.parametrize("run", [{}, {"rid": UUID}])
def test_retried_pings_leave_the_verdict_as_it_was_even_across_a_restart(serve, run):
    server = serve(JOBS)
    for tenant, signals in {"a": ["/fail", "/fail"], "b": ["/start", "/start", "", ""], "c": ["/1"]}.items():
        for signal in signals:
            server.ping(f"nightly{signal}", tenant=tenant, **run)
    server = serve(JOBS)
    server.ping("nightly/1", tenant="c", **run)
    assert [(row["tenant"], row["status"], row["attempt"], row["flags"]) for row in server.rows("runs")] == [
        ("a", "running", 1, ["start_missing", "unscheduled"]),
        ("b", "healthy", 1, ["unscheduled"]),
        ("c", "running", 1, ["start_missing", "unscheduled"]),
    ]
    assert len(server.rows("events")) == 8


def test_the_mappings_for_logs_leave_pings_alone(serve):
    server = serve('[jobs.nightly]\n[ingest.fields]\ntenant = "host"')
    server.ping("nightly", tenant="acme")
    assert [(event["tenant"], event["host"]) for event in server.rows("events")] == [("acme", "127.0.0.1")]


def test_real_attempts_still_count(serve):
    server = serve(JOBS)
    for signal in ("start", "fail", "start", "fail"):
        server.ping(f"nightly/{signal}", rid=UUID, tenant="started")
    for output in ("first try", "second try"):
        server.ping("nightly/fail", output, rid=UUID, tenant="told")
    assert [(row["status"], row["attempt"]) for row in server.rows("runs")] == [("failed", 2)] * 2


@pytest.mark.parametrize(
    ("policy", "run_id", "later", "is_retry"),
    [
        (Job(schedule="0 * * * *"), "", "02:01:22", True),
        (Job(schedule="0 * * * *"), "", "02:01:40", False),
        (Job(schedule="* * * * *"), "", "02:00:12", True),
        (Job(schedule="* * * * *"), "", "02:00:59", False),
        (Job(schedule="* * * * *"), "r", "02:00:59", True),
        (Job(every=timedelta(seconds=10)), "", "02:00:09", False),
        (Job(every=timedelta(hours=1), grace=timedelta(seconds=5)), "", "02:00:09", False),
    ],
)
def test_the_next_runs_ping_is_never_taken_for_a_retry(store, policy, run_id, later, is_retry):
    retries, ping = Retries(store), (("job", "", run_id), ("run_succeeded", ""), b"", policy)
    first = retries.time_of(*ping, at("02:00:01"))
    assert retries.time_of(*ping, at(later)) == (first if is_retry else at(later))


def test_create_makes_one_job_that_is_monitored_and_is_no_config_mistake(serve, store, tmp_path, monkeypatch):
    config = '[defaults]\nschedule = "0 2 * * *"\ntenants = ["acme"]\nrepeat = "1h"\n'
    server = serve(config)
    with ThreadPoolExecutor(4) as clients:
        answers = clients.map(lambda _: server.ping("backup", create=1), range(4))
    assert sorted((a.status_code, a.text) for a in answers) == [(200, "OK")] * 3 + [(201, "Created")]
    history = policies.stored_versions(store)
    [version] = history["backup"]
    assert version.policy == Job(every=timedelta(days=1), grace=timedelta(hours=1), repeat=timedelta(hours=1))
    assert policies.compare(history, load_config(tmp_path / "cronledger.toml")).missing == []
    server = serve(config)
    assert server.ping("backup/log").status_code == 200
    later = (version.recorded_at + timedelta(hours=25, minutes=1)).isoformat()
    assert server.rows("runs", at=later)[-1]["status"] == "missed"
    monkeypatch.setattr(catalog, "MOST_CREATED_JOBS", 1)
    assert server.ping("another", create=1).status_code == 404


def test_a_job_that_is_added_to_the_file_takes_pings_without_a_restart(serve, tmp_path):
    server, path = serve(), tmp_path / "cronledger.toml"
    assert server.get(f"/ping/{UUID}").status_code == 404
    path.write_text(path.read_text() + f'[jobs.added]\nping_uuid = "{UUID}"\n')
    eventually(lambda: server.get(f"/ping/{UUID}").status_code == 200)


def test_the_monitor_sees_an_acknowledged_failure_at_once(serve, monkeypatch):
    monkeypatch.setattr(intake, "REST_SECONDS", 3600)
    server = serve(monitor=True)
    server.ping("nightly/7", "no space left")
    [incident] = eventually(lambda: server.rows("incidents"))
    assert "exit_7" in incident["summary"]


def test_pings_are_refused_while_too_many_wait_for_the_store(serve, monkeypatch):
    monkeypatch.setattr(intake, "REST_SECONDS", 3600)
    monkeypatch.setattr(intake, "MOST_SPOOLED_BYTES", 1000)
    server = serve()
    assert [server.ping("nightly/log", "x" * 1000).status_code for _ in range(2)] == [200, 503]


def test_a_ping_whose_body_falls_silent_is_refused_and_not_counted(serve, monkeypatch):
    monkeypatch.setattr(bodies, "LONGEST_SILENCE_SECONDS", 0.05)
    server = serve()
    with socket.create_connection(("127.0.0.1", server.base_url.port), timeout=30) as connection:
        connection.sendall(f"POST /ping/{KEY}/nightly HTTP/1.1\r\nContent-Length: 9\r\n\r\nhalf".encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 408")
    assert server.rows("events") == []
