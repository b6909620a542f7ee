import re
import time
from concurrent.futures import ThreadPoolExecutor

import jsonschema
import openapi_spec_validator
from prometheus_client.parser import text_string_to_metric_families

from cronledger.server import api, metrics, paging
from cronledger.server.api import openapi
from cronledger.server.dashboard import PAGES
from cronledger.verdicts import calendars, slices

from support import eventually
from support.serving import ADMIN, KEY, READ, bearer, line

UUID = "5bf66975-d4c7-4bf5-bcc8-b8d8a82ea278"


def every_row(server, name, between_pages=lambda: None, **parameters):
    page = server.page(name, **parameters)
    rows = page[name]
    while page["has_more"]:
        between_pages()
        page = server.page(name, **parameters, cursor=page["next_cursor"])
        rows += page[name]
    return rows


def failures(server, *tenants):
    server.send_lines("".join(line("run_failed", ago=0, tenant=name, run_id=f"r-{name}") for name in tenants))
    eventually(lambda: sum(bool(alert["delivered_at"]) for alert in server.rows("alerts")) == len(tenants))


def test_every_answer_is_as_the_openapi_document_says(serve):
    server, document = serve(f'[jobs.nightly]\nping_uuid = "{UUID}"', monitor=True), openapi()
    openapi_spec_validator.validate(document)
    server.send_lines(line("run_started", run_id="r-a", tenant="a") + line("stage_finished", stage="x"))
    failures(server, "a")
    served = {route.path for route in server.app.routes} - set(PAGES)
    assert served == {path for path in document["paths"] if not path.startswith("/ping/")}
    for path, operations in document["paths"].items():
        url = path.format(uuid=UUID, ping_key=KEY, name="nightly", signal="log")
        for method, operation in operations.items():
            seen = set()
            for token, query in ((ADMIN, "run=r-a"), (ADMIN, "run=none"), (ADMIN, "at=x&rid=x"), ("no", "")):
                query = query if operation.get("parameters") else ""
                answer = server.request(method, f"{url}?{query}", headers=bearer(token), json={})
                described = operation["responses"][str(answer.status_code)]
                if "$ref" in described:
                    described = document["components"]["responses"][str(answer.status_code)]
                kind = answer.headers["Content-Type"].partition(";")[0]
                schema = described["content"][kind]["schema"] | {"components": document["components"]}
                jsonschema.validate(answer.json() if kind == "application/json" else answer.text, schema)
                seen.add(answer.status_code)
            assert 200 in seen, path
    for name, schema in (
        ("runs", "Run"),
        ("events", "Event"),
        ("incidents", "Incident"),
        ("alerts", "Alert"),
    ):
        [row, *_] = server.rows(name, run="r-a")
        assert set(row) == set(document["components"]["schemas"][schema]["properties"])


def test_a_bad_question_is_told_what_is_wrong(serve):
    server = serve()
    cursor = server.page("events")["next_cursor"]
    for question, status, cause in [
        ("runs?jobs=x", 400, "Did you mean 'job'"),
        ("runs?status=bad", 400, "timed_out"),
        ("runs?since=yesterday", 400, "since: 'yesterday'"),
        ("runs?since=1h&until=2h", 400, "until is before since"),
        ("events?limit=0", 400, "from 1 to 10,000"),
        ("events?cursor=%FF", 400, "cursor"),
        ("events?cursor=MQ", 400, "cursor"),
        (f"events?job=other&cursor={cursor}", 400, "not from this question"),
        ("incidents?state=x", 400, "open or all"),
        ("timeline", 400, "give a run"),
        ("timeline?run=none", 404, "There is no run 'none'"),
    ]:
        answer = server.get(f"/api/v1/{question}", headers=bearer(READ))
        assert (answer.status_code, cause in answer.json()["error"]) == (status, True), answer.text


def test_events_are_filtered_by_their_names_and_by_either_time(serve):
    server, odd = serve(), "o'; DROP TABLE events --\\"
    server.send_lines(line("run_started", ago=7200, tenant=odd) + line("heartbeat", "other", run_id="r"))

    def found(**parameters):
        return [event["event"] for event in server.rows("events", **parameters)]

    assert found(tenant=odd) == found(job="nightly") == found(until="1h") == ["run_started"]
    assert found(run="r") == found(since="1h") == found(event="heartbeat") == ["heartbeat"]
    assert (found(ingested_since="1h"), found(ingested_until="1h")) == (["run_started", "heartbeat"], [])
    unescaped = server.get("/api/v1/events?until=2026-08-12T04:00:00+02:00", headers=bearer(READ))
    assert unescaped.json()["events"] == []


def test_event_pages_hold_each_row_once_while_older_events_arrive(serve):
    server, late = serve(), [line("heartbeat", ago=9000 + number, stage="late") for number in range(3)]
    twin = line("heartbeat", stage="twin")
    server.send_lines(twin * 5 + "".join(twin.replace("twin", name) for name in "abcd"))
    rows = every_row(server, "events", lambda: late and server.send_lines(late.pop()), limit=2)
    assert sorted(row["stage"] for row in rows) == [*"abcd", *["late"] * 3, *["twin"] * 5]


