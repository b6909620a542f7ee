"""What each field of a cron expression matches.

croniter expands the lists, ranges and steps. It gets one item at a time, spelled in numbers, because it
reads a range with equal ends as every value and refuses to mix `1#2` or `15W` with other days.
"""

import re
from calendar import monthrange
from functools import lru_cache
from typing import NamedTuple

from cronledger.text import quoted


class Field(NamedTuple):
    name: str
    position: int
    values: range
    #: The names of the values, in order. The calendar module's would follow the host's locale.
    names: str = ""


SECOND = Field("second", 0, range(60))
MINUTE = Field("minute", 0, range(60))
HOUR = Field("hour", 1, range(24))
DATE = Field("day of month", 2, range(1, 32))
MONTH = Field(
    "month",
    3,
    range(1, 13),
    "january february march april may june july august september october november december",
)
WEEKDAY = Field("day of week", 4, range(7), "sunday monday tuesday wednesday thursday friday saturday")


@lru_cache(maxsize=16_384)
def numbers(text: str, field: Field) -> tuple[int, ...]:
    """The values of a field, ascending. Raises ValueError."""
    return tuple(sorted({value for item in text.split(",") for value in _expand(item, field)}))


def days_by_date(text: str, year: int, month: int) -> frozenset[int]:
    """The days that a day-of-month field matches. `L` is the last, and `W` the nearest working day."""
    first_weekday, last = monthrange(year, month)
    working_days = [day for day in range(1, last + 1) if (first_weekday + day - 1) % 7 < 5]
    days: set[int] = set()
    for item in text.split(","):
        if special := re.fullmatch(r"(?:l(?:-([12]?[0-9]|30))?|([0-9]+)(?=w))(w?)", item):
            day = numbers(special[2], DATE)[0] if special[2] else last - int(special[1] or 0)
            if 1 <= day <= last:
                days.add(min((abs(other - day), other) for other in working_days)[1] if special[3] else day)
        else:
            days.update(day for day in numbers(item.replace("-l", "-31"), DATE) if day <= last)
    return frozenset(days)


def days_by_weekday(text: str, year: int, month: int) -> frozenset[int]:
    """The days that a day-of-week field matches. `5L` is the last Friday, and `1#2` the second Monday."""
    first_weekday, last = monthrange(year, month)
    days: set[int] = set()
    for item in text.split(","):
        special = re.fullmatch(r"(\w+)#([1-5])|(\w+)l|l(\w+)", item)
        for weekday in numbers(special[1] or special[3] or special[4] if special else item, WEEKDAY):
            matching = range(1 + (weekday - first_weekday - 1) % 7, last + 1, 7)
            if special:
                matching = matching[int(special[2]) - 1 :][:1] if special[2] else matching[-1:]
            days.update(matching)
    return frozenset(days)


def _expand(item: str, field: Field) -> list[int]:
    if item == "*":
        return list(field.values)
    named = {
        spelling: str(value)
        for value, name in zip(field.values, field.names.split(), strict=False)
        for spelling in (name, name[:3])
    }
    spelled = re.sub(r"[a-z]+|[0-9]+", lambda m: named.get(m[0]) or m[0].lstrip("0") or "0", item)
    spelled = re.sub(r"^(\d+)-\1(/[1-9]\d*)?$", r"\1", spelled)
    if spelled in map(str, field.values):
        return [int(spelled)]  # Most schedules need no more, and so start without loading croniter.
    invalid = ValueError(f"{quoted(item)} is not a valid {field.name}.")
    # This also keeps out H and R, for which croniter would not pick the value that the scheduler picked.
    if not re.fullmatch(r"(\*|[0-9]+(-[0-9]+)?)(/[0-9]+)?", spelled):
        raise invalid
    from croniter import croniter

    fields = ["*"] * 5
    fields[field.position] = spelled
    try:
        expanded = croniter.expand(" ".join(fields))[0][field.position]
    except ValueError:
        raise invalid from None
    return list(field.values) if expanded == ["*"] else list(map(int, expanded))
