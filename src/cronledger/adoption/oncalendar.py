"""Spells systemd's OnCalendar expressions as cron, where cron can say the same."""

import re

from cronledger.schedule import parse_cron
from cronledger.text import quoted

_SHORTHANDS = {
    "minutely": "*:*",
    "hourly": "*:00",
    "daily": "00:00",
    "weekly": "Mon",
    "monthly": "*-01",
    "quarterly": "01,04,07,10-01",
    "semiannually": "01,07-01",
    "yearly": "01-01",
    "annually": "01-01",
}
_PART = r"[\d*][\d*,./]*"
_EXPRESSION = re.compile(
    rf"(?:(?P<weekdays>(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*+(?:\.\.|-|,)?)+) )?"
    rf"(?:(?:\*-)?(?P<month>{_PART})(?:-(?P<day>{_PART})|~(?P<from_end>\d\d?)) )?"
    rf"(?:(?P<hour>{_PART}):(?P<minute>{_PART})(?::(?P<second>{_PART}))? )?"
    r"(?:(?P<zone>[a-z][\w/+-]*) )?",
    re.IGNORECASE,
)


def as_cron(text: str) -> tuple[str, str | None]:
    """The expression, and the zone if it names one. Raises ValueError with the cause."""
    first, *rest = text.split() or [""]
    found = _EXPRESSION.fullmatch(" ".join([_SHORTHANDS.get(first.lower(), first), *rest, ""]))
    if len(text) > 200 or not found or found.lastgroup is None or found[0].strip() == found["zone"]:
        raise ValueError(f"cron cannot say {quoted(text)}.")
    day = _field(found["day"] or "*", 31)
    if found["from_end"]:
        day = f"L-{int(found['from_end']) - 1}".removesuffix("-0")
    weekdays = (found["weekdays"] or "*").lower().rstrip(",").replace("..", "-")
    # systemd's week ends on Sunday, and cron's begins there.
    weekdays = re.sub(r"(?:sun\w*-|(?<=-))sun\w*", "7", weekdays)
    if weekdays != "*" and day != "*":
        # To systemd both must match, and to cron either.
        week = re.fullmatch(r"(1)-7|(8)-14|(15)-21|(22)-28", day)
        if not (week and re.fullmatch(r"[a-z]+", weekdays)):
            raise ValueError(f"cron cannot say {quoted(text)}, which needs both a weekday and a date.")
        day, weekdays = "*", f"{weekdays}#{week.lastindex}"
    second = _field(found["second"] or "0", 59)
    fields = [
        _field(found["minute"] or "0", 59),
        _field(found["hour"] or "0", 23),
        day,
        _field(found["month"] or "*", 12),
        weekdays,
    ]
    return parse_cron(" ".join([second] * (second != "0") + fields)).expression, found["zone"]


def _field(text: str, last: int) -> str:
    plain = re.sub(r"\d+", lambda digits: str(int(digits[0])), text).replace("..", "-")
    return re.sub(r"(?<![\d-])(\d+)/", rf"\1-{last}/", plain)
