"""Keeps the writes to disk that the embedded engine lets fail in silence from costing a row.

Unlike a ClickHouse server, it only counts them, and commits the cut-off part as if it were whole. That
happens when the disk fills in the middle of an insert or a merge, over a quota, and on an I/O error.
A broken merge can be undone while its sources exist, so the engine deletes none unasked (see engine.xml).
"""

import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from math import inf
from pathlib import Path
from typing import Any

from cronledger.errors import StorageError

#: Until a broken merge is noticed, reading its part fails.
LOOK_SECONDS = 0.2
SWEEP_SECONDS = 5
#: A sweep cancels merges, so it waits for a gap between them. After this long, it cancels one that is young.
OVERDUE_SECONDS, YOUNG_SECONDS = 30, 1
#: How long merges rest after a failure.
REST_SECONDS = 20
#: No partition has this id, so no row is dropped. But any DROP deletes the replaced parts that nothing reads.
SWEEP = "ALTER TABLE {} DROP PARTITION ID 'none'"
_SWEEPS = re.compile(SWEEP.format("(.+)"))
_STARTS = re.compile("SYSTEM START MERGES")
_WRITES = re.compile(r"(?:\s|--.*\n)*(INSERT|ALTER|DELETE|OPTIMIZE)\b", re.IGNORECASE)
_FAILURES = "SELECT sum(value) FROM system.events WHERE event = 'WriteBufferFromFileDescriptorWriteFailed'"
_TABLES = """
SELECT format('`{}`.`{}`', database, name) FROM system.tables WHERE engine LIKE '%MergeTree'
UNION ALL SELECT format('`{}`.`{}`', database, table) FROM system.detached_tables WHERE NOT is_permanently
"""
_LITTERED = "SELECT DISTINCT format('`{}`.`{}`', database, table) FROM system.parts WHERE NOT active"
_MERGING = "SELECT concat('`', database, '`.`', table, '`') FROM system.merges WHERE elapsed >= {age}"


class Guard:
    def __init__(self, handle: Any, folder: Path) -> None:
        self._handle, self._folder = handle, folder
        self.has_seen_writes = False
        self._lock, self._closing = threading.RLock(), threading.Event()
        self._mended, self._merges_resume = int(self._ask(_FAILURES)), inf
        self._watching = threading.Thread(target=self._watch_merges, name="cronledger-guard", daemon=True)
        self._watching.start()

    def close(self) -> None:
        self._closing.set()
        self._watching.join()
        self._handle.close()

    @contextmanager
    def confirming(self, sql: str) -> Iterator[None]:
        """Raises StorageError if the statement writes, and any write has failed meanwhile."""
        before, sweep = self._mended, _SWEEPS.match(sql)
        turn = self._lock if _STARTS.match(sql) else nullcontext()  # Not in the middle of a sweep.
        if is_write := _WRITES.match(sql):
            self.has_seen_writes = True
        with turn, self._between_merges(sweep[1]) if sweep else nullcontext():
            yield
        if is_write and self.mend() != before:
            raise self._failure("Is its disk full, or over a quota?")

    def mend(self) -> int:
        """Returns how many writes have failed.

        Loading a table sets its broken parts aside, and brings back those that they were merged from.
        """
        with self._lock:
            if (failures := int(self._ask(_FAILURES))) != self._mended:
                for table in self._ask(_TABLES).splitlines():
                    self._ask(f"DETACH TABLE IF EXISTS {table} SYNC")
                    self._ask(f"ATTACH TABLE {table}")
                    self._ask(f"SYSTEM STOP MERGES {table}")
                self._mended, self._merges_resume = failures, time.monotonic() + REST_SECONDS
            return failures

    @contextmanager
    def _between_merges(self, table: str) -> Iterator[None]:
        """Every merge of the table that has ended is whole, and no other can end."""
        with self._lock:
            try:
                self._ask(f"SYSTEM STOP MERGES {table}")
                while self._is_merging(table):
                    time.sleep(0.01)
                self.mend()
                yield
            finally:
                if self._merges_resume == inf:
                    self._ask(f"SYSTEM START MERGES {table}")

    def _watch_merges(self) -> None:
        next_sweep = time.monotonic() + SWEEP_SECONDS
        while not self._closing.wait(LOOK_SECONDS):
            with suppress(StorageError), self._lock:  # The next write tries again, and tells.
                self.mend()
                if (now := time.monotonic()) > self._merges_resume:
                    self._ask("SYSTEM START MERGES")
                    self._merges_resume = inf
                if now > next_sweep and self._sweep(is_overdue=now > next_sweep + OVERDUE_SECONDS):
                    next_sweep = now + SWEEP_SECONDS

    def _sweep(self, *, is_overdue: bool) -> bool:
        """False if a table has to wait."""
        is_done = True
        for table in self._ask(_LITTERED).splitlines():
            if self._is_merging(table, YOUNG_SECONDS if is_overdue else 0):
                is_done = False
            else:
                with self._between_merges(table):
                    self._ask(SWEEP.format(table))
        return is_done

    def _is_merging(self, table: str, for_seconds: float = 0) -> bool:
        return table in self._ask(_MERGING.format(age=for_seconds)).splitlines()

    def _ask(self, sql: str) -> str:
        try:
            return str(self._handle.query(sql, "TabSeparatedRaw").data())
        except RuntimeError as error:
            raise self._failure(" ".join(str(error).split())[:600]) from error

    def _failure(self, detail: str) -> StorageError:
        return StorageError(f"the store at {self._folder} could not write to disk. {detail}")
