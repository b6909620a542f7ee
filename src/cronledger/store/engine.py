"""The embedded engine, in the process that holds its folder's lock."""

import os
import re
import sys
import tempfile
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from cronledger.errors import StorageError
from cronledger.sqlfiles import read_sql
from cronledger.store.guard import Guard
from cronledger.store.link import Link

CONFIG = Path(__file__).with_name("engine.xml")


class Engine:
    def __init__(self, folder: Path) -> None:
        self._links: weakref.WeakSet[Link] = weakref.WeakSet()
        with ExitStack() as stack:
            path = (folder / "clickhouse").resolve()
            path.mkdir(mode=0o700, exist_ok=True)
            self._address = f"file:{_plain(path, stack)}?config-file={_plain(CONFIG, stack)}"
            _import_engine()
            try:
                # Starting the engine takes as long as importing its driver, and needs little Python.
                with ThreadPoolExecutor(1) as thread:
                    starting = thread.submit(self._start, folder, stack)
                    import_module("clickhouse_connect")
                    starting.result()
            except RuntimeError as error:
                cause = " ".join(str(error).split())[:600]
                if "While checking access for disk" in cause:  # The engine blames the read that follows.
                    cause = "nothing can be written there. Is its disk full?"
                raise StorageError(f"cannot open the store at {folder}: {cause}") from error
            self._resources = stack.pop_all()

    def open_handle(self) -> Any:
        import chdb

        return chdb.connect(self._address)

    def link(self) -> Link:
        link = Link(interface="chdb", path=self._address)
        link.confirming = self.guard.confirming
        self._links.add(link)
        return link

    def close(self) -> None:
        with self._resources:
            for link in list(self._links):
                link.close()
            with suppress(RuntimeError, StorageError):  # A full disk must not fail finished work.
                if self.guard.has_seen_writes:
                    self._tidy()

    def _start(self, folder: Path, stack: ExitStack) -> None:
        # The engine runs for as long as one handle is open.
        self._first = stack.enter_context(self.open_handle())
        self.guard: Guard = stack.enter_context(closing(Guard(self.open_handle(), folder)))

    def _tidy(self) -> None:
        for statement in self._first.query(read_sql("tidy"), "TabSeparatedRaw").data().splitlines():
            with self.guard.confirming(statement):
                self._first.query(statement)


def _plain(path: Path, stack: ExitStack) -> Path:
    """The path, or a link to it if the engine would take some of its characters for URL syntax."""
    if not re.search("[?&%+#=]", str(path)):
        return path
    alias = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="cronledger-")), path.name)
    alias.symlink_to(path)
    return alias


@cache
def _import_engine() -> None:
    # chdb loads these if it can, which doubles the time to start. A program that embeds us may need them.
    program = Path(sys.argv[0] if sys.argv else "")
    if program.name == "cronledger" or program == Path(__file__).parents[1] / "__main__.py":
        for name in ("numpy", "pandas", "pyarrow"):
            sys.modules.setdefault(name, None)  # type: ignore[arg-type]
    # The engine reads the host's zone once, as it loads, and refuses to load if it does not know the name.
    zone = os.environ.get("TZ")
    os.environ["TZ"] = "UTC"
    try:
        import_module("chdb")
    finally:
        if zone is None:
            del os.environ["TZ"]
        else:
            os.environ["TZ"] = zone
        time.tzset()
