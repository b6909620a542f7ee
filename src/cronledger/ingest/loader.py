"""Takes batches of lines through the parser and into the store."""

import re
import struct
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from cronledger.config.ingest import Ingest
from cronledger.errors import StorageError
from cronledger.ingest.advice import why_no_events
from cronledger.ingest.lines import Block
from cronledger.ingest.mending import mend
from cronledger.ingest.parser import STAMP, census, parse
from cronledger.ingest.picking import Picks, likely_keys
from cronledger.ingest.rejects import (
    UNFINISHED,
    Reject,
    keep_rejects,
    unfinished_rejects,
    why_refused,
    withdraw_rejects,
)
from cronledger.ingest.tally import MOST_TOLD, Tally
from cronledger.sqlfiles import read_sql
from cronledger.store import Row, Store
from cronledger.times import END_OF_TIME, micros, now

# A mended envelope may hold a line that needs mending in its turn.
_ROUNDS = 4
# The engine shares out work by block, and each insert makes one. It rounds its size up to a power of two.
_BYTES_AN_INSERT = 7_000_000
_SAMPLE = 1 << 18
#: The known keys that this process has met. They decide how long parsing takes, and never what comes of it.
MET_KEYS: set[str] = set()


@dataclass
class Piece:
    """One source's share of a batch."""

    source: str
    blocks: list[Block] = field(default_factory=list)
    #: When this reading of the source began to store. What it has stored since then is no earlier copy.
    since: datetime | None = None
    #: The follower that read it, if one did.
    shipper: str = ""
    tally: Tally = field(default_factory=Tally)
    rejects: list[Reject] = field(default_factory=list)
    #: The number of its last line, if that has no newline.
    open_line: int | None = None

    def take_blocks(self) -> list[Block]:
        """The piece keeps none, so that each can be let go as soon as the engine has it."""
        blocks, self.blocks = self.blocks, []
        if blocks and not blocks[-1].text.endswith(b"\n"):
            self.open_line = blocks[-1].first_line + blocks[-1].text.count(b"\n")
        return blocks


