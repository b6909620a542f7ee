"""Which part of the store the views show."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from cronledger.errors import UsageError
from cronledger.times import END_OF_TIME, EPOCH, earlier_by, from_micros
from cronledger.verdicts import DEFAULT_REACH, Filters, Judge, Window, log_beginnings
from cronledger.verdicts.absence import unknown_name

#: A run is compared with the last good one among at least this many slots before it.
EARLIER_SLOTS = 10


@dataclass(frozen=True)
class Scope:
    """The window bounds the slot of a verdict, and the time of a log line. Empty filters let all through."""

    #: Unset: 24 hours before the window's end, or as far as a named query says.
    since: datetime | None = None
    until: datetime | None = None
    jobs: tuple[str, ...] = ()
    tenants: tuple[str, ...] = ()
    #: Without `since`, start where the store's logs begin.
    whole_logs: bool = False

    @property
    def filters(self) -> Filters:
        return Filters(jobs=tuple(self.jobs), tenants=tuple(self.tenants))

    def reaching(self, reach: timedelta, at: datetime) -> "Scope":
        if self.since or self.whole_logs:
            return self
        return replace(self, since=earlier_by(min(at, self.until or at), reach))

    def around(self, time: datetime, margin: timedelta) -> "Scope":
        # A run that went wrong at `time` may fill a slot from long before.
        since = earlier_by(time, margin + DEFAULT_REACH)
        return replace(self, since=self.since or since, until=self.until or min(time + margin, END_OF_TIME))

    def from_slot(self, slot: datetime) -> "Scope":
        return replace(self, since=self.since or slot)

    def leading_to(self, run: str, reach: timedelta, judge: Judge) -> "Scope":
        """A run's jobs, from a while before it up to it."""
        if unknown := unknown_name(judge, replace(self.filters, runs=(run,))):
            raise UsageError(unknown)
        rows = judge.beginnings((run,))
        firsts = {row["job"]: from_micros(row["first_at"]) for row in rows}
        starts = (
            min(at - reach, judge.jobs[job].slots_back(at, EARLIER_SLOTS)) for job, at in firsts.items()
        )
        ends = (from_micros(row["last_at"]) + judge.jobs[row["job"]].early for row in rows)
        return replace(
            self,
            jobs=self.jobs or tuple(firsts),
            since=self.since or min(starts, default=judge.at),
            until=self.until or max(ends, default=None),
        )

    def windows(self, judge: Judge) -> dict[str, Window]:
        starts = dict.fromkeys(judge.jobs, self.since) if self.since else log_beginnings(judge)
        return {
            job: Window(since, self.until or END_OF_TIME)
            for job, since in starts.items()
            if job in (self.jobs or [job])
        }

    def parameters(self, at: datetime, known_at: datetime | None) -> dict[str, Any]:
        """What the views take, and what any query may use."""
        return {
            "at": at,
            "known_at": known_at or END_OF_TIME,
            "since": self.since or EPOCH,
            "until": self.until or END_OF_TIME,
            "jobs": list(self.jobs),
            "tenants": list(self.tenants),
        }
