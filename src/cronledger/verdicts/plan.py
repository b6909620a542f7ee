"""Turns one job's policies and window into the rows of sql/views/inputs.sql."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from cronledger.store import Row
from cronledger.times import END_OF_TIME, EPOCH, micros
from cronledger.verdicts.calendars import Calendars
from cronledger.verdicts.facts import JobFacts
from cronledger.verdicts.question import Window

WIDEST_ZONE_OFFSET = timedelta(hours=14, minutes=15)


class JobPlan:
    def __init__(self, facts: JobFacts, window: Window, at: datetime) -> None:
        self.facts, self.window, self.at = facts, window, at
        every_timeout = [
            version.policy.for_tenant(track).timeout for version in facts.versions for track in facts.tracks
        ]
        self._shortest_timeout = min(every_timeout)
        # The margins also take in the neighbours that may explain a miss.
        self._zone_reach = WIDEST_ZONE_OFFSET * facts.has_quiet_hours
        self._look_ahead = max(facts.catch_up, self._zone_reach)
        look_back = max(
            facts.early, self._zone_reach, max(every_timeout) * bool(facts.catch_up or facts.early)
        )
        if any(facts.intervals):
            self._look_ahead += max(version.policy.grace for version in facts.versions)
            look_back = max(look_back, 2 * max(filter(None, facts.intervals)))
        self.read_from = window.since - look_back
        self.read_until = min(window.until + self._look_ahead, at)

    @property
    def reads_everything(self) -> bool:
        return self.read_from <= self.facts.earliest_evidence and self.facts.latest_event <= self.read_until

    def scope(self) -> Row:
        return {
            "job": self.facts.name,
            "since": micros(self.window.since),
            "until": micros(self.window.until),
            "read_from": micros(self.read_from),
            "read_until": micros(self.read_until),
            "look_ahead": micros(self._look_ahead),
            "first_look": micros(self.facts.first_look),
            "zone_reach": micros(self._zone_reach),
            "shortest_timeout": micros(self._shortest_timeout),
            "has_tenants": self.facts.most_tenants > 0,
        }

    def _lay_out(self, calendars: Calendars, named_days: list[datetime]) -> dict[str, int]:
        """The number of each track's calendar."""
        facts = self.facts
        start = max(
            self.read_from - facts.catch_up,
            facts.earliest_slot.replace(hour=0, minute=0, second=0, microsecond=0),
        )
        span = Window(start, self.read_until + facts.early)
        numbers = {
            track: calendars.add(facts.name, stretches, self.window, span, named_days)
            for track, stretches in facts.tracks.items()
        }
        due = Window(
            max(self.window.since, min(facts.earliest_evidence, facts.expected_from)),
            min(self.window.until, span.until),
        )
        slots = calendars.slots_within(numbers[""], due)
        if any(facts.intervals):
            slots += (due.until - due.since) // min(filter(None, facts.intervals))
        calendars.count(facts.name, due.since, slots * max(facts.most_tenants, 1))
        return numbers

    def rules(self, calendars: Calendars, named_days: list[datetime]) -> Iterator[Row]:
        tracks = self._lay_out(calendars, named_days)
        for version, every in zip(self.facts.versions, self.facts.intervals, strict=True):
            tenants = version.policy.tenants
            listed = set(version.policy.listed_tenants)
            for track, calendar in tracks.items():
                policy = version.policy.for_tenant(track)
                own_tenants = listed & {track} if track else listed - tracks.keys()
                # With every listed tenant on a track of its own, the job's slots expect nobody.
                since = END_OF_TIME if listed and not track and not own_tenants else policy.since
                yield {
                    "job": self.facts.name,
                    "track": track,
                    "valid_from": micros(version.valid_from),
                    "version": version.number,
                    "window_since": micros(self.window.since),
                    "window_until": micros(self.window.until),
                    "since": since and micros(since),
                    "first_stored": micros(self.facts.first_stored),
                    "grace": micros(policy.grace),
                    "timeout": micros(policy.timeout),
                    "heartbeat": micros(policy.heartbeat or timedelta(0)),
                    "max_attempts": policy.max_attempts,
                    "min_count": policy.min_count,
                    "stages": policy.stages,
                    "listed_tenants": list(own_tenants),
                    "expects_seen": tenants == "seen",
                    "maintenance": [(micros(span.start), micros(span.until)) for span in policy.maintenance],
                    "blind_for": micros(policy.blind_for),
                    "calendar": calendar,
                    "job_calendar": tracks[""],
                    "clock": "" if not every else "job" if tenants == "any" else "tenant",
                }

    def intervals(self) -> Iterator[Row]:
        facts = self.facts
        ends = [*(version.valid_from for version in facts.versions[1:]), END_OF_TIME]
        for version, every, valid_until in zip(facts.versions, facts.intervals, ends, strict=True):
            if every:
                policy = version.policy
                yield {
                    "job": facts.name,
                    "valid_from": micros(version.valid_from),
                    "valid_until": micros(valid_until),
                    "every": micros(every),
                    "grace": micros(policy.grace),
                    "per_tenant": policy.tenants != "any",
                    "listed": policy.listed_tenants,
                    "counted_from": micros(min(v.policy.since or facts.first_stored for v in facts.versions)),
                    "since": micros(max(self.window.since, policy.since or EPOCH)),
                    "until": micros(self.window.until),
                    "slots_from": micros(self.window.since - max(filter(None, facts.intervals))),
                    "read_from": micros(self.read_from),
                    "read_until": micros(self.read_until),
                }
