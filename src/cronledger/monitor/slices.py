"""Cuts what a pass has to judge into parts that fit in memory, however long the gap or the history."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from math import ceil

from cronledger.monitor.queries import monitor_sql
from cronledger.schedule import DAY, parse_cron
from cronledger.store import Store
from cronledger.times import MICROSECOND, micros
from cronledger.verdicts import JobFacts, Window

#: About how much is judged at once. Schedules tell the rows of jobs that do not run, and events all others.
SLICE_ROWS, SLICE_EVENTS = 125_000, 300_000


def slices(
    store: Store, windows: dict[str, Window], jobs: dict[str, JobFacts], now: datetime
) -> Iterator[dict[str, Window]]:
    """The same slots, each job's oldest first."""
    part: dict[str, Window] = {}
    filled = 0.0
    for job, window, events in _stretches(store, windows):
        length = max(min(window.until, now) - window.since, MICROSECOND)
        by_rows = _rows_per_day(jobs[job]) * (length / DAY) / SLICE_ROWS
        count = max(ceil(by_rows), 1)
        share = max(by_rows, events / SLICE_EVENTS) / count
        for piece in _cut(window, [window.since + length / count * position for position in range(1, count)]):
            if part and (job in part or filled + share > 1):
                yield part
                part, filled = {}, 0
            part[job] = piece
            filled += share
    if part:
        yield part


def _stretches(store: Store, windows: dict[str, Window]) -> Iterator[tuple[str, Window, int]]:
    """The windows, cut where they hold too many events, each with its count of them."""
    if not windows:
        return
    found = defaultdict(list)
    for row in store.rows(
        monitor_sql("volumes"),
        jobs=list(windows),
        since=[micros(window.since) for window in windows.values()],
        until=[micros(window.until) for window in windows.values()],
        most=SLICE_EVENTS,
    ):
        found[row["job"]].append(row)
    for job, window in windows.items():
        pieces = _cut(window, [row["begins_at"] for row in found[job][1:]])
        for piece, row in zip(pieces, found[job] or [{"events": 0}], strict=True):
            yield job, piece, row["events"]


def _cut(window: Window, times: list[datetime]) -> Iterator[Window]:
    return map(Window, [window.since, *times], [*(time - MICROSECOND for time in times), window.until])


def _rows_per_day(facts: JobFacts) -> float:
    by_interval = max((DAY / every for every in facts.intervals if every), default=0)
    return by_interval * max(facts.most_tenants, 1) + sum(
        max((len(parse_cron(item.schedule).times_of_day) for item in stretches if item.schedule), default=0)
        * (1 if track else max(facts.most_tenants, 1))
        for track, stretches in facts.tracks.items()
    )
