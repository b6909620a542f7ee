"""File locks that a suspended process cannot hold against others for ever."""

import fcntl
import time
from contextlib import suppress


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


def is_suspended(pid: str) -> bool:
    """`pid` is as a lock's holder has noted it, so it may be empty, or out of date."""
    import psutil

    with suppress(ValueError, psutil.Error):
        return psutil.Process(int(pid)).status() == psutil.STATUS_STOPPED
    return False
