import os
import pty
import shlex

import pytest

from support import event, json_lines

CONFIG = '[jobs.nightly]\nschedule = "0 2 * * *"\nsince = 2026-08-12T00:00:00Z\n'
AT = ("--at", "2026-08-12T09:00Z")


@pytest.fixture
def logs(shell):
    events = ["02:01 run_started run_id=a tenant=日本", "02:02 run_failed run_id=a tenant=日本"]
    shell.write("my app.log", json_lines(map(event, events)) + '{"job": broken\n')
    return "--logs", "my app.log"


def test_with_no_config_and_no_store_it_says_how_to_begin_and_creates_nothing(shell):
    assert "cronledger init" in shell("status", code=2).stderr
    assert not list(shell.folder.iterdir())


def test_with_a_config_and_no_events_everything_is_missed(shell):
    shell.write("cronledger.toml", CONFIG)
    assert "MISSED  nightly" in shell("status", "--check", *AT, code=1).stdout
    assert "No run needs action" in shell("status", "--check", "--at", "2026-08-12T02:01Z").stdout
    assert "Did you mean 'nightly'" in shell("status", "--check", "--job", "nighty", code=2).stderr


def test_the_command_that_status_offers_tells_the_story_without_a_config(shell, logs):
    done = shell("status", *logs, *AT)
    assert "my app.log" in done.stderr
    [offered] = [line for line in done.stdout.splitlines() if "cronledger timeline" in line]
    told = shell(*shlex.split(offered)[1:]).stdout
    assert "02:02:00 x attempt 1 failed" in told
    assert "the job is not configured" in told
    assert not (shell.folder / ".cronledger").exists()


def test_status_and_timeline_give_every_key_and_value_that_runs_does(shell, logs):
    [row] = shell.json("runs", *logs)
    for command in (["status"], ["timeline", "a"]):
        [fuller] = shell.json(*command, *logs)
        assert row.items() <= fuller.items()


def test_a_log_that_cannot_be_read_is_an_error_and_not_a_miss(shell):
    shell.write("cronledger.toml", CONFIG)
    assert "gone.log" in shell("runs", "--logs", "gone.log", code=3).stderr


def test_an_empty_window_says_where_the_events_are(shell, logs):
    done = shell("runs", *logs, "--since", "2026-08-13")
    assert (done.stdout, "The newest event is from 2026-08-12T02:02:00Z" in done.stderr) == ("", True)


@pytest.mark.parametrize(
    ("environment", "present", "absent"),
    [
        ({}, [b"\x1b[31m", "█".encode()], b"###"),
        ({"NO_COLOR": "1", "PYTHONIOENCODING": "ascii"}, [b"###"], b"\x1b"),
    ],
)
def test_a_terminal_gets_colour_and_bars_only_if_it_can_show_them(shell, logs, environment, present, absent):
    shell.env |= {"TERM": "xterm", "NO_COLOR": "", "PYTHONIOENCODING": "utf-8"} | environment
    ours, theirs = pty.openpty()
    assert shell.start("timeline", "a", *logs, stdout=theirs).wait(60) == 0
    shown = os.read(ours, 65_536)
    os.close(ours)
    os.close(theirs)
    assert all(part in shown for part in present)
    assert absent not in shown


def test_a_name_that_is_not_text_is_refused(shell, logs):
    assert (
        "not valid UTF-8"
        in shell("runs", *logs, "--tenant", b"caf\xe9".decode(errors="surrogateescape"), code=2).stderr
    )


def test_status_says_what_is_paused_and_what_evidence_it_leaves_out(shell):
    shell.write("cronledger.toml", '[jobs.nightly]\nschedule = "0 2 * * *"\n[jobs.other]\n')
    shell("pause", "nightly", "--until", "2099-01-01")
    shown = shell("status", "--known-at", "2026-08-12T02:00Z").stdout
    assert "Note: Paused until 2099-01-01T00:00:00Z: nightly." in shown
    assert "on what had been ingested by 2026-08-12 02:00 UTC" in shown
    assert "Paused" not in shell("status", "--job", "other").stdout
