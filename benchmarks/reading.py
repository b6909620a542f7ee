"""Times `status`, `timeline`, the monitor and the dashboard on a tiny store, a history and ten times as much.

python benchmarks/reading.py --days 56    # 3 and 30 million lines; needs 9 GB of disk
"""

import argparse
import json
import sys
import tempfile
from datetime import timedelta
from pathlib import Path
from statistics import median

import duckdb
from costs import CRONLEDGER, Cost, compare, cost_of, median_seconds
from serving import fetch, peak_mib, serving
from ship import ship
from workload import Workload

from cronledger.times import iso

SELECT_ONE = "import clickhouse_connect as c; c.get_client(interface='chdb', path='bare').query('SELECT 1')"
ROUNDS = 7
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

    def time_commands(self) -> dict[str, float]:
        return {
            "status": median(self.command("status").seconds for _ in self.samples),
            "timeline": median(self.command("timeline", line["runId"]).seconds for line in self.samples),
        }

    def time_monitor(self) -> dict[str, float]:
        """After the first, each pass has an hour of new runs."""
        passes = [self.command("monitor", hours_before_end=hours) for hours in range(ROUNDS + 3, 2, -1)]
        self.peaks["monitor"] = max(cost.peak_mib for cost in passes)
        return {"a quiet monitor pass": median(cost.seconds for cost in passes[1:])}

    def time_pages(self) -> dict[str, float]:
        config = f"{self.workload.config()}[storage]\npath = {json.dumps(str(self.folder / '.cronledger'))}\n"
        with serving(self.folder / "serve", config, "--no-monitor") as server:
            took = {}
            for name, path in PAGES.items():
                urls = [
                    f"{server.url}{path.format(**line)}at={iso(self.workload.end - timedelta(seconds=round))}"
                    for round, line in enumerate(self.samples)
                ]
                took[name] = median_seconds(fetch, urls)
            self.peaks["serve"] = peak_mib(server.process.pid)
        return took


def compare_tiny(folder: Path) -> None:
    stored = Stored(Workload(3, jobs=5, tenants=3), folder)
    # Turn by turn, so that all three meet the same machine.
    turns = [
        (
            cost_of([sys.executable, "-c", SELECT_ONE], folder),
            stored.command("status"),
            stored.command("timeline", line["runId"]),
        )
        for line in stored.samples * 3
    ]
    engine, *commands = (median(cost.seconds for cost in costs) for costs in zip(*turns, strict=True))
    for name, took in zip(("status", "timeline"), commands, strict=True):
        compare(f"{name}, tiny store", took, "open the engine, SELECT 1", engine)


def compare_histories(folder: Path, days: int) -> None:
    short, long = Stored(Workload(days), folder / "short"), Stored(Workload(days * 10), folder / "long")
    before, after = (
        stored.time_monitor() | stored.time_commands() | stored.time_pages() for stored in (short, long)
    )
    for name, took in after.items():
        compare(f"{name}, {days * 10} days", took, "a tenth of the history", before[name])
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
