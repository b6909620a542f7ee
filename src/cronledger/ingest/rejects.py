"""The lines that could not be read, and why."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

from cronledger.config.ingest import Ingest
from cronledger.ingest.lines import Block
from cronledger.ingest.mending import TOO_LONG
from cronledger.ingest.parser import LOCAL_TIME, STAMP
from cronledger.redaction import MASK, redact_part
from cronledger.sqlfiles import read_sql
from cronledger.store import Store

_KEPT_OF_A_LONG_LINE = 4096
#: Each reading of these has other lines.
_STREAMS = ("stdin", "http")
#: Ends the reason of a broken last line that has no newline.
UNFINISHED = " (it may be half written: shipping the whole line takes it off this list)"


@dataclass(frozen=True)
class Reject:
    source: str
    position: int
    reason: str
    line: str

    @classmethod
    def of(cls, source: str, position: int, reason: str, line: str) -> "Reject":
        return cls(
            source, position, reason, redact_part(line[:_KEPT_OF_A_LONG_LINE] if reason == TOO_LONG else line)
        )

    def describe(self) -> str:
        return f"{self.source}:{self.position}: {self.reason}"

    def begins_a_line_of(self, source: str, blocks: Sequence[Block]) -> bool:
        """Whether its text is there, in the same place of the same file, rotated since or not."""
        if self.source in _STREAMS or not re.fullmatch(rf"{re.escape(self.source)}(?:[._-]\d.*)?", source):
            return False
        start = re.split(f'"?{re.escape(MASK)}|\ufffd', re.sub(f"^{STAMP} ", "", self.line))[0].encode()
        before = bisect_left(blocks, self.position, key=lambda block: block.first_line)
        after = bisect_right(blocks, self.position, key=lambda block: block.first_line)
        return any(
            start in b"".join(block.text.split(b"\n")[self.position - block.first_line :][:1])
            for block in blocks[max(before - 1, 0) : after]
            if start in block.text
        )


def unfinished_rejects(store: Store) -> list[Reject]:
    return [Reject(**row) for row in store.rows(read_sql("ingest/unfinished"), unfinished=UNFINISHED)]


def withdraw_rejects(store: Store, tried: Sequence[Reject], refused: Sequence[Reject]) -> None:
    """Take off the list those that were read again, and not refused again."""
    still = {(reject.position, reject.line) for reject in refused}
    keep_rejects(store, [old for old in tried if (old.position, old.line) not in still], mended=True)


def keep_rejects(store: Store, rejects: Sequence[Reject], *, mended: bool = False) -> None:
    store.insert("rejects", [vars(reject) | {"mended": mended} for reject in rejects], insert_deduplicate=0)


def why_refused(outcome: str, time: str, settings: Ingest) -> str:
    """Put into words an outcome of sql/ingest/parse."""
    if outcome == "unread":
        return "the store cannot parse this JSON"
    if outcome == "no_job":
        return 'no job: log its name as `job`, or name its key under [ingest.fields] job = "..."'
    if not time:
        return 'no time: log one as `time`, or name its key under [ingest.fields] occurred_at = "..."'
    quoted = repr(time[:40])
    if re.match(r"\d\d?[-/.]\d\d?[-/.]\d\d", time):
        return f"the time {quoted} is ambiguous (day or month first?): log ISO 8601"
    if re.fullmatch(r"-?[\d.]+(e[+-]?\d+)?|(?!20)\d{4}-.*", time):
        return f"the time {quoted} is not between the years 2000 and 2100"
    if settings.timezone and re.match(LOCAL_TIME, time):
        return f"the time {quoted} occurs twice or never in {settings.timezone}: log it with its offset"
    return f"the time {quoted} is no valid date and time: log ISO 8601, such as 2026-08-12T02:01:00Z"
