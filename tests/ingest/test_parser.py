"""What the parser makes of single lines."""

import json
import random

import pytest

from cronledger.config.ingest import Ingest
from cronledger.ingest import load_many, loader, vocabulary
from cronledger.store import scratch_store

from support import at

TIME = at("02:01")
BASE = {"event": "run_started", "job": "nightly", "time": "2026-08-12T02:01:00Z"}


def line(**changes):
    return json.dumps({key: value for key, value in (BASE | changes).items() if value is not ...})


def raw(pairs):
    return f"{line()[:-1]}, {pairs}}}"


def failed(**changes):
    return line(event="run_failed", **changes)


def docker(text, **more):
    return json.dumps({"log": text, "stream": "stdout", "time": "2026-08-12T02:01:00.000000001Z"} | more)


def journal(message, **more):
    return json.dumps({"__REALTIME_TIMESTAMP": "1786500060000000", "MESSAGE": message} | more)


TIMELESS = line(time=...)
ON_TIME = {"occurred_at": TIME, "job": "nightly", "event": "run_started"}
PYTHON_TRACE = (
    'Traceback (most recent call last):\n  File "a.py", line 1\n    f()\napp.db.Locked: try later\n'
)

STORED = {
    **{
        f"time {time!r}": (line(time=time), ON_TIME)
        for time in [
            *(1786500060, 1786500060.0, 1786500060000, 1786500060000000, 1786500060000000000, "1786500060"),
            *("2026-08-12T02:01:00.0000000Z", "2026-08-12T04:01:00+02:00", "2026-08-12T07:31:00+0530"),
            *("2026-08-11 21:01:00-05", "2026-08-12 02:01:00", "2026-08-12T02:01Z", "2026/08/12 02:01:00"),
            *("2026-08-12 02:01:00 UTC", "2026-08-12 04:01:00.000 +02:00", "20260812T020100Z"),
            *("2026-08-12t02:01:00z", "Wed, 12 Aug 2026 02:01:00 GMT", "2026-08-12 04:01:00 +0200 CEST"),
        ]
    },
    "comma fraction": (line(time="2026-08-12 02:01:00,123"), {"occurred_at": at("02:01:00.123")}),
    "fractional epoch": (line(time=1786500060.123456), {"occurred_at": at("02:01:00.123456")}),
    "a duration named time": (line(time=12.5, timestamp=BASE["time"]), ON_TIME),
    "PascalCase": (
        '{"RunID":"r1","ScheduleID":"c","Type":"RunStarted","OccurredAt":"2026-08-12T02:01:00Z","TenantId":"a"}',
        {"run_id": "r1", "job": "c", "event": "run_started", "tenant": "a"},
    ),
    "upper-case event": (line(event="RUN_STARTED"), ON_TIME),
    "first known name": (line(event="hello", type="log", msg="heartbeat"), {"event": "heartbeat"}),
    "event wins over message": (line(message="run_failed"), ON_TIME),
    "prose is context": (line(event="run failed"), {"event": "", "message": "run failed"}),
    "numbers as ids": (
        line(run_id=123456789012345678901234567890, tenant=2**64 - 1, job=7),
        {"run_id": "123456789012345678901234567890", "tenant": str(2**64 - 1), "job": "7"},
    ),
    "numbers as text": (line(attempt="2", count="42"), {"attempt": 2, "count": 42}),
    "padded values": (line(event=" run_started ", job="nightly "), ON_TIME),
    "zeros": (line(attempt=0, count=0, tenant=0), {"attempt": 0, "count": 0, "tenant": "0"}),
    "a large count": (line(count=2**53 + 1), {"count": 2**53 + 1}),
    "numbers that are none": (line(attempt="two", count=1e30), {"attempt": None, "count": None}),
    "nulls": (line(tenant=None, attempt=None, scheduled_for=None), {"tenant": "", "attempt": None}),
    "a null leaves the next name": (line(job=None, job_name="other"), {"job": "other"}),
    "an object leaves the next name": (line(job={"id": 1}, job_name="other"), {"job": "other"}),
    "the preferred name wins": (line(job_name="other"), ON_TIME),
    "the last repeat wins": (raw('"attempt": 1, "attempt": 2, "job": "last"'), {"attempt": 2, "job": "last"}),
    "a repeated null wins": (raw('"tenant": "a", "tenant": null'), {"tenant": ""}),
    "slot": (line(scheduledFor="2026-08-12T04:00:00+02:00"), {"scheduled_for": at("02:00")}),
    "slot as a date": (line(scheduled_for="2026-08-12"), {"scheduled_for": at("00:00")}),
    "unclear slot": (line(scheduled_for="03/04/2026"), {"scheduled_for": None}),
    "NaN": (line(ratio=float("nan"), count=float("inf")), ON_TIME | {"count": None}),
    "huge exponent": (raw('"x": 1e999'), ON_TIME),
    "lone surrogate": (line(msg="a\ud83d"), {"message": "a\ufffd"}),
    "invalid UTF-8": (line(msg="caf?").encode().replace(b"?", b"\xe9"), {"message": "caf\ufffd"}),
    "raw tab": (raw('"msg": "a\tb"'), {"message": "a\tb"}),
    "BOM and CRLF": (f"\ufeff{line()}\r\n", ON_TIME | {"line": line()}),
    "indented": (f"  {line()} ", ON_TIME | {"line": line()}),
    "trailing comma": (f"{line()},", ON_TIME),
    "between stack traces": (
        f"=== log ===\nError: x\n    at f (a.js:1)\n{line()}\n\tat Main.java:3\n",
        ON_TIME,
    ),
    "after half a line": (f'{{"job": "cut", "msg": "ha{line()}', ON_TIME),
    "compose": (f"worker-1  | {line()}", ON_TIME),
    "compose in colour, with times": (
        f"\x1b[36mworker-1  | \x1b[0m2026-08-12T02:01:00.0Z {TIMELESS}",
        ON_TIME,
    ),
    "kubectl": (f"[pod/a-1/main] 2026-08-12T02:01:00.000000001Z {TIMELESS}", ON_TIME),
    "CRI": (f"2026-08-12T04:01:00.0+02:00 stderr F {TIMELESS}", ON_TIME | {"line": TIMELESS}),
    "CRI and NaN": (f"2026-08-12T02:01:00Z stdout F {line(time=..., x=float('nan'))}", ON_TIME),
    "Docker": (docker(TIMELESS + "\r\n"), ON_TIME | {"line": TIMELESS}),
    "Docker and NaN": (docker(line(time=..., x=float("nan")) + "\n"), ON_TIME),
    "own time wins": (docker(line() + "\n", time="2026-08-12T09:00:00Z"), ON_TIME),
    "envelope settles an unclear time": (docker(line(time="12/08/2026 02:01") + "\n"), ON_TIME),
    "Fluent Bit": (json.dumps({"date": 1786500060.0, "log": TIMELESS}), ON_TIME),
    "Vector": (
        json.dumps({"message": line(), "source_type": "file", "timestamp": "2026-08-12T09:00:00Z"}),
        ON_TIME,
    ),
    "journald": (journal(TIMELESS), ON_TIME),
    "journald bytes": (journal(list(TIMELESS.encode())), ON_TIME),
    "zap": (
        '{"level":"error","ts":1786500060.0,"msg":"run_failed","job":"n","error":"dial tcp: refused"}',
        {"level": "error", "error_message": "dial tcp: refused", "error_code": "dial tcp: refused"},
    ),
    "slog": (line(level="WARN", event=..., msg="run_started"), ON_TIME | {"level": "warning"}),
    "logstash": (
        failed(time=..., stack_trace="java.io.IOException: disk\n\tat A.b", **{"@timestamp": BASE["time"]}),
        {"occurred_at": TIME, "error_type": "java.io.IOException", "error_message": "disk"},
    ),
    "log4j2": (
        '{"instant":{"epochSecond":1786500060,"nanoOfSecond":250000000},"message":"run_failed",'
        '"contextMap":{"job":"n"},"thrown":{"name":"java.io.IOException","message":"disk"}}',
        {"occurred_at": at("02:01:00.25"), "job": "n", "error_code": "java.io.IOException"},
    ),
    "ECS": (
        failed(**{"log.level": "ERROR", "error.type": "Boom", "trace.id": "ab", "host": {"name": "h"}}),
        {"level": "error", "error_code": "Boom", "trace_id": "ab", "host": "h"},
    ),
    ".NET console": (
        '{"Timestamp":"2026-08-12T02:01:00Z","LogLevel":"Information","Message":"Started","State":'
        '{"EventType":"run_started"},"Scopes":[{"Job":"nightly"},{"RunId":"r"}]}',
        ON_TIME | {"run_id": "r", "level": "info", "message": "Started"},
    ),
    ".NET scopes that are text": (line(job=..., Scopes=["a},{b", {"Job": "nightly"}]), ON_TIME),
    "logback's pairs": (line(job=..., kvpList=[{"job": "nightly"}, {"attempt": "2"}]), {"attempt": 2}),
    "winston's metadata": (json.dumps({"level": "info", "metadata": BASE}), ON_TIME),
    "NLog's spaces in CRI": (f"2026-08-12T02:01:00Z stdout F {{ {TIMELESS[1:]}", ON_TIME),
    "NLog error": (
        failed(exception={"Type": "IOException", "Message": "disk"}),
        {"error_code": "IOException", "error_message": "disk"},
    ),
    "an error with only a code": (failed(error={"code": "EPIPE"}), {"error_code": "EPIPE"}),
    "Fluent Bit's CRI parser": (
        json.dumps({"date": 1786500060.0, "logtag": "F", "message": TIMELESS}),
        ON_TIME,
    ),
    "an event is no envelope": (line(log='{"a": 1}'), ON_TIME),
    "Python message of several lines": (
        failed(exception=PYTHON_TRACE + "DETAIL:  key exists\nHINT"),
        {"error_code": "app.db.Locked", "error_message": "try later"},
    ),
    "Python exception group": (
        failed(
            exception="  + Exception Group Traceback (most recent call last):\n  | ExceptionGroup: two\n"
            "  +-+--- 1 ---\n    | Traceback (most recent call last):\n    | OSError: disk\n    +---"
        ),
        {"error_code": "OSError", "error_message": "disk"},
    ),
    "Serilog template": (
        line(RunId="r1", Attempt=2, **{"@mt": "Run {RunId} started, attempt {Attempt}"}),
        {"message": "Run r1 started, attempt 2"},
    ),
    "own keys win over a bag's": (line(context={"occurred_at": 1e9, "job": "x", "stage": "s"}), ON_TIME),
    "loguru": (
        json.dumps(
            {
                "text": "...",
                "record": {
                    "exception": {"type": "KeyError", "value": "'a'"},
                    "extra": {"job": "n", "attempt": 2},
                    "level": {"name": "ERROR"},
                    "message": "run_failed",
                    "time": {"timestamp": 1786500060.0},
                },
            }
        ),
        {"occurred_at": TIME, "job": "n", "attempt": 2, "error_code": "KeyError", "level": "error"},
    ),
    "pino error": (
        failed(level=50, hostname="h", err={"type": "TypeError", "message": "x is null"}, errorCode=500),
        {"error_code": "500", "error_type": "TypeError", "error_message": "x is null", "host": "h"},
    ),
    "Python trace": (
        failed(exception=PYTHON_TRACE),
        {"error_code": "app.db.Locked", "error_message": "try later"},
    ),
    "structlog dict trace": (failed(exception=[{"exc_type": "E", "exc_value": "v"}]), {"error_code": "E"}),
    "an error beside a bare stack": (
        failed(error="refused", stack="main.run\n\ta.go:1"),
        {"error_code": "refused"},
    ),
    "a flag is no error": (failed(exc_info=True, error=False), {"error_code": "", "error_message": ""}),
    "only failures get a stand-in": (line(error="slow"), {"error_code": "", "error_message": "slow"}),
    "secrets reach no column": (
        failed(msg="password=hunter2", err={"message": "postgres://u:hunter2@db"}),
        {"message": "password=[redacted]", "error_code": "postgres://[redacted]@db"},
    ),
}

