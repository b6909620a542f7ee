"""The files in sql/queries, and what their leading comments declare."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from typing import Any

from cronledger.errors import UsageError, did_you_mean
from cronledger.forensics.scope import Scope
from cronledger.sqlfiles import SQL_FOLDER, read_sql
from cronledger.times import parse_duration, parse_time
from cronledger.verdicts import DEFAULT_REACH

_PARAMETER = re.compile(r"^-- param (\w+) \((\w+)(?:, (.+?))?\): (.+)$", re.MULTILINE)
_REACH = re.compile(r"^[ \t]*--[ \t]*reach[ \t]*:(.+)$", re.MULTILINE | re.IGNORECASE)


def _seconds(value: str | timedelta) -> int:
    length = value if isinstance(value, timedelta) else parse_duration(value)
    if length < timedelta(seconds=1):
        raise ValueError("must be at least 1s.")
    return int(length.total_seconds())


def _number(value: str | float) -> float:
    if not re.fullmatch(r"\d{1,9}(\.\d+)?", str(value)) or not float(value):
        raise ValueError(f"{value!r} is not a positive number.")
    return float(value)


_READERS: dict[str, Callable[[Any], object]] = {
    "text": str,
    "number": _number,
    "duration": _seconds,
    "time": lambda value: value if isinstance(value, datetime) else parse_time(value),
}


@dataclass(frozen=True)
class Parameter:
    name: str
    #: text, number, duration or time.
    kind: str
    #: None if it is required.
    default: str | None
    meaning: str


@dataclass(frozen=True)
class NamedQuery:
    name: str
    sql: str
    summary: str
    parameters: tuple[Parameter, ...]
    #: How far back the window starts unless it is given.
    reach: timedelta

    @property
    def tables(self) -> set[str]:
        return set(re.findall(r"\b(?:FROM|JOIN) (\w+)", self.sql))

    def scope(self, asked: Scope, values: Mapping[str, Any], at: datetime) -> Scope:
        """With the window that this query takes where none was asked for."""
        if around := values.get("around"):
            return asked.around(around, timedelta(seconds=values["within"]))
        return asked.reaching(self.reach, at)

    def read_arguments(self, given: Mapping[str, object]) -> dict[str, Any]:
        """The value of every parameter, as the SQL takes it."""
        names = [parameter.name for parameter in self.parameters]
        for name in given.keys() - names:
            known = f"It takes {', '.join(names)}." if names else "It takes none."
            raise UsageError(f"{self.name} has no parameter {name!r}. {known}")
        values = {}
        for parameter in self.parameters:
            if (value := given.get(parameter.name, parameter.default)) is None:
                raise UsageError(
                    f"{self.name} needs {parameter.name}={parameter.kind.upper()}: {parameter.meaning}."
                )
            try:
                values[parameter.name] = _READERS[parameter.kind](value)
            except ValueError as error:
                raise UsageError(f"{parameter.name}: {error}") from None
        return values


@cache
def named_queries() -> dict[str, NamedQuery]:
    return {
        name: _read(name) for name in sorted(path.stem for path in (SQL_FOLDER / "queries").glob("*.sql"))
    }


def named_query(name: str) -> NamedQuery:
    if query := named_queries().get(name.lower().replace("_", "-")):
        return query
    hint = did_you_mean(name, named_queries()) or " `cronledger query` lists them."
    raise UsageError(f"there is no query {name!r}.{hint}")


def summary_of(sql: str) -> str:
    return sql.partition("\n")[0].removeprefix("-- ")


def reach_of(sql: str) -> timedelta:
    """From a line such as `-- reach: 7d`. Raises ValueError."""
    line = _REACH.search(sql)
    return parse_duration(line[1]) if line else DEFAULT_REACH


def _read(name: str) -> NamedQuery:
    sql = read_sql(f"queries/{name}")
    parameters = tuple(
        Parameter(key, kind, default.strip("'") if default else None, meaning)
        for key, kind, default, meaning in _PARAMETER.findall(sql)
    )
    return NamedQuery(name, sql, summary_of(sql), parameters, reach_of(sql))
