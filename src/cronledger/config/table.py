"""Reads a TOML table into a dataclass, with errors that name the key."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import MISSING, field, fields
from functools import cache
from typing import Any, TypeVar

from cronledger.errors import did_you_mean
from cronledger.text import is_utf8, quoted

T = TypeVar("T")
Reader = Callable[[Any], T]


class BadValueError(ValueError):
    """A wrong value, and the keys that lead to it."""

    def __init__(self, message: str, *keys: str) -> None:
        super().__init__(message)
        self.keys = keys

    def describe(self) -> str:
        dotted = ".".join(key if re.fullmatch(r"[\w-]{1,80}", key) else quoted(key) for key in self.keys)
        return f"{dotted}: {self}" if dotted else str(self)


class UnsetVariableError(BadValueError):
    """A `${NAME}` that the environment does not have."""


class StoredTable(dict[str, Any]):
    """A table that a newer release may have written. Its unknown keys are ignored."""


def setting(
    read: Reader[T], default: Any = MISSING, *, key: str = "", secret: bool = False, compare: bool = True
) -> T:
    """A dataclass field that `read` fills from the key of the same name. It raises ValueError to refuse."""
    made: T = field(
        default_factory=MISSING if default is MISSING else lambda: default,
        repr=not secret,
        compare=compare,
        metadata={"read": read, "key": key},
    )
    return made


def located(error: ValueError, key: str) -> "BadValueError":
    """The error, attributed to `key`."""
    found = error if isinstance(error, BadValueError) else BadValueError(str(error))
    found.keys = (key, *found.keys)
    return found


@contextmanager
def under(key: str) -> Iterator[None]:
    """Attribute any ValueError raised inside to `key`."""
    try:
        yield
    except ValueError as error:
        raise located(error, key) from None


@cache
def settings_of(kind: Any) -> dict[str, Any]:
    """The fields of a dataclass that are settings, by TOML key."""
    return {item.metadata["key"] or item.name: item for item in fields(kind) if item.metadata}


def as_table(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"expected a table, not {kind_of(value)}.")
    return value


def kind_of(value: Any) -> str:
    """Describe a value for an error. Text is not quoted, since it may be a secret."""
    kinds: dict[type, str] = {str: "text", list: "a list", dict: "a table"}
    return next((name for kind, name in kinds.items() if isinstance(value, kind)), str(value).lower())


def refuse_unknown(table: Mapping[str, Any], known: Mapping[str, Any] | set[str]) -> None:
    for key in table:
        if key not in known:
            hint = did_you_mean(key, known, cutoff=0)
            if isinstance(table[key], dict) and not did_you_mean(key, known, cutoff=0.75):
                hint += ' A name with a dot in it needs quotes, as in [jobs."billing.sync"].'
            raise BadValueError(f"unknown key.{hint}", key)


def read_values(kind: Any, value: Any) -> dict[str, Any]:
    """The settings that a table gives, checked and converted, by field name."""
    table, known = as_table(value), settings_of(kind)
    if not isinstance(table, StoredTable):
        refuse_unknown(table, known)
    values = {}
    for key, item in table.items():
        if found := known.get(key):
            try:  # Not `under`, which costs more than most readers, and this runs for every key of every job.
                values[found.name] = found.metadata["read"](item)
            except ValueError as error:
                raise located(error, key) from None
    return values


def read_table(kind: Callable[..., T], value: Any) -> T:
    values = read_values(kind, value)
    for key, item in settings_of(kind).items():
        if item.default_factory is MISSING and item.name not in values:
            raise BadValueError("this key is required.", key)
    return kind(**values)


def expand_variables(value: Any) -> Any:
    """Replace each `${NAME}` in the strings of a value, at any depth."""
    if isinstance(value, str):
        return re.sub(r"\$\{(\w+)(:?[-=?][^}]{0,1000})?\}", _variable, value) if "${" in value else value
    if isinstance(value, list):
        return [expand_variables(item) for item in value]
    if not isinstance(value, dict):
        return value
    expanded = {}
    for key, item in value.items():
        try:
            expanded[key] = expand_variables(item)
        except ValueError as error:
            raise located(error, key) from None
    return expanded


def _variable(match: re.Match[str]) -> str:
    if match[2]:
        raise ValueError(f"write ${{{match[1]}}} on its own: a shell's fallback values are not read.")
    if match[1] not in os.environ:
        raise UnsetVariableError(f"the environment variable {match[1]} is not set.")
    if not is_utf8(value := os.environ[match[1]]):
        raise ValueError(f"the environment variable {match[1]} is not UTF-8.")
    return value
