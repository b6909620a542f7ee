"""Reads a TOML file. No error quotes a line, since it may hold a secret."""

import re
import tomllib
from pathlib import Path
from typing import Any

from cronledger.config.values import file_text
from cronledger.errors import ConfigError

MOST_KEY_PARTS = 100
# tomllib's time and memory grow with the square of a key's parts.
_KEY_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
_DEEP_KEY = re.compile(rf"\.{_KEY_PART}(?:\.{_KEY_PART}){{{MOST_KEY_PARTS - 1}}}")


def read_toml(path: Path) -> dict[str, Any]:
    try:
        text = file_text(path)
    except ValueError as error:
        raise ConfigError(str(error)) from None
    if deep := _DEEP_KEY.search(text):
        number = text.count("\n", 0, deep.start()) + 1
        raise ConfigError(f"{path}, line {number}: a key has more than the limit of {MOST_KEY_PARTS} parts.")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f"{path}: not valid TOML: {error}.{_hint(text, str(error))}") from None
    except ValueError:
        raise ConfigError(f"{path}: a number in it has thousands of digits.") from None
    except RecursionError:
        raise ConfigError(f"{path}: its values are nested too deeply.") from None


def _hint(text: str, error: str) -> str:
    """Name the likely cause."""
    place = re.search(r"line (\d+), column \d+\)$", error)
    line = text.split("\n")[int(place[1]) - 1 if place else -1]
    if re.search("[\u2018\u2019\u201c\u201d\xa0]", line):
        return " That line has a curly quote or a non-breaking space."
    if "overwrite" in error:
        return " A key is set twice."
    if key := re.match(r"""\s*([\w-]{1,80})\s*=\s*[^\s"'\[{]""", line):
        return f' Text, durations and schedules need quotes: {key[1]} = "...".'
    return ""
