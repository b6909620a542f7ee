import gzip
import itertools
import json
import os
import pty
import tomllib

import pytest

from cronledger.config import Config
from cronledger.config.ingest import Ingest
from cronledger.errors import ConfigError, StorageError
from cronledger.ingest import batching, load, load_many, merging, ship_paths
from cronledger.ingest.advice import why_no_events
from cronledger.ingest.retry import retry_rejects

from support import eventually

PLAIN = Ingest()


def lines(numbers, **fields):
    return "".join(
        json.dumps({"event": "heartbeat", "job": "j", "run_id": n, "time": 1786500060 + n} | fields) + "\n"
        for n in numbers
    ).encode()


def stored(store):
    return store.column("SELECT toUInt32(run_id) AS n FROM events ORDER BY n")


def counts(tally):
    return tally.stored, tally.already_stored, tally.skipped, tally.rejected


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr("cronledger.ingest.files.READ_SIZE", 4096)
    monkeypatch.setattr(batching, "BATCH_BYTES", 8000)


def test_a_file_that_comes_again_grown_renamed_or_gzipped_stores_only_what_is_new(store, shell):
    def ship(name, content):
        return counts(ship_paths(store, PLAIN, [shell.write(name, content)]))

    assert ship("app.log", lines(range(3))) == (3, 0, 0, 0)
    assert ship("app.log", lines(range(3))) == (0, 3, 0, 0)
    assert ship("app.log", lines(range(5))) == (2, 3, 0, 0)
    assert ship("app.log.1", gzip.compress(lines(range(5)))) == (0, 5, 0, 0)
    assert ship("app.log", lines([0, 8, 9])) == (2, 1, 0, 0)
    assert stored(store) == [0, 1, 2, 3, 4, 8, 9]


def test_a_file_and_its_copy_in_one_folder_are_stored_once(store, shell):
    shell.write("logs/app.log", lines(range(3)))
    shell.write("logs/old/app.log.gz", gzip.compress(lines(range(4))))
    shell.write("logs/.hidden/app.log", lines([9]))
    assert counts(ship_paths(store, PLAIN, [shell.folder / "logs"])) == (4, 3, 0, 0)
    assert stored(store) == [0, 1, 2, 3]


@pytest.mark.usefixtures("small_batches")
def test_a_line_that_a_file_really_repeats_is_kept_across_batches(store, shell):
    log = shell.write("app.log", lines([1] * 300))
    assert counts(ship_paths(store, PLAIN, [log])) == (300, 0, 0, 0)
    assert counts(ship_paths(store, PLAIN, [log])) == (0, 300, 0, 0)


@pytest.mark.usefixtures("small_batches")
def test_a_rerun_after_a_crash_stores_the_rest(store, shell):
    def crash(_):
        if next(reads) == 4:
            raise KeyboardInterrupt

    reads = itertools.count()
    log = shell.write("app.log", lines(range(300)))
    with pytest.raises(KeyboardInterrupt):
        ship_paths(store, PLAIN, [log], crash)
    assert 0 < len(stored(store)) < 300
    ship_paths(store, PLAIN, [log])
    assert stored(store) == list(range(300))


@pytest.mark.usefixtures("small_batches")
def test_a_large_file_named_twice_is_stored_once(store, shell):
    log = shell.write("app.log", lines(range(300)))
    assert counts(ship_paths(store, PLAIN, [log, log])) == (300, 300, 0, 0)


def test_bodies_of_one_commit_are_counted_each_by_itself(store):
    bodies = [
        (lines([1, 2]), "a"),
        (b"", "b"),
        (lines([2]) + b"text\n{broken\n", "a"),
        (lines([3]), "c", "host:c"),
    ]
    assert list(map(counts, load_many(store, PLAIN, bodies))) == [
        (2, 0, 0, 0),
        (0, 0, 0, 0),
        (0, 1, 1, 1),
        (1, 0, 0, 0),
    ]
    assert store.column("SELECT (source, shipper) FROM events ORDER BY run_id") == [
        ("a", ""),
        ("a", ""),
        ("c", "host:c"),
    ]


