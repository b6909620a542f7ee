"""Judges what may have changed since the last pass."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import datetime

from cronledger.config import Config
from cronledger.monitor import windows
from cronledger.monitor.finding import Finding
from cronledger.monitor.gathering import gather
from cronledger.monitor.progress import Cursor, Progress
from cronledger.monitor.queries import monitor_sql, reading
from cronledger.schedule import DAY
from cronledger.store import Store
from cronledger.times import END_OF_TIME, MICROSECOND, from_micros, micros
from cronledger.verdicts import Judge, Window
from cronledger.verdicts.slices import slices
from cronledger.verdicts.views import declare

_SUCCESSES = "SELECT job, tenant, max(slot) FROM verdicts WHERE status = 'healthy' GROUP BY job, tenant"


class Survey:
    def __init__(self, store: Store, config: Config, last: Progress, now: datetime) -> None:
        self._store, self.config, self._last, self.now = store, config, last, now
        # Before anything is judged: what lands in between is then judged twice, and not never.
        self._arrivals = last.arrivals(store, now)
        self.judge = Judge(store, config, now)
        self._jobs = {job: facts for job, facts in self.judge.jobs.items() if not facts.versions[-1].retired}
        self.cursors = {job: self._next_cursor(job) for job in self._jobs}
        self.findings: dict[tuple[str, str], Finding] = {}
        self.judged: dict[str, list[Window]] = defaultdict(list)
        self.rows_judged = 0
        self._touched: dict[str, Window] = {}

    @property
    def progress(self) -> Progress:
        return Progress(self._last.revision, self.now, self._arrivals.ingested_through, self.cursors)

    def is_configured(self, job: str) -> bool:
        return self._jobs[job].is_configured

    def run(
        self, live_jobs: set[str], started_at: datetime | None, between_slices: Callable[[], None]
    ) -> None:
        """`started_at` is when senders could first reach the store again, if that was only lately."""
        if not (due := self._due()):
            return
        reached = {job: max(since, self._horizon(job, since)) for job, since in due.items()}
        self._prepare(reached, started_at)
        for wanted in self._plan(due, reached):
            for part in slices(self._store, wanted, self._jobs, self.now):
                between_slices()
                self._judge(part, live_jobs)
        for (job, _), finding in self.findings.items():
            # A later slice may have shown that old trouble had recovered.
            counts_from = min(self.cursors[job].watched_from, finding.watermark)
            finding.new = [slot for slot in finding.new if slot >= counts_from]

    def raise_watermarks(self) -> None:
        if self.judged:
            self._store.execute(monitor_sql("raise_watermarks"))

    def _next_cursor(self, job: str) -> Cursor:
        facts, known = self._jobs[job], self._known_cursor(job)
        watched_from = known.watched_from if known else min(facts.first_stored, self.now)
        if not known and not self.is_configured(job) and self._last.revision:
            watched_from = min(self._last.judged_at, self.now)
        version = max(version.number for version in facts.versions)
        return Cursor(version, watched_from, None, self._arrivals.event_counts.get(job, 0))

    def _known_cursor(self, job: str) -> Cursor | None:
        """A job starts afresh when it is first stored."""
        cursor = self._last.cursors.get(job)
        return cursor if cursor and (cursor.version or not self._jobs[job].versions[-1].number) else None

    def _due(self) -> dict[str, datetime]:
        due: dict[str, datetime | None] = {}
        for job, facts in self._jobs.items():
            if cursor := self._known_cursor(job):
                new_from = self._arrivals.new_from.get(job)
                due[job] = windows.due_from(facts, cursor, self._last.judged_at, self.now, new_from)
            else:
                due[job] = min(facts.earliest_slot, self.now)
        return {job: since for job, since in due.items() if since}

    def _plan(self, due: dict[str, datetime], reached: dict[str, datetime]) -> Iterator[dict[str, Window]]:
        """Windows to judge, each chosen once those before it have been. No two share a slot."""
        yield {job: Window(since) for job, since in reached.items()}
        # Before a job was watched, go back only until each tenant's last success is found.
        while earlier := self._unmarked(
            {job: at for job, at in reached.items() if at > self._floor(job, due)}
        ):
            further = {
                job: max(at - max(3 * (self.now - at), DAY), self._floor(job, due))
                for job, at in earlier.items()
            }
            yield {job: Window(since, reached[job] - MICROSECOND) for job, since in further.items()}
            reached |= further
        yield {
            job: Window(window.since, min(window.until, reached[job] - MICROSECOND))
            for job, window in self._touched.items()
            if window.since < reached[job]
        }

    def _horizon(self, job: str, since: datetime) -> datetime:
        watched_from, known = self.cursors[job].watched_from, self._known_cursor(job)
        if since >= watched_from:
            return since
        recent = windows.recent_past(self._jobs[job], watched_from)
        return min(recent, (known and known.unsettled_from) or recent)

    def _floor(self, job: str, due: dict[str, datetime]) -> datetime:
        facts = self._jobs[job]
        return max(due[job], facts.earliest_evidence - facts.catch_up)

    def _unmarked(self, reached: dict[str, datetime]) -> dict[str, datetime]:
        if not reached:
            return {}
        query = reading(monitor_sql("unmarked"), "marks")
        jobs = self._store.column(query, jobs=list(reached), judged_from=list(map(micros, reached.values())))
        return {job: reached[job] for job in jobs}

    def _prepare(self, reached: dict[str, datetime], started_at: datetime | None) -> None:
        declare(self._store, "monitor/inputs")
        rows = [
            {
                "job": job,
                "watched_from": micros(self.cursors[job].watched_from),
                "judged_from": micros(reached.get(job, END_OF_TIME)),
                "new_from": micros(self._arrivals.new_from.get(job, END_OF_TIME)),
                "is_configured": self.is_configured(job),
                "awaits_senders": bool(
                    started_at and self.now < started_at + facts.versions[-1].policy.stale_after
                ),
            }
            for job, facts in self._jobs.items()
        ]
        self._store.fill("watched_jobs", rows)

    def _judge(self, part: dict[str, Window], live_jobs: set[str]) -> None:
        store = self._store
        self.judge.judge(part)
        for job, window in part.items():
            self.judged[job].append(window)
        store.add("successes", _SUCCESSES)
        store.keep("grades", monitor_sql("graded"))
        outline = store.rows(monitor_sql("outline"))
        for row in outline:
            job, facts = row["job"], self._jobs[row["job"]]
            self.rows_judged += row["rows_judged"]
            if unsettled := row["unsettled_from"]:
                cursor = self.cursors[job]
                self.cursors[job] = cursor._replace(
                    unsettled_from=min(unsettled, cursor.unsettled_from or unsettled)
                )
            if row["touched_from"] is not None:
                since = windows.slot_reached_by(facts, from_micros(row["touched_from"]))
                until = from_micros(row["touched_until"]) + facts.early
                known = self._touched.get(job, Window(since, until))
                self._touched[job] = Window(min(since, known.since), max(until, known.until))
        if self.findings or not live_jobs.isdisjoint(part) or any(row["has_trouble"] for row in outline):
            for pair, finding in gather(store).items():
                if (earlier := self.findings.setdefault(pair, finding)) is not finding:
                    earlier.merge(finding)