REJECTED = {
    "cut off": ('{"event": "run_started", "job": "nigh', "broken JSON: unterminated string"),
    "start missing": ('started", "job": "nightly"}', "broken JSON"),
    "unknown prefix": (f"INFO about to send {line()}", "other text comes before it"),
    "no job": (line(job=...), "no job"),
    "no time": (TIMELESS, "no time"),
    "day or month": (line(time="03/04/2026 02:00:00"), "'03/04/2026 02:00:00' is ambiguous"),
    "no date": (line(time="02:00"), "'02:00' is no valid date and time"),
    "no clock": (line(time="2026-08-12"), "is no valid date and time"),
    "30 February": (line(time="2026-02-30T02:00:00Z"), "is no valid date and time"),
    "25 o'clock": (line(time="2026-08-12T25:00:00Z"), "is no valid date and time"),
    "zone abbreviation": (line(time="2026-08-12 02:00:00 CST"), "is no valid date and time"),
    "epoch zero": (line(time=0), "not between the years 2000"),
    "Go's zero time": (line(time="0001-01-01T00:00:00Z"), "not between the years 2000"),
    "digits of a date": (line(time=20260812020100), "not between the years 2000"),
    "too long": (line(msg="x" * 2**20), "limit of 1 MiB"),
    "too deep": (raw('"x": ' + "[" * 5000 + "]" * 5000), "nested too deeply"),
    "journald without --all": (journal(None), "--all"),
    "OTLP that multiplies": (
        json.dumps(
            {
                "resourceLogs": [
                    {
                        "resource": {"attributes": [{"key": "k" * 500_000}]},
                        "scopeLogs": [{"logRecords": [{}] * 100_000}],
                    }
                ]
            }
        ),
        "unfolds to more than",
    ),
    "not OTLP": ('{"resourceLogs": [1]}', "not an OTLP logs request"),
}

