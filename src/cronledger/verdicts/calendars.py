"""The slots that a question needs, worked out once for all the jobs that share a schedule."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from cronledger.errors import UsageError
from cronledger.schedule import DAY, parse_cron
from cronledger.store import Row
from cronledger.times import END_OF_TIME, MICROSECOND, iso, micros
from cronledger.verdicts.question import Window

MOST_ROWS = 5_000_000
# How early a run may begin depends on the gap since the previous slot, for gaps up to this long.
TELLING_GAP = timedelta(minutes=10)


class TooManyRowsError(UsageError):
    def __init__(self, job: str, since: datetime) -> None:
        super().__init__(
            f"from {iso(since)} there are more than {MOST_ROWS:,} rows, counting as far as job {job!r}."
            " Narrow the question with --since, --until or --job."
        )


class Stretch(NamedTuple):
    """A schedule, from one version of a policy until the next."""

    valid_from: datetime
    schedule: str | None
    timezone: str
    early: timedelta | None
    catch_up: timedelta

    def slots_back(self, time: datetime, count: int) -> datetime:
        return _slots_back(self.schedule, self.timezone, time, count) if self.schedule else time


@lru_cache(maxsize=4096)
def _slots_back(schedule: str, zone: str, time: datetime, count: int) -> datetime:
    return min(parse_cron(schedule).slots_until(zone, time, count), default=time)


class Calendars:
    def __init__(self) -> None:
        self.rows: list[Row] = []
        self._numbers: dict[object, int] = {}
        self._seconds: list[list[int]] = []
        self._expected_rows = 0

    def add(
        self,
        job: str,
        stretches: tuple[Stretch, ...],
        window: Window,
        span: Window,
        named_days: list[datetime],
    ) -> int:
        """The number of a calendar that covers `span` and each named day."""
        spans = [
            span,
            *(Window(day, day + DAY) for day in named_days if not span.since <= day <= span.until - DAY),
        ]
        key = (stretches, window, *spans)
        if key not in self._numbers:
            if any(_most_slots(stretch, span) > MOST_ROWS for stretch in stretches):
                raise TooManyRowsError(job, max(window.since, span.since))
            self._numbers[key] = len(self._seconds)
            rows = list(_rows(self._numbers[key], stretches, window, spans))
            self._seconds.append([second for row in rows for second in row["seconds"]])
            self.rows += rows
        return self._numbers[key]

    def slots_within(self, number: int, window: Window) -> int:
        seconds = self._seconds[number]
        return bisect_right(seconds, window.until.timestamp()) - bisect_left(
            seconds, window.since.timestamp()
        )

    def count(self, job: str, since: datetime, rows: int) -> None:
        self._expected_rows += max(rows, 0)
        if self._expected_rows > MOST_ROWS:
            raise TooManyRowsError(job, since)


def _rows(number: int, stretches: tuple[Stretch, ...], window: Window, spans: list[Window]) -> Iterator[Row]:
    for position, stretch in enumerate(stretches):
        if not stretch.schedule:
            continue
        later = stretches[position + 1 :]
        last = later[0].valid_from - MICROSECOND if later else END_OF_TIME
        cron, seconds = parse_cron(stretch.schedule), set[int]()
        for span in spans:
            start, end = max(span.since - TELLING_GAP, stretch.valid_from), min(span.until, last)
            if start <= end:
                seconds.update(cron.slots(stretch.timezone, start, end))
        yield {
            "calendar": number,
            "valid_from": micros(stretch.valid_from),
            "since": micros(window.since),
            "until": micros(window.until),
            "seconds": sorted(seconds),
            "early": None if stretch.early is None else micros(stretch.early),
            "catch_up": micros(stretch.catch_up),
            "on_demand_from": micros(
                next((item.valid_from for item in later if not item.schedule), END_OF_TIME)
            ),
        }


def _most_slots(stretch: Stretch, span: Window) -> float:
    days = (span.until - max(span.since, stretch.valid_from)) / DAY
    return days * len(parse_cron(stretch.schedule).times_of_day) if stretch.schedule else 0
