"""Times `status`, `timeline`, the monitor and the dashboard on a tiny store, a history and ten times as much.

python benchmarks/reading.py --days 56    # 3 and 30 million lines; needs 9 GB of disk
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from pathlib import Path
from statistics import median

import duckdb
from costs import CRONLEDGER, Cost, compare, cost_of, median_seconds
from serving import fetch, peak_mib, serving
from ship import ship
from workload import Workload

from cronledger.times import iso

SELECT_ONE = "import clickhouse_connect as c; c.get_client(interface='chdb', path='bare').query('SELECT 1')"
ROUNDS = 11
PAGES = {
    "overview page": "/?",
    "runs page": "/runs?",
    "a job's page": "/runs?job={job}&",
    "a run's page": "/run?run={runId}&",
    "runs through serve": "/api/v1/runs?",
    "timeline through serve": "/api/v1/timeline?run={runId}&",
}


class Stored:
    """A workload, shipped into a store. Each round asks about another run, so that no cache answers."""

    def __init__(self, workload: Workload, folder: Path) -> None:
        self.workload, self.folder, self.log = workload, folder, workload.write(folder)
        self.peaks = {"ship": ship(self.log, folder).peak_mib}
        self.samples = []
        with self.log.open("rb") as lines:
            for place in range(1, ROUNDS + 1):
                lines.seek(self.log.stat().st_size * place // (ROUNDS + 1))
                lines.readline()
                self.samples.append(json.loads(lines.readline()))

    def command(self, *words: str, hours_before_end: int = 0) -> Cost:
        at = self.workload.end - timedelta(hours=hours_before_end)
        return cost_of([CRONLEDGER, *words, "--at", iso(at)], self.folder)

    def time_monitor(self, turn: int) -> float:
        """After the first, each pass has an hour of new runs."""
        cost = self.command("monitor", hours_before_end=ROUNDS + 2 - turn)
        self.peaks["monitor"] = max(self.peaks.get("monitor", 0), cost.peak_mib)
        return cost.seconds

    def time_status(self, turn: int) -> float:
        return self.command("status").seconds

    def time_timeline(self, turn: int) -> float:
        return self.command("timeline", self.samples[turn]["runId"]).seconds

    def time_page(self, turn: int, path: str) -> float:
        at = self.workload.end - timedelta(seconds=turn)
        return median_seconds(fetch, [f"{self.url}{path.format(**self.samples[turn])}at={iso(at)}"])

    @contextmanager
    def served(self) -> Iterator[None]:
        config = f"{self.workload.config()}[storage]\npath = {json.dumps(str(self.folder / '.cronledger'))}\n"
        with serving(self.folder / "serve", config, "--no-monitor") as server:
            self.url = server.url
            yield
            self.peaks["serve"] = peak_mib(server.process.pid)


def in_turns(*timers: Callable[[int], float]) -> list[float]:
    """The median of each. They take turns, so that all meet the same machine."""
    turns = [[timer(turn) for timer in timers] for turn in range(ROUNDS)]
    return [median(times) for times in zip(*turns, strict=True)]


def compare_tiny(folder: Path) -> None:
    stored = Stored(Workload(3, jobs=5, tenants=3), folder)
    engine, *commands = in_turns(
        lambda _: cost_of([sys.executable, "-c", SELECT_ONE], folder).seconds,
        stored.time_status,
        stored.time_timeline,
    )
    for name, took in zip(("status", "timeline"), commands, strict=True):
        compare(f"{name}, tiny store", took, "open the engine, SELECT 1", engine)


def compare_histories(folder: Path, days: int) -> None:
    short, long = Stored(Workload(days), folder / "short"), Stored(Workload(days * 10), folder / "long")
    after = {}

    def compare_both(name: str, timer: Callable[[Stored, int], float]) -> None:
        before, after[name] = in_turns(partial(timer, short), partial(timer, long))
        compare(f"{name}, {days * 10} days", after[name], "a tenth of the history", before)

    for stored in (short, long):
        stored.time_monitor(-1)
    compare_both("a quiet monitor pass", Stored.time_monitor)
    compare_both("status", Stored.time_status)
    compare_both("timeline", Stored.time_timeline)
    with short.served(), long.served():
        for name, path in PAGES.items():
            compare_both(name, partial(Stored.time_page, path=path))
    for name, peak in long.peaks.items():
        compare(f"peak of {name}, {days * 10} days", peak, "a tenth of the history", short.peaks[name], "MiB")
    query = "SELECT * FROM read_ndjson(?) WHERE runId = ? ORDER BY time"
    scan = median_seconds(
        lambda line: duckdb.execute(query, [str(long.log), line["runId"]]).fetchall(), long.samples[:3]
    )
    compare("timeline through serve", after["timeline through serve"], "DuckDB over the log file", scan)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=56, help="of the shorter history")
    history = parser.parse_args().days
    with tempfile.TemporaryDirectory() as scratch:
        compare_tiny(Path(scratch, "tiny"))
        compare_histories(Path(scratch), history)