SKIPPED = [
    "plain text",
    '{"msg": "no job"}',
    '{"msg": "context with no time", "job": "nightly"}',
    "{}",
    "[1, 2]",
    "null",
    "[INFO] up",
    docker("text\n"),
    journal("text"),
    '{"a": null}',
]

MAPPED = Ingest(
    timezone="Europe/Berlin",
    keep="fields",
    fields={"job": "ctx.task", "event": "what", "occurred_at": "it's {at:x} 100%", "tenant": "org.id"},
    events={"import.completed": "run_succeeded"},
)
WITH_CONFIG = {
    "paths": (
        '{"ctx": {"task": "t"}, "org.id": 5, "what": "Import.Completed", "it\'s {at:x} 100%": 1786500060}',
        {"job": "t", "tenant": "5", "event": "run_succeeded", "occurred_at": TIME, "line": ""},
    ),
    "usual keys still work": (line(), ON_TIME),
    "summer": (line(time="2026-08-12 04:01:00"), ON_TIME),
    "winter slot": (line(scheduled_for="2026-01-12 03:00:00"), {"scheduled_for": at("2026-01-12T02:00")}),
    "before the repeated hour": (
        line(time="2026-10-25 01:59:59"),
        {"occurred_at": at("2026-10-24T23:59:59")},
    ),
    "after the repeated hour": (line(time="2026-10-25 03:00:00"), {"occurred_at": at("2026-10-25T02:00")}),
    "after the lost hour": (line(time="2026-03-29 03:00:00"), {"occurred_at": at("2026-03-29T01:00")}),
}
UNCLEAR_LOCAL_TIMES = [line(time="2026-10-25 02:30:00"), line(time="2026-03-29 02:30:00")]


