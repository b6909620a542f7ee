"""Workers, a follower, `serve` and two monitors share one store while things go wrong.

CRONLEDGER_SOAK_ROUNDS  how often each fault comes; default 1
CRONLEDGER_SOAK_SEED    the faults' order, their victims and the runs' failures. Timing still varies
CRONLEDGER_SOAK_DISK    a small file system, such as a tmpfs of 256 MiB, to keep the store on and really fill.
                        Without it, a limit on file sizes stands in for a full disk
"""

import json
import os
import socket
import sys
import tempfile
from collections import defaultdict
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest

from cronledger import times
from cronledger.config import Storage
from cronledger.monitor.backlog import read_backlog
from cronledger.monitor.health import last_pass
from cronledger.store import open_store

from support import CRONLEDGER
from support.alerts import serving_hooks
from support.faults import DAEMONS, WORKERS, Faults
from support.fleet import Fleet
from support.sending import Sender
from support.serving import TOKENS

ROUNDS = int(os.environ.get("CRONLEDGER_SOAK_ROUNDS", 1))
SEED = int(os.environ.get("CRONLEDGER_SOAK_SEED", 7))
DISK = os.environ.get("CRONLEDGER_SOAK_DISK")
PROGRAMS = Path(__file__).parent / "programs"
CHANNELS = ("ops", "backup")
CONFIG = """
[storage]
path = "{data}"
[defaults]
since = {since}
grace = "2s"
timeout = "3s"
repeat = "5s"
stale_after = "20s"
[jobs.billing]
schedule = "*/3 * * * * *"
tenants = ["acme", "globex"]
[jobs.index]
schedule = "*/3 * * * * *"
stages = ["load"]
[jobs.pushed]
[jobs.pinged]
[jobs.wrapped]
"""


@pytest.fixture
def scene(shell, tmp_path):
    data = Path(tempfile.mkdtemp(prefix="data-", dir=DISK or tmp_path))
    with serving_hooks() as hooks, closing(Fleet(shell, PROGRAMS)) as fleet:
        channels = "".join(map(hooks.channel, CHANNELS))
        shell.write(
            "cronledger.toml", CONFIG.format(data=data, since=times.iso(times.now())) + TOKENS + channels
        )
        yield fleet, hooks, data
        shell.write("said.txt", "".join(fleet.said))


def begin(fleet):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    fleet.start("serve", CRONLEDGER, "serve", "--port", port, "--every", "3s")
    fleet.hear('"judged"')
    for name in WORKERS:
        fleet.start(name, sys.executable, PROGRAMS / "worker.py", name, f"{SEED} {name}")
    fleet.start("follower", CRONLEDGER, "ship", "--follow", *(f"logs/{name}.log" for name in WORKERS))
    for name in DAEMONS[2:]:
        fleet.start(name, CRONLEDGER, "monitor", "--every", "2s")
    sender = Sender(fleet, port, SEED)
    fleet.until(lambda: all(sender.acknowledged.values()))
    return sender


def recover(fleet, hooks, sender):
    """Until events are taken and passes end again, and the end of any outage has been told."""
    known = len(sender.acknowledged["pushed"])
    fleet.hear('"judged"')
    fleet.until(lambda: len(sender.acknowledged["pushed"]) > known)
    fleet.until(lambda: all(alert["kind"] == "recovered" for alert in outages(hooks)[-1:]))


def outages(hooks):
    return [alert for alert in hooks.alerts() if alert["subject"] == "store"]


def stored_alerts(request):
    """Word of an outage goes past the outbox."""
    return [alert for alert in request.json["alerts"] if alert["subject"] != "store"]


def settle(fleet, data):
    """Let the follower and the monitors finish. Returns a time before which no verdict can change."""
    fleet.step_clock(fleet.furthest_offset + 10)
    end = fleet.now()
    fleet.step_clock(fleet.offset + 310)  # Past every time-out, and the longest back-off.
    settled = end + timedelta(seconds=10)
    with open_store(Storage(data)) as store:
        fleet.until(lambda: store.value("SELECT max(read_through) FROM shipper_reports") > settled)
        caught_up = fleet.now()
        fleet.until(lambda: last_pass(store)["judged_at"] > caught_up and not read_backlog(store))
    return end


