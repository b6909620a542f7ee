"""Gets what arrives onto disk, many requests at a time, and says when it cannot.

A batch waits for the store's commit, because its sender wants counts. A ping waits only for the spool, which
is far quicker. Every reader and the monitor empty the spool before they judge, so none misses a ping.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from typing import Generic, TypeVar

from cronledger import ingest, spool
from cronledger.server.catalog import Catalog
from cronledger.server.refusal import RefusalError, as_refusal
from cronledger.server.workers import Workers
from cronledger.store import Store
from cronledger.store.holder import SuspendedError

Item = TypeVar("Item")
Result = TypeVar("Result")

REST_SECONDS = 1.0
#: Pings are refused while more than this waits in the spool, or the store has not kept up for this long.
MOST_SPOOLED_BYTES, LONGEST_BEHIND_SECONDS = 64 << 20, 60


@dataclass(frozen=True)
class Batch:
    data: bytes
    source: str
    shipper: str = ""
    read_through: datetime | None = None


class GroupCommit(Generic[Item, Result]):
    """What arrives during one commit goes into the next."""

    def __init__(self, commit: Callable[[list[Item]], Awaitable[Sequence[Result]]]) -> None:
        self._commit = commit
        self._waiting: list[tuple[Item, asyncio.Future[Result]]] = []
        self._working: asyncio.Task[None] | None = None

    def add(self, item: Item) -> "asyncio.Future[Result]":
        answer: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._waiting.append((item, answer))
        if not self._working:
            self._working = asyncio.create_task(self._work())
        return answer

    async def _work(self) -> None:
        while self._waiting:
            group, self._waiting = self._waiting, []
            try:
                results = await self._commit([item for item, _ in group])
            except Exception as error:
                refusal = as_refusal(error)
                for _, answer in group:
                    if not answer.cancelled():
                        answer.set_exception(refusal)
            else:
                for (_, answer), result in zip(group, results, strict=True):
                    if not answer.cancelled():
                        answer.set_result(result)
        self._working = None


class Intake:
    """Reading has other threads and sessions, so no question can hold this up."""

    def __init__(self, store: Store, catalog: Catalog) -> None:
        self._catalog = catalog
        self._spool = spool.Spool(catalog.config.storage.path, source=spool.PINGS)
        self._loading, self._draining = Workers(store, 1), Workers(store, 1)
        self._spooling = ThreadPoolExecutor(1)
        self.batches = GroupCommit(self._load)
        self.pings = GroupCommit(self._put)
        self.spooled_bytes = 0
        self._drained_at: float | None = time.monotonic()
        self._is_owner_suspended = False

    @property
    def is_up(self) -> bool:
        return self._drained_at is not None and time.monotonic() < self._drained_at + LONGEST_BEHIND_SECONDS

    def refuse_if_down(self) -> None:
        if not self.is_up:
            raise RefusalError(503, "the store is unavailable, or behind.")

    def refuse_if_behind(self) -> None:
        """Few clients repeat a ping, so the spool takes them even while the store's owner is suspended."""
        if not self._is_owner_suspended:
            self.refuse_if_down()
        if self.spooled_bytes > MOST_SPOOLED_BYTES:
            raise RefusalError(503, "too many pings wait for the store.")

    async def keep_up(self) -> None:
        """Empty the spool and follow the config, for as long as the server runs."""
        with closing(self._loading), closing(self._draining), self._spooling:
            while True:
                await asyncio.sleep(REST_SECONDS)
                spooled = self.spooled_bytes
                try:
                    await self._draining.run(self._catch_up)
                except Exception as error:
                    if self._drained_at is not None:
                        as_refusal(error)  # It logs the cause, once for each outage.
                    self._drained_at, self._is_owner_suspended = None, isinstance(error, SuspendedError)
                else:
                    self._drained_at, self._is_owner_suspended = time.monotonic(), False
                    self.spooled_bytes -= spooled

    def _catch_up(self, store: Store) -> None:
        self._catalog.refresh(store)
        spool.drain(store, self._catalog.config)

    async def _put(self, lines: list[bytes]) -> list[None]:
        data = b"".join(lines)
        await asyncio.get_running_loop().run_in_executor(self._spooling, self._spool.put, data)
        self.spooled_bytes += len(data)
        return [None] * len(lines)

    async def _load(self, batches: list[Batch]) -> list[ingest.Tally]:
        def load(store: Store) -> list[ingest.Tally]:
            bodies = [(batch.data, batch.source, batch.shipper) for batch in batches]
            tallies = ingest.load_many(store, self._catalog.config.ingest, bodies)
            for batch in batches:
                if batch.read_through:
                    ingest.report_progress(store, batch.shipper, batch.read_through)
            return tallies

        return await self._loading.run(load)
