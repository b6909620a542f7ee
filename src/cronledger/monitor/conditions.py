"""Trouble that is not a verdict. Anything that can list what is wrong now can open incidents this way."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from cronledger.channels.notice import subject_name
from cronledger.config import Job
from cronledger.monitor.backlog import Backlog
from cronledger.monitor.health import describe_backlog
from cronledger.monitor.incident import Incident, Key
from cronledger.monitor.ledger import Ledger
from cronledger.monitor.queries import monitor_sql, reading
from cronledger.monitor.routes import STDOUT, Routes
from cronledger.store import Store
from cronledger.text import plural
from cronledger.times import iso
from cronledger.verdicts import Judge
from cronledger.verdicts.views import locate, with_steps

SHIPPER, CHANNEL, CHECK = "shipper:", "channel:", "check:"
#: Each further alert that a channel loses is news, so nothing waits for `repeat`.
CHANNEL_POLICY = Job(repeat=timedelta(0))
MOST_NAMED = 8


@dataclass(frozen=True)
class Condition:
    """Its key's subject begins with the name of its kind."""

    key: Key
    #: Serves as the slot: a later one is further trouble.
    since: datetime
    status: str
    summary: str
    policy: Job
    is_held: bool = False
    #: Names the user's SQL that found it.
    sql_version: str = ""

    @property
    def evidence(self) -> str:
        job, tenant, _ = self.key
        row = {"job": job or None, "tenant": tenant or None, "slot": iso(self.since), "status": self.status}
        absent = dict.fromkeys(("reason", "run_id", "attempt", "last_stage", "next_stage", "error_code"))
        version = {"sql_version": self.sql_version} if self.sql_version else {}
        return json.dumps(row | absent | {"flags": [], "summary": self.summary} | version)


def follow(
    ledger: Ledger, kind: str, present: list[Condition], usual: Job, routes: Routes, now: datetime
) -> None:
    """Open an incident for each condition. Those of the kind that have gone recover, under `usual`."""
    conditions = {condition.key: condition for condition in present}
    ledger.load_keys(conditions)
    for key, condition in conditions.items():
        incident = ledger.incidents.get(key)
        if _is_news(incident, condition):
            if not (incident and incident.continues(condition.policy, now)):
                incident = ledger.begin(key)
            incident.take_in(condition.since, condition.policy, 0, now)
            incident.evidence = condition.evidence
        if incident and not condition.is_held:
            incident.notify(condition.policy, routes, now)
    for key, incident in ledger.incidents.items():
        if incident.subject.startswith(kind) and key not in conditions:
            if incident.streak:
                incident.recover(usual, now)
                name = subject_name(incident.subject)
                incident.recovery = Condition(
                    key, now, "healthy", f"{name} is no longer in trouble", usual
                ).evidence
            incident.notify(usual, routes, now)


def _is_news(incident: Incident | None, condition: Condition) -> bool:
    is_known = incident and (incident.streak or incident.state == "resolved")
    return not (incident and is_known) or condition.since > incident.bad_slot


def silent_shippers(
    judge: Judge, policies: dict[str, Job], held: set[str], routes: Routes
) -> Iterator[Condition]:
    """`policies` has the jobs that count, and `held` those of them whose alerts have to wait."""
    if not judge.store.value("SELECT countIf(shipper != '') FROM sightings"):
        return
    query = with_steps({"relied_on": locate("job_shippers")}, monitor_sql("shippers"))
    for row in judge.store.rows(query, **judge.parameters):
        name, heard_at = row["shipper"], row["heard_at"]
        jobs = sorted(job for job in row["jobs"] if job in policies)
        if not any(judge.at - heard_at > policies[job].stale_after for job in jobs):
            continue
        summary = (
            f"Shipper {name} has not reported since {iso(heard_at.replace(microsecond=0))}."
            f" It carries the logs of {plural(len(jobs), 'job')} ({_some(jobs)}), whose misses and time-outs"
            " cannot be confirmed. Check `cronledger ship --follow` and its host."
        )
        channels = {channel for job in jobs if job not in held for channel in routes.of(policies[job])}
        policy = Job(notify=tuple(sorted(channels)))
        yield Condition(("", "", SHIPPER + name), heard_at, "silent", summary, policy, held.issuperset(jobs))


def stuck_channels(store: Store, backlog: Backlog, routes: Routes) -> Iterator[Condition]:
    stuck = [name for name, batches in backlog.items() if any(batch.is_stuck for batch in batches)]
    policy = replace(
        CHANNEL_POLICY, notify=tuple(name for name in routes.everyone if name not in stuck) or (STDOUT,)
    )
    for name in stuck:
        revisions = [batch.revision for batch in backlog[name]]
        query = reading(monitor_sql("undelivered"), "alerts")
        lost = store.rows(query, revisions=revisions, channel=name, stuck=stuck)
        about = _some([f"{row['about']} ({row['status']})" for row in lost])
        summary = f"{describe_backlog(backlog[name])} Not delivered: {about}. See `cronledger incidents`."
        since = max([backlog[name][0].created_at, *(row["untold_at"] for row in lost)])
        yield Condition(("", "", CHANNEL + name), since, "undeliverable", summary, policy)


def _some(names: list[str]) -> str:
    more = f" and {len(names) - MOST_NAMED:,} more" if len(names) > MOST_NAMED else ""
    return ", ".join(names[:MOST_NAMED]) + more
