"""The process that owns an embedded store, as the others see it."""

import time
from dataclasses import dataclass
from pathlib import Path

from cronledger.errors import StorageError
from cronledger.locks import is_suspended

#: Long enough for Ctrl-Z and `bg`.
SUSPENDED_SECONDS = 10.0


class SuspendedError(StorageError):
    """Nothing is wrong with the store or its folder, but its owner has been stopped."""


@dataclass(frozen=True)
class Holder:
    folder: Path
    pid: str

    def __str__(self) -> str:
        return f"the store at {self.folder} is held by process {self.pid}"

    def await_awake(self) -> None:
        deadline = time.monotonic() + SUSPENDED_SECONDS
        while is_suspended(self.pid):
            if time.monotonic() > deadline:
                raise SuspendedError(
                    f"{self}, which is suspended. Resume it with `kill -CONT {self.pid}`, or end it."
                )
            time.sleep(0.1)
