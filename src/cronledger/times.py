"""Times and durations as users write and read them. Every datetime here is aware and in UTC."""

import re
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache

from cronledger.text import quoted

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
END_OF_TIME = datetime(2200, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)
LONGEST_DURATION = timedelta(days=36_500)

_UNITS = {
    spelling: length
    for length, spellings in {
        timedelta(weeks=1): "w week weeks",
        timedelta(days=1): "d day days",
        timedelta(hours=1): "h hr hrs hour hours",
        timedelta(minutes=1): "m min mins minute minutes",
        timedelta(seconds=1): "s sec secs second seconds",
        timedelta(milliseconds=1): "ms",
    }.items()
    for spelling in spellings.split()
}
_TERM = re.compile(r"(\d{1,12}(?:\.\d+)?)\s*([a-z]+)\s*")


def now() -> datetime:
    return datetime.now(UTC)


def earlier_by(time: datetime, length: timedelta) -> datetime:
    """No earlier than the epoch. A multiple of a configured duration may reach before the year 1."""
    return time - min(length, time - EPOCH)


@lru_cache(maxsize=1024)
def parse_duration(text: str) -> timedelta:
    """Read `90m`, `1h30m` or `2 days`."""
    if re.fullmatch(r"[\d.\s]+M\s*", text):
        raise ValueError(
            f"{quoted(text)} could be minutes or months. Write m for minutes, or count in days: 30d."
        )
    spelled = text.strip().lower()
    terms = _TERM.findall(spelled)
    if not terms or _TERM.sub("", spelled) or any(unit not in _UNITS for _, unit in terms):
        raise ValueError(
            f"{quoted(text)} is not a duration. Write a number and a unit: 30s, 15m, 1h30m or 7d."
        )
    seconds = sum(float(number) * _UNITS[unit].total_seconds() for number, unit in terms)
    if seconds > LONGEST_DURATION.total_seconds():
        raise ValueError(f"{quoted(text)} is longer than the limit of 100 years.")
    return timedelta(seconds=seconds)


def parse_instant(value: str | date) -> datetime:
    """Read an ISO 8601 time or date. One without a zone is in UTC, whatever the host's zone."""
    text = value if isinstance(value, str) else value.isoformat()
    spelled = text.strip().upper()
    try:
        time = datetime.fromisoformat(f"{spelled[:-3].rstrip()}Z" if spelled.endswith("UTC") else spelled)
    except ValueError:
        raise ValueError(f"{quoted(text)} is not an ISO 8601 time such as 2026-08-12T02:00:00Z.") from None
    time = time.replace(tzinfo=time.tzinfo or UTC)
    if not EPOCH <= time <= END_OF_TIME:
        raise ValueError(f"{quoted(text)} is outside the years {EPOCH.year} to {END_OF_TIME.year - 1}.")
    return time.astimezone(UTC)


def parse_time(text: str) -> datetime:
    """Read an ISO 8601 time, `now`, or an age such as `2h`."""
    if text.strip().lower() == "now":
        return now()
    try:
        return earlier_by(now(), parse_duration(re.sub(r"(?i)ago\s*$", "", text)))
    except ValueError:
        if re.fullmatch(r"\s*[\d.]+[a-zA-Z\s]*[a-zA-Z]\s*", text[:80]):
            raise
    try:
        return parse_instant(text)
    except ValueError as error:
        raise ValueError(f"{error} An age such as 2h works too.") from None


def iso(time: datetime) -> str:
    """`2026-08-12T02:00:00Z`, with as much of a fraction as the time has."""
    digits = "microseconds" if time.microsecond % 1000 else "milliseconds" if time.microsecond else "seconds"
    return time.astimezone(UTC).isoformat(timespec=digits).replace("+00:00", "Z")


def format_duration(length: timedelta) -> str:
    """The two largest units, for people: `1h30m`, `45s`, `120ms`."""
    sign, rest = "-" if length < timedelta(0) else "", abs(length)
    if timedelta(0) < rest < timedelta(seconds=1):
        return f"{sign}{rest // _UNITS['ms']}ms"
    for larger, smaller in ("dh", "hm", "ms"):
        whole, remainder = divmod(rest, _UNITS[larger])
        if whole:
            part = remainder // _UNITS[smaller]
            return f"{sign}{whole}{larger}" + (f"{part}{smaller}" if part else "")
    return f"{sign}{rest.seconds}s"


def micros(value: datetime | timedelta) -> int:
    """A duration, or a time since the epoch, in whole microseconds: the unit of the verdict SQL."""
    return (value - EPOCH if isinstance(value, datetime) else value) // MICROSECOND


def from_micros(count: int) -> datetime:
    return EPOCH + count * MICROSECOND