class Loader:
    """Uses temporary tables, so it needs its session to itself while it loads."""

    def __init__(self, store: Store, settings: Ingest) -> None:
        self._store, self._settings = store, settings

    def load(self, pieces: Sequence[Piece], await_turn: Callable[[], None] = lambda: None) -> None:
        """Store what is new, and fill in each piece's tally. All is on disk when this returns."""
        readable: list[Row] = []
        finished = [
            reject
            for reject in unfinished_rejects(self._store)
            if any(reject.begins_a_line_of(piece.source, piece.blocks) for piece in pieces)
        ]
        blocks = deque(
            (number, block) for number, piece in enumerate(pieces, 1) for block in piece.take_blocks()
        )
        self._store.execute(read_sql("ingest/lines"))
        for turn in range(_ROUNDS):
            if not blocks:
                break
            outcomes = self._parsed(blocks, turn)
            readable += [row for row in outcomes if row["readable"]]
            for row in outcomes:
                mended = self._settle(pieces[row["piece"] - 1], row, may_mend=turn < _ROUNDS - 1)
                blocks += [(row["piece"], block) for block in mended]
        await_turn()
        if readable:
            self._store_new(pieces, readable)
        rejects = [reject for piece in pieces for reject in piece.rejects]
        keep_rejects(self._store, rejects)
        withdraw_rejects(self._store, finished, rejects)
        for table in ("ingest_lines", "ingest_repeats"):
            self._store.execute(f"DROP TEMPORARY TABLE IF EXISTS {table}")

    def why_no_events(self, source: str, sample: bytes) -> list[str]:
        return why_no_events(source, sample, self._settings).split("\n")

    def report(self, shipper: str, read_through: datetime) -> None:
        report_progress(self._store, shipper, read_through)

    def may_recover(self, error: StorageError) -> bool:
        return True

    def _parsed(self, blocks: deque[tuple[int, Block]], turn: int) -> list[Row]:
        self._store.execute(
            "CREATE OR REPLACE TEMPORARY TABLE ingest_chunks (piece UInt32, first_line UInt64, text String)"
            " ENGINE = Memory"
        )
        is_small = sum(len(block.text) for _, block in blocks) <= _SAMPLE
        whole = b"\n".join(block.text.removesuffix(b"\n") for _, block in blocks) if is_small else None
        MET_KEYS.update(likely_keys(whole or blocks[0][1].text[:_SAMPLE]))
        for rows in _row_binary(blocks):
            self._store.insert_formatted("ingest_chunks", rows, "RowBinary")
        needs = census(self._store, whole)
        while True:
            picks = Picks(self._settings, MET_KEYS.copy())
            self._store.add("ingest_lines", parse(self._settings, needs, picks), round=turn)
            outcomes = self._store.rows(read_sql("ingest/outcomes"), round=turn)
            if not (surprises := [number for row in outcomes for number in row["surprises"]]):
                break
            MET_KEYS.update(picks.keys_numbered(surprises))
            self._store.execute(f"ALTER TABLE ingest_lines DELETE WHERE intDiv(id, 0x100000000) = {turn}")
        self._store.execute("DROP TEMPORARY TABLE ingest_chunks")
        return outcomes

    def _settle(self, piece: Piece, row: Row, may_mend: bool) -> list[Block]:
        """Count a piece's outcomes, reject what is beyond repair, and return what has been mended."""
        tally, mended = piece.tally, []
        tally.stored += row["readable"]
        tally.skipped += row["skipped"]
        tally.events += row["events"]
        tally.bad_slots += row["bad_slots"]
        tally.zoneless += 0 if self._settings.timezone else row["zoneless"]
        for position, outcome, text, envelope_time, time in sorted(row["refusals"]):
            stamp = f"{envelope_time} " if envelope_time and re.fullmatch(STAMP, envelope_time) else ""
            try:
                if outcome != "unread" or not may_mend:
                    raise ValueError(why_refused(outcome, time or envelope_time, self._settings))
                mended += [Block(position, f"{stamp}{line}".encode()) for line in mend(text)]
            except ValueError as error:
                is_unfinished = position == piece.open_line and str(error).startswith("broken JSON")
                reason = f"{error}{UNFINISHED if is_unfinished else ''}"
                piece.rejects.append(Reject.of(piece.source, position, reason, stamp + text))
        tally.rejected = len(piece.rejects)
        tally.rejections = [reject.describe() for reject in piece.rejects[:MOST_TOLD]]
        return mended

    def _store_new(self, pieces: Sequence[Piece], readable: list[Row]) -> None:
        sources = [piece.source for piece in pieces]
        batch = {
            "sources": sources,
            "since": [micros(piece.since or END_OF_TIME) for piece in pieces],
            "first": min(row["first"] for row in readable),
            "last": max(row["last"] for row in readable),
        }
        may_repeat = len(pieces) > 1 or self._store.value(read_sql("ingest/neighbours"), **batch)
        none = "SELECT 0 AS piece, [0] AS ids LIMIT 0"
        self._store.keep("ingest_repeats", read_sql("ingest/repeats") if may_repeat else none, **batch)
        [found] = self._store.rows(
            "SELECT groupArray((piece, length(ids))) AS repeats, now64(6, 'UTC') AS now FROM ingest_repeats"
        )
        for number, repeats in found["repeats"]:
            pieces[number - 1].tally.add(Tally(stored=-repeats, already_stored=repeats))
        if any(piece.tally.stored for piece in pieces):
            shippers = [piece.shipper for piece in pieces]
            self._store.execute(read_sql("ingest/store"), sources=sources, shippers=shippers)
        namesakes = Counter(sources)
        for piece in pieces:
            # What a namesake has just stored must not pass for this reading's own.
            if piece.since is None and namesakes[piece.source] == 1:
                piece.since = found["now"]


def report_progress(store: Store, shipper: str, read_through: datetime) -> None:
    """Record that all that a follower's files held at that time is stored."""
    report = {"shipper": shipper, "read_through": read_through, "reported_at": now()}
    store.insert("shipper_reports", [report])


def _row_binary(blocks: deque[tuple[int, Block]]) -> Iterator[list[bytes]]:
    """Takes the blocks, as rows of ingest_chunks, an insert's worth at a time. Their text is not copied."""
    rows, size = [], 0
    while blocks:
        piece, block = blocks.popleft()
        head, length = bytearray(struct.pack("<IQ", piece, block.first_line)), len(block.text)
        while length > 0x7F:
            head.append(length & 0x7F | 0x80)
            length >>= 7
        rows += [bytes((*head, length)), block.text]
        if (size := size + len(block.text)) >= _BYTES_AN_INSERT:
            yield rows
            rows, size = [], 0
    if rows:
        yield rows
