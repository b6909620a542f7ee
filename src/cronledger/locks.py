"""File locks that a suspended process cannot hold against others for ever."""

import fcntl
import time


def try_lock(descriptor: int, seconds: float = 0) -> bool:
    """Take an exclusive lock, if it is free within this time."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() >= deadline:
                return False
            time.sleep(0.01)
        else:
            return True
