"""Cuts what has to be judged into parts that fit in memory, however long the window."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from math import ceil

from cronledger.schedule import DAY, parse_cron
from cronledger.store import Store
from cronledger.times import MICROSECOND, micros
from cronledger.verdicts.facts import JobFacts
from cronledger.verdicts.question import Window
from cronledger.verdicts.views import locate

#: About how much is judged at once. Schedules tell the rows of jobs that do not run, and events all others.
SLICE_ROWS, SLICE_EVENTS = 125_000, 300_000


def slices(
    store: Store, windows: dict[str, Window], jobs: dict[str, JobFacts], now: datetime
) -> Iterator[dict[str, Window]]:
    """The same slots, each job's oldest first."""
    part: dict[str, Window] = {}
    filled = 0.0
    for job, window, events in _joined(_stretches(store, windows), jobs):
        pieces, by_rows = _by_rows(window, _rows_per_day(jobs[job]), now)
        share = max(by_rows, events / SLICE_EVENTS) / len(pieces)
        for piece in pieces:
            if part and (job in part or filled + share > 1):
                yield part
                part, filled = {}, 0
            part[job] = piece
            filled += share
    if part:
        yield part


def periods(store: Store, window: Window, jobs: list[JobFacts], now: datetime) -> list[Window]:
    """One window of these jobs, oldest part first."""
    window = Window(
        max(window.since, min((facts.earliest_slot for facts in jobs), default=now)), window.until
    )
    if not jobs or window.since > min(window.until, now):
        return [window]
    rate = sum(map(_rows_per_day, jobs))
    stretches = _stretches(store, {"": window}, [facts.name for facts in jobs])
    return [piece for _, stretch, _ in stretches for piece in _by_rows(stretch, rate, now)[0]]


def _by_rows(window: Window, rows_per_day: float, now: datetime) -> tuple[list[Window], float]:
    """The window in equal pieces, and how many slices its rows would fill."""
    length = max(min(window.until, now) - window.since, MICROSECOND)
    filled = rows_per_day * (length / DAY) / SLICE_ROWS
    count = max(ceil(filled), 1)
    return list(_cut(window, [window.since + length / count * place for place in range(1, count)])), filled


def _stretches(
    store: Store, windows: dict[str, Window], pooled: Sequence[str] = ()
) -> Iterator[tuple[str, Window, int]]:
    """The windows, cut where they hold too many events, each with its count of them."""
    if not windows:
        return
    found = defaultdict(list)
    for row in store.rows(
        locate("volumes"),
        pooled=list(pooled),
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


def _joined(
    stretches: Iterator[tuple[str, Window, int]], jobs: dict[str, JobFacts]
) -> list[tuple[str, Window, int]]:
    """A scheduled job's window is read from a timeout before it, so shorter stretches would repeat work."""
    joined: list[tuple[str, Window, int]] = []
    for job, window, events in stretches:
        timeout = max(
            (version.policy.timeout for version in jobs[job].scheduled_versions), default=MICROSECOND
        )
        if joined and joined[-1][0] == job and window.since - joined[-1][1].since < timeout:
            _, earlier, earlier_events = joined.pop()
            window, events = Window(earlier.since, window.until), events + earlier_events
        joined.append((job, window, events))
    return joined


def _cut(window: Window, times: list[datetime]) -> Iterator[Window]:
    return map(Window, [window.since, *times], [*(time - MICROSECOND for time in times), window.until])


def _rows_per_day(facts: JobFacts) -> float:
    by_interval = max((DAY / every for every in facts.intervals if every), default=0)
    return by_interval * max(facts.most_tenants, 1) + sum(
        max((len(parse_cron(item.schedule).times_of_day) for item in stretches if item.schedule), default=0)
        * (1 if track else max(facts.most_tenants, 1))
        for track, stretches in facts.tracks.items()
    )
