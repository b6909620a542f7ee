"""Text as people are shown it: harmless on a terminal, and short."""

import re

# Control characters, line separators, lone surrogates and the overrides that reorder text on screen.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """One line, with whatever a terminal would act on spelled as an escape."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def is_utf8(text: str) -> bool:
    """Python gives the bytes of an argument or a variable that are not UTF-8 as lone surrogates."""
    return not re.search("[\ud800-\udfff]", text)


def quoted(text: str) -> str:
    """For an error that repeats what was given, however long that is."""
    return repr(text if len(text) <= 80 else f"{text[:77]}...")


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