def test_loading_the_same_bytes_again_stores_nothing_twice(store):
    for _ in range(2):
        load(store, Ingest(keep="fields"), lines([1, 2]) + b"{broken\n", "spool")
    assert stored(store) == [1, 2]
    assert store.value("SELECT count() FROM rejects FINAL") == 1


def test_bytes_that_cannot_be_read_are_not_acknowledged(store):
    with pytest.raises(StorageError, match="UTF-16"):
        load(store, PLAIN, lines([1]).decode().encode("utf-16"), "spool")


def test_a_file_may_span_more_months_than_the_engine_allows_an_insert(store):
    assert load(store, PLAIN, lines(range(0, 105 * 2_700_000, 2_700_000)), "a").stored == 105


def test_a_damaged_file_costs_neither_its_readable_lines_nor_other_files(shell):
    shell.write("logs/a.gz", gzip.compress(lines(range(10)))[:-8])
    shell.write("logs/b.log", lines([20]).decode().encode("utf-16"))
    shell.write("logs/c.zip", b"PK\x03\x04....")
    (shell.folder / "logs/d.log").symlink_to("gone")
    shell.write("logs/e.log", lines([30]))
    told = shell("ship", "logs", "nowhere.log", code=3).stderr
    assert "a.gz: the gzip data is cut off or damaged after line 10" in told
    assert all(cause in told for cause in ("UTF-16", "zip archive", "d.log: No such", "nowhere.log: No such"))
    assert "11 lines stored" in told


def test_stdin_is_read_and_no_secret_reaches_the_data_folder(shell):
    data = lines([1], password="hunter2") + b'{"token": "hunter2", "cut\n'
    told = shell("ship", "-", stdin=data.decode())
    assert told.stdout == ""
    assert "1 line stored, 0 skipped, 1 rejected" in told.stderr
    assert "1 already stored" in shell("ship", shell.write("app.log", data)).stderr
    [reject] = shell.json("rejects")
    assert (reject["position"], reject["line"]) == (2, '{"token": "[redacted]", "cut')
    assert "app.log:2: broken JSON" in shell("rejects").stdout
    files = [path for path in (shell.folder / ".cronledger").rglob("*") if path.is_file()]
    assert not any(b"hunter2" in path.read_bytes() for path in files)


def test_a_terminal_gets_a_progress_bar(shell):
    shell.write("app.log", lines(range(3)))
    ours, theirs = pty.openpty()
    shell.env["TERM"] = "xterm"
    assert shell.start("ship", "app.log", stderr=theirs).wait() == 0
    shown = os.read(ours, 1 << 16).decode()
    for end in (ours, theirs):
        os.close(end)
    assert "━" in shown
    assert "3 lines stored" in shown


@pytest.mark.parametrize(
    "line",
    [
        {"RunID": "r1", "ScheduleID": "catalog", "Type": "import.completed", "OccurredAt": 1786500060},
        {"ctx": {"task": "catalog"}, "action": "import finished", "loggedAt": "2026-08-12T02:01:00Z"},
        {"level": "error", "job": {"id": 7, "name": "catalog"}, "timeout": 3, "at": 1786500060, "is": "done"},
        {"job": "catalog", "time": 1786500060, "msg": "completed with 0 errors"},
    ],
)
def test_a_file_without_events_gets_advice_that_works(store, shell, line):
    log = shell.write("app.log", json.dumps(line))
    cause, *mapping = ship_paths(store, PLAIN, [log]).advice
    assert "no line names an event" in cause
    assert ship_paths(store, Config(tomllib.loads("\n".join(mapping))).ingest, [log]).notes() == []
    assert store.column("SELECT job FROM events WHERE event = 'run_succeeded'") == ["catalog"]


@pytest.mark.parametrize("words", ["sync unsuccessful", "import incomplete", "did not finish"])
def test_advice_never_takes_a_failure_for_a_success(words):
    sample = json.dumps({"job": "a", "time": 1786500060, "msg": words}).encode()
    assert why_no_events("app.log", sample, PLAIN).endswith(f'"{words}" = "run_failed"')


