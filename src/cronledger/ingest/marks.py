"""A follower's checkpoints.

A mark describes bytes, not a name or an inode, so it stays right when a file is renamed, copied or gzipped,
and matches nothing when one is rewritten. Losing one costs only time: the store knows the lines that it has.
"""

import json
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from hashlib import blake2b
from math import inf
from pathlib import Path
from typing import NamedTuple

from cronledger.errors import UsageError
from cronledger.locks import try_lock

#: How many bytes a mark compares, at the file's start and before its offset.
SPAN = 1024
_MOST_SPARE_MARKS = 200


class Mark(NamedTuple):
    offset: int
    next_line: int
    head: str
    tail: str

    @property
    def is_sound(self) -> bool:
        types = tuple(map(type, self))
        return types == (int, int, str, str) and 0 < self.offset < 1 << 62 and 0 < self.next_line < 1 << 62


def digest(data: bytes) -> str:
    return blake2b(data, digest_size=12).hexdigest()


class Marks:
    def __init__(self, shipper: str, path: Path) -> None:
        self.shipper, self._path = shipper, path
        #: When this follower first ran. What was rotated away before then is not its business.
        self.began = time.time()
        self.known: list[Mark] = []
        with suppress(FileNotFoundError, ValueError, KeyError, TypeError, OverflowError, RecursionError):
            saved = json.loads(path.read_bytes())
            marks = [Mark(*mark) for mark in saved["marks"]]
            if 0 <= (began := float(saved["began"])) < inf and all(mark.is_sound for mark in marks):
                self.began, self.known = began, marks
        self.save(self.known, ())

    def save(self, current: Iterable[Mark], outdated: Iterable[Mark]) -> None:
        """The marks of files that are gone are kept for a while, as those may come back as copies."""
        kept = dict.fromkeys(current)
        dropped = kept.keys() | outdated
        self.known = [*kept, *[mark for mark in self.known if mark not in dropped][:_MOST_SPARE_MARKS]]
        draft = self._path.with_suffix(".draft")
        with draft.open("w") as file:
            json.dump({"began": self.began, "marks": self.known}, file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self._path)


@contextmanager
def marks_of(shipper: str, data_folder: Path, destination: str) -> Iterator[Marks]:
    """One follower's marks, for one process at a time."""
    data_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = data_folder / "followers" / f"{digest(f'{shipper} {destination}'.encode())}.json"
    path.parent.mkdir(exist_ok=True)
    with path.with_suffix(".lock").open("a") as lock:
        if not try_lock(lock.fileno()):
            raise UsageError(f"the follower {shipper!r} is running already.")
        yield Marks(shipper, path)
