import json
import shlex

from cronledger import forensics
from cronledger.config import Storage
from cronledger.store import open_store

from support import at, event, json_lines

LOGS = json_lines(
    map(
        event,
        [
            "02:00 run_started run_id=a tenant=o'neil\\",
            "02:01 run_failed run_id=a tenant=o'neil\\ error_code=E1",
        ],
    )
)


def test_the_list_gives_a_length_only_to_a_window_that_has_one(shell):
    windows = {row["query"]: row["window"] for row in shell.json("query")}
    names = ("last-success", "rejected", "same-minutes", "affected-tenants", "errors")
    assert [windows[name] for name in names] == ["all", "all", "around", "1d", "7d"]


def test_logs_are_answered_from_their_beginning_in_any_format(shell):
    logs = shell.write("app.log", LOGS)
    assert shell("query", "errors", "--logs", logs, "--format", "csv").stdout.splitlines()[1] == (
        '"2026-08-12T00:00:00Z","nightly","E1",1,1,""'
    )
    sql = "-- why\nSELECT status FROM verdicts WHERE run_id = {run:String}"
    assert shell.json("sql", sql, "run=a", "--logs", logs, "--at", "2026-08-12T02:00:30Z") == [
        {"status": "running"}
    ]


def test_a_mistake_in_the_sql_is_exit_2(shell):
    done = shell("sql", "-", "--logs", shell.write("app.log", LOGS), stdin="\ufeffSELECT nope\r\n", code=2)
    assert "Unknown expression identifier `nope`" in done.stderr


def test_the_shown_sql_and_the_python_api_give_the_commands_rows(shell):
    config = shell.write("cronledger.toml", '[jobs.nightly]\nschedule = "0 2 * * *"')
    shell("ship", shell.write("app.log", LOGS))
    scope = ["--at", "2026-08-13T12:00:00Z", "--tenant", "o'neil\\"]
    errors, on_time = (shell("query", name, *scope, "--show-sql").stdout for name in ("errors", "on-time"))
    [command] = [line for line in on_time.splitlines() if line.endswith("< FILE")]
    rows = shell.json("query", "on-time", *scope)
    assert json.loads(shell(*shlex.split(command)[2:-2], "--format", "json", stdin=on_time).stdout) == rows
    assert [(row["failed"], row["missed"]) for row in rows] == [(1, 1)]
    with forensics.connect(config, at=at("2026-08-13T12:00")) as inquiry:
        assert inquiry.query("on-time") == rows
        expected = inquiry.query("errors")
    with open_store(Storage(shell.folder / ".cronledger")) as store:
        assert store.rows(errors) == expected != []


def test_a_value_that_is_not_utf8_is_refused(shell):
    assert "not valid UTF-8" in shell("sql", "SELECT {a:String}", "a=caf\udce9", code=2).stderr