def test_nothing_is_lost_misjudged_or_untold_whatever_goes_wrong(scene, shell, subtests):
    fleet, hooks, data = scene
    sender = begin(fleet)
    watched_from = fleet.now()
    for fault in Faults(fleet, hooks, data, SEED, on_small_disk=bool(DISK)).all(ROUNDS):
        fleet.said.append(f"--- {fault.__name__} at {times.iso(times.now())}\n")
        fault()
        recover(fleet, hooks, sender)
    sender.stop()
    fleet.stop(*WORKERS)
    end = settle(fleet, data)
    assert fleet.stop(*DAEMONS) == dict.fromkeys(DAEMONS, 0)
    shell("monitor")  # Whatever the last pass was stopped before sending.

    with open_store(Storage(data)) as store:
        events = store.rows("SELECT job, run_id, toString(event) AS event FROM events WHERE NOT is_context")
        transitions = store.rows("SELECT * FROM transitions ORDER BY revision")
    question = ["runs", "--since", "7d", "--until", times.iso(end), "--at", times.iso(fleet.now())]
    verdicts = shell.json(*question)
    logs = [shell.folder / "logs" / f"{name}.log" for name in WORKERS]

    with subtests.test("no process printed a traceback"):
        assert not [line for line in fleet.said if "Traceback" in line]

    for job, statuses in sender.acknowledged.items():
        with subtests.test(f"every {job} run that was acknowledged is stored, and judged as it ended"):
            found = {row["tenant"] or row["run_id"]: row["status"] for row in verdicts if row["job"] == job}
            assert {run: found.get(run) for run in statuses} == statuses

    with subtests.test("every line of the workers' logs is stored exactly once"):
        logged = [json.loads(line) for log in logs for line in log.read_text().splitlines()]
        assert sorted(tuple(row.values()) for row in events if row["job"] in WORKERS) == sorted(
            (line["job"], line["run_id"], line["event"]) for line in logged if line["event"] != "stage_failed"
        )

    with subtests.test("every verdict is that of a clean load of the same logs"):
        pushed = "".join(sender.lines[row["run_id"]] for row in events if row["job"] == "pushed")
        jobs, files = (*WORKERS, "pushed"), (*logs, shell.write("pushed.log", pushed))
        clean = shell.json(*question, *(f"--job={job}" for job in jobs), *(f"--logs={log}" for log in files))
        assert [row for row in verdicts if row["job"] in jobs] == [
            row | {"policy_version": 1} for row in clean
        ]
        assert {"healthy", "missed", "failed"} <= {row["status"] for row in clean}

    with subtests.test("every bad row since the first pass is in an incident"):
        known = {
            (row["job"], row["tenant"] or None, slot) for row in transitions for slot in row["new_slots"]
        }
        bad = [row for row in verdicts if row["status"] in ("missed", "timed_out", "failed")]
        bad = {(row["job"], row["tenant"], times.parse_instant(row["slot"])) for row in bad}
        assert not {key for key in bad - known if key[2] > watched_from}

    with subtests.test("every incident was announced, and every alert was taken by its channel"):
        taken = [alert for request in hooks.taken for alert in stored_alerts(request)]
        assert {alert["key"] for alert in taken} == {key for row in transitions for key in row["alert_keys"]}
        assert {alert["incident"] for alert in taken if alert["kind"] == "opened"} == {
            row["id"] for row in transitions
        }

    with subtests.test("whatever came twice came with the same keys and words"):
        versions = defaultdict(list)
        for request in hooks.requests:
            for alert in stored_alerts(request):
                versions[alert["key"]].append((request.headers["Idempotency-Key"], request.body))
        assert [found for found in versions.values() if len(set(found)) > 1] == []
        assert any(len(found) > 1 for found in versions.values())

    with subtests.test("no trouble was announced again under a new key while it was known"):
        latest = defaultdict(lambda: {"announced": False})
        for row in transitions:
            key = row["job"], row["tenant"], row["subject"]
            assert not ("opened" in row["alert_kinds"] and latest[key]["announced"]), (latest[key], row)
            latest[key] = row

    with subtests.test("however many monitors felt an outage, it was one incident until its end was told"):
        steps = list(dict.fromkeys((alert["incident"], alert["kind"]) for alert in outages(hooks)))
        assert [kind for _, kind in steps] == ["opened", "recovered"] * (len(steps) // 2)
