"""Sends batches to a `serve`, redacted first. Nothing here loads the engine."""

import json
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any
from urllib.parse import urlencode

from cronledger.batches import in_batches
from cronledger.config import Config
from cronledger.errors import StorageError
from cronledger.ingest.loader import Piece
from cronledger.ingest.mending import as_line
from cronledger.ingest.parser import ENVELOPE_MARKS
from cronledger.ingest.tally import Tally
from cronledger.redaction import may_hold_secret, redact
from cronledger.sender import RetryLater, Sender, sender_for
from cronledger.times import iso

_BACK_OFF_SECONDS = (1, 2, 4)
_MESSAGE_AS_BYTES = ('"MESSAGE":[', '"MESSAGE" : [', '"MESSAGE": [')


class Remote:
    """A follower's name and progress travel in the query, as `shipper` and `read_through`."""

    def __init__(self, url: str, config: Config) -> None:
        self._url, self._config = url, config
        self.location = self._sender().location

    def load(self, pieces: Sequence[Piece], await_turn: Callable[[], None] = lambda: None) -> None:
        for piece in pieces:
            blocks = ((block.text.endswith(b"\n"), _redacted(block.text)) for block in piece.blocks)
            for are_ended, data in in_batches(blocks):
                await_turn()
                # The server is left to see that a last line may be half written.
                piece.tally.add(Tally(**self._send(data if are_ended[-1] else data[:-1], piece)))

    def why_no_events(self, source: str, sample: bytes) -> list[str]:
        """Only the server knows its mappings."""
        return []

    def report(self, shipper: str, read_through: datetime) -> None:
        self._sender(shipper=shipper, read_through=iso(read_through)).send(b"", shipper)

    def may_recover(self, error: StorageError) -> bool:
        return isinstance(error, RetryLater)

    def _send(self, data: bytes, piece: Piece) -> dict[str, Any]:
        if piece.shipper:  # A follower tries again by itself, for ever.
            return self._sender(shipper=piece.shipper).send(data, piece.source)
        for wait in _BACK_OFF_SECONDS:
            try:
                return self._sender().send(data, piece.source)
            except RetryLater as error:
                time.sleep(max(error.retry_after, wait))
        return self._sender().send(data, piece.source)

    def _sender(self, **query: str) -> Sender:
        joint = "&" if "?" in self._url else "?"
        return sender_for(self._url.strip() + (joint + urlencode(query) if query else ""), self._config)


def _redacted(data: bytes) -> bytes:
    text = data.decode(errors="replace")
    if _needs_care(text):
        data = "\n".join(
            _redacted_line(line) if _needs_care(line) else line for line in text.split("\n")
        ).encode()
    return data if data.endswith(b"\n") else data + b"\n"


def _needs_care(text: str) -> bool:
    return may_hold_secret(text) or any(mark in text for mark in _MESSAGE_AS_BYTES)


def _redacted_line(line: str) -> str:
    """An envelope's payload is redacted by itself, so that it stays valid JSON too."""
    if any(mark in line for mark in ENVELOPE_MARKS):
        with suppress(ValueError, TypeError, AttributeError, RecursionError):
            envelope, payloads = json.loads(line), {}
            for key in ("log", "MESSAGE", "message"):
                if isinstance(payload := envelope.get(key), str | list):
                    text = payload if isinstance(payload, str) else bytes(payload).decode(errors="replace")
                    payloads[key], envelope[key] = redact(text), ""
            return as_line(json.loads(redact(as_line(envelope))) | payloads)
    return redact(line)
