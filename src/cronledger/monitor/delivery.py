"""Keeps the outbox at work until nothing is due, and tells of channels that are stuck."""

import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from math import inf

from cronledger.config import Config
from cronledger.monitor import conditions
from cronledger.monitor.backlog import Backlog, read_backlog
from cronledger.monitor.lease import Lease
from cronledger.monitor.ledger import Ledger
from cronledger.monitor.outbox import TURN_SECONDS, Outbox
from cronledger.monitor.pace import Pace
from cronledger.monitor.routes import Routes
from cronledger.monitor.swap import OvertakenError
from cronledger.store import Store

#: How often a wait for channels looks up, and how long they get once the monitor has to stop.
TICK_SECONDS, PARTING_SECONDS = 0.2, 5


class Delivery:
    def __init__(self, lease: Lease, pace: Pace, served_at: str) -> None:
        self._lease, self._pace, self._served_at = lease, pace, served_at
        self._outbox = Outbox()

    @property
    def is_busy(self) -> bool:
        return self._outbox.is_busy

    def run(self, store: Store, config: Config, clock: Callable[[], datetime], deadline: float) -> Backlog:
        """Returns what is left. A channel that is busy at the deadline goes on beside the next pass."""
        self._outbox.tried.clear()
        # A single pass has no next one to leave a channel to, and must not keep that of cron waiting.
        last_start = inf if self._pace.every else time.monotonic() + TURN_SECONDS
        while True:
            backlog = read_backlog(store)
            if self._tell_of_stuck_channels(store, Routes(config), backlog, clock()):
                backlog, last_start = read_backlog(store), max(last_start, time.monotonic() + TURN_SECONDS)
            if not self._pace.stopping.is_set() and time.monotonic() < last_start:
                self._outbox.dispatch(store, config, backlog, clock)
            if not self._await_attempt(store, deadline):
                return backlog

    def _await_attempt(self, store: Store, deadline: float) -> bool:
        parting = inf
        while self._outbox.is_busy and time.monotonic() < parting and self._lease.take(store):
            if self._outbox.record(store, TICK_SECONDS):
                return True
            if self._pace.stopping.is_set():
                parting = min(parting, time.monotonic() + PARTING_SECONDS)
            elif self._pace.woken.is_set() or time.monotonic() >= deadline:
                break
        return False

    def _tell_of_stuck_channels(self, store: Store, routes: Routes, backlog: Backlog, now: datetime) -> bool:
        ledger = Ledger(store)
        ledger.load("is_live AND startsWith(subject, {kind:String})", kind=conditions.CHANNEL)
        stuck = list(conditions.stuck_channels(store, backlog, routes))
        conditions.follow(ledger, conditions.CHANNEL, stuck, conditions.CHANNEL_POLICY, routes, now)
        with suppress(OvertakenError):  # The next pass tries again.
            return bool(ledger.commit(now, served_at=self._served_at))
        return False
