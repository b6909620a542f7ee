"""Deletes what is older than a horizon, and leaves every verdict after it as it was."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from cronledger.config import Config
from cronledger.lifecycle import erasure
from cronledger.lifecycle.changes import (
    BEFORE,
    OLDER,
    Change,
    Scope,
    gap,
    lifecycle_sql,
    rejects_in,
    with_attempts,
)
from cronledger.sqlfiles import read_sql
from cronledger.store import Store
from cronledger.times import earlier_by, micros
from cronledger.verdicts import JobFacts, Judge


class Expiry:
    """`kind` is that of the gap: "expired" or "purged"."""

    def __init__(
        self, store: Store, config: Config, now: datetime, before: datetime, scope: Scope, kind: str
    ) -> None:
        self._store, self._config, self._now = store, config, now
        self._before, self._scope, self._kind = before, scope, kind

    def changes(self) -> list[Change]:
        return self._plan(Judge(self._store, self._config, self._now).jobs)

    def run(self, *, wait: bool = True) -> None:
        """Without `wait`, the engine deletes the events in the background."""
        store, scope = self._store, self._scope
        jobs = Judge(store, self._config, self._now).jobs
        events, *others = self._plan(jobs)
        configured = [job for job, facts in jobs.items() if facts.is_configured]
        # In this order, a crash at any point leaves verdicts right.
        remember = lifecycle_sql("remember", doomed=events.condition)
        store.execute(remember, configured=configured, **events.parameters)
        vacated = erasure.vacated_slots(store, scope, jobs, self._before) if scope.tenant else []
        store.insert("gaps", [gap(self._kind, scope.job, scope.digest, until=self._before), *vacated])
        for change in [*others, self._covered_gaps()]:
            change.apply(store)
        events.apply(store, wait=wait)

    def lines_kept(self) -> int:
        return self._scope.change("events", OLDER, before=self._before).count(self._store)

    def _plan(self, jobs: dict[str, JobFacts]) -> list[Change]:
        store, scope, before = self._store, self._scope, self._before
        return [
            scope.change("events", lifecycle_sql("old_events"), **self._what_runs_need(jobs)),
            rejects_in(store, scope, before),
            *with_attempts(store, self._old_transitions()),
            self._old_holds(),
            *self._old_reports(),
        ]

    def _what_runs_need(self, jobs: dict[str, JobFacts]) -> dict[str, Any]:
        found = {
            "before": self._before,
            "cut": micros(self._before),
            "jobs": list(jobs),
            "cuts": [micros(_cut(facts, self._before)) for facts in jobs.values()],
            "alive_from": [micros(_alive_from(facts, self._now)) for facts in jobs.values()],
        }
        streams = self._store.rows(lifecycle_sql("kept_streams"), **found)
        return found | {
            "kept_runs": self._store.column(lifecycle_sql("kept_runs"), **found),
            "kept_streams": [row["stream"] for row in streams],
            "kept_from": [row["kept_from"] for row in streams],
        }

    def _old_transitions(self) -> Change:
        pending = [batch["revision"] for batch in self._store.rows(read_sql("monitor/backlog"))]
        rows = self._store.rows(lifecycle_sql("old_transitions"), before=self._before, pending=pending)
        return self._scope.change(
            "transitions",
            "revision < transform("
            "cityHash64(job, tenant, subject), {keys:Array(UInt64)}, {kept_from:Array(UInt64)}, toUInt64(0))",
            keys=[row["key"] for row in rows],
            kept_from=[row["kept_from"] for row in rows],
        )

    def _old_holds(self) -> Change:
        ended = self._store.column(
            f"SELECT id FROM holds GROUP BY id HAVING argMax(ends_at, recorded_at) <= {BEFORE}",
            before=self._before,
        )
        return self._scope.change("holds", "id IN {ended:Array(String)}", ended=ended)

    def _old_reports(self) -> Iterator[Change]:
        """Each shipper's last report stays: it says since when the shipper has been silent."""
        if self._scope == Scope():
            latest = "cityHash64(shipper, reported_at)"
            kept = self._store.column(
                f"SELECT argMax({latest}, reported_at) FROM shipper_reports GROUP BY shipper"
            )
            condition = f"reported_at < {BEFORE} AND {latest} NOT IN {{kept:Array(UInt64)}}"
            yield Change("shipper_reports", condition, {"before": self._before, "kept": kept})

    def _covered_gaps(self) -> Change:
        """The earlier gaps that the new one takes in."""
        scope = self._scope
        newest = self._store.value(
            "SELECT max(recorded_at) FROM gaps WHERE kind = {kind:String}", kind=self._kind
        )
        condition = (
            f"{scope.of_job} AND {{digest:String}} IN ('', tenant_digest) AND kind IN {{kinds:Array(String)}}"
            f" AND until <= {BEFORE} AND recorded_at < {{newest:DateTime64(6, 'UTC')}}"
        )
        given = {"kinds": [self._kind, "purged", "vacated"], "before": self._before, "newest": newest}
        return Change("gaps", condition, scope.parameters | given)


def _cut(facts: JobFacts, horizon: datetime) -> datetime:
    """A run may begin early for a slot at the horizon, or just after it."""
    stretches = {stretch for track in facts.tracks.values() for stretch in track if stretch.schedule}
    is_near = any(stretch.slots_back(horizon + facts.early, 1) >= horizon for stretch in stretches)
    return horizon - facts.early if is_near else horizon


def _alive_from(facts: JobFacts, now: datetime) -> datetime:
    """A run that has not succeeded, and was heard of since then, may yet log more."""
    policy = facts.versions[-1].policy
    timeout = max(policy.for_tenant(track).timeout for track in facts.tracks)
    return earlier_by(now, timeout * policy.max_attempts)
