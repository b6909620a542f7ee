"""Times the reading commands on shapes of data that stress one dimension each.

python benchmarks/shapes.py
"""

import argparse
import json
import tempfile
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

from costs import CRONLEDGER, cost_of
from ship import ship
from workload import START

SECOND, MINUTE, HOUR, DAY = (timedelta(seconds=length) for length in (1, 60, 3600, 86_400))
Shape = tuple[str, Iterator[dict[str, object]], datetime]


def line(time: datetime, event: str, job: str, **fields: object) -> dict[str, object]:
    return {"time": time.isoformat(), "event": event, "job": job, **fields}


def minutely(jobs: int, minutes: int, with_ids: bool) -> Shape:
    def lines() -> Iterator[dict[str, object]]:
        for minute in range(minutes):
            for job in range(jobs):
                time = START + minute * MINUTE + job % 20 * SECOND
                run = {"run_id": f"r{minute * jobs + job}"} if with_ids else {}
                yield line(time, "run_started", f"job{job}", **run)
                yield line(time + 9 * SECOND, "run_succeeded", f"job{job}", **run)

    config = "".join(f'[jobs.job{job}]\nschedule = "* * * * *"\n' for job in range(jobs))
    return config, lines(), START + minutes * MINUTE


def many_tenants() -> Shape:
    def lines() -> Iterator[dict[str, object]]:
        for day in range(3):
            time, run = START + day * DAY, f"r{day}"
            yield line(time, "run_started", "job0", run_id=run)
            for beat in range(300):
                yield line(time + beat * 10 * SECOND, "heartbeat", "job0", run_id=run)
            for tenant in range(100_000 - day):
                done = time + tenant * SECOND / 50
                yield line(done, "stage_finished", "job0", run_id=run, tenant=f"t{tenant}", stage="load")
            yield line(time + 50 * MINUTE, "run_succeeded", "job0", run_id=run)

    return '[jobs.job0]\nschedule = "@daily"\nheartbeat = "5m"\n', lines(), START + 2 * DAY + 2 * HOUR


def many_heartbeats() -> Shape:
    beats = (line(START + beat * SECOND / 20, "heartbeat", "job0", run_id="r1") for beat in range(1_000_000))
    config = '[jobs.job0]\nschedule = "@daily"\nheartbeat = "5m"\ntimeout = "20h"\n'
    return config, iter([line(START, "run_started", "job0", run_id="r1"), *beats]), START + 15 * HOUR


SHAPES = {
    "5,000 minutely jobs, 2 hours": lambda: minutely(5000, 120, with_ids=True),
    "a minutely job, a year, no run ids": lambda: minutely(1, 525_600, with_ids=False),
    "a shared run of 100,000 tenants": many_tenants,
    "a run of a million heartbeats": many_heartbeats,
}


def measure(name: str, folder: Path) -> None:
    config, lines, end = SHAPES[name]()
    (folder / "cronledger.toml").write_text(config)
    with (log := folder / "app.log").open("w") as file:
        file.writelines(json.dumps(item) + "\n" for item in lines)
    print(f"{name}\n  {'ship':10}{ship(log, folder)}")
    slot = f"{min(end - MINUTE, START + (end - START).days * DAY):%Y-%m-%dT%H:%M}"
    for command in (
        ["status"],
        ["timeline", "--job", "job0", "--slot", slot],
        ["runs", "--format", "jsonl"],
        ["report", "-o", "report.html"],
        ["monitor"],
    ):
        cost = cost_of([CRONLEDGER, *command, "--at", end.isoformat()], folder)
        print(f"  {command[0]:10}{cost}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="run the shapes whose name holds this")
    only = parser.parse_args().only
    for shape in filter(lambda name: only in name, SHAPES):
        with tempfile.TemporaryDirectory() as scratch:
            measure(shape, Path(scratch))
