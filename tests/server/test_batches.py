import gzip
import json
import logging
import random
import tracemalloc
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.log_exporter import OTLPLogExporter
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import BatchLogRecordProcessor
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider

from cronledger import times
from cronledger.errors import StorageError
from cronledger.sender import Sender
from cronledger.server import bodies

from support import eventually
from support.serving import INGEST, KEY, bearer, line


def counts(answer):
    assert answer.status_code == 200, answer.text
    return tuple(answer.json()[name] for name in ("stored", "already_stored", "skipped", "rejected"))


def test_lines_objects_and_arrays_are_taken_plain_or_compressed(serve, store):
    server = serve()
    a, b, c, d, e, f, g, h = (line("run_started", run_id=name) for name in "abcdefgh")
    for body, encoding, stored in [
        (a + b.rstrip(), None, 2),
        (json.dumps(json.loads(c), indent=2), None, 1),
        (f"[{d.strip()},{e.strip()}]", None, 2),
        (gzip.compress(f.encode()) + gzip.compress(g.encode()), "gzip", 2),
        (zlib.compress(h.encode()), "deflate", 1),
        (gzip.compress(line("heartbeat").encode()), None, 1),
        (b"", "gzip", 0),
    ]:
        assert counts(server.send_lines(body, encoding and {"Content-Encoding": encoding})) == (
            stored,
            0,
            0,
            0,
        )
    assert store.value("SELECT count() FROM events WHERE source = 'http'") == 9


def test_bad_lines_do_not_fail_their_batch_and_a_resend_stores_nothing_twice(serve):
    server, body = (
        serve(),
        line("run_started") + '{"job": "nightly", \n{"msg": "hello"}\n' + line("heartbeat"),
    )
    first = server.send_lines(body, source="app.log")
    assert counts(first) == (2, 0, 1, 1)
    assert first.json()["notes"][0].startswith("app.log:2: broken JSON")
    assert counts(server.send_lines(body)) == (0, 2, 1, 1)


def test_concurrent_batches_share_commits_and_get_their_own_counts(serve, store):
    server = serve()
    batches = ["".join(line("heartbeat", run_id=f"{size}-{n}") for n in range(size)) for size in range(1, 17)]
    with ThreadPoolExecutor(16) as senders:
        assert [counts(answer)[0] for answer in senders.map(server.send_lines, batches)] == list(range(1, 17))
    assert store.value("SELECT uniqExact(ingested_at) FROM events") < 8


def test_a_body_that_cannot_be_read_is_refused_with_the_cause(serve):
    server, packed = serve(), gzip.compress(line("heartbeat").encode())
    for body, encoding, status, cause in [
        (packed[:-9], "gzip", 400, "cannot be decompressed"),
        (zlib.compress(packed)[:-9], "deflate", 400, "cannot be decompressed"),
        (packed, "zstd", 415, "gzip or deflate"),
        (line("heartbeat").encode("utf-16"), "identity", 400, "UTF-16"),
    ]:
        answer = server.send_lines(body, {"Content-Encoding": encoding})
        assert (answer.status_code, cause in answer.json()["error"]) == (status, True)


def test_the_size_limit_applies_after_decompression_and_bounds_memory(serve, monkeypatch):
    monkeypatch.setattr(bodies, "LARGEST_BODY", 1 << 20)
    server, bomb = serve(), gzip.compress(b"\n" * (1 << 20)) * 200
    tracemalloc.start()
    status = server.send_lines(bomb, {"Content-Encoding": "gzip"}).status_code
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (status, peak < 20 << 20) == (413, True)
    assert server.send_lines(b" " * (2 << 20)).status_code == 413
    assert counts(server.send_lines(line("heartbeat"))) == (1, 0, 0, 0)


def test_a_batch_larger_than_vectors_is_taken(serve):
    body = "".join(line("heartbeat", run_id=str(number), padding="x" * 4000) for number in range(3000))
    assert len(body) > 12_000_000
    assert counts(serve().send_lines(body)) == (3000, 0, 0, 0)


def test_a_sender_of_a_large_batch_learns_why_it_was_refused(serve):
    with pytest.raises(StorageError, match="answered 401"):
        Sender(serve().url, "wrong").send(random.Random(1).randbytes(20 << 20), "app.log")


def test_batches_are_read_as_vector_and_fluent_bit_shape_them(serve):
    server, sent_at = serve(), "2026-08-12T02:01:00Z"
    vector = {"message": line("run_started", run_id="v").strip(), "source_type": "file", "timestamp": sent_at}
    fluent_bit = {"date": 1786500060.5, "log": line("run_started", run_id="f").strip()}
    for record in (vector, fluent_bit):
        compact = json.dumps([record], separators=(",", ":"))
        assert counts(server.send_lines(compact, {"Content-Type": "application/json"})) == (1, 0, 0, 0)
    assert [event["run_id"] for event in server.rows("events", event="run_started")] == ["v", "f"]
    assert server.send_lines(b"\x92\xd7\0", {"Content-Type": "application/msgpack"}).status_code == 415


