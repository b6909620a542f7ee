"""A simulated week of one real `serve`: single pings, a shipper's lines and reports, passes and incidents.

cronledger's clock is stepped by --every; the engine's is not. At each step five jobs ping their start and
their end, a shipper sends one run and says how far it has read, and the step lasts until a pass has judged
that. Now and then a job fails or stays away, and recovers at the next step. The monitor never rests, so there
are more passes than steps, but far fewer than the 40,320 of a real week at 15 seconds.

It prints each day's lowest levels, which work in progress does not raise and a leak does, and exits with 1 if
the last day's are above the second's. `own` are the descriptors other than the three in /proc that each of
the engine's threads opens when it first works.

python benchmarks/week.py [--every 1h] [--days 7]
"""

import argparse
import json
import os
import random
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from urllib.parse import urlencode
from uuid import UUID

from serving import Server, fetch, serving
from workload import START

from cronledger.config import Storage
from cronledger.store import Store, open_store
from cronledger.times import iso, parse_duration

PINGED = [f"pinged-{number}" for number in range(5)]
HOUR, DAY = timedelta(hours=1), timedelta(days=1)
ON_STEPPED_CLOCK = """
import sys
from pathlib import Path
from cronledger import times
times.now = lambda: times.parse_instant(Path("../clock").read_text())
from cronledger.store import guard
guard.SWEEP_SECONDS /= 10  # Or it would come once in several simulated hours.
from cronledger.cli import main
sys.argv[0] = "cronledger"
main()
"""
#: What is flat may still be this many times its early level, plus this much. Merges come in waves.
LEEWAY = {
    "parts": (1.25, 10),
    "inactive": (1.25, 40),
    "files": (1.25, 400),
    "disk KiB": (1.25, 400),
    "descriptors": (1.25, 15),
    "own": (1, 5),
    "threads": (1.1, 8),
    "memory MiB": (1, 32),
}
#: The disk also holds what is kept on purpose: a step's lines, report and incidents.
KEPT_KIB_A_STEP = 1


def config(every: timedelta) -> str:
    seconds = int(every.total_seconds())
    schedule = f"*/{seconds // 60} * * * *" if every < HOUR else f"0 */{seconds // 3600} * * *"
    defaults = f'schedule = "{schedule}"\ngrace = "30s"\nrepeat = "1s"\nstale_after = "{2 * seconds}s"\n'
    return f"[defaults]\n{defaults}" + "".join(f"[jobs.{job}]\n" for job in [*PINGED, "shipped"])


def set_clock(folder: Path, now: datetime) -> None:
    (draft := folder / "clock.new").write_text(iso(now))
    draft.replace(folder / "clock")


def run_jobs(url: str, now: datetime, dice: random.Random, troubled: str | None) -> Counter[str]:
    sent = Counter(reports=1, lines=2)
    for job in PINGED:
        run_id, end = UUID(int=dice.getrandbits(128)), dice.choice(["/fail", None]) if job == troubled else ""
        for signal in () if end is None else ("/start", end):
            fetch(f"{url}/ping/key/{job}{signal}?rid={run_id}")
            sent["pings"] += 1
    run = {"time": iso(now), "job": "shipped", "run_id": f"{dice.getrandbits(64):016x}"}
    lines = "".join(json.dumps(run | {"event": event}) + "\n" for event in ("run_started", "run_succeeded"))
    fetch(f"{url}/api/v1/events?shipper=web", lines.encode())
    return sent


def await_pass(server: Server, store: Store, now: datetime) -> None:
    deadline = time.monotonic() + 120
    while store.value("SELECT max(judged_at) FROM passes") < now:
        if time.monotonic() > deadline:
            sys.exit(f"No pass came at {iso(now)}:\n{server.log.read_text()[-2000:]}")
        time.sleep(0.05)


