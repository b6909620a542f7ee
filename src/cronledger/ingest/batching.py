"""Cuts sources into batches, and keeps their sinks busy."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import datetime
from itertools import cycle
from typing import Protocol

from cronledger.ingest.files import failure
from cronledger.ingest.lines import Block, UnreadableError
from cronledger.ingest.loader import Piece
from cronledger.ingest.tally import Tally

# The engine needs about ten times a batch's size in memory, and larger batches are hardly quicker.
BATCH_BYTES = 20 << 20
BATCH_LINES = 200_000
BATCH_SOURCES = 500
_SAMPLE = 1 << 16


class Sink(Protocol):
    """Where batches go: the store, or a server."""

    def load(self, pieces: Sequence[Piece], await_turn: Callable[[], None] = ...) -> None:
        """Call `await_turn` after preparing the pieces, and before looking at or changing what is stored."""

    def why_no_events(self, source: str, sample: bytes) -> list[str]: ...


@dataclass
class Source:
    name: str
    blocks: Iterable[Block]
    shipper: str = ""
    tally: Tally = field(default_factory=Tally)
    since: datetime | None = None
    sample: bytes = b""


@dataclass
class _Batch:
    shares: list[tuple[Source, Piece]] = field(default_factory=list)
    #: The sources that end in this batch.
    ended: list[Source] = field(default_factory=list)
    size: int = 0
    lines: int = 0

    def begin(self, source: Source) -> Piece:
        self.shares.append((source, piece := Piece(source.name, shipper=source.shipper)))
        return piece


def shipped(sinks: Sequence[Sink], sources: Iterable[Source]) -> Iterator[Source]:
    """Each source, once all of it is stored. Batches are prepared side by side, and stored in order."""
    running: deque[Future[list[Source]]] = deque()
    with ThreadPoolExecutor(len(sinks)) as pool:
        for batch, sink in zip(_batches(sources), cycle(sinks)):
            running.append(pool.submit(_load, sink, batch, running[-1] if running else None))
            if len(running) == len(sinks):  # The next batch is not read, and held, before it has a sink.
                yield from running.popleft().result()
        for future in running:
            yield from future.result()


def _load(sink: Sink, batch: _Batch, previous: Future[list[Source]] | None) -> list[Source]:
    def await_turn() -> None:
        if previous:
            previous.result()
        for source, piece in batch.shares:
            piece.since = source.since

    sink.load([piece for _, piece in batch.shares], await_turn)
    for source, piece in batch.shares:
        source.tally.add(piece.tally)
        source.since = piece.since
    return batch.ended


def _batches(sources: Iterable[Source]) -> Iterator[_Batch]:
    """Small sources share a batch, and large ones take several."""
    batch = _Batch()
    for source in sources:
        if len(batch.shares) >= BATCH_SOURCES:
            yield batch
            batch = _Batch()
        piece, line = batch.begin(source), 1
        for block in _until_fault(source):
            if batch.size >= BATCH_BYTES or batch.lines >= BATCH_LINES:
                yield batch
                batch = _Batch()
                piece = batch.begin(source)
            piece.blocks.append(block)
            batch.size += len(block.text)
            batch.lines += max(block.first_line - line, 1)
            line = block.first_line
            if len(source.sample) < _SAMPLE:
                source.sample += block.text[:_SAMPLE] + b"\n"
        batch.ended.append(source)
    yield batch


def _until_fault(source: Source) -> Iterator[Block]:
    try:
        yield from source.blocks
    except (OSError, UnreadableError) as error:
        source.tally.failures.append(failure(source.name, error))
