"""Lets one monitor at a time work on a store. It saves duplicate work; the commits are safe without it."""

import os
import socket
from contextlib import ExitStack, suppress
from datetime import datetime, timedelta
from pathlib import Path
from uuid import uuid4

from cronledger import times
from cronledger.locks import try_lock
from cronledger.monitor import swap
from cronledger.store import Store

TERM = timedelta(seconds=60)


class Lease:
    """Monitors with one data folder also share a file lock, which shows at once that a holder has died."""

    def __init__(self, data_folder: Path) -> None:
        self.holder = f"{socket.gethostname()}:{os.getpid()}"
        self._folder = data_folder.absolute()
        self._lock = ExitStack()
        self._place = ""
        self._revision = 0
        self._expires_at = times.EPOCH

    def take(self, store: Store) -> bool:
        """Take the lease or, when half its term has gone, renew it. False if another monitor has it."""
        now = times.now()
        if now + TERM / 2 < self._expires_at:
            return True
        self._place = self._place or self._lock_folder() or uuid4().hex
        rows = store.rows("SELECT revision, place, expires_at FROM leases ORDER BY revision DESC LIMIT 1")
        # A term that ends far ahead was set by a clock that has since been put back.
        is_held = rows and now < rows[0]["expires_at"] <= now + 2 * TERM
        is_free = not is_held or rows[0]["place"] == self._place
        if is_free and self._write(store, rows[0]["revision"] if rows else 0, now + TERM):
            return True
        self.forget()
        return False

    def release(self, store: Store) -> None:
        try:
            if self._expires_at > times.EPOCH:
                self._write(store, self._revision, times.EPOCH)
        finally:
            self.forget()

    def forget(self) -> None:
        """Let go without the store. Monitors elsewhere wait for the term to end."""
        self._lock.close()
        self._place, self._expires_at = "", times.EPOCH

    def _lock_folder(self) -> str | None:
        """Where the folder is read-only, or a suspended monitor locks it, only the term frees a lease."""
        with suppress(OSError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            descriptor = os.open(self._folder / "monitor.lock", os.O_RDONLY | os.O_CREAT, 0o644)
            self._lock.callback(os.close, descriptor)
            if try_lock(descriptor):
                return f"{socket.gethostname()}:{self._folder}"
        return None

    def _write(self, store: Store, after: int, expires_at: datetime) -> bool:
        row = {"holder": self.holder, "place": self._place, "expires_at": expires_at}
        try:
            self._revision = swap.append(store, "leases", [row], after, uuid4().hex)
        except swap.OvertakenError:
            return False
        self._expires_at = expires_at
        return True