@pytest.fixture(scope="module")
def parse():
    with scratch_store() as store:

        def parse(text, settings=None):
            data = text if isinstance(text, bytes) else text.encode()
            store.execute("TRUNCATE TABLE events")
            [tally] = load_many(store, settings or Ingest(), [(data, "app.log")])
            return tally, store.rows("SELECT *, line FROM events")

        yield parse


@pytest.mark.parametrize(("text", "expected"), STORED.values(), ids=STORED)
def test_a_line_is_read_as_its_logger_meant_it(parse, text, expected):
    _, [row] = parse(text)
    assert {name: row[name] for name in expected} == expected


@pytest.mark.parametrize(("text", "expected"), WITH_CONFIG.values(), ids=WITH_CONFIG)
def test_the_config_adds_paths_names_and_a_zone(parse, text, expected):
    tally, [row] = parse(text, MAPPED)
    assert {name: row[name] for name in expected} == expected
    assert tally.notes() == []


@pytest.mark.parametrize(("text", "reason"), REJECTED.values(), ids=REJECTED)
def test_a_bad_line_is_rejected_with_its_place_and_cause_and_spares_its_neighbours(parse, text, reason):
    tally, rows = parse(f"{line(run_id='a')}\n\n{text}\n{line(run_id='b')}\n")
    assert sorted(row["run_id"] for row in rows) == ["a", "b"]
    [rejection] = tally.rejections
    assert rejection.startswith("app.log:3: ")
    assert reason in rejection


@pytest.mark.parametrize("text", UNCLEAR_LOCAL_TIMES)
def test_a_local_time_that_a_clock_change_makes_unclear_is_not_guessed(parse, text):
    tally, rows = parse(text, MAPPED)
    assert not rows
    assert "twice or never in Europe/Berlin" in tally.rejections[0]


