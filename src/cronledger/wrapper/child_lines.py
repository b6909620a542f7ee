"""Joins the command's own JSON lines to the run."""

import json
import re
import threading
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from cronledger import times
from cronledger.config.ingest import Ingest
from cronledger.redaction import redact
from cronledger.worker.ids import IDS, Fields, present
from cronledger.wrapper.journal import Journal
from cronledger.wrapper.relay import LONGEST_LINE_BYTES

if TYPE_CHECKING:
    from cronledger.wrapper.log_line import LogLine

#: For each attempt. A command may write a whole export as JSON lines. Events have no limit.
MOST_CONTEXT_LINES = 10_000
MOST_CONTEXT_BYTES = 8 * 2**20
LONGEST_LENT = 4000

_OBJECT = re.compile(rb"^(?:\xef\xbb\xbf)?[ \t]*(\{.*\})[ \t]*$", re.MULTILINE)
_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)


class ChildLines:
    """One attempt's lines.

    The attempt's start and end are the wrapper's to log. Were the command's own kept as events, a success
    logged before a crash would stand, since nothing undoes a success. They become context, and lend their
    count or error to the wrapper's.
    """

    def __init__(self, ids: Fields, settings: Ingest, journal: Journal) -> None:
        #: The error's fields, if the last thing that the command said of its run is that it failed.
        self.failure: Fields | None = None
        self.count: Any = None
        self._ids, self._settings, self._journal = ids, settings, journal
        self._start = journal.now()
        self._context_lines = self._context_bytes = 0
        self._full = False
        self._lock = threading.Lock()

    def read(self, lines: bytes) -> None:
        if b"{" not in lines or (self._full and not self._may_hold_event(lines)):
            return
        with self._lock:
            for text in _OBJECT.findall(lines.replace(b"\r", b"\n")):
                if len(text) <= LONGEST_LINE_BYTES and (not self._full or self._may_hold_event(text)):
                    # Whatever a line provokes, the relay must go on, or the job would block on its output.
                    with suppress(Exception):
                        self._join(_DECODER.decode(text.decode(errors="replace")), len(text))

    @cached_property
    def _event_names(self) -> dict[str, str]:
        # Imported late, as is LogLine: most commands log no JSON, and need not wait for the parser's modules.
        from cronledger.ingest.vocabulary import event_names

        return event_names(self._settings)

    def _may_hold_event(self, text: bytes) -> bool:
        lowered = text.decode(errors="replace").lower()
        return any(name in lowered for name in self._event_names)

    def _join(self, fields: Fields, size: int) -> None:
        from cronledger.wrapper.log_line import LogLine

        line = LogLine(fields, self._settings)
        event = next(
            filter(None, (self._event_names.get(str(name).strip().lower()) for name in line.values("event"))),
            None,
        )
        if event is None and not self._has_room_for(size):
            return
        now = self._journal.now()
        line.fields["occurred_at"] = times.iso(line.time_between(self._start, now) or now)
        of_another_job = line.first("job") not in (None, self._ids["job"]) and (event or line.first("run_id"))
        if not of_another_job:
            self._adopt(line, event)
        self._journal.add(line.fields)

    def _adopt(self, line: "LogLine", event: str | None) -> None:
        ids, tenant = self._ids, line.first("tenant")
        if tenant is not None and str(tenant) != ids.get("tenant"):
            # One tenant's part of the run: it starts, ends and may be retried by itself.
            own = str(line.first("attempt"))
            ids = ids | {"tenant": tenant, "attempt": max(ids["attempt"], int(own) if own.isdecimal() else 0)}
        elif event in ("run_started", "run_succeeded", "run_failed"):
            error = {name: _lent(line.first(name)) for name in ("error_code", "error_type", "error_message")}
            self.failure = present(error) if event == "run_failed" else None
            self.count = _lent(line.first("count")) if event == "run_succeeded" else None
            line.make_context(self._event_names)
        for name in IDS:
            line.replace(name, ids.get(name))

    def _has_room_for(self, size: int) -> bool:
        self._context_lines += 1
        self._context_bytes += size
        if not self._full and (
            self._context_lines > MOST_CONTEXT_LINES or self._context_bytes > MOST_CONTEXT_BYTES
        ):
            self._full = True
            note = "The command logged more than a timeline keeps. From here on only its events are kept."
            self._journal.add({"occurred_at": times.iso(self._journal.now()), **self._ids, "message": note})
        return not self._full


def _lent(value: Any) -> Any:
    """Flat and short, or the store could reject the attempt's end for it."""
    if isinstance(value, dict | list):
        value = json.dumps(value, separators=(",", ":"))
    return redact(value)[:LONGEST_LENT] if isinstance(value, str) else value
