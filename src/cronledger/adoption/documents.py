"""Loads YAML and JSON within limits. No error quotes a line, since it may hold a secret."""

import json
import re
from collections.abc import Iterable
from typing import Any

import yaml

from cronledger.errors import UsageError

DEEPEST_YAML = 100
MOST_REPEATED = 16 << 20
# Every value stays text, so that a job named `no` or `007` keeps its name.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_HINTS = {
    # libyaml gives up on these by itself, while it looks ahead.
    r"[\[{]{100}": " Its values are nested too deeply.",
    r"\{\{": " Render a Helm chart first, with `helm template`.",
    r"(?m)^ *\t": " Indent with spaces, not tabs.",
    r"\xa0": " The file has a non-breaking space.",
    r"[\x00-\x08\x0b-\x1f]": " The file has a control character.",
    r"(?m)^```": " Remove the Markdown fence.",
}


def load_json(text: str, source: str) -> Any:
    """None if more follows the first value, as in a log."""
    try:
        # Half of a surrogate pair could not be written to a file.
        return json.loads(json.dumps(json.loads(text), ensure_ascii=False).encode(errors="replace"))
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":
            return None
        raise UsageError(f"{source}, line {error.lineno}: not valid JSON: {error.msg}.") from None
    except ValueError:
        raise UsageError(f"{source}: a number in it has thousands of digits.") from None
    except RecursionError:
        raise UsageError(f"{source}: its values are nested too deeply.") from None


def load_yaml(text: str, source: str) -> list[Any]:
    try:
        _refuse_excess(text, source)
        return list(yaml.load_all(text, _LOADER))
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f", line {mark.line + 1}" if mark else ""
        hint = next((hint for clue, hint in _HINTS.items() if re.search(clue, text)), "")
        raise UsageError(f"{source}{place}: not valid YAML.{hint}") from None


def _refuse_excess(text: str, source: str) -> None:
    """Before any value is built: the loader recurses in C, and aliases of aliases multiply."""
    repeated, unclosed, sizes = 0, [], dict[str | None, int]()
    events: Iterable[Any] = yaml.parse(text, _LOADER)
    for event in events:
        first, last = event.start_mark, event.end_mark
        if isinstance(event, yaml.AliasEvent):
            repeated += sizes.get(event.anchor, 0)
        elif isinstance(event, yaml.NodeEvent):
            unclosed.append((event.anchor, first.index + repeated))
        if isinstance(event, yaml.ScalarEvent | yaml.CollectionEndEvent):
            anchor, start = unclosed.pop()
            sizes[anchor] = last.index + repeated - start
        if len(unclosed) > DEEPEST_YAML:
            cause = f"its values are nested too deeply: the limit is {DEEPEST_YAML} levels"
        elif repeated > MOST_REPEATED:
            cause = f"its aliases repeat more than the limit of {MOST_REPEATED >> 20} MiB"
        else:
            continue
        raise UsageError(f"{source}, line {first.line + 1}: {cause}.")
