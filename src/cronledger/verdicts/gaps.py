"""Slots whose evidence has expired or was purged are not expected. A store with none pays one small query."""

from collections.abc import Iterable, Mapping
from datetime import datetime

from cronledger.sqlfiles import read_sql
from cronledger.times import EPOCH
from cronledger.verdicts.question import Window
from cronledger.verdicts.steps import Steps
from cronledger.verdicts.views import view

_EXPIRED_FILLS = "SELECT job, min(first_at) FROM sightings WHERE is_expired AND NOT is_dispatch GROUP BY job"


class Gaps:
    """Adds what has expired to `sightings`, so that a job or tenant stays known without its first events."""

    def __init__(self, steps: Steps) -> None:
        self._steps = steps
        self._exist = bool(steps.store.value("SELECT count() FROM gaps WHERE kind != 'context'"))
        #: Each job that has one has no rows before it.
        self.horizons: dict[str, datetime] = {}
        if self._exist:
            steps.add("sightings", view("views/gaps/remembered"))

    def locate(self, jobs: Iterable[str]) -> None:
        if self._exist:
            store = self._steps.store
            store.keep("job_gaps", read_sql("views/gaps/job_gaps"), jobs=list(jobs))
            self.horizons = {
                row["job"]: row["horizon"] for row in store.rows(read_sql("views/gaps/horizons"))
            }

    def narrow(self, windows: Mapping[str, Window]) -> dict[str, Window]:
        return {
            job: Window(max(window.since, horizon), window.until)
            for job, window in windows.items()
            if (horizon := self.horizons.get(job, EPOCH)) <= window.until
        }

    def add_expired_fills(self) -> None:
        if self._exist:
            self._steps.add("first_slots", _EXPIRED_FILLS)

    def hide_rows(self) -> None:
        if self._exist:
            self._steps.store.keep("verdicts", view("views/gaps/outside"))
