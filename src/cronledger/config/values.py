"""Readers for single values. Each returns the value in its working type, or raises ValueError."""

import re
from collections.abc import Callable
from datetime import date, datetime, timedelta
from functools import cache
from pathlib import Path
from typing import Any, TypeVar
from zoneinfo import ZoneInfo, available_timezones

from cronledger.config.table import Reader, as_table, kind_of, read_table, under
from cronledger.errors import did_you_mean
from cronledger.text import quoted
from cronledger.times import parse_duration, parse_instant

T = TypeVar("T")
LARGEST_FILE = 64 * 2**20


def text(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError(f"expected text in quotes, not {kind_of(value)}.")
    if not value.strip():
        raise ValueError("must not be empty.")
    return value


def name(value: Any) -> str:
    """A tenant, stage or channel. Logs may give ids as numbers, so the config may too."""
    return str(value) if type(value) is int else text(value)


def ascii_line(value: Any) -> str:
    line = text(value).strip()
    if not (line.isascii() and line.isprintable()):
        raise ValueError("must be one line of ASCII.")
    return line


def path(value: Any) -> Path:
    if "\0" in text(value):
        raise ValueError("a path cannot hold a NUL character.")
    try:
        return Path(value).expanduser()
    except RuntimeError:
        raise ValueError(f"cannot find the home folder in {quoted(value)}.") from None


def boolean(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError(f"expected true or false, not {kind_of(value)}.")
    return value


def whole_number(least: int, most: int = 1_000_000) -> Reader[int]:
    def read(value: Any) -> int:
        if isinstance(value, str) and value.strip().isdecimal():
            value = int(value)
        if type(value) is not int or not least <= value <= most:
            raise ValueError(f"expected a whole number from {least} to {most:,}, not {kind_of(value)}.")
        return value

    return read


def duration(value: Any) -> timedelta:
    if not isinstance(value, str):
        raise ValueError(f'expected a duration with a unit, such as "15m", not {kind_of(value)}.')
    return parse_duration(value)


def positive_duration(value: Any) -> timedelta:
    if not (length := duration(value)):
        raise ValueError("must be longer than zero.")
    return length


def instant(value: Any) -> datetime:
    if not isinstance(value, str | date):
        raise ValueError(f"expected a time such as 2026-08-12T02:00:00Z, not {kind_of(value)}.")
    return parse_instant(value)


def zone(value: Any) -> str:
    """An IANA zone, in the database's own spelling."""
    return _zone_named(text(value).strip())


@cache
def _zone_named(wanted: str) -> str:
    # "localtime" is the host's zone, on which no verdict may depend.
    # ZoneInfo tries a name as a path and as a module, and fails in many ways on what is neither.
    if wanted != "localtime" and re.fullmatch(r"[A-Za-z][\w+-]*(/[A-Za-z][\w+-]*){0,3}", wanted):
        try:
            return ZoneInfo(wanted).key
        except (KeyError, ValueError, OSError):
            pass
    known = {key.lower(): key for key in available_timezones() - {"localtime"}}
    if wanted.lower() in known:
        return known[wanted.lower()]
    hint = did_you_mean(wanted, known.values()) or " Use an IANA name such as 'Europe/Berlin'."
    raise ValueError(f"unknown time zone {quoted(wanted)}.{hint}")


def one_of(*choices: str) -> Reader[str]:
    def read(value: Any) -> str:
        if (choice := text(value).strip().lower()) not in choices:
            raise ValueError(
                f"{quoted(value)} is not one of {', '.join(choices)}.{did_you_mean(choice, choices)}"
            )
        return choice

    return read


def list_of(read: Reader[T]) -> Reader[tuple[T, ...]]:
    def read_each(value: Any) -> tuple[T, ...]:
        if not isinstance(value, list):
            raise ValueError(f"expected a list in [brackets], not {kind_of(value)}.")
        return tuple(map(read, value))

    return read_each


def map_of(read: Reader[T]) -> Reader[dict[str, T]]:
    def read_each(value: Any) -> dict[str, T]:
        result = {}
        for key, item in as_table(value).items():
            with under(key):
                result[text(key)] = read(item)
        return result

    return read_each


def table_of(kind: Callable[..., T]) -> Reader[T]:
    return lambda value: read_table(kind, value)


def file_text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            content = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8. Save it as UTF-8.") from None
    if len(content) > LARGEST_FILE:
        raise ValueError(f"{path} is larger than the limit of {LARGEST_FILE >> 20} MiB.")
    return content
