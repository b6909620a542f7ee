"""`ship --follow`: read, store, then move the checkpoints, again and again."""

import os
import socket
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from threading import Event
from typing import Protocol

from cronledger import times
from cronledger.config import Config
from cronledger.errors import ConfigError, StorageError
from cronledger.ingest.batching import BATCH_SOURCES, Sink
from cronledger.ingest.files import STDIN, failure, source_name
from cronledger.ingest.lines import Block, UnreadableError
from cronledger.ingest.loader import Piece
from cronledger.ingest.marks import Marks
from cronledger.ingest.rotation import Identity, find_files
from cronledger.ingest.tails import Pipe, Tail
from cronledger.ingest.tally import Tally
from cronledger.text import plural

POLL_SECONDS = 0.4
REPORT_SECONDS = 10
_LONGEST_BACK_OFF_SECONDS = 15
_MOST_OPEN_FILES = 200
# Small enough that a backlog in one file does not hold up the fresh lines of another.
_BATCH_BYTES = 16 << 20
_BYTES_A_FILE = 8 << 20


class ReportingSink(Sink, Protocol):
    def report(self, shipper: str, read_through: datetime) -> None: ...

    def may_recover(self, error: StorageError) -> bool: ...


def default_name(patterns: Sequence[str]) -> str:
    """The host and what it follows: the same after a restart, and different for another follower."""
    paths = sorted({path if path == STDIN else os.path.abspath(path) for path in patterns})  # noqa: PTH100
    more = f" and {plural(len(paths) - 3, 'other')}" if paths[3:] else ""
    return f"{socket.gethostname()}:{','.join(map(source_name, paths[:3]))}{more}"


def report_seconds_for(config: Config) -> float:
    """Often enough that no job takes a healthy follower for a silent one."""
    try:
        return min([REPORT_SECONDS, *(job.stale_after.total_seconds() / 4 for job in config.jobs.values())])
    except ConfigError:  # A worker's host need not have the variables that the jobs name.
        return REPORT_SECONDS


