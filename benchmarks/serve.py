"""Times `cronledger serve` on loopback, with fsync on and its monitor at work. It needs wrk.

python benchmarks/serve.py --seconds 10 --days 10
"""

import argparse
import json
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from uuid import uuid4

from costs import CRONLEDGER, cost_of
from serving import fetch, peak_mib, serving
from workload import Workload

from cronledger import times
from cronledger.config import Storage
from cronledger.store import open_store

JOBS, CONNECTIONS = 100, 32
BATCH_MEGABYTES, SENDERS = (4, 10), 8
# Each ping is a run of its own, so none is taken for a retry.
SCRIPT = """
local count = 0
request = function()
  count = count + 1
  local path = "/ping/key/job-%d?rid=%08x-0000-4000-8000-%012x"
  return wrk.format("GET", string.format(path, count % JOBS, os.time(), count))
end
""".replace("JOBS", str(JOBS))


def took(url: str) -> float:
    began = time.perf_counter()
    fetch(url)
    return time.perf_counter() - began


def single_inserts(folder: Path, seconds: float) -> float:
    """The plain way: one fsynced insert into the same table for each ping, with no HTTP and no parsing."""
    with open_store(Storage(folder)) as store:
        count, began = 0, time.perf_counter()
        while time.perf_counter() < began + seconds:
            row = {"event": "run_succeeded", "job": f"job-{count % JOBS}", "run_id": str(uuid4())}
            store.insert("events", [row | {"occurred_at": times.now()}])
            count += 1
        return count / (time.perf_counter() - began)


def wrk(url: str, script: Path, seconds: int) -> tuple[int, float, str]:
    """How many pings were acknowledged, their rate, and the 99th percentile of their latency."""
    options = ["-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "--timeout", "30s", "--latency", "-s", script]
    output = subprocess.check_output(["wrk", *options, url], text=True)
    found = re.search(r"99%\s+(\S+)\s+(\d+) requests in.*Requests/sec:\s+(\S+)", output, re.DOTALL)
    if not found or "Non-2xx" in output or "Socket errors" in output:
        sys.exit(f"Some pings failed:\n{output}")
    return int(found[2]), float(found[3]), found[1]


def pings(scratch: Path, seconds: int) -> None:
    plain = single_inserts(scratch / "plain", min(seconds, 5))
    (script := scratch / "pings.lua").write_text(SCRIPT)
    jobs = "".join(f'[jobs.job-{number}]\nschedule = "0 * * * *"\n' for number in range(JOBS))
    with serving(scratch / "pings", jobs) as (url, _, _), ThreadPoolExecutor(1) as background:
        sent, rate, slowest = wrk(url, script, seconds)
        quiet = statistics.median(took(url) for _ in range(3))
        load, busy = background.submit(wrk, url, script, seconds), []
        while not load.done():
            busy.append(took(url))
        sent += load.result()[0]
    with open_store(Storage(scratch / "pings" / ".cronledger")) as store:
        if (stored := store.value("SELECT count() FROM events")) < sent:
            sys.exit(f"{sent:,} pings were acknowledged, but {stored:,} are stored.")
    loaded = statistics.median(busy)
    print(f"one fsynced insert a ping     {plain:9,.0f} a second")
    print(
        f"pings on {CONNECTIONS} connections       {rate:9,.0f} a second  {rate / plain:.1f}x, p99 {slowest}"
    )
    print(f"  while the overview reloads  {load.result()[1]:9,.0f} a second  {load.result()[1] / plain:.1f}x")
    print(f"the overview after that load  {quiet:9.2f} s")
    print(f"the overview during the load  {loaded:9.2f} s         {loaded / quiet:.1f}x")


def batches(scratch: Path, days: int) -> None:
    log = Workload(days).write(scratch / "ship")
    with log.open("rb") as file:
        lines = sum(1 for _ in file)
    shipped = lines / cost_of([CRONLEDGER, "ship", log], log.parent).seconds
    print(f"ship, {lines:9,} lines         {shipped:9,.0f} a second")
    for megabytes in BATCH_MEGABYTES:
        stored, seconds, peak = send_in_batches(log, megabytes, scratch / f"batches-{megabytes}")
        if stored != lines:
            sys.exit(f"{lines:,} lines were sent, but {stored:,} are stored.")
        print(
            f"{megabytes:2} MB batches, {SENDERS} senders      {lines / seconds:9,.0f} a second"
            f"  {lines / seconds / shipped:.2f}x, at most {peak:,} MiB"
        )


def send_in_batches(log: Path, megabytes: int, folder: Path) -> tuple[int, float, int]:
    """The lines stored, the seconds that it took, and the server's peak memory."""
    with log.open("rb") as file:
        bodies = list(iter(lambda: b"".join(file.readlines(megabytes * 10**6)), b""))
    with serving(folder) as server, ThreadPoolExecutor(SENDERS) as senders:
        began = time.perf_counter()
        answers = senders.map(lambda body: json.loads(fetch(f"{server.url}/api/v1/events", body)), bodies)
        stored = sum(answer["stored"] for answer in answers)
        return stored, time.perf_counter() - began, peak_mib(server.process.pid)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=10, help="of each stretch of pings; 0 skips them")
    parser.add_argument("--days", type=int, default=10, help="of logs to send in batches; 0 skips them")
    arguments = parser.parse_args()
    if not shutil.which("wrk"):
        sys.exit("wrk is not installed.")
    with tempfile.TemporaryDirectory(prefix="cronledger-") as folder:
        if arguments.seconds:
            pings(Path(folder), arguments.seconds)
        if arguments.days:
            batches(Path(folder), arguments.days)