def test_a_full_queue_is_503_and_frees_its_room(serve, monkeypatch):
    monkeypatch.setattr(bodies, "MOST_HELD_BYTES", 1000)
    server = serve()
    answer = server.send_lines(line("heartbeat") * 20)
    assert (answer.status_code, answer.headers["Retry-After"]) == (503, "2")
    assert counts(server.send_lines(line("heartbeat"))) == (1, 0, 0, 0)


def test_a_store_that_is_down_is_503_and_an_acknowledged_ping_outlives_it(serve, store):
    server = serve()
    store.execute("RENAME TABLE events TO away")
    answer = server.send_lines(line("heartbeat"))
    assert (answer.status_code, answer.headers["Retry-After"]) == (503, "2")
    assert server.ping("nightly").status_code == 200
    eventually(lambda: server.get("/healthz").status_code == 503)
    answer = server.ping("nightly/fail")
    assert (answer.status_code, answer.headers["Retry-After"]) == (503, "2")
    store.execute("RENAME TABLE away TO events")
    eventually(lambda: server.get("/healthz").status_code == 200)
    assert store.column("SELECT event FROM events") == ["run_succeeded"]


def test_a_followers_progress_is_recorded_but_never_ahead_of_the_clock(serve, store):
    server = serve()
    server.send_lines(line("run_started"), shipper="web-1", read_through="2099-01-01T00:00:00Z")
    [report] = store.rows("SELECT shipper, read_through FROM shipper_reports")
    assert (report["shipper"], report["read_through"] <= times.now()) == ("web-1", True)
    assert store.column("SELECT shipper FROM events") == ["web-1"]


def test_the_servers_own_secrets_are_masked_in_lines(serve):
    server = serve()
    server.send_lines(line("heartbeat", message=f"curl https://ledger.example.com/ping/{KEY}/nightly"))
    [event] = server.rows("events")
    assert event["message"].endswith("/ping/[redacted]/nightly")
    assert KEY not in event["line"]


@pytest.mark.parametrize("compression", [Compression.NoCompression, Compression.Gzip, Compression.Deflate])
def test_the_opentelemetry_exporter_is_understood(serve, compression, caplog):
    server = serve()
    exporter = OTLPLogExporter(f"{server.url}/v1/logs", headers=bearer(INGEST), compression=compression)
    provider = LoggerProvider(Resource({"job": "nightly", "host.name": "worker-1"}))
    provider.add_log_record_processor(BatchLogRecordProcessor(exporter))
    with TracerProvider().get_tracer("test").start_as_current_span("run") as span:
        attributes = {"run_id": "r1", "attempt": 2, "error_code": "E1"}
        provider.get_logger("test").emit(body="run_failed", severity_text="ERROR", attributes=attributes)
    provider.shutdown()
    [event] = server.rows("events")
    expected = attributes | {"event": "run_failed", "job": "nightly", "host": "worker-1", "level": "error"}
    assert {key: event[key] for key in expected} == expected
    assert event["trace_id"] == f"{span.get_span_context().trace_id:032x}"
    assert not [record for record in caplog.records if record.levelno >= logging.WARNING]


def test_otlp_json_tells_of_rejected_records_and_refuses_other_bodies(serve):
    server = serve()

    def post(body, kind="application/json"):
        return server.post("/v1/logs", content=body, headers=bearer(INGEST) | {"Content-Type": kind})

    started = {"timeUnixNano": "1786500060000000000", "body": {"stringValue": "run_started"}}
    job = {"attributes": [{"key": "job", "value": {"stringValue": "nightly"}}]}
    answer = post(json.dumps({"resourceLogs": [{"scopeLogs": [{"logRecords": [started | job, started]}]}]}))
    assert answer.json()["partialSuccess"]["rejectedLogRecords"] == "1"
    assert [event["occurred_at"] for event in server.rows("events")] == ["2026-08-12T02:01:00Z"]
    assert post("{}").json() == {}
    for body in ("{", "[]", '{"resourceLogs": 3}', line("run_started"), "[" * 100_000):
        assert post(body).status_code == 400
    assert post('{"resourceLogs": 3}').text.count("OTLP") == 1
    assert post(b"\xff\xff\xff", "application/x-protobuf").status_code == 400
    assert post("{}", "text/plain").status_code == 415


def test_a_failure_wakes_the_monitor_under_whatever_name(serve):
    server = serve('[jobs.nightly]\n[ingest.events]\n"import.broke" = "run_failed"', monitor=True)
    server.send_lines(line("Import.Broke", ago=0, run_id="r1"))
    [alert] = eventually(lambda: server.rows("alerts"))
    assert (alert["job"], alert["kind"]) == ("nightly", "opened")


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        ("application/x-protobuf", b"\n\0" * 1_000_001),
        ("application/json", b'{"resourceLogs":[' + b"{}," * 1_000_000 + b"{}]}"),
    ],
    ids=["protobuf", "json"],
)
def test_an_otlp_request_of_too_many_items_is_refused_before_it_is_unfolded(serve, kind, body):
    answer = serve().post("/v1/logs", content=body, headers=bearer(INGEST) | {"Content-Type": kind})
    assert (answer.status_code, "more than 1,000,000" in answer.text) == (413, True)
