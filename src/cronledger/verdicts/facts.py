"""What the policies and the logs say of a job, whatever the window."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

from cronledger.config.jobs import USUAL_EARLY, Job
from cronledger.policies import Version
from cronledger.schedule import parse_cron
from cronledger.store import Row
from cronledger.times import END_OF_TIME, EPOCH, from_micros
from cronledger.verdicts.calendars import Stretch


@dataclass(frozen=True)
class JobFacts:
    name: str
    versions: list[Version]
    #: False for a job that only the logs know.
    is_configured: bool = True
    #: Its first event, or the start of the first day that a `scheduled_for` names, if that is earlier.
    earliest_evidence: datetime = END_OF_TIME
    latest_event: datetime = EPOCH
    tenants_seen: int = 0
    #: The last event of the tenant that has been quiet for longest.
    quietest_at: datetime = END_OF_TIME
    has_idless: bool = False
    names_slots: bool = False
    is_followed: bool = False
    #: Without events that name no tenant it has no shared runs, so no tenant's runs bear on another's.
    has_tenantless: bool = False

    @classmethod
    def of(cls, row: Row, versions: list[Version] | None, unconfigured: Job) -> "JobFacts":
        """From a row of sql/views/locate/job_facts.sql."""
        return cls(
            row["job"],
            versions or [Version(row["job"], 0, unconfigured)],
            bool(versions),
            from_micros(row["earliest_at"]),
            from_micros(row["latest_at"]),
            row["tenants"],
            from_micros(row["quietest_at"]),
            *(bool(row[name]) for name in ("has_idless", "names_slots", "is_followed", "has_tenantless")),
        )

    @property
    def counts_from_first_run(self) -> bool:
        return any(version.policy.since is None for version in self.scheduled_versions)

    @property
    def first_stored(self) -> datetime:
        return self.versions[0].recorded_at or END_OF_TIME

    @cached_property
    def scheduled_versions(self) -> list[Version]:
        return [version for version in self.versions if self._has_schedule(version)]

    @cached_property
    def intervals(self) -> list[timedelta | None]:
        """Each version's interval, if it has one."""
        return [None if version.retired else version.policy.every for version in self.versions]

    @cached_property
    def catch_up(self) -> timedelta:
        """The furthest that a run's slot can lie before its beginning, unless it names one."""
        reaches = [version.policy.catch_up for version in self.scheduled_versions]
        return max([*reaches, *filter(None, self.intervals)], default=timedelta(0))

    @cached_property
    def early(self) -> timedelta:
        return max(
            (version.policy.early or USUAL_EARLY for version in self.scheduled_versions), default=timedelta(0)
        )

    @cached_property
    def expected_from(self) -> datetime:
        """When slots are expected from, whether or not the job has run."""
        expecting = self.versions if any(self.intervals) else self.scheduled_versions
        return min((version.policy.since or self.first_stored for version in expecting), default=END_OF_TIME)

    @cached_property
    def earliest_slot(self) -> datetime:
        """No row of this job is older."""
        return max(EPOCH, min(self.earliest_evidence - self.catch_up, self.expected_from))

    @cached_property
    def most_tenants(self) -> int:
        return max([self.tenants_seen, *(len(version.policy.listed_tenants) for version in self.versions)])

    @cached_property
    def tracks(self) -> dict[str, tuple[Stretch, ...]]:
        """The schedules over time of the job ('') and of each tenant that has overrides."""
        names = {tenant for version in self.versions for tenant in version.policy.overrides}
        return {track: tuple(self._stretches(track)) for track in ["", *sorted(names)]}

    @cached_property
    def has_quiet_hours(self) -> bool:
        schedules = {stretch.schedule for track in self.tracks.values() for stretch in track}
        return not all(parse_cron(schedule).fires_every_hour for schedule in schedules if schedule)

    @property
    def first_look(self) -> timedelta:
        """How far to look for a neighbouring run before widening the search. It bears only on speed."""
        return max([timedelta(hours=49 if self.has_quiet_hours else 2), *filter(None, self.intervals)])

    def slots_back(self, time: datetime, count: int) -> datetime:
        """A time at or before the last `count` slots of each track up to `time`."""
        in_force = {
            max((s for s in track if s.valid_from <= time), key=lambda s: s.valid_from, default=track[0])
            for track in self.tracks.values()
        }
        return min((stretch.slots_back(time, count) for stretch in in_force), default=time)

    def _stretches(self, track: str) -> Iterator[Stretch]:
        for version in self.versions:
            policy = version.policy.for_tenant(track)
            schedule = None if version.retired else policy.schedule
            yield Stretch(version.valid_from, schedule, policy.timezone, policy.early, policy.catch_up)

    @staticmethod
    def _has_schedule(version: Version) -> bool:
        policy = version.policy
        return not version.retired and bool(
            policy.schedule or any(item.schedule for item in policy.overrides.values())
        )
