"""What a command or a call costs."""

import compileall
import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import cronledger

# As pip does when it installs. An editable install would compile at each start wherever it may not write.
compileall.compile_dir(cronledger.__path__[0], quiet=1)

CRONLEDGER = str(Path(sys.executable).with_name("cronledger"))
# A child's peak memory starts at its parent's, so the parent is this small process.
_METER = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
seconds, used = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
print([seconds, used.ru_utime + used.ru_stime, used.ru_maxrss >> 10])
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_mib: int
    stderr: str

    def __str__(self) -> str:
        return f"{self.seconds:6.1f} s {self.cpu_seconds:6.1f} s CPU {self.peak_mib:5} MiB"


def cost_of(command: list[str | Path], folder: Path) -> Cost:
    folder.mkdir(exist_ok=True)
    done = subprocess.run(
        [sys.executable, "-c", _METER, *command], cwd=folder, capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(done.stderr)
    return Cost(*json.loads(done.stdout), done.stderr)


def median_seconds(work: Callable[..., object], rounds: Iterable[object] = range(5)) -> float:
    """`work` is given each of `rounds`."""

    def once(given: object) -> float:
        began = time.perf_counter()
        work(given)
        return time.perf_counter() - began

    return median(map(once, rounds))


def compare(label: str, ours: float, baseline: str, theirs: float, unit: str = "s") -> None:
    print(
        f"{label:38}{ours:7.3g} {unit:4}{baseline:28}{theirs:7.3g} {unit:4}ratio {ours / theirs:.3g}",
        flush=True,
    )
