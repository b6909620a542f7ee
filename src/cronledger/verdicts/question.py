"""Which rows are asked for."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from cronledger.times import END_OF_TIME, EPOCH, earlier_by

#: How far back a window starts when nobody says.
DEFAULT_REACH = timedelta(hours=24)
STATUSES = ("failed", "timed_out", "missed", "unobserved", "running", "waiting", "paused", "healthy")


@dataclass(frozen=True)
class Window:
    """A range of slots, both ends included."""

    since: datetime = EPOCH
    until: datetime = END_OF_TIME


@dataclass(frozen=True)
class Filters:
    """Each is a choice of values; an empty one lets every row through."""

    jobs: tuple[str, ...] = ()
    tenants: tuple[str, ...] = ()
    runs: tuple[str, ...] = ()
    stages: tuple[str, ...] = ()
    statuses: tuple[str, ...] = ()


EVERY_ROW = Filters()


@dataclass(frozen=True)
class Choice:
    """Filters and a range of slots, as a user gave them."""

    filters: Filters
    since: datetime | None
    until: datetime | None

    @property
    def seeks_runs(self) -> bool:
        """Runs are found however old they are, unless a time is given."""
        return bool(self.filters.runs) and not (self.since or self.until)

    def window(self, at: datetime, reach: timedelta = DEFAULT_REACH) -> Window:
        until = self.until or END_OF_TIME
        return Window(self.since or earlier_by(min(at, until), reach), until)
