"""What a monitor's pass costs, side by side, with 100 daily jobs by 100 tenants.

A quiet pass judges a day in which every run succeeded, on a short history and on ten times as much.
A storm is a day in which nothing ran: every incident and alert is written, and one Slack message is sent.
An idle pass has no new slot or event to judge.
After a week off, a real `cronledger monitor` finds what workload.py logged meanwhile, or that nothing ran.

python benchmarks/monitor.py [--days 10] [--jobs 100] [--tenants 100] [--rounds 3]
"""

import argparse
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from contextlib import nullcontext
from dataclasses import replace
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import islice
from pathlib import Path
from statistics import median

from costs import CRONLEDGER, cost_of
from workload import START, Workload

from cronledger import ingest
from cronledger.config import Config, load_config
from cronledger.monitor import actions, history
from cronledger.monitor.logs import log_to_stderr
from cronledger.monitor.loop import Monitor
from cronledger.store import Store, open_store
from cronledger.times import iso
from cronledger.verdicts import Judge, Window

# Each run starts within five minutes of its slot, and logs a start, three stages and a success.
GOOD_DAYS = """
INSERT INTO events (occurred_at, ingested_at, event, job, tenant, run_id, attempt, stage)
WITH
    length({jobs:Array(String)}) AS jobs,
    length({tenants:Array(String)}) AS tenants,
    intDiv(number, 5) AS run,
    number % 5 + 1 AS step,
    intDiv(run, tenants) % jobs AS position,
    {start:DateTime64(6, 'UTC')} + toIntervalDay(intDiv(run, tenants * jobs))
        + toIntervalMinute(intDiv(position * 22 * 60, jobs)) AS slot,
    slot + toIntervalSecond(cityHash64(run) % 300 + step * 60) AS at
SELECT
    at, at, ['run_started', 'stage_finished', 'stage_finished', 'stage_finished', 'run_succeeded'][step],
    {jobs:Array(String)}[position + 1], {tenants:Array(String)}[run % tenants + 1],
    hex(cityHash64(slot, run)), 1, ['', 'extract', 'normalize', 'index', ''][step]
FROM numbers({count:UInt64})
"""


# The incidents that a week's verdicts call for, by whether their newest bad row has recovered.
DUE = """
SELECT
    job, tenant,
    if(maxIf(slot, needs_action) > maxIf(slot, status = 'healthy'), 'open', 'recovered') AS state
FROM verdicts
GROUP BY job, tenant
HAVING max(needs_action)
"""


class Slack(BaseHTTPRequestHandler):
    messages = 0

    def do_POST(self) -> None:
        Slack.messages += 1
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()

    def log_message(self, *arguments: object) -> None:
        pass


def add_good_days(store: Store, workload: Workload, first: int, days: int) -> None:
    store.execute(
        GOOD_DAYS,
        jobs=workload.job_names(),
        tenants=workload.tenant_names(),
        start=START + timedelta(days=first),
        count=days * workload.jobs * workload.tenants * 5,
    )


def configured(workload: Workload, folder: str, url: str) -> Config:
    (path := Path(folder, "cronledger.toml")).write_text(
        f'{workload.config()}\n[channels.ops]\ntype = "slack"\nurl = "{url}"\n'
    )
    return load_config(path)


def week_off(workload: Workload, url: str, *, is_dead: bool) -> str:
    """The monitor's last pass is at the end of the first day, and its next one seven days later."""
    stopped, back = (START + timedelta(day, hours=23) for day in (0, 7))
    with tempfile.TemporaryDirectory(prefix="cronledger-") as folder:
        config = configured(workload, folder, url)
        with open_store(config.storage) as store:
            add_good_days(store, workload, 0, 1)
            Monitor(config).run_once(lambda: nullcontext(store), stopped)
            for lines in () if is_dead else islice(replace(workload, days=8).lines(), 1, None):
                ingest.load(store, config.ingest, "".join(lines).encode(), "app.log")
        Slack.messages = 0
        cost = cost_of([CRONLEDGER, "monitor", "--at", iso(back)], Path(folder))
        with open_store(config.storage) as store:
            Judge(store, config, back).judge_window(Window(stopped))
            due, found = store.rows(DUE), history.incidents(store, closed_too=True)
            alerts = store.value("SELECT sum(length(alert_keys)) FROM transitions")
    states = [Counter((row["job"], row["tenant"], row["state"]) for row in rows) for rows in (due, found)]
    if states[0] != states[1] or alerts != len(due) or Slack.messages != 1:
        sys.exit(
            f"After a week off, {len(due):,} incidents with an alert each were due in one message. There were"
            f" {len(found):,}, with {alerts:,} alerts in {Slack.messages:,}."
        )
    still_open = sum(row["state"] == "open" for row in found)
    return f"{cost}: one message for {len(found):,} incidents, {still_open:,} still open"


def measure(workload: Workload, rounds: int, url: str) -> dict[str, float]:
    seconds = defaultdict(list)
    with tempfile.TemporaryDirectory(prefix="cronledger-") as folder:
        config = configured(workload, folder, url)
        with open_store(config.storage) as store:
            monitor = Monitor(config)

            def timed(name: str, day: int, minutes: int = 0) -> None:
                began = time.perf_counter()
                monitor.run_once(
                    lambda: nullcontext(store), START + timedelta(day, hours=23, minutes=minutes)
                )
                seconds[name].append(time.perf_counter() - began)

            add_good_days(store, workload, 0, workload.days)
            store.execute("OPTIMIZE TABLE events FINAL")
            timed("first", workload.days - 1)
            for day in range(workload.days, workload.days + rounds):
                add_good_days(store, workload, day, 1)
                timed("quiet", day)
                timed("idle", day, 1)
            assert not history.incidents(store, closed_too=True)
            for day in range(workload.days + rounds, workload.days + 2 * rounds):
                timed("storm", day)
                timed("idle, all open", day, 1)
                opened = {row["incident"] for row in history.incidents(store)}
                assert len(opened) == workload.jobs * workload.tenants
                actions.resolve(store, opened, START + timedelta(day, hours=23, minutes=2), by="benchmark")
    return {name: median(times) for name, times in seconds.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name, default in {"days": 10, "jobs": 100, "tenants": 100, "rounds": 3}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    log_to_stderr(verbose=False)
    with HTTPServer(("127.0.0.1", 0), Slack) as slack:
        threading.Thread(target=slack.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{slack.server_port}/"
        for name, is_dead in {"the jobs ran": False, "nothing ran": True}.items():
            found = week_off(Workload(0, options.jobs, options.tenants), url, is_dead=is_dead)
            print(f"a week off, {name + ':':14}{found}", flush=True)
        short, long = (
            measure(Workload(days, options.jobs, options.tenants), options.rounds, url)
            for days in (options.days, 10 * options.days)
        )
    print(f"{'seconds for a pass':20}{options.days:>7} days{10 * options.days:>7} days")
    for name in short:
        print(f"{name:20}{short[name]:12.2f}{long[name]:12.2f}")
    print(f"quiet, ten times the history: {long['quiet'] / short['quiet']:.2f} times as long (goal: 1.3)")
    print(f"storm against quiet:          {short['storm'] / short['quiet']:.2f} times as long (goal: 4)")


if __name__ == "__main__":
    main()
