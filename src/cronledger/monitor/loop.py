"""Starts passes, once or until it is stopped, and outlives those that fail."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from datetime import datetime, timedelta
from math import inf

import structlog

from cronledger import times
from cronledger.config import Config
from cronledger.errors import ConfigError, StorageError
from cronledger.monitor.pace import Pace
from cronledger.monitor.passes import Passes
from cronledger.monitor.routes import Routes
from cronledger.store import Store

Opening = Callable[[], AbstractContextManager[Store]]

#: However often it is woken, a monitor rests this long between passes.
SHORTEST_REST_SECONDS = 1
SECOND_TRY = timedelta(seconds=5)
log = structlog.get_logger()


class Monitor:
    """`wake` and `stop` may be called from any thread.

    `reload` gives the config afresh before each pass of `run`. `started_at` is for a process that takes
    events: senders are still retrying when it starts, so for `stale_after` nothing counts as absent.
    `dashboard_url` stands in where `[monitor]` has none.
    """

    def __init__(
        self,
        config: Config,
        *,
        reload: Callable[[], Config] | None = None,
        started_at: datetime | None = None,
        dashboard_url: str = "",
    ) -> None:
        self._reload, self._pace, self._is_failing = reload, Pace(), False
        self._passes = Passes(_complete(config), self._pace, started_at, dashboard_url)

    def wake(self) -> None:
        self._pace.woken.set()

    def stop(self) -> None:
        self._pace.stopping.set()
        self.wake()

    def run_once(self, opening: Opening, at: datetime | None = None) -> None:
        """One pass, now or replayed `at` a past time. It returns when every channel has answered."""
        try:
            with opening() as store:
                self._passes.make(store, at, inf)
        except StorageError as error:
            self._announce(error, at or times.now())
            raise

    def run(self, opening: Opening, every: timedelta) -> None:
        """Passes, until `stop`. `opening` gives a session, and is called again after a failure."""
        self._pace.every, stopping = every, self._pace.stopping
        while not stopping.is_set():
            try:
                with opening() as store:
                    self._repeat(store)
            except StorageError as error:
                log.error("pass failed", error=str(error))
                # One failure may be no more than a dropped connection, so it gets a quick second try.
                wait = every if self._is_failing else min(every, SECOND_TRY)
                if self._is_failing:
                    self._announce(error, times.now())
                    self._passes.started_at = times.now() + wait
                self._is_failing = True
                stopping.wait(wait.total_seconds())
            except Exception:  # One bad pass must not end the watch. It withholds the ping.
                log.exception("pass failed")
                stopping.wait(every.total_seconds())

    def _repeat(self, store: Store) -> None:
        pace, passes = self._pace, self._passes
        while not pace.stopping.is_set():
            next_pass = time.monotonic() + pace.every.total_seconds()
            pace.woken.clear()
            if self._reload:
                try:
                    passes.config = _complete(self._reload())
                except ConfigError as error:
                    passes.warn_once("the config is broken, so the last good one stays in use", str(error))
            passes.make(store, None, next_pass)
            self._is_failing = False
            pace.stopping.wait(min(SHORTEST_REST_SECONDS, next_pass - time.monotonic()))
            pace.woken.wait(next_pass - time.monotonic())

    def _announce(self, error: StorageError, now: datetime) -> None:
        self._passes.outage.announce(self._passes.config, str(error), now)


def _complete(config: Config) -> Config:
    """An unset variable or a broken template must stop the monitor now, and not at the first alert."""
    for section in ("storage", "ingest", "jobs", "channels", "monitor"):
        getattr(config, section)
    Routes(config).check_templates()
    return config