def test_lines_without_a_job_are_skipped_and_blank_ones_are_not_counted(parse):
    tally, _ = parse("\n\r\n".join(SKIPPED))
    assert (tally.stored, tally.skipped, tally.rejections) == (0, len(SKIPPED), [])


def test_zoneless_times_and_unclear_slots_are_pointed_out(parse):
    tally, _ = parse(line(time="2026-08-12 02:01:00", scheduled_for="tonight"))
    zone, slot = tally.notes()
    assert "1 time had no zone, read as UTC" in zone
    assert "scheduled_for" in slot


def test_the_kept_line_comes_back_exactly_whatever_its_fields_hold(parse):
    awkward = ["", "1", "e", "01:00.000", "1786500060000", "\x0e\x13", '"', "é", "\\1", "nightly"]
    chance, fields = random.Random(1), ("msg", "run_id", "trace_id", "span_id", "tenant", "count")
    lines = [
        line(
            **{field: chance.choice(awkward) for field in fields},
            time=chance.choice([1786500060000, "2026-08-12T02:01:00.000Z"]),
        )
        for _ in range(500)
    ]
    _, rows = parse("\n".join(lines))
    assert sorted(row["line"] for row in rows) == sorted(lines)


def test_lines_that_lost_the_newline_between_them_are_both_read(parse):
    tally, _ = parse(line(run_id="a") + line(run_id="b"))
    assert (tally.stored, tally.rejected) == (2, 0)


@pytest.mark.parametrize("indent", [None, 2])
def test_an_otlp_request_is_flattened_and_redacted(parse, indent):
    def pairs(**values):
        return [{"key": key, "value": value} for key, value in values.items()]

    record = {
        "timeUnixNano": "0",
        "observedTimeUnixNano": "1786500060000000000",
        "severityNumber": 17,
        "traceId": "ab12",
        "body": {"stringValue": "run_failed"},
        "attributes": pairs(attempt={"intValue": "2"}, password={"stringValue": "hunter2"}, empty={}),
    }
    resource = {"attributes": pairs(job={"stringValue": "nightly"})}
    request = {"resourceLogs": [{"resource": resource, "scopeLogs": [{"logRecords": [record]}]}]}
    _, [row] = parse(json.dumps(request, indent=indent))
    assert (row["occurred_at"], row["event"], row["job"]) == (TIME, "run_failed", "nightly")
    assert (row["attempt"], row["level"], row["trace_id"]) == (2, "error", "ab12")
    assert "hunter2" not in row["line"]


@pytest.mark.parametrize("settings", [Ingest(), MAPPED], ids=["plain", "mapped"])
def test_lines_are_read_the_same_whichever_keys_were_expected(parse, monkeypatch, settings):
    cases = [text for text, _ in (*STORED.values(), *WITH_CONFIG.values()) if isinstance(text, str)]

    def read(expected):
        monkeypatch.setattr(loader, "MET_KEYS", set(expected))
        monkeypatch.setattr(loader, "likely_keys", lambda _: set())
        tally, rows = parse("\n".join(cases), settings)
        return tally, sorted(str(row | {"ingested_at": None}) for row in rows)

    every_key = vocabulary.spellings(" ".join([*vocabulary.KEYS.values(), vocabulary.BAGS]))
    tally, rows = read(())
    assert tally.stored == len(rows) > 80
    assert (tally, rows) == read(every_key)


def test_a_key_that_only_a_mended_line_has_costs_none_of_the_lines_before_it(parse, monkeypatch):
    monkeypatch.setattr(loader, "MET_KEYS", set())
    monkeypatch.setattr(loader, "likely_keys", lambda _: set())
    _, rows = parse(line(run_id="a") + "\n" + line(stage="s", x=float("nan")))
    assert sorted((row["run_id"], row["stage"]) for row in rows) == [("", "s"), ("a", "")]


def test_only_a_line_with_a_template_has_its_message_filled_in(parse):
    _, rows = parse(line(message="{job} a") + "\n" + line(**{"@mt": "{job} b"}))
    assert sorted(row["message"] for row in rows) == ["nightly b", "{job} a"]


@pytest.mark.parametrize("name", ["CRI", "Docker", "journald", "loguru", "secrets reach no column"])
def test_one_line_of_another_kind_is_noticed_in_a_large_batch(parse, name):
    text, expected = STORED[name]
    _, [row] = parse(f"{json.dumps({'padding': 'x' * 300_000})}\n{text}")
    assert {field: row[field] for field in expected} == expected
