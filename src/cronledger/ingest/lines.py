"""Cuts a stream of bytes into blocks of whole lines, in bounded memory."""

import codecs
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from cronledger.ingest.parts import Joiner

LONGEST_LINE = 1 << 20
#: An OTLP request is one line that holds many.
LONGEST_REQUEST = 32 << 20

_WIDE_TEXT = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, b'{\0"\0', b'\0{\0"')
_OPEN_STRING = rb'"(?:[^"\\\n]++|\\.)*+'
_SCALAR = rb'(?:%s"|-?\d[\d.eE+-]*+|null|true|false|NaN|-?Infinity)' % _OPEN_STRING
# An array with objects in it, or an object spread over lines, perhaps below a banner.
_DOCUMENT = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*+(?:[^{\n]*+\n){0,9}?"
    rb'(?:\[(?:[\s\[\]]*+%s?[\s\]]*+,)*+[\s\[]*+\{|\{[ \t\r]*+\n\s*+")' % _SCALAR
)
_BETWEEN = re.compile(rb"(?:[\s,\[\]]|\xef\xbb\xbf)*+")
_NEXT_OBJECT = re.compile(rb"(?<=\})\s*+,\s*+(?=\{)|\n(?=[{\[])")
_NOISE = re.compile(rb'(?:%s"?|[^,\n]|,(?!\s*+\{))*+' % _OPEN_STRING)
_DEEPEST = 40


class UnreadableError(Exception):
    """The bytes are no log."""


@dataclass(frozen=True)
class Block:
    first_line: int
    text: bytes


class Splitter:
    """Feed it a source's bytes as they come. It keeps back what is not yet a whole line."""

    def __init__(self, next_line: int = 1) -> None:
        self.next_line = next_line
        self._rest = b""
        self._joiner = Joiner(LONGEST_LINE * 2)
        self._is_document = None if next_line == 1 else False
        self._dropping = False
        self._scanned = 0

    @property
    def held(self) -> int | None:
        """How many of the last bytes a new Splitter must be fed again. None if none can take over here."""
        return None if self._dropping or self._joiner.is_waiting or self._is_document else len(self._rest)

    def feed(self, data: bytes, *, last: bool = False) -> list[Block]:
        if self._dropping:
            end = data.find(b"\n")
            data, self._dropping = (b"", True) if end < 0 else (data[end:], False)
        # A writer that does not append leaves a hole in a file that was truncated under it.
        unsorted = self._rest + data
        text = self._rest = unsorted.lstrip(b"\0")
        if self._is_document is None:
            if unsorted.startswith(_WIDE_TEXT):
                raise UnreadableError(
                    "it is UTF-16, as PowerShell's > writes. Save it as UTF-8 (Out-File -Encoding utf8)."
                )
            if len(text) < 1000 and not text.strip(b" \t\r\n[{" + codecs.BOM_UTF8) and not last:
                return []
            self._is_document = bool(_DOCUMENT.match(text))
        return self._objects(text, last) if self._is_document else self._lines(text, last)

    def settle(self) -> list[Block]:
        """The last line, if it lacks nothing but its newline."""
        with suppress(ValueError, RecursionError):
            if not self._is_document and not self._dropping and self._rest.endswith(b"}"):
                json.loads(self._rest[self._rest.index(b"{") :])
                line, self._rest = self._rest, b""
                return [Block(self.next_line, self._joiner.join(line))]
        return []

    def _lines(self, text: bytes, last: bool) -> list[Block]:
        end = len(text) if last else text.rfind(b"\n") + 1
        text, self._rest = text[:end], text[end:]
        if len(self._rest) > LONGEST_REQUEST:
            # Enough is kept for the parser to reject it.
            self._rest, self._dropping = self._rest[: LONGEST_LINE + 1], True
        first = self.next_line
        self.next_line += len(text) - len(text.replace(b"\n", b""))  # In half the time that count() takes.
        blocks = [Block(first, self._joiner.join(text))] if text else []
        return blocks + [Block(self.next_line, part) for part in (self._joiner.flush() if last else [])]

    def _objects(self, text: bytes, last: bool) -> list[Block]:
        """Each object becomes one line. It keeps the number of the line on which it began."""
        if LONGEST_LINE < len(text) < min(2 * self._scanned, LONGEST_REQUEST) and not last:
            return []  # Scanning one huge object again at every read would take quadratic time.
        blocks, start, counted = [], 0, 0
        while (start := _end_of(_BETWEEN, text, start)) < len(text):
            if (end := _end_of(_object(), text, start)) == start:
                if is_object := text.startswith(b"{", start):
                    end = (
                        following.start()
                        if (following := _NEXT_OBJECT.search(text, start + 1))
                        else len(text)
                    )
                else:
                    end = _end_of(_NOISE, text, start)
                if (is_object or end == len(text)) and not last and len(text) - start <= LONGEST_REQUEST:
                    break
            self.next_line += text.count(b"\n", counted, start)
            # Of an object that never ends, enough is kept for the parser to reject it.
            kept = text[start : end if end - start <= LONGEST_REQUEST else start + 2 * LONGEST_LINE]
            blocks.append(Block(self.next_line, b"".join(map(bytes.strip, kept.splitlines()))))
            counted, start = start, end
        self.next_line += text.count(b"\n", counted, start)
        self._rest, self._scanned = text[start:], len(text) - start
        return blocks


@cache
def _object() -> re.Pattern[bytes]:
    """Balanced braces. Whether what is between them is JSON is for the parser to say."""
    content = rb'[^"{}]++|%s"' % _OPEN_STRING
    pattern = rb"\{(?:%s)*+\}" % content
    for _ in range(_DEEPEST):
        pattern = rb"\{(?:%s|%s)*+\}" % (content, pattern)
    return re.compile(pattern)


def _end_of(pattern: re.Pattern[bytes], text: bytes, start: int) -> int:
    match = pattern.match(text, start)
    return match.end() if match else start
