"""Shares an embedded store among processes: one owns the engine, and the others wait or use its relay."""

import fcntl
import json
import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from cronledger.errors import StorageError
from cronledger.locks import try_lock
from cronledger.store.engine import Engine
from cronledger.store.holder import Holder
from cronledger.store.link import Link
from cronledger.text import printable

if TYPE_CHECKING:
    from cronledger.store.relay import Relay

#: A command that is done by then never relays. One that takes longer does, once another is waiting.
TURN_SECONDS = 1.0
NOTICE_SECONDS = 5.0
#: How long one holder may keep the store without relaying it.
PATIENCE_SECONDS = 120.0


class Folder:
    def __init__(self, path: Path, *, sharing: bool) -> None:
        self._path, self._sharing = path, sharing
        self._relay_file, self._waiting_file = path / "relay.json", path / "waiting"
        self._engine: Engine | None = None
        self._relay: Relay | None = None
        self._doorman: threading.Thread | None = None
        self._connecting = threading.Lock()
        self._closing = threading.Event()
        try:
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._lock = os.open(path / "lock", os.O_RDWR | os.O_CREAT, 0o600)
        except OSError as error:
            raise StorageError(f"cannot open the store at {path}: {error.strerror}.") from None

    def connect(self, on_ending: Callable[[], None]) -> Link:
        with self._connecting:
            started = held_since = time.monotonic()
            holder, told = None, False
            while not self._closing.is_set():
                try:
                    if engine := self._engine or self._take():
                        return engine.link()
                    if holder != (holder := self._holder()):
                        held_since = time.monotonic()
                    holder.await_awake()
                    if link := self._visit(holder, on_ending):
                        return link
                    self._waiting_file.touch()
                except OSError as error:
                    raise StorageError(f"cannot open the store at {self._path}: {error}") from error
                now = time.monotonic()
                if now - held_since > PATIENCE_SECONDS:
                    raise StorageError(f"{holder}, which does not answer. Is it in another container?")
                if now - started > NOTICE_SECONDS and not told:
                    print(printable(f"Waiting: {holder}."), file=sys.stderr, flush=True)
                    told = True
                time.sleep(0.03)
            raise StorageError(f"the store at {self._path} is closed.")

    def close(self) -> None:
        self._closing.set()
        with self._connecting:
            try:
                if self._doorman:
                    self._doorman.join()
                if self._relay:
                    self._relay_file.unlink(missing_ok=True)
                    self._relay.close()
            finally:
                if self._engine:
                    self._engine.close()
                os.close(self._lock)

    def _take(self) -> Engine | None:
        if not try_lock(self._lock):
            return None
        try:
            os.pwrite(self._lock, f"{os.getpid():<16}\n".encode(), 0)
            self._relay_file.unlink(missing_ok=True)
            self._waiting_file.unlink(missing_ok=True)
            self._engine = Engine(self._path)
        except BaseException:
            fcntl.flock(self._lock, fcntl.LOCK_UN)
            raise
        if self._sharing:
            self._start_relay(self._engine)
        else:
            self._doorman = threading.Thread(target=self._relay_on_demand, args=[self._engine], daemon=True)
            self._doorman.start()
        return self._engine

    def _holder(self) -> Holder:
        return Holder(self._path, os.pread(self._lock, 32, 0).decode(errors="replace").strip())

    def _visit(self, holder: Holder, on_ending: Callable[[], None]) -> Link | None:
        from clickhouse_connect.driver.exceptions import OperationalError

        from cronledger.store.guest import GuestLink

        # The file may be absent, half written, or left by an owner that has just gone.
        with suppress(FileNotFoundError, ValueError, ConnectionError, TimeoutError, OperationalError):
            address = json.loads(self._relay_file.read_bytes())
            return GuestLink(holder, address["port"], address["password"], on_ending)
        return None

    def _relay_on_demand(self, engine: Engine) -> None:
        pause = TURN_SECONDS
        while not self._relay and not self._closing.wait(pause):
            pause = 0.1
            if self._waiting_file.exists():
                with suppress(OSError):  # Then the others go on waiting for their turn.
                    self._start_relay(engine)

    def _start_relay(self, engine: Engine) -> None:
        from cronledger.store.relay import Relay

        self._relay = Relay(engine.open_handle, engine.guard)
        self._relay_file.unlink(missing_ok=True)
        self._relay_file.touch(mode=0o600, exist_ok=False)
        self._relay_file.write_text(json.dumps({"port": self._relay.port, "password": self._relay.password}))
