"""What `status` tells: the trouble that stands, and each job's last and next run."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache

from cronledger import holds, policies
from cronledger.config import Config
from cronledger.schedule import parse_cron
from cronledger.sqlfiles import read_sql
from cronledger.story.rows import Groups, Verdict, group_rows
from cronledger.text import plural
from cronledger.times import iso
from cronledger.verdicts import STATUSES, JobFacts, Judge, judge_standing


@dataclass(frozen=True)
class JobState:
    job: str
    #: None for a job that runs on demand, or at an interval that is overdue.
    next_slot: datetime | None
    every: timedelta | None
    #: How many of its rows stand in need of action.
    standing: int
    #: The worst row of its latest slot that is past waiting.
    last: Verdict | None = None
    tenants_alike: int = 0
    tenants: int = 0

    @property
    def share(self) -> str:
        """How many of the slot's tenants have the status of `last`."""
        if self.tenants < 2 or not self.tenants_alike:
            return ""
        return f"({self.tenants_alike:,} of {self.tenants:,})"


@dataclass(frozen=True)
class Overview:
    at: datetime
    known_at: datetime | None
    trouble: Groups
    #: Worst first.
    jobs: list[JobState]


def survey(judge: Judge, jobs: tuple[str, ...], most_groups: int) -> Overview:
    """Also leaves the tables of `judge_standing`."""
    store = judge.store
    judge_standing(judge, jobs)
    latest = {row["job"]: row for row in store.rows(read_sql("story/jobs"), statuses=list(STATUSES))}
    standing = {
        row["job"]: row["n"] for row in store.rows("SELECT job, count() AS n FROM standing GROUP BY job")
    }
    states = []
    for job, facts in judge.jobs.items():
        if job in (jobs or [job]) and not facts.versions[-1].retired:
            row = latest.get(job)
            next_slot = _next_slot(facts, judge.at, row["last_event_at"] if row else None)
            last = (Verdict.of(row), row["tenants_alike"], row["tenants"]) if row else (None, 0, 0)
            states.append(
                JobState(job, next_slot, facts.versions[-1].policy.every, standing.get(job, 0), *last)
            )
    states.sort(
        key=lambda state: (
            not state.standing,
            STATUSES.index(state.last.status if state.last else "waiting"),
            state.job,
        )
    )
    trouble = group_rows(store, "SELECT * FROM standing", most_groups) if standing else Groups([])
    return Overview(judge.at, judge.known_at, trouble, states)


def config_drift(judge: Judge, config: Config) -> list[str]:
    """Sentences on where the config file and the stored policies disagree."""
    if config.path is None or not any(facts.versions[-1].number for facts in judge.jobs.values()):
        return []
    found = policies.compare(policies.stored_versions(judge.store), config)
    remarks = [
        (
            found.changed,
            "edited but not stored, so judged by the stored policy. `cronledger apply` stores it.",
        ),
        (
            found.superseded,
            "superseded or retired in the store. `cronledger apply` would bring this copy back.",
        ),
        (found.missing, "missing from the file, but monitored until `cronledger retire JOB`."),
    ]
    return [f"{config.path}: {_some(names)}: {remark}" for names, remark in remarks if names]


def pause_notes(judge: Judge, jobs: tuple[str, ...]) -> list[str]:
    """A pause explains why nobody was told."""
    pauses = [
        hold for hold in holds.in_force(judge.store, "pause", judge.at) if not jobs or hold.job in ("", *jobs)
    ]
    if not pauses:
        return []
    last_end = max(hold.ends_at for hold in pauses).replace(microsecond=0)
    until = iso(last_end) + (" at the latest" if pauses[1:] else "")
    return [f"Paused until {until}: {_some([hold.scope for hold in pauses])}."]


def _some(names: list[str]) -> str:
    return ", ".join(names[:3]) + (f" and {plural(len(names) - 3, 'other job')}" if names[3:] else "")


def _next_slot(facts: JobFacts, at: datetime, last_event_at: datetime | None) -> datetime | None:
    if (every := facts.versions[-1].policy.every) and last_event_at and last_event_at + every > at:
        return last_event_at + every
    slots = []
    for track in facts.tracks.values():
        stretch = next((item for item in reversed(track) if item.valid_from <= at), track[0])
        if stretch.schedule:
            slots += _slots_after(stretch.schedule, stretch.timezone, at)
    return min(slots, default=None)


@lru_cache(maxsize=4096)
def _slots_after(schedule: str, zone: str, at: datetime) -> list[datetime]:
    return parse_cron(schedule).slots_after(zone, at)
