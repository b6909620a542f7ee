"""Times the verdicts for 300,000 runs beside SQLite and Python, and profiles that and one run's timeline.

python benchmarks/verdicts.py
"""

import argparse
import sqlite3
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path
from unittest.mock import patch

from costs import compare, median_seconds
from ship import ship, sqlite_insert
from workload import Workload

from cronledger.config import load_config
from cronledger.store import Store, open_store
from cronledger.story.finding import find_stories
from cronledger.story.model import Telling
from cronledger.verdicts import Filters, Judge, Window

# What any way of judging has to do first.
FLOORS = {
    "read the events and count each run's": "count()",
    "read the events and list each run's": "groupArray((occurred_at, event, attempt, stage, error_code))",
}
PLANNING = """
SELECT sum(value) / 1e6 FROM system.events
WHERE match(event, '^Query(Parse|Analysis|PlanBuild|PlanOptimize|PipelineBuild)Microseconds$')
"""


def classify_in_python(database: Path, now: datetime) -> Counter[str]:
    """Only what this workload needs: no slots, misses, shared runs, id-less runs, flags or summaries."""
    runs, statuses = defaultdict(list), Counter[str]()
    query = "SELECT job, tenantId, runId, time, eventType, attempt FROM events WHERE eventType IS NOT NULL"
    for job, tenant, run, at, event, attempt in sqlite3.connect(database).execute(query):
        runs[job, tenant, run].append((datetime.fromisoformat(at), event, attempt))
    for events in runs.values():
        events.sort()
        if any(event == "run_succeeded" for _, event, _ in events):
            statuses["healthy"] += 1
        elif len({attempt for _, event, attempt in events if event == "run_failed"}) >= 3:
            statuses["failed"] += 1
        else:
            clock = max(at for at, event, _ in events if event == "run_started")
            statuses["timed_out" if now > clock + timedelta(minutes=45) else "running"] += 1
    return statuses


def profile(title: str, store: Store, work: Callable[[], object]) -> None:
    """Prints the slowest temporary tables, and how long the engine says that it spent planning."""
    spent: Counter[str] = Counter()
    add = Store.add

    def timed_add(store: Store, table: str, sql: str, /, **parameters: object) -> None:
        began = time.perf_counter()
        add(store, table, sql, **parameters)
        spent[table] += time.perf_counter() - began

    planned, began, cpu = store.value(PLANNING), time.perf_counter(), time.process_time()
    with patch.object(Store, "add", timed_add):
        work()
    took, cpu = time.perf_counter() - began, time.process_time() - cpu
    print(
        f"{title}: {took:.2f} s, {cpu:.2f} s of CPU, {store.value(PLANNING) - planned:.2f} s of it planning"
    )
    for table, seconds in spent.most_common(6):
        print(f"  {table:40}{seconds:6.2f} s")


def measure(folder: Path, days: int) -> None:
    workload = Workload(days)
    ship(log := workload.write(folder), folder)
    sqlite_insert(log, folder)
    config = load_config(folder / "cronledger.toml")
    with open_store(config.storage) as store:

        def judge_all(_: object = None) -> None:
            Judge(store, config, workload.end).judge_window(Window())

        def tell_one() -> None:
            judge = Judge(store, config, workload.end, about=filters)
            find_stories(judge, Telling(), filters, None, brief=False)

        ours = median_seconds(judge_all)
        statuses = Counter(store.column("SELECT status FROM verdicts WHERE run_id != ''"))
        filters = Filters(runs=(store.value("SELECT max(run_id) FROM verdicts"),))
        if (others := classify_in_python(folder / "events.db", workload.end)) != statuses:
            sys.exit(f"The two disagree: {statuses} and {others}")
        theirs = median_seconds(lambda _: classify_in_python(folder / "events.db", workload.end), range(3))
        compare(f"verdicts for {statuses.total():,} runs", ours, "SQLite and Python", theirs)
        for name, columns in FLOORS.items():
            query = f"SELECT {columns} FROM events WHERE NOT is_context GROUP BY job, run_id"
            floor = median_seconds(lambda sql: store.formatted(sql, "Null"), [query] * 5)
            compare(name, floor, "SQLite and Python", theirs)
        profile("all verdicts", store, judge_all)
        tell_one()
        profile("one timeline", store, tell_one)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=30)
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(scratch), parser.parse_args().days)