def test_a_cursor_does_not_pass_an_insert_that_is_stamped_but_not_yet_visible(serve, store, monkeypatch):
    monkeypatch.setattr(paging, "SETTLING_SECONDS", 0)
    server = serve()
    slow = (
        "INSERT INTO events (occurred_at, ingested_at, job) SELECT now64(6), now64(6), 'slow' FROM numbers(6)"
        " WHERE sleepEachRow(1) = 0 AND number % 6 = 0 SETTINGS max_block_size = 1"
    )
    with store.session() as other, ThreadPoolExecutor(1) as background:
        background.submit(other.execute, slow)
        eventually(lambda: store.value("SELECT count() FROM system.processes WHERE query_kind = 'Insert'"))
        server.send_lines(line("heartbeat", "quick"))
        assert [row["job"] for row in every_row(server, "events")] == ["slow", "quick"]


def test_run_pages_show_one_moment_while_late_events_move_rows(serve):
    server = serve()
    server.send_lines("".join(line("run_succeeded", ago=100 - n, run_id=str(n)) for n in range(5)))
    before = server.rows("runs")
    moving = line("run_started", ago=500, run_id="4") + line("run_started", ago=400, run_id="new")
    assert every_row(server, "runs", lambda: server.send_lines(moving), limit=2, since="1h") == before
    assert [row["run_id"] for row in server.rows("runs")] == ["4", "new", "0", "1", "2", "3"]


def test_a_long_window_is_judged_in_parts(serve, monkeypatch):
    server = serve('[jobs.hourly]\nschedule = "@hourly"\nsince = 2026-01-01T00:00:00Z')
    asked = {"since": "2025-01-01", "at": "2026-01-03T23:30"}
    whole = server.rows("runs", **asked)
    assert len(whole) == 72
    monkeypatch.setattr(slices, "SLICE_ROWS", 18)
    monkeypatch.setattr(calendars, "MOST_ROWS", 70)
    assert every_row(server, "runs", limit=30, **asked) == whole
    monkeypatch.setattr(api, "MOST_PERIODS", 1)
    short = server.page("runs", **asked)
    assert (short["runs"], short["has_more"]) == (whole[:18], True)
    assert every_row(server, "runs", **asked) == whole
    page = server.get("/runs", params=asked, headers=bearer(READ)).text
    assert "slots before 2026-01-01 17:52" in page


def test_a_timeline_keeps_event_and_ingestion_times_apart(serve):
    server = serve()
    server.send_lines(line("run_started", ago=900_000, run_id="old/1") + line("run_started", run_id="new"))
    [story] = server.page("timeline", run="old/1")["timelines"]
    [started] = [entry for entry in story["entries"] if entry["kind"] == "started"]
    assert story["status"] == "timed_out"
    assert started["at"][:10] < started["ingested_at"][:10]
    assert server.page("timeline", job="nightly", slot=story["slot"])["timelines"][0]["run_id"] == "old/1"


def test_incidents_and_alerts_are_paged_and_filtered(serve):
    server = serve(monitor=True)
    failures(server, "a", "b", "c")
    for name in ("incidents", "alerts"):
        assert sorted(row["tenant"] for row in every_row(server, name, limit=1)) == ["a", "b", "c"]
        [row] = server.rows(name, tenant="b")
        assert server.rows(name, run="r-b") == server.rows(name, incident=row["incident"]) == [row]
        assert server.rows(name, job="other") == server.rows(name, until="1h") == []
    assert [attempt["outcome"] for attempt in row["attempts"]] == ["delivered"]


def test_metrics_tell_the_state_with_labels_that_no_sender_controls(serve, store, monkeypatch):
    monkeypatch.setattr(metrics, "SHARED_SECONDS", 0)
    server = serve(monitor=True)
    server.send_lines(line("run_succeeded", ago=300, tenant="well") + '{"job": \n')
    server.send_lines("".join(line("run_succeeded", f"stranger-{number}") for number in range(3)))
    server.get("/ping/stranger/stranger"), server.get("/stranger")
    failures(server, "unwell")

    def scrape():
        text = server.get("/metrics", headers=bearer(READ)).text
        assert not re.search("stranger|well", text)
        samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
        return {(s.name.removeprefix("cronledger_"), *s.labels.values()): s.value for s in samples}

    found = eventually(lambda: ("watermark_age_seconds", "nightly") in (values := scrape()) and values)
    assert time.time() - 100 < found["last_pass_timestamp_seconds",] <= time.time()
    assert (found["verdicts", "healthy"], found["verdicts", "failed"]) == (4, 1)
    assert (found["needs_action", "nightly"], found["needs_action", ""]) == (1, 0)
    assert 300 <= found["watermark_age_seconds", "nightly"] < 400
    assert 300 <= found["ingest_lag_seconds", "longest"] < 400
    assert found["rejected_lines",] == found["lines_total", "rejected"] == found["up",] == 1
    assert (found["oldest_pending_alert_age_seconds",], found["http_requests_total", "404", "/ping"]) == (
        0,
        1,
    )
    store.execute("RENAME TABLE events TO away")
    assert scrape()["up",] == 0