def test_rejects_are_stored_once_the_config_is_mended(store):
    jobless = (
        lines([1], job=None, task="j") + b'2026-08-12T02:01:00Z {"event":"heartbeat","run_id":2,"task":"j"}\n'
    )
    assert load(store, PLAIN, jobless + b"{broken\n", "app.log").rejected == 3
    assert counts(retry_rejects(store, PLAIN)) == (0, 0, 0, 3)
    mended = Ingest(fields={"job": "task"})
    assert counts(retry_rejects(store, mended)) == (2, 0, 0, 1)
    assert counts(retry_rejects(store, mended)) == (0, 0, 0, 1)
    assert counts(load(store, mended, jobless, "app.log")) == (0, 2, 0, 0)
    assert store.column("SELECT DISTINCT source FROM events") == ["app.log"]


@pytest.mark.parametrize(
    ("table", "complaint"),
    [
        ({"fields": {"runid": "x"}}, "Did you mean 'run_id'"),
        ({"fields": {"run_id": "ctx.taskToken"}}, "names a secret"),
        ({"events": {"a": "run_succeded"}}, "'run_succeeded'"),
    ],
)
def test_a_misspelt_field_or_event_is_a_config_error(table, complaint):
    with pytest.raises(ConfigError, match=complaint):
        Config({"ingest": table}).check()


def test_an_event_name_with_dots_needs_no_quotes():
    config = Config(tomllib.loads('[ingest.events]\nimport.completed = "run_succeeded"'))
    assert config.ingest.events == {"import.completed": "run_succeeded"}


@pytest.mark.parametrize(
    ("form", "cut"),
    [
        ("{}", "hunt"),
        ("2026-08-12T02:01:00Z stdout F {}", "é"),
        ('{{"log": {quoted}, "stream": "stdout"}}', "time"),
        ("[{}]", "time"),
    ],
)
def test_a_half_written_last_line_is_listed_only_until_the_whole_of_it_is_shipped(store, shell, form, cut):
    def listed():
        return store.column("SELECT position FROM rejects FINAL WHERE NOT mended ORDER BY position")

    text = lines([1], msg="é", token="hunter2").decode().strip().replace("\\u00e9", "é")
    whole = form.format(text, quoted=json.dumps(text + "\n", ensure_ascii=False)).encode()
    half = whole[: whole.index(cut.encode()) + len(cut)]
    broken = b"" if form == "[{}]" else b'{"broken\n'
    for _ in range(2):
        ship_paths(store, PLAIN, [shell.write("app.log", broken + half)])
    retry_rejects(store, PLAIN)
    ship_paths(store, PLAIN, [shell.write("other.log", b'{"other": 1}\n' * 3)])
    alike = whole.replace(b"token", b"other") + b"\n"
    ship_paths(store, PLAIN, [shell.write("app.logger", b"{}\n" * bool(broken) + alike)])
    store.execute("TRUNCATE TABLE events")
    assert listed() == ([1, 2] if broken else [1])
    ship_paths(store, PLAIN, [shell.write("app.log.1", broken + whole + b"\n")])
    assert (stored(store), listed()) == ([1], [1] if broken else [])


@pytest.mark.usefixtures("small_batches")
def test_a_long_load_leaves_few_parts_and_merges_running(store, shell, monkeypatch):
    def parts():
        return store.rows(
            "SELECT format('`{}`.`{}`', database, table) AS name, count() AS count FROM system.parts"
            " WHERE active AND table LIKE 'events%' GROUP BY name"
        )

    monkeypatch.setattr(merging, "LOOK_SECONDS", 0.05)
    tally = ship_paths(store, PLAIN, [shell.write("app.log", lines(range(1200)))])
    assert tally.stored == 1200
    eventually(lambda: max(table["count"] for table in parts()) <= 5)
    for table in parts():
        store.execute(f"OPTIMIZE TABLE {table['name']} FINAL")  # Refused while merges are stopped.