def sample(server: Server, store: Store, data: Path) -> dict[str, float]:
    [parts] = store.rows("SELECT countIf(active) AS parts, countIf(NOT active) AS inactive FROM system.parts")
    sizes = []
    for folder, _, names in os.walk(data):
        for name in names:
            with suppress(FileNotFoundError):
                sizes.append(Path(folder, name).stat().st_size)
    in_proc = sum(file.path.startswith("/proc/") for file in server.process.open_files())
    descriptors = server.process.num_fds()
    return parts | {
        "files": len(sizes),
        "disk KiB": sum(sizes) / 2**10,
        "descriptors": descriptors,
        "own": descriptors - in_proc,
        "threads": server.process.num_threads(),
        "memory MiB": server.process.memory_info().rss / 2**20,
    }


def live(folder: Path, every: timedelta, count: int) -> list[dict[str, float]]:
    """Prints each day as it ends, and returns their lowest levels."""
    days, sent, dice, steps = [], Counter[str](), random.Random(1), DAY // every
    data, command = folder / "serve" / ".cronledger", [sys.executable, "-c", ON_STEPPED_CLOCK]
    set_clock(folder, START - timedelta(seconds=1))
    with (
        serving(data.parent, config(every), "--every", "10ms", command=command) as server,
        open_store(Storage(data)) as store,
    ):
        print("day" + "".join(f"{name:>12}" for name in [*LEEWAY, "CPU s/step"]))
        for day in range(count):
            samples, began = [], sum(server.process.cpu_times()[:2])
            for step in range(day * steps, (day + 1) * steps):
                set_clock(folder, slot := START + step * every)
                is_bad = step % 4 == 2 and step < count * steps - 1
                sent += run_jobs(server.url, slot, dice, dice.choice(PINGED) if is_bad else None)
                sent["incidents"] += is_bad
                set_clock(folder, now := slot + every / 2 + timedelta(seconds=1))
                query = urlencode({"shipper": "web", "read_through": iso(now)})
                fetch(f"{server.url}/api/v1/events?{query}", b"")
                await_pass(server, store, now)
                samples += [sample(server, store, data) for _ in range(3)]
            days.append({name: min(found[name] for found in samples) for name in LEEWAY})
            cost = (sum(server.process.cpu_times()[:2]) - began) / steps
            figures = "".join(f"{value:12,.0f}" for value in days[-1].values())
            print(f"{day + 1:3}{figures}{cost:12.2f}", flush=True)
        account_for(store, sent, count * steps)
    return days


def account_for(store: Store, sent: Counter[str], steps: int) -> None:
    passes = store.value("SELECT max(revision) FROM passes")
    stored = store.value("SELECT count() FROM events")
    recovered = store.value("SELECT uniqExactIf(id, has(changes, 'recovered')) FROM transitions")
    print(
        f"{steps:,} steps held {passes:,} passes, {sent['pings']:,} pings, {sent['lines']:,} shipped lines,"
        f" {sent['reports']:,} reports and {recovered:,} incidents that opened and recovered."
    )
    if (stored, recovered) != (sent["pings"] + sent["lines"], sent["incidents"]):
        sys.exit(
            f"That is wrong: {stored:,} events are stored, and {sent['incidents']:,} incidents were due."
        )


def growth(days: list[dict[str, float]], steps_a_day: int) -> list[str]:
    """What is higher on the last day than on the second. The first is for warming up."""
    found = []
    for name, (factor, margin) in LEEWAY.items():
        early, late = days[1][name], days[-1][name]
        kept = KEPT_KIB_A_STEP * steps_a_day * (len(days) - 2) * (name == "disk KiB")
        if late > early * factor + margin + kept:
            found.append(f"{name} grew from {early:,.0f} to {late:,.0f}")
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--every", type=parse_duration, default="1h", help="the simulated pass interval")
    parser.add_argument("--days", type=int, default=7)
    options = parser.parse_args()
    every = options.every
    whole, unit = (HOUR, timedelta(minutes=1)) if every < HOUR else (DAY, HOUR)
    if not every or every == DAY or whole % every or every % unit or options.days < 3:
        parser.error(
            "--every takes minutes that divide an hour or hours that divide a day; --days, 3 or more"
        )
    with tempfile.TemporaryDirectory(prefix="cronledger-") as folder:
        grown = growth(live(Path(folder), every, options.days), DAY // every)
    if grown:
        sys.exit(f"Not flat: {'; '.join(grown)}.")
    print("Flat.")


if __name__ == "__main__":
    main()
