"""Times `cronledger ship` beside its baselines, each in a process of its own.

python benchmarks/ship.py --days 56    # 3 million lines
python benchmarks/ship.py --profile    # where the CPU time goes
"""

import argparse
import json
import re
import sqlite3
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from datetime import datetime
from itertools import islice
from pathlib import Path

from costs import CRONLEDGER, Cost, cost_of
from workload import Workload

from cronledger.config import Storage
from cronledger.config.ingest import Ingest
from cronledger.ingest.loader import Loader
from cronledger.ingest.merging import await_merges
from cronledger.ingest.shipping import ship_to
from cronledger.store import Store, open_store

BARE_TABLE = """
CREATE TABLE bare (
    level UInt8, time DateTime64(3, 'UTC'), pid UInt32, hostname LowCardinality(String),
    job LowCardinality(String), tenantId String, runId String, attempt UInt8,
    eventType LowCardinality(String), stage LowCardinality(String), count UInt32, errorCode String, msg String
) ENGINE = MergeTree ORDER BY (job, time)
"""
SQLITE_KEYS = ("time", "eventType", "job", "tenantId", "runId", "attempt", "stage", "errorCode")


def bare_insert(log: Path, folder: Path) -> None:
    """The engine reads the file itself: no redaction, no fsync, and the line is not kept."""
    import chdb

    connection = chdb.connect(str(folder / "bare"))
    connection.query(BARE_TABLE)
    connection.query(
        f"INSERT INTO bare SELECT * FROM file('{log}', JSONEachRow)"
        " SETTINGS date_time_input_format = 'best_effort'"
    )
    connection.close()


def sqlite_insert(log: Path, folder: Path) -> None:
    with sqlite3.connect(folder / "events.db") as database, log.open() as lines:
        database.execute(f"CREATE TABLE events ({', '.join(SQLITE_KEYS)}, line)")
        database.execute("CREATE INDEX by_job ON events (job, tenantId, time)")
        database.execute("CREATE INDEX by_run ON events (runId)")
        rows = ((*map(json.loads(line).get, SQLITE_KEYS), line) for line in lines)
        database.executemany(f"INSERT INTO events VALUES ({'?, ' * len(SQLITE_KEYS)}?)", rows)


BASELINES = {"bare": bare_insert, "sqlite": sqlite_insert}


def as_docker(number: int, line: str) -> str:
    envelope = {"log": line, "stream": "stdout", "time": json.loads(line)["time"][:-1] + "412337Z"}
    return json.dumps(envelope, separators=(",", ":")) + "\n"


def as_cri(number: int, line: str) -> str:
    return f"{json.loads(line)['time'][:-1]}412337Z stdout F {line}"


def as_loguru(number: int, line: str) -> str:
    extra = json.loads(line)
    stamp, message, pid = extra.pop("time"), extra.pop("msg"), extra.pop("pid")
    record = {
        "elapsed": {"repr": "0:18:19.528789", "seconds": 1099.528789},
        "exception": None,
        "extra": extra,
        "file": {"name": "worker.py", "path": "/app/worker.py"},
        "function": "main",
        "level": {"icon": "i", "name": "INFO", "no": 20},
        "line": 64,
        "message": message,
        "module": "worker",
        "name": "__main__",
        "process": {"id": pid, "name": "MainProcess"},
        "thread": {"id": 140003953118080, "name": "MainThread"},
        "time": {"repr": stamp, "timestamp": datetime.fromisoformat(stamp).timestamp()},
    }
    return json.dumps({"text": f"{stamp} | INFO | __main__:main:64 - {message}\n", "record": record}) + "\n"


def with_bad_lines(number: int, line: str) -> str:
    """One line in a hundred is cut off, or has a NaN."""
    if number % 100:
        return line
    return f"{line[:120]}\n" if number % 200 else f'{line[:-2]},"ratio":NaN}}\n'


def with_secrets(number: int, line: str) -> str:
    return line if number % 10 else f'{line[:-2]},"token":"{number:x}"}}\n'


FORMS = {
    "Docker": as_docker,
    "CRI": as_cri,
    "loguru": as_loguru,
    "1% bad lines": with_bad_lines,
    "10% with secrets": with_secrets,
}


def ship(log: Path, folder: Path) -> Cost:
    cost = cost_of([CRONLEDGER, "ship", log], folder)
    with log.open() as lines:
        expected = sum(1 for _ in lines)
    found = re.search(r"([\d,]+) lines stored(?:, ([\d,]+) already)?", cost.stderr)
    if sum(int(count.replace(",", "")) for count in found.groups("0")) < 0.99 * expected:
        sys.exit(f"lines were lost: {cost.stderr}")
    return cost


