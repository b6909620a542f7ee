"""Seeded, realistic logs for benchmarks: 100 daily jobs for 100 tenants log about 54,000 lines a day.

python benchmarks/workload.py FOLDER --days 10
"""

import argparse
import json
import random
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

START = datetime(2025, 1, 1, tzinfo=UTC)
STAGES = ("extract", "normalize", "index")
ERRORS = (
    ("ECONNRESET", "read ECONNRESET"),
    ("ETIMEDOUT", "connect ETIMEDOUT 10.0.3.17:5432"),
    ("E_DEADLOCK", "deadlock detected"),
    ("HTTP_503", "upstream answered 503"),
)
REMARKS = (
    "fetched {} rows from the replica",
    "cache warmed with {} entries",
    "skipping {} unchanged documents",
    "slow query took {} ms",
    "calling https://api.example.com/v2/items?page={}",
)
MINUTE = 60_000


@dataclass(frozen=True)
class Workload:
    """Each job runs once a day for each tenant, and a run logs about five lines."""

    days: int
    jobs: int = 100
    tenants: int = 100
    seed: int = 1

    @property
    def end(self) -> datetime:
        return START + timedelta(days=self.days)

    def job_names(self) -> list[str]:
        kinds = ("index", "billing", "export", "digest", "backup")
        return [f"nightly-{kinds[number % len(kinds)]}-{number:03}" for number in range(self.jobs)]

    def tenant_names(self) -> list[str]:
        ids = random.Random(self.seed)
        return [f"t-{ids.getrandbits(32):08x}" for _ in range(self.tenants)]

    def config(self) -> str:
        text = (
            '[defaults]\ngrace = "15m"\ntimeout = "45m"\nmax_attempts = 3\n'
            f"since = {START:%Y-%m-%dT%H:%M:%SZ}\n"
            f"stages = {json.dumps(STAGES)}\ntenants = {json.dumps(self.tenant_names())}\n"
        )
        for number, name in enumerate(self.job_names()):
            hour, minute = divmod(self._minute_of_day(number), 60)
            text += f'\n[jobs.{name}]\nschedule = "{minute} {hour} * * *"\n'
        return text

    def lines(self) -> Iterator[list[str]]:
        """Each day's lines in time order, as pino writes them with ISO times."""
        chance, tenants = random.Random(self.seed), self.tenant_names()
        clock = [f"{s // 3600:02}:{s // 60 % 60:02}:{s % 60:02}" for s in range(86_400)]
        for day in range(self.days):
            logged = [
                entry
                for number, job in enumerate(self.job_names())
                for tenant in tenants
                for entry in _run(chance, job, tenant, self._minute_of_day(number) * MINUTE)
            ]
            logged.sort()
            date = f"{START + timedelta(days=day):%Y-%m-%d}"
            yield [
                f'{{"level":{level},"time":"{date}T{clock[ms // 1000]}.{ms % 1000:03}Z",{rest}}}\n'
                for ms, level, rest in logged
            ]

    def write(self, folder: Path) -> Path:
        """Write cronledger.toml and app.log, and return the log's path."""
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "cronledger.toml").write_text(self.config())
        with (log := folder / "app.log").open("w") as file:
            for lines in self.lines():
                file.writelines(lines)
        return log

    def _minute_of_day(self, job: int) -> int:
        return job * 22 * 60 // self.jobs


def _run(chance: random.Random, job: str, tenant: str, slot: int) -> Iterator[tuple[int, int, str]]:
    """One run's lines as (millisecond of the day, level, the other keys). A few miss, hang, fail or retry."""
    roll = chance.random
    if roll() < 0.002:
        return
    time, worker = slot + int(roll() * 5 * MINUTE), int(roll() * 16)
    ids = (
        f'"pid":{4100 + worker * 37},"hostname":"worker-{worker}","job":"{job}","tenantId":"{tenant}",'
        f'"runId":"{chance.getrandbits(64):016x}"'
    )
    doomed = roll() < 0.002
    for attempt in (1, 2, 3):
        bound = f'{ids},"attempt":{attempt}'
        yield time, 30, f'{bound},"eventType":"run_started","msg":"run started"'
        if roll() < 0.3:
            remark = chance.choice(REMARKS).format(int(roll() * 5000))
            yield time + int(roll() * 900), 30, f'{bound},"msg":"{remark}"'
        for stage in STAGES:
            time += 1000 + int(roll() * 4 * MINUTE)
            if roll() < 0.001:
                return
            if doomed or roll() < 0.01:
                code, message = chance.choice(ERRORS)
                error = f'"errorCode":"{code}","err":{{"type":"Error","message":"{message}"}}'
                yield time, 50, f'{bound},"eventType":"run_failed",{error},"msg":"run failed"'
                break
            done = f'"stage":"{stage}","count":{int(roll() ** 3 * 5000)}'
            yield time, 30, f'{bound},"eventType":"stage_finished",{done},"msg":"finished {stage}"'
        else:
            yield (
                time + 1 + int(roll() * 50),
                30,
                f'{bound},"eventType":"run_succeeded","msg":"run succeeded"',
            )
            return
        time += 30_000 * attempt


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--days", type=int, default=10)
    arguments = parser.parse_args()
    print(Workload(arguments.days).write(arguments.folder))
