"""When a cron expression fires, as Debian's cron does it.

croniter says which wall-clock times match. Mapping those to UTC is done here, because croniter's own
handling of clock changes differs from cron's.
"""

import re
from bisect import bisect_left
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from itertools import product
from math import ceil, floor
from zoneinfo import ZoneInfo

from cronledger.cronfields import HOUR, MINUTE, MONTH, SECOND, days_by_date, days_by_weekday, numbers
from cronledger.text import quoted

DAY = timedelta(days=1)
# Weekdays and leap days repeat after 28 years, so a schedule that is silent for that long never fires.
CYCLE = timedelta(days=28 * 366)
LONGEST_EXPRESSION = 1000
_DAY_SECONDS = 86_400
_CYCLE_SECONDS = CYCLE.days * _DAY_SECONDS
_WIDEST_OFFSET = 15 * 3600
_EPOCH_ORDINAL = date(1970, 1, 1).toordinal()
MACROS = {
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@hourly": "0 * * * *",
}


@dataclass(frozen=True, eq=False)
class Cron:
    expression: str
    #: Seconds after local midnight, ascending.
    times_of_day: tuple[int, ...]
    day_of_month: str
    months: tuple[int, ...]
    day_of_week: str
    #: Minute and hour are both fixed, so a clock change neither skips nor repeats the job.
    fixed_time: bool

    @property
    def fires_every_hour(self) -> bool:
        return len({second // 3600 for second in self.times_of_day}) == 24

    def fires_on(self, day: date) -> bool:
        return day.month in self.months and day.day in _days_matching(
            self.day_of_month, self.day_of_week, day.year, day.month
        )

    def slots(self, zone: str, start: datetime, end: datetime) -> list[int]:
        """Every firing from `start` to `end`, both included, as ascending epoch seconds."""
        return self._between(zone, ceil(start.timestamp()), floor(end.timestamp()))

    def slots_after(self, zone: str, start: datetime, count: int = 1) -> list[datetime]:
        """The next `count` firings later than `start`."""
        return _as_times(self._nearest(zone, floor(start.timestamp()) + 1, count, 1)[:count])

    def slots_until(self, zone: str, end: datetime, count: int = 1) -> list[datetime]:
        """The last `count` firings at or before `end`, ascending."""
        found = self._nearest(zone, floor(end.timestamp()), count, -1)
        return _as_times(found[max(0, len(found) - count) :])

    def _nearest(self, zone: str, origin: int, count: int, direction: int) -> list[int]:
        span = count * _DAY_SECONDS // len(self.times_of_day)
        while True:
            slots = self._between(zone, *sorted((origin, origin + direction * span)))
            if len(slots) >= count or span >= _CYCLE_SECONDS:
                return slots
            span = min(span * 4, _CYCLE_SECONDS)

    def _between(self, zone: str, first: int, last: int) -> list[int]:
        found: list[int] = []
        in_order = True
        for ordinal in range(_ordinal(first - _WIDEST_OFFSET), _ordinal(last + _WIDEST_OFFSET) + 1):
            if not self.fires_on(day := date.fromordinal(ordinal)):
                continue
            if (base := _start_of_plain_day(zone, day)) is not None:
                low = bisect_left(self.times_of_day, first - base)
                high = bisect_left(self.times_of_day, last + 1 - base, low)
                found += [base + second for second in self.times_of_day[low:high]]
            else:
                found += [slot for slot in _slots_around_change(self, zone, day) if first <= slot <= last]
                in_order = False
        return found if in_order else sorted(set(found))


def _ordinal(epoch_second: int) -> int:
    return _EPOCH_ORDINAL + epoch_second // _DAY_SECONDS


def _as_times(slots: list[int]) -> list[datetime]:
    return [datetime.fromtimestamp(slot, UTC) for slot in slots]


@lru_cache(maxsize=65_536)
def _start_of_plain_day(zone: str, day: date) -> int | None:
    """Local midnight in epoch seconds, or None if the clock changes that day."""
    midnight = datetime.combine(day, time(), ZoneInfo(zone))
    end = datetime.combine(day, time.max, midnight.tzinfo).replace(fold=1)
    return int(midnight.timestamp()) if midnight.utcoffset() == end.utcoffset() else None


@lru_cache(maxsize=256)
def _slots_around_change(cron: Cron, zone: str, day: date) -> list[int]:
    midnight = datetime.combine(day, time(), ZoneInfo(zone))
    walls = (midnight + timedelta(seconds=second) for second in cron.times_of_day)
    return [slot for wall in walls for slot in _firings(wall, cron.fixed_time)]


def _firings(wall: datetime, fixed_time: bool) -> tuple[int, ...]:
    """The instants at which one wall-clock time fires on the day of a clock change."""
    before, after = int(wall.timestamp()), int(wall.replace(fold=1).timestamp())
    if before <= after:
        return (before,) if fixed_time else (before, after)
    if not fixed_time:
        return ()
    # The clock jumped over this time: cron catches up at the moment of the jump.
    between = range(after, before + 1)
    local = wall.replace(tzinfo=None)
    jump = bisect_left(
        between, local, key=lambda s: datetime.fromtimestamp(s, wall.tzinfo).replace(tzinfo=None)
    )
    return (between[jump],)


@lru_cache(maxsize=16_384)
def parse_cron(text: str) -> Cron:
    """Read five fields, six with seconds first, or a macro. Raises ValueError with the cause."""
    expression = " ".join(text.split())
    if len(expression) > LONGEST_EXPRESSION:
        raise ValueError(f"{quoted(text)} is longer than the limit of {LONGEST_EXPRESSION:,} characters.")
    fields = MACROS.get(expression.lower(), expression).lower().replace("?", "*").split()
    if re.match(r"(?i)(CRON_)?TZ=", expression):
        raise ValueError(f"{quoted(text)} is not a cron expression. Give the zone in the timezone key.")
    if len(fields) not in (5, 6):
        raise ValueError(
            f"{quoted(text)} is not a cron expression. Write five fields (minute, hour, day of month, month,"
            f" day of week), six with seconds first, or one of {', '.join(MACROS)}."
        )
    second, minute, hour, day_of_month, month, day_of_week = ["0", *fields][-6:]
    try:
        cron = Cron(
            expression,
            _times_of_day(hour, minute, second),
            day_of_month,
            numbers(month, MONTH),
            day_of_week,
            fixed_time="*" not in (minute[0], hour[0]),
        )
        fires = any(
            _days_matching(day_of_month, day_of_week, year, number)
            for year in range(2000, 2028)
            for number in cron.months
        )
    except ValueError as error:
        raise ValueError(f"{quoted(text)} is not a cron expression: {error}") from None
    if not fires:
        raise ValueError(f"{quoted(text)} never fires: no date has that day and month.")
    return cron


@lru_cache(maxsize=4096)
def _times_of_day(hour: str, minute: str, second: str) -> tuple[int, ...]:
    parts = numbers(hour, HOUR), numbers(minute, MINUTE), numbers(second, SECOND)
    return tuple(h * 3600 + m * 60 + s for h, m, s in product(*parts))


@lru_cache(maxsize=65_536)
def _days_matching(day_of_month: str, day_of_week: str, year: int, month: int) -> frozenset[int]:
    by_date, by_weekday = days_by_date(day_of_month, year, month), days_by_weekday(day_of_week, year, month)
    # Either day field will do, unless one of them starts with a star.
    return by_date & by_weekday if "*" in (day_of_month[0], day_of_week[0]) else by_date | by_weekday
