"""Events that wait on disk between `cronledger run`, or a ping, and a store or server.

A writer makes a whole file and then renames it into the folder, so a reader never sees half of one and
neither waits for the other. A reader deletes a file only once it is delivered. After a crash the next
reader delivers it again, and the store recognises the lines that it has.
"""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from cronledger.batches import in_batches
from cronledger.config import Config, Storage
from cronledger.locks import is_suspended, try_lock
from cronledger.text import printable

if TYPE_CHECKING:
    from cronledger.store import Store

SOURCE, PINGS = "cronledger run", "ping"


class Spool:
    """The events for the local store or, given its URL, for one server."""

    def __init__(self, data_folder: Path, server: str | None = None, *, source: str = SOURCE) -> None:
        self.folder = data_folder / ("pings" if source == PINGS else "spool")
        if server:
            from hashlib import sha256

            self.folder = data_folder / "outgoing" / sha256(server.encode()).hexdigest()[:16]
        self._data_folder = data_folder

    def put(self, lines: bytes) -> None:
        """The lines are on disk when this returns."""
        self._data_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._make(self.folder)
        draft = self.folder / f"{time.time_ns()}-{os.urandom(6).hex()}.draft"
        try:
            with draft.open("xb") as file:
                self._give_to_owner(draft)
                file.write(lines)
                file.flush()
                os.fsync(file.fileno())
            draft.rename(draft.with_suffix(".jsonl"))
        finally:
            draft.unlink(missing_ok=True)
        _sync(self.folder)

    def waiting(self) -> list[Path]:
        try:
            return sorted(path for path in self.folder.iterdir() if path.suffix == ".jsonl")
        except (FileNotFoundError, NotADirectoryError):
            return []

    def empty_into(self, deliver: Callable[[bytes], object]) -> None:
        """Deliver what is here now, oldest first. What `deliver` raises on stays for the next call."""
        if not self.waiting():
            return
        with _opened(self.folder) as lock:
            self._await_turn(lock)
            for paths, lines in in_batches(self._contents()):
                deliver(lines)
                for path in paths:
                    path.unlink(missing_ok=True)

    def _await_turn(self, lock: int) -> None:
        """A reader that is suspended is passed by. What it then delivers a second time counts once."""
        reader = self.folder.with_suffix(".reader")
        while not try_lock(lock, 1):
            with suppress(OSError):
                if is_suspended(reader.read_text()):
                    return
        with suppress(OSError):  # A full disk must not stop the delivery.
            reader.write_text(str(os.getpid()))
            self._give_to_owner(reader)

    def _contents(self) -> Iterator[tuple[Path, bytes]]:
        for path in self.waiting():
            with suppress(FileNotFoundError):  # Another reader has delivered it.
                yield path, path.read_bytes()

    def _make(self, folder: Path) -> None:
        if folder.parent != self._data_folder:
            self._make(folder.parent)
        with suppress(FileExistsError):
            folder.mkdir()
            self._give_to_owner(folder)
            _sync(folder.parent)

    def _give_to_owner(self, path: Path) -> None:
        """A job in root's crontab must not leave files that the monitor's user cannot take."""
        if os.geteuid() == 0:
            owner = self._data_folder.stat()
            with suppress(PermissionError):
                os.chown(path, owner.st_uid, owner.st_gid, follow_symlinks=False)


def default_data_folder(config: Config) -> Path:
    """Where `cronledger run` spools when it cannot read `[storage] path`."""
    return config.folder / Storage().path


def drain(store: "Store", config: Config) -> None:
    """Load what `run` and `serve` have spooled. Never into a throwaway store: the files are deleted."""

    def load(source: str, lines: bytes) -> None:
        from cronledger import ingest

        # The config's mappings are for the user's own lines, and `tenant = "host"` would misread a ping.
        settings = replace(config.ingest, fields={}) if source == PINGS else config.ingest
        ingest.load(store, settings, lines, source)

    run_spools = [(folder, SOURCE) for folder in {config.storage.path, default_data_folder(config)}]
    for folder, source in [*run_spools, (config.storage.path, PINGS)]:
        spool = Spool(folder, source=source)
        try:
            spool.empty_into(partial(load, source))
        except OSError as error:
            # Not raised, since one unreadable file must not stop every other job's alerts.
            print(printable(f"Warning: events wait in {spool.folder}: {error}"), file=sys.stderr)


@contextmanager
def _opened(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _sync(folder: Path) -> None:
    with _opened(folder) as descriptor:
        os.fsync(descriptor)