def baseline(name: str, log: Path, folder: Path) -> Cost:
    return cost_of([sys.executable, Path(__file__).resolve(), "--baseline", name, log], folder / name)


def rewritten(log: Path, form: Callable[[int, str], str]) -> Path:
    """As many bytes as the log has, in another form."""
    room = log.stat().st_size
    with log.open() as lines, (other := log.with_name("other.log")).open("w") as file:
        for number, line in enumerate(lines):
            if (room := room - file.write(form(number, line))) <= 0:
                break
    return other


def compare(days: int, folder: Path) -> None:
    log = Workload(days).write(folder / "input")
    size = log.stat().st_size
    print(f"{days} days of lines, {size / 1e6:,.0f} MB")
    plain = ship(log, folder / "plain")
    print(f"{'ship':22}{plain}")
    for name, label in (("bare", "bare typed insert"), ("sqlite", "json.loads to SQLite")):
        cost = baseline(name, log, folder)
        print(f"{label:22}{cost}   ship's rate is {cost.seconds / plain.seconds:.2f} of this")
    print(f"{'ship again':22}{ship(log, folder / 'plain')}")
    for name, form in FORMS.items():
        cost = ship(rewritten(log, form), folder / form.__name__)
        print(f"{name:22}{cost}   {plain.seconds / cost.seconds:.2f} of plain's bytes a second")
    with open_store(Storage(folder / "plain" / ".cronledger")) as store:
        disk = store.value("SELECT sum(bytes_on_disk) FROM system.parts WHERE active AND table = 'events'")
    print(f"disk: {disk / 1e6:,.1f} MB, {disk / size:.3f} of the file")
    compare_small(log, folder)


def compare_small(log: Path, folder: Path) -> None:
    """A hundred new lines into a store that exists. The best of five."""
    opening = "import chdb; chdb.connect('engine').query('SELECT 1')"
    ships, opens = [], []
    with log.open() as lines:
        for _ in range(6):
            (small := log.with_name("small.log")).write_text("".join(islice(lines, 100)))
            ships.append(ship(small, folder / "small").seconds)
            opens.append(cost_of([sys.executable, "-c", opening], folder / "opening").seconds)
    print(f"100 lines: {min(ships[1:]):.2f} s; opening the engine: {min(opens[1:]):.2f} s")


#: Each stage, and words by which its statements are known. The first that fits counts.
STAGES = {
    "parse": "^ingest_lines$",
    "sort, compress and write": "INSERT INTO events",
    "look for secrets and envelopes": "multiMatchAllIndices",
    "hand the text to the engine": "ingest_chunks",
    "look for repeats": "ingest_repeats|FROM events",
    "count outcomes, keep rejects": "",
}


class Metered:
    """A store that adds up the process's CPU time by stage."""

    def __init__(self, store: Store) -> None:
        self.store, self.spent = store, Counter()

    def __getattr__(self, method: str) -> Callable[..., object]:
        def metered(sql: str, *arguments: object, **parameters: object) -> object:
            stage = next(stage for stage, words in STAGES.items() if re.search(words, sql))
            start = time.process_time()
            result = getattr(self.store, method)(sql, *arguments, **parameters)
            self.spent[stage] += time.process_time() - start
            return result

        return metered


def profile(days: int, folder: Path) -> None:
    """One batch at a time, and merges last, so that no two stages overlap."""
    log = Workload(days).write(folder / "input")
    with open_store(Storage(folder / "store")) as store:
        metered, start = Metered(store), time.process_time()
        store.execute("SYSTEM STOP MERGES events")
        lines = ship_to([Loader(metered, Ingest())], [log], lambda _: None).stored
        loaded = time.process_time()
        metered.spent["read the file, in Python"] = loaded - start - metered.spent.total()
        store.execute("SYSTEM START MERGES events")
        await_merges(store)
        metered.spent["merge"] = time.process_time() - loaded
    total = metered.spent.total()
    bare = baseline("bare", log, folder)
    for stage, spent in (*metered.spent.most_common(), ("all", total), ("bare insert", bare.cpu_seconds)):
        print(f"{stage:32}{spent / lines * 1e6:5.2f} µs of CPU a line {spent / total:5.0%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=56)
    parser.add_argument("--profile", action="store_true", help="measure each stage instead")
    parser.add_argument("--baseline", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.baseline:
        BASELINES[arguments.baseline[0]](Path(arguments.baseline[1]), Path.cwd())
    else:
        with tempfile.TemporaryDirectory() as scratch:
            (profile if arguments.profile else compare)(arguments.days, Path(scratch))
