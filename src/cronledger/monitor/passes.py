"""The steps of one pass, in order: lease, judge, commit, deliver, record, ping, retention."""

from contextlib import suppress
from datetime import datetime

import structlog

from cronledger import policies, spool, times
from cronledger.channels import DeliveryError, http
from cronledger.config import Config
from cronledger.errors import StorageError
from cronledger.lifecycle import retention
from cronledger.monitor.backlog import oldest_pending
from cronledger.monitor.delivery import Delivery
from cronledger.monitor.lease import Lease
from cronledger.monitor.outage import Outage
from cronledger.monitor.pace import Pace
from cronledger.monitor.progress import Progress
from cronledger.monitor.review import Review
from cronledger.monitor.routes import Routes
from cronledger.monitor.survey import Survey
from cronledger.monitor.swap import OvertakenError
from cronledger.store import Store

log = structlog.get_logger()


class _StoppedError(Exception):
    pass


class Passes:
    """Keeps what lasts from one pass to the next."""

    def __init__(self, config: Config, pace: Pace, started_at: datetime | None, served_at: str) -> None:
        self.config, self.started_at, self.outage = config, started_at, Outage(config)
        self._pace, self._served_at = pace, served_at
        self._lease = Lease(config.storage.path)
        self._delivery = Delivery(self._lease, pace, served_at)
        self._warned: set[tuple[str, str]] = set()

    def make(self, store: Store, at: datetime | None, deadline: float) -> None:
        """`deadline` is when the next pass is due, by the monotonic clock."""
        try:
            if not self._lease.take(store):
                log.info("another monitor is at work")
                return
            survey = self._examine(store, at)
            backlog = self._delivery.run(store, self.config, (lambda: at) if at else times.now, deadline)
            self._record(store, survey, oldest_pending(backlog))
            self.outage.end(self.config)
            if not any(batch.is_failing for batches in backlog.values() for batch in batches):
                self._ping()
            self._apply_retention(store, survey.now)
        except OvertakenError:
            log.warning("another monitor has taken over")
        except _StoppedError:
            log.info("stopped before the pass was complete")
        except StorageError:
            self._lease.forget()
            raise
        finally:
            if self._pace.stopping.is_set() or not self._delivery.is_busy:
                self._lease.release(store)

    def warn_once(self, text: str, about: str) -> None:
        if (text, about) not in self._warned:
            self._warned.add((text, about))
            log.warning(text, about=about)

    def _examine(self, store: Store, at: datetime | None) -> Survey:
        """Judge, and commit incidents with their alerts. Doing it again after a crash changes nothing."""
        while True:
            last = Progress.before(store, at)
            # Before the drain: what is spooled during it must not count as absent.
            now = at or times.now()
            spool.drain(store, self.config)
            self.started_at = self.started_at and min(self.started_at, now)  # The clock may be put back.
            self._store_policies(store, now)
            survey = Survey(store, self.config, last, now)
            review = Review(store, survey, Routes(self.config))
            review.run(self.started_at, lambda: self._carry_on(store))
            with suppress(OvertakenError):  # An operator changed an incident meanwhile.
                changed = review.ledger.commit(now, served_at=self._served_at)
                survey.raise_watermarks()
                alerts = sum(len(row["alert_keys"]) for row in changed)
                log.info(
                    "judged",
                    at=times.iso(now),
                    rows=survey.rows_judged,
                    transitions=len(changed),
                    alerts=alerts,
                )
                return survey
            self._carry_on(store)

    def _store_policies(self, store: Store, now: datetime) -> None:
        found = policies.apply(store, self.config, now, restore=False)
        for job in found.superseded:
            self.warn_once(
                "the file holds a superseded or retired policy; `cronledger apply` restores it", job
            )
        for job in found.missing:
            self.warn_once("not in the config, but monitored until `cronledger retire`", job)

    def _carry_on(self, store: Store) -> None:
        if self._pace.stopping.is_set():
            raise _StoppedError
        if not self._lease.take(store):
            raise OvertakenError

    def _record(self, store: Store, survey: Survey, oldest_pending_at: datetime | None) -> None:
        allowed_silence = max(self.config.monitor.stopped_after, 3 * self._pace.every)
        survey.progress.save(
            store,
            finished_at=times.now(),
            holder=self._lease.holder,
            allowed_silence_seconds=allowed_silence.total_seconds(),
            schedules=len(survey.cursors),
            rows_judged=survey.rows_judged,
            oldest_pending_at=oldest_pending_at,
        )

    def _ping(self) -> None:
        if url := self.config.monitor.ping_url:
            try:
                http.request("GET", url)
            except DeliveryError as error:
                log.warning("the watcher's ping failed", error=str(error))

    def _apply_retention(self, store: Store, now: datetime) -> None:
        try:
            # A monitor that goes on must not keep the next pass's alerts waiting for a long deletion.
            if retention.sweep(store, self.config, now, wait=not self._pace.every):
                log.info("retention applied")
        except StorageError as error:  # The pass itself is complete, and must not count as an outage.
            log.error("retention failed", error=str(error))