class Follower:
    def __init__(
        self,
        sink: ReportingSink,
        patterns: Sequence[str],
        marks: Marks,
        tell: Callable[[str], None],
        report_seconds: float = REPORT_SECONDS,
    ) -> None:
        self.total = Tally()
        self.report_seconds = report_seconds
        self._sink, self._marks, self._name, self._tell = sink, marks, marks.shipper, tell
        self._patterns = [pattern for pattern in patterns if pattern != STDIN]
        self._pipe = Pipe() if STDIN in patterns else None
        self._tails: dict[Identity, Tail] = {}
        self._unstored: list[tuple[Tail | Pipe, list[Block]]] = []
        self._is_idle = False
        self._read_through = self._last_caught_up = self._reported = times.EPOCH
        self._reported_at = time.monotonic()
        self._told: set[str] = set()

    def run(self, stop: Event) -> None:
        """Until `stop` is set or stdin ends. While the store is down it holds one batch and waits."""
        failures = 0
        while True:
            try:
                pause = POLL_SECONDS if self.step() else 0
            except StorageError as error:
                if stop.is_set() or not self._sink.may_recover(error):
                    raise
                wait = min(POLL_SECONDS * 2 ** min(failures, 10), _LONGEST_BACK_OFF_SECONDS)
                wait, failures = max(wait, getattr(error, "retry_after", 0)), failures + 1
                self._tell(f"Trying again in {wait:.1f}s: {error}")
                stop.wait(wait)
                continue
            if failures:
                self._tell("Shipping again.")
            failures = 0
            if (self._pipe and self._pipe.ended and not self._patterns) or stop.wait(pause):
                return

    def close(self) -> None:
        for tail in self._tails.values():
            tail.close()

    def step(self) -> bool:
        """Store one batch, and say whether there is time for a pause."""
        if not self._unstored:
            started = times.now()
            self._is_idle, is_complete = self._read()
            if self._is_idle and is_complete:
                # One look behind: a rotation during a look can hide lines until the next.
                self._read_through, self._last_caught_up = self._last_caught_up, started
        if self._unstored:
            self._store()
        self._save_marks()
        self._report()
        return self._is_idle

    def _read(self) -> tuple[bool, bool]:
        """Fill the batch. Says whether it reached the end of what could be read, and whether all could."""
        errors: list[OSError] = []
        self._discover(errors)
        room, is_idle = _BATCH_BYTES, True
        if self._pipe and (blocks := self._pipe.read(_BYTES_A_FILE)):
            self._unstored.append((self._pipe, blocks))
            is_idle = self._pipe.at_end
        for identity, tail in list(self._tails.items()):
            if room <= 0 or len(self._unstored) >= BATCH_SOURCES:
                is_idle = False
                break
            try:
                blocks = tail.read(self._marks.known, _BYTES_A_FILE)
            except (OSError, UnreadableError) as error:
                # The next look starts afresh, from the file's mark.
                self._tails.pop(identity).close()
                errors += [error] if isinstance(error, OSError) else []
                if not isinstance(error, FileNotFoundError):
                    self._tell_once(failure(tail.source, error))
                continue
            is_idle &= tail.at_end
            if blocks:
                self._unstored.append((tail, blocks))
                room -= sum(len(block.text) for block in blocks)
                self._tails[identity] = self._tails.pop(identity)  # To the back of the queue.
        for tail in [tail for tail in self._tails.values() if tail.is_open][:-_MOST_OPEN_FILES]:
            tail.close()
        return is_idle, not errors

    def _discover(self, errors: list[OSError]) -> None:
        found = find_files(self._patterns, self._marks.began, errors.append)
        for error in errors:
            self._tell_once(failure(error.filename, error))
        if self._patterns and not found and not self._tails:
            self._tell_once(f"Waiting for {', '.join(self._patterns)}: nothing is there yet.")
        for identity, path in found.items():
            self._tails.setdefault(identity, Tail(path, identity)).path = path
        for identity in self._tails.keys() - found.keys():
            if self._tails[identity].is_spent():
                tail = self._tails.pop(identity)
                self._unstored += [(tail, blocks)] if (blocks := tail.finish()) else []

    def _store(self) -> None:
        pieces = [Piece(reader.source, blocks, reader.since, self._name) for reader, blocks in self._unstored]
        # Should this fail, some of the batch may be stored all the same, and must then count as a copy.
        for reader, _ in self._unstored:
            reader.since = None
        self._sink.load(pieces)
        batch = Tally()
        for (reader, _), piece in zip(self._unstored, pieces, strict=True):
            reader.since = piece.since
            batch.add(piece.tally)
        # Rejects are told as they come, and anything else only the first time.
        news = replace(
            batch,
            zoneless=batch.zoneless * (not self.total.zoneless),
            bad_slots=batch.bad_slots * (not self.total.bad_slots),
        )
        if not (batch.events or self.total.events or self.total.skipped or self.total.stored):
            news.advice = self._sink.why_no_events(pieces[0].source, self._unstored[0][1][0].text)
        for note in news.notes():
            self._tell(note)
        self.total.add(batch)
        self._unstored = []

    def _save_marks(self) -> None:
        if outdated := [mark for tail in self._tails.values() for mark in tail.take_outdated()]:
            try:
                self._marks.save(
                    filter(None, (tail.mark for tail in self._tails.values())), filter(None, outdated)
                )
            except OSError as error:
                self._tell_once(
                    f"cannot save checkpoints ({error.strerror}): a restart will read the files again."
                )

    def _report(self) -> None:
        """At once on first catching up, then at intervals, even while behind: that shows it is alive."""
        is_first = self._reported == times.EPOCH < self._read_through
        if is_first or time.monotonic() - self._reported_at >= self.report_seconds:
            self._sink.report(self._name, self._read_through)
            self._reported, self._reported_at = self._read_through, time.monotonic()

    def _tell_once(self, note: str) -> None:
        if note not in self._told:
            self._told.add(note)
            self._tell(note)
