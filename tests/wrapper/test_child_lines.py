import json
from datetime import timedelta

import pytest

from cronledger import ingest, times
from cronledger.config.ingest import Ingest
from cronledger.spool import Spool
from cronledger.wrapper import child_lines
from cronledger.wrapper.child_lines import ChildLines
from cronledger.wrapper.journal import Journal
from cronledger.wrapper.relay import LONGEST_LINE_BYTES

from support import json_lines
from support.wrapping import spooled

IDS = {"job": "nightly", "run_id": "r1", "attempt": 2}
MAPPED = Ingest(fields={"job": "ctx.task", "event": "ctx.what"}, events={"import.completed": "run_succeeded"})


@pytest.fixture
def join(tmp_path):
    def joined(data, ids=IDS, settings=MAPPED):
        journal = Journal(Spool(tmp_path / "wrapper"), None)
        joined.reader = ChildLines(ids, settings, journal)
        data = data() if callable(data) else data
        joined.reader.read(data if isinstance(data, bytes) else json_lines(data).encode())
        journal.save()
        return spooled(tmp_path / "wrapper")

    return joined


def test_no_spelling_of_an_id_or_an_end_gets_past_the_wrapper_to_the_parser(join, store):
    loguru = {
        "message": "run_succeeded",
        "exception": None,
        "level": {"name": "INFO"},
        "time": {"timestamp": 1},
    }
    lines = [
        {"EventType": "RunSucceeded", "RunID": "own", "Attempt": 9, "scheduledFor": "2026-08-12T02:00:00Z"},
        {"event": "run_started", "msg": "run_failed", "schedule_id": "nightly", "time": "03/04/2026"},
        {"Properties": {"Type": "run_failed", "ScheduledFor": "2026-08-12T02:00:00Z"}},
        {"Scopes": ["text", {"Event": "run_succeeded"}]},
        {"msg": "run_succeeded "},
        {"text": "done", "record": loguru | {"extra": {"run_id": "own"}}},
        {"ctx": {"task": "nightly", "what": "import.completed"}},
        {"msg": "polling", "job": {"id": 17}, "ctx": {"task": "mail"}},
    ]
    ingest.load(store, MAPPED, json_lines(join(lines)).encode(), "test")
    stored = store.rows("SELECT event, job, run_id, attempt, scheduled_for FROM events")
    assert stored == [IDS | {"event": "", "scheduled_for": None}] * len(lines)


def test_the_commands_last_word_decides_and_lends_its_count(join):
    join([{"event": "run_failed", "error_code": "E1"}, {"event": "run_succeeded", "tenantCount": 0}])
    assert (join.reader.failure, join.reader.count) == (None, 0)


def test_another_tenants_events_stay_events_with_their_own_attempts(join):
    lines = [{"event": "run_failed", "tenantId": 7, "attempt": attempt} for attempt in (1, "3")]
    found = join([*lines, {"event": "run_failed", "tenant": "acme"}], IDS | {"tenant": "acme"})
    assert [(line["event"], line["tenant"], line["attempt"]) for line in found] == [
        ("run_failed", 7, 2),
        ("run_failed", 7, 3),
        ("the command logged run_failed", "acme", 2),
    ]


def test_another_jobs_events_are_kept_as_they_are(join):
    [line] = join([{"event": "run_failed", "job": "mail"}])
    assert line.keys() == {"event", "job", "occurred_at"}
    assert (line["event"], line["job"], join.reader.failure) == ("run_failed", "mail", None)


def test_a_lines_own_time_is_used_only_inside_the_attempt(join, time_machine):
    start = times.parse_instant("2026-08-12T02:00:00Z")
    time_machine.move_to(start, tick=False)

    def buffered_for_an_hour():
        time_machine.shift(timedelta(hours=1))
        epoch_ms = int(start.timestamp() + 60) * 1000
        stamps = [epoch_ms, "2026-08-12T04:02:00+02:00", "2026-08-12 02:03:00", "2030-01-01T00:00:00Z", 1e400]
        return [{"time": stamp} for stamp in stamps]

    minutes = [line["occurred_at"][11:16] for line in join(buffered_for_an_hour)]
    assert minutes == ["02:01", "02:02", "03:00", "03:00", "03:00"]


def test_odd_lines_cost_their_neighbours_nothing(join):
    lines = [
        b'\xef\xbb\xbf{"n": 1}\r',
        b"{broken}",
        b'{"deep": ' + b"[" * 5000 + b"]" * 5000 + b"}",
        json.dumps({"long": "x" * LONGEST_LINE_BYTES}).encode(),
        b'["no object"]',
        b'progress 50%\r  {"n": 2, "text": "\xff \\ud800", "ratio": NaN}',
    ]
    assert [line["n"] for line in join(b"\n".join(lines))] == [1, 2]


def test_past_the_limit_of_context_lines_events_still_count(join, monkeypatch):
    monkeypatch.setattr(child_lines, "MOST_CONTEXT_LINES", 2)
    found = join([*({"message": str(n)} for n in range(9)), {"message": "StageFinished"}])
    assert [line["message"][:18] for line in found] == ["0", "1", "The command logged", "StageFinished"]


def test_what_is_lent_to_the_attempts_end_is_flat_and_short(join):
    join(b'{"event": "run_failed", "error_code": {"a": [1]}, "error_message": "' + b"\xff" * 200_000 + b'"}')
    assert join.reader.failure == {"error_code": '{"a":[1]}', "error_message": "\ufffd" * 4000}
