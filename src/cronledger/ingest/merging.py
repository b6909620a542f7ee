"""Has a long load merged a month at a time.

Left alone, the engine merges every six parts, and those again, and the command ends with several parts a
month. Each costs every later reader. Given a month's parts all at once, it merges them once, into one.
"""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from threading import Event

from cronledger.errors import StorageError
from cronledger.sqlfiles import read_sql
from cronledger.store import Store

LOOK_SECONDS = 0.7
_END_SECONDS = 0.05


@contextmanager
def merging_by_month(store: Store) -> Iterator[None]:
    """Only for an engine in this process. In any other, a crash here would leave merges stopped."""
    if store.over_http:
        yield
        return
    loaded = Event()
    with ThreadPoolExecutor(1) as pool:
        pacing = pool.submit(_pace, store, loaded)
        try:
            yield
        finally:
            loaded.set()
    with suppress(StorageError):  # The lines are stored, merged or not.
        if pacing.result():
            await_merges(store)


def await_merges(store: Store) -> None:
    time.sleep(_END_SECONDS)
    while store.rows(read_sql("ingest/merging"))[0]["is_busy"]:
        time.sleep(_END_SECONDS)


def _pace(store: Store, loaded: Event) -> bool:
    """Says whether the load took long enough to be paced."""
    if loaded.wait(LOOK_SECONDS):
        return False
    with store.session() as session:
        is_stopped = False
        try:
            while not loaded.is_set():
                [merges] = session.rows(read_sql("ingest/merging"))
                was_stopped, is_stopped = is_stopped, not (merges["is_busy"] or merges["is_due"])
                # The store starts them again whenever it has cleaned up, so each look stops them anew.
                if is_stopped or was_stopped:
                    session.execute(f"SYSTEM {'STOP' if is_stopped else 'START'} MERGES events")
                loaded.wait(LOOK_SECONDS)
        finally:
            if is_stopped:
                session.execute("SYSTEM START MERGES events")
    return True
