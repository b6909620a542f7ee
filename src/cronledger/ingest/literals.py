"""Constants in the parser's SQL. Patterns cannot be parameters."""

import re
from collections.abc import Iterable


def text(value: str) -> str:
    """Braces are escaped too, because the client would take `{a:b}` for a parameter."""
    return "'" + re.sub(r"[\\'{%]", lambda match: f"\\x{ord(match[0]):02x}", value) + "'"


def texts(values: Iterable[str]) -> str:
    return f"[{', '.join(map(text, values))}]"
