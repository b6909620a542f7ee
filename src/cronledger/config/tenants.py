"""Reads a `tenants_file`. A stray line would be a tenant that is missed at every slot, so none is let by."""

import re
from pathlib import Path

from cronledger.config import values
from cronledger.text import quoted

MOST_TENANTS = 5_000_000
_LINE = re.compile(
    r"""(?: "(?P<quoted>[^"\x00-\x1f]+)" | (?P<bare>[^\s\x00-\x1f\ufeff,;|"'\#\[\]{}]+) ) (?:\s+\#.*)?""",
    re.VERBOSE,
)
_HEADING = re.compile(
    r"(\w*(tenant|customer|client|account|org|organi[sz]ation|company|workspace))?s?[ _.-]?"
    r"((id|name|slug|key|code|uuid|list)s?)?:?",
    re.IGNORECASE,
)
_GENERATED_ID = re.compile(r"\d+|[0-9a-fA-F-]{32,36}")


def read_tenants(path: Path) -> tuple[str, ...]:
    text = values.file_text(path)
    if text.rstrip().count("\n") >= MOST_TENANTS:
        raise ValueError(f"{path} has more than the limit of {MOST_TENANTS:,} lines.")
    tenants: dict[str, int] = {}
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line or line[0] == "#":
            continue
        match = _LINE.fullmatch(line)
        tenant = (match["quoted"] or match["bare"]).strip() if match else ""
        if not any(map(str.isalnum, tenant)):
            raise ValueError(
                f"{path}, line {number}: {quoted(line)} is not a tenant. Write one on each line, in double"
                " quotes if it has a space or a comma, and start any other line with #."
            )
        tenants.setdefault(tenant, number)
    # An empty file is more often a failed export than a wish to stop expecting everyone.
    if not tenants:
        raise ValueError(f"{path} lists no tenants. Write one on each line.")
    first, *others = tenants
    stands_out = len(others) > 1 and first.isidentifier() and all(map(_GENERATED_ID.fullmatch, others))
    if _HEADING.fullmatch(first) or (stands_out and not _GENERATED_ID.fullmatch(first)):
        raise ValueError(
            f"{path}, line {tenants[first]}: {quoted(first)} looks like a heading."
            " Start the line with # or, if it is a tenant, move it further down."
        )
    return tuple(sorted(tenants))
