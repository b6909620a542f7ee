"""Runs the views in order, in one session."""

from collections.abc import Mapping
from datetime import datetime

from cronledger import policies
from cronledger.config import Config
from cronledger.store import Row, Store
from cronledger.times import micros
from cronledger.verdicts.deciding import decide_rows
from cronledger.verdicts.facts import JobFacts
from cronledger.verdicts.gaps import Gaps
from cronledger.verdicts.openings import find_first_slots
from cronledger.verdicts.placing import place_runs
from cronledger.verdicts.plan import JobPlan
from cronledger.verdicts.question import EVERY_ROW, Filters, Window
from cronledger.verdicts.sightings import take_sightings
from cronledger.verdicts.steps import Steps
from cronledger.verdicts.views import locate, view

#: Runs of more tenants than this are judged along with all the others.
FEW_TENANTS = 100


class Judge:
    """Judges as of one moment, `at`, on what had been ingested by `known_at`.

    `judge` leaves its answer in the session's temporary tables, for any query to read: `verdicts` has
    a row for each job, tenant and slot, and `runs` has the runs behind them.
    """

    def __init__(
        self,
        store: Store,
        config: Config,
        at: datetime,
        known_at: datetime | None = None,
        about: Filters = EVERY_ROW,
    ) -> None:
        """With `about`, it spares itself the jobs that cannot have such rows."""
        self.store, self.at, self.known_at, self._config = store, at, known_at, config
        #: What the views take as parameters.
        self.parameters: dict[str, object] = {"at": micros(at), "known_at": known_at}
        self._steps = Steps(store, self.parameters)
        self._beginnings: dict[tuple[str, ...], list[Row]] = {(): []}
        self._survey(list(about.jobs) or [row["job"] for row in self.beginnings(about.runs)])

    def widen(self) -> None:
        """Take in the jobs that `about` left out."""
        if self.parameters["only_jobs"]:
            self._survey([])

    def beginnings(self, runs: tuple[str, ...]) -> list[Row]:
        """Where these runs began: the rows of sql/views/lookup/run_beginnings.sql."""
        if runs not in self._beginnings:
            query = view("views/lookup/run_beginnings")
            self._beginnings[runs] = self._steps.rows(query, runs=list(runs), most=FEW_TENANTS + 1)
        return self._beginnings[runs]

    def judge(
        self, windows: Mapping[str, Window], filters: Filters = EVERY_ROW, *, with_events: bool = False
    ) -> None:
        """Judge a window of each named job. `with_events` also keeps each run's events in `runs`."""
        plans = [
            JobPlan(self.jobs[job], window, self.at)
            for job, window in self.gaps.narrow(windows).items()
            if job in self.jobs and job in (filters.jobs or [job])
        ]
        jobs = [plan.facts for plan in plans]
        place_runs(self._steps, plans, self._tenants_of(filters.runs, jobs), with_events=with_events)
        # Only the rows without a run depend on when slots are expected from.
        if not filters.runs:
            self.gaps.add_expired_fills()
            find_first_slots(self._steps, plans)
        decide_rows(self._steps, jobs, filters)
        self.gaps.hide_rows()

    def judge_window(
        self, window: Window, filters: Filters = EVERY_ROW, *, with_events: bool = False
    ) -> None:
        """Judge the same window of every job."""
        self.judge(dict.fromkeys(self.jobs, window), filters, with_events=with_events)

    def _survey(self, only: list[str]) -> None:
        self.parameters["only_jobs"] = only
        take_sightings(self._steps)
        self.gaps = Gaps(self._steps)
        history = policies.versions_in_force(self.store, self._config, self.known_at, only)
        #: Every job that is configured, stored or in the logs.
        self.jobs = {job: JobFacts(job, versions) for job, versions in history.items()}
        unconfigured = policies.unconfigured_policy(self._config)
        for row in self._steps.rows(locate("job_facts")):
            self.jobs[row["job"]] = JobFacts.of(row, history.get(row["job"]), unconfigured)
        self.gaps.locate(self.jobs)

    def _tenants_of(self, runs: tuple[str, ...], jobs: list[JobFacts]) -> list[str]:
        """The only tenants whose events bear on these runs, or [] if anyone's may. '' is for dispatches."""
        tenants = {tenant for row in self.beginnings(runs) for tenant in row["tenants"]}
        if 0 < len(tenants) <= FEW_TENANTS and not any(facts.has_tenantless for facts in jobs):
            return ["", *tenants]
        return []
