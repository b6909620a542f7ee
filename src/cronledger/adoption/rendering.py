"""Writes a draft as commented TOML."""

import json
import re
import textwrap
from collections.abc import Iterable
from importlib.resources import files

from cronledger.adoption.draft import Draft, JobDraft
from cronledger.text import printable


def render(draft: Draft) -> str:
    """The starter config, with the draft's jobs in place of its example."""
    starter = files("cronledger.config").joinpath("starter.toml").read_text(encoding="utf-8")
    if not draft.jobs:
        return starter
    blocks = starter.split("\n\n")
    [example] = [number for number, block in enumerate(blocks) if "[jobs." in block]
    blocks[example : example + 1] = filter(
        None, ["\n".join(_comment(draft.notes)), *map(_table, draft.jobs.values())]
    )
    return "\n\n".join(blocks)


def _table(job: JobDraft) -> str:
    lines = _comment([f"From {'; '.join(job.origins)}.", *(f"TODO: {item}" for item in job.todo)])
    lines.append(f"[jobs.{_key(job.name)}]")
    for key, value in job.settings.items():
        lines += _comment([job.remarks.get(key, "")])
        if isinstance(value, dict):
            lines += [
                f"{key}.{_key(tenant)}.{inner} = {_value(setting)}"
                for tenant, settings in value.items()
                for inner, setting in settings.items()
            ]
        else:
            lines.append(f"{key} = {_value(value)}")
    return "\n".join(lines + _comment(text for key, text in job.remarks.items() if key not in job.settings))


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _value(name)


def _value(value: object) -> str:
    """JSON's text, numbers and lists are TOML's too, once whatever cannot be seen is escaped."""
    text = json.dumps(value, ensure_ascii=False)
    return "".join(letter if letter.isprintable() else f"\\U{ord(letter):08X}" for letter in text)


def _comment(texts: Iterable[str]) -> list[str]:
    return [
        f"# {line}" for text in texts for line in textwrap.wrap(printable(text), 104, break_on_hyphens=False)
    ]
