"""A short run of benchmarks/week.py."""

import runpy
import subprocess
import sys
from pathlib import Path

WEEK = Path(__file__).parents[2] / "benchmarks" / "week.py"


def test_days_of_pings_and_passes_leave_parts_files_and_memory_flat():
    done = subprocess.run(
        [sys.executable, WEEK, "--every", "8h", "--days", "4"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "12 steps held" in done.stdout


def test_a_descriptor_that_each_pass_leaks_is_not_flat(monkeypatch):
    monkeypatch.syspath_prepend(WEEK.parent)
    week = runpy.run_path(WEEK)
    days = [dict.fromkeys(week["LEEWAY"], 30) | {"own": 30 + 6 * day} for day in range(4)]
    assert week["growth"](days, 3) == ["own grew from 36 to 48"]
