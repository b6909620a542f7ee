"""The filters on rows, and the window, that `runs` and `report` take."""

from dataclasses import dataclass
from datetime import datetime
from functools import wraps
from typing import Any

import click

from cronledger import times
from cronledger.cli.options import TEXT, TIME
from cronledger.cli.reading import Command, Reading
from cronledger.errors import UsageError
from cronledger.verdicts import STATUSES, Filters, Judge, Window, judge_runs, log_beginnings
from cronledger.verdicts.absence import last_heard, unknown_name
from cronledger.verdicts.question import Choice


@dataclass(frozen=True)
class Selection(Choice):
    def judge(self, judge: Judge, reading: Reading, *, with_events: bool = False) -> None:
        if self.seeks_runs:
            judge_runs(judge, self.filters, with_events=with_events)
            return
        window = self.window(judge.at)
        windows = dict.fromkeys(judge.jobs, window)
        if reading.logs and not self.since:
            windows = {job: Window(since, window.until) for job, since in log_beginnings(judge).items()}
        judge.judge(windows, self.filters, with_events=with_events)

    def why_empty(self, judge: Judge, reading: Reading) -> str:
        if unknown := unknown_name(judge, self.filters):
            return unknown
        since = self.since or not (reading.logs or self.filters.runs)
        start = f" from {times.iso(self.since)}" if self.since else " in the last 24 hours" if since else ""
        if self.until:
            start = f"{start.replace('the last', 'the')} up to {times.iso(self.until)}"
        what = "No rows match" if any(vars(self.filters).values()) else "No rows"
        advice = " An earlier --since looks further back." if since else ""
        return f"{what}{start}.{last_heard(judge, self.filters)}{advice}"


def with_selection(command: Command) -> Command:
    """Pass the row filters as `selection`."""

    @click.option(
        "--job",
        "jobs",
        multiple=True,
        type=TEXT,
        metavar="NAME",
        help="Only this job. Repeatable, like the next four.",
    )
    @click.option("--tenant", "tenants", multiple=True, type=TEXT, metavar="NAME", help="Only this tenant.")
    @click.option(
        "--run",
        "runs",
        multiple=True,
        type=TEXT,
        metavar="ID",
        help="Only rows that hold this run, however old.",
    )
    @click.option(
        "--stage",
        "stages",
        multiple=True,
        type=TEXT,
        metavar="NAME",
        help="Only rows whose last finished stage is this.",
    )
    @click.option(
        "--status",
        "statuses",
        multiple=True,
        type=click.Choice(STATUSES, case_sensitive=False),
        help="Only this status.",
    )
    @click.option("--since", type=TIME, help="The first slot.  [default: 24h, or where --logs begin]")
    @click.option("--until", type=TIME, help="The last slot.")
    @wraps(command)
    def wrapper(*first: Any, since: datetime | None, until: datetime | None, **rest: Any) -> None:
        if since and until and until < since:
            raise UsageError(f"--until {times.iso(until)} is before --since {times.iso(since)}.")
        filters = Filters(**{key: rest.pop(key) for key in vars(Filters())})
        command(*first, selection=Selection(filters, since, until), **rest)

    return wrapper
