"""How far the monitor has come, and so which slots the next pass has to judge."""

import json
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, NamedTuple
from uuid import uuid4

from cronledger import times
from cronledger.errors import UsageError
from cronledger.monitor import swap
from cronledger.monitor.queries import monitor_sql
from cronledger.store import Store
from cronledger.times import EPOCH, from_micros, iso, micros

#: An insert must become visible within this long of its ingestion time.
OVERLAP = timedelta(minutes=10)


class Cursor(NamedTuple):
    """Where one job stands."""

    #: The latest version of its policy; 0 for a job that is not stored.
    version: int
    #: Of the slots before this, only trouble that has not recovered notifies.
    watched_from: datetime
    #: Its oldest row that time alone may still change.
    unsettled_from: datetime | None = None
    #: How many of its events had been ingested. See sql/monitor/arrivals.sql.
    events: int = 0


class Arrivals(NamedTuple):
    ingested_through: datetime
    #: When the oldest new event of each job occurred.
    new_from: dict[str, datetime]
    event_counts: dict[str, int]


@dataclass(frozen=True)
class Progress:
    revision: int = 0
    judged_at: datetime = EPOCH
    ingested_through: datetime = EPOCH
    cursors: dict[str, Cursor] = field(default_factory=dict)

    @classmethod
    def before(cls, store: Store, at: datetime | None) -> "Progress":
        """Where a pass carries on, now or replayed `at` a past time."""
        last = cls.read(store)
        if at and at > times.now():
            raise UsageError(f"--at {iso(at)} is in the future.")
        if at and at < last.judged_at:
            raise UsageError(f"--at {iso(at)} is before the last pass, at {iso(last.judged_at)}.")
        return last

    @classmethod
    def read(cls, store: Store) -> "Progress":
        query = (
            "SELECT revision, judged_at, ingested_through, cursors FROM passes ORDER BY revision DESC LIMIT 1"
        )
        for row in store.rows(query):
            cursors = {
                job: Cursor(version, from_micros(watched), unsettled and from_micros(unsettled), count)
                for job, (version, watched, unsettled, count, *_) in json.loads(row["cursors"]).items()
            }
            return cls(row["revision"], row["judged_at"], row["ingested_through"], cursors)
        return cls()

    def save(self, store: Store, **facts: Any) -> None:
        """Record a completed pass, which began from `revision`. `facts` are further columns of `passes`."""
        row = {
            "judged_at": self.judged_at,
            "ingested_through": self.ingested_through,
            "cursors": json.dumps(self.cursors, default=micros),
        }
        swap.append(store, "passes", [row | facts], self.revision, uuid4().hex)

    def arrivals(self, store: Store, now: datetime) -> Arrivals:
        """What has come since. Ingestion is followed by the store's own clock, even in a replay."""
        through = store.value("SELECT now64(6, 'UTC')")
        since, last_at = (
            (min(self.ingested_through, through), self.judged_at) if self.revision else (through, now)
        )
        moments = {"at": micros(now), "last_at": micros(last_at), "through": micros(through)}
        rows = store.rows(monitor_sql("arrivals"), since=micros(since), jobs=[], **moments)
        counts = {row["job"]: row["up_to_cursor"] for row in rows}
        if overtaken := [
            row["job"]
            for row in rows
            if row["job"] in self.cursors and self.cursors[row["job"]].events != row["up_to_last_cursor"]
        ]:
            rows += store.rows(
                monitor_sql("arrivals"), since=micros(since - OVERLAP), jobs=overtaken, **moments
            )
        return Arrivals(through, {row["job"]: row["new_from"] for row in rows if row["new_from"]}, counts)
