"""Announces, once, that the store cannot be used. A small local file remembers who has been told."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from typing import Any

import structlog

from cronledger.config import Config, Job
from cronledger.locks import try_lock
from cronledger.monitor import direct
from cronledger.monitor.conditions import Condition
from cronledger.monitor.routes import Routes
from cronledger.redaction import redact
from cronledger.times import iso, parse_instant

ROOM = 8192
#: Longer than a channel may take to answer. A monitor that keeps the file for longer may be suspended.
PATIENCE_SECONDS = 15.0
log = structlog.get_logger()


class Outage:
    def __init__(self, config: Config) -> None:
        self._path = config.storage.path / "outage.json"
        #: Stands in for the file where that cannot be written.
        self._record: dict[str, Any] = {}

    def announce(self, config: Config, cause: str, now: datetime) -> None:
        """Tell the channels that have not heard yet."""
        with self._turn():
            record = self._read()
            if not record or record.get("over"):
                record = {"since": iso(now), "cause": redact(cause), "told": []}
            self._write(record)
            summary = f"No job is being judged, and no miss would be noticed: {record['cause']}"
            untold = [name for name in Routes(config).everyone if name not in record["told"]]
            record["told"] += _tell(config, untold, record["since"], "unreachable", summary)
            self._write(record)

    def end(self, config: Config) -> None:
        """Tell those who may have heard of an outage that it is over."""
        with self._turn():
            if record := self._read():
                # A channel may have heard though no answer was recorded, and a pager would ring on.
                waiting = [
                    name for name in Routes(config).everyone if name in record["told"] or "over" not in record
                ]
                # First: after a crash just here, the next outage must not pass for one that they know of.
                self._write(record | {"told": waiting, "over": True})
                summary = "The store is back. The monitor judges every slot that it missed."
                done = _tell(config, waiting, record["since"], "healthy", summary)
                left = [name for name in waiting if name in record["told"] and name not in done]
                self._write(record | {"told": left, "over": True} if left else {})

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Keep other monitors off the file, and set room aside in it while the disk has some."""
        with ExitStack() as stack:
            with suppress(OSError):
                self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                file = stack.enter_context(self._path.open("ab", buffering=0))
                try_lock(file.fileno(), PATIENCE_SECONDS)
                file.write(b" " * (ROOM - self._path.stat().st_size))
            yield

    def _read(self) -> dict[str, Any]:
        with suppress(OSError, ValueError):
            return self._record or dict(json.loads(self._path.read_text(encoding="utf-8")))
        return {}

    def _write(self, record: dict[str, Any]) -> None:
        try:
            # In place, since a full disk would not give the room back.
            with self._path.open("r+b", buffering=0) as file:
                file.write(json.dumps(record).encode().ljust(self._path.stat().st_size))
            self._record = {}
        except OSError as error:
            self._record = record
            log.warning("cannot remember the outage", file=str(self._path), error=error.strerror)


def _tell(config: Config, names: list[str], since: str, status: str, summary: str) -> list[str]:
    """The channels that took it."""
    condition = Condition(("", "", "store"), parse_instant(since), status, summary, Job())
    errors = direct.send(config, names, condition, lasts=status != "healthy")
    for name, error in errors.items():
        if error:
            log.error("alerts failed", channel=name, alerts=1, error=error)
    return [name for name, error in errors.items() if not error]
