"""Parameter types and options that many commands share."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from cronledger.config import load_config
from cronledger.text import is_utf8, quoted
from cronledger.times import parse_duration, parse_time


class _Parsed(click.ParamType[Any]):
    def __init__(self, name: str, parse: Callable[[str], Any]) -> None:
        self.name, self._parse = name, parse

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self._parse(value) if isinstance(value, str) else value
        except ValueError as error:
            self.fail(str(error), param, ctx)


def _utf8(text: str) -> str:
    if not is_utf8(text):
        raise ValueError(f"{quoted(text)} is not valid UTF-8.")
    return text


#: For whatever reaches the store, such as a name or a reason.
TEXT = _Parsed("text", _utf8)
TIME = _Parsed("time", parse_time)
DURATION = _Parsed("duration", parse_duration)


def _or_the_groups(context: click.Context, _: click.Parameter, path: Path | None) -> Path | None:
    return path or context.find_root().params.get("config_path")


#: `-c` may come before or after the command's name.
config_path_option = click.option(
    "-c",
    "--config",
    "config_path",
    type=click.Path(path_type=Path, readable=False),
    callback=_or_the_groups,
    hidden=True,
)


def with_config(command: Callable[..., None]) -> Callable[..., None]:
    """Pass the loaded config as the first argument."""

    @config_path_option
    @wraps(command)
    def wrapper(config_path: Path | None, **arguments: Any) -> None:
        command(load_config(config_path), **arguments)

    return wrapper
