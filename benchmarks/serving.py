"""A real `cronledger serve` on loopback, for benchmarks."""

import re
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.request import Request, urlopen

import psutil
from costs import CRONLEDGER

TOKEN = "benchmark-token"
SERVER = f'[server]\nadmin_token = "{TOKEN}"\nping_key = "key"\n'


class Server(NamedTuple):
    url: str
    process: psutil.Process
    log: Path


@contextmanager
def serving(
    folder: Path, config: str = "", *arguments: str, command: Sequence[str] = (CRONLEDGER,)
) -> Iterator[Server]:
    folder.mkdir(exist_ok=True)
    (folder / "cronledger.toml").write_text(config + SERVER)
    with (log := folder / "serve.log").open("w") as file:
        command = [*command, "serve", "--port", "0", *arguments]
        process = subprocess.Popen(command, cwd=folder, stdout=file, stderr=file)
    try:
        while not (found := re.search(r"Listening on (\S+)\n", log.read_text())):
            if process.poll() is not None:
                sys.exit(log.read_text())
            time.sleep(0.05)
        yield Server(found[1], psutil.Process(process.pid), log)
    finally:
        process.terminate()
        process.wait()


def peak_mib(pid: int) -> int:
    """The most memory that a running process has held. Linux only: psutil has no such figure."""
    return int(re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) >> 10


def fetch(url: str, body: bytes | None = None) -> bytes:
    with urlopen(Request(url, body, {"Authorization": f"Bearer {TOKEN}"}), timeout=300) as answer:
        return answer.read()
