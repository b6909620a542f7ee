"""Says why a question found no rows, and what to try."""

from cronledger.errors import did_you_mean
from cronledger.sqlfiles import read_sql
from cronledger.times import from_micros, iso
from cronledger.verdicts.judging import Judge
from cronledger.verdicts.question import Filters


def unknown_name(judge: Judge, filters: Filters) -> str:
    """A sentence on the first job, tenant or run in `filters` that the store does not know, or ''."""
    judge.widen()
    if not judge.jobs:
        return _no_jobs(judge)
    for job in filters.jobs:
        if job not in judge.jobs:
            hint = did_you_mean(job, judge.jobs) or " `cronledger status` lists the jobs."
            return f"There is no job {job!r} in the config or the logs.{hint}"
    jobs = list(filters.jobs or judge.jobs)
    if filters.tenants:
        tenants = {
            *judge.store.column("SELECT tenant FROM sightings WHERE job IN {jobs:Array(String)}", jobs=jobs)
        }
        for job in jobs:
            for version in judge.jobs[job].versions:
                tenants.update(version.policy.listed_tenants)
        for tenant in filters.tenants:
            if tenant not in tenants:
                return f"No tenant {tenant!r} is listed or has logged.{did_you_mean(tenant, tenants)}"
    for run in filters.runs:
        similar = judge.store.rows(read_sql("views/lookup/similar_runs"), run=run, jobs=jobs)
        if not similar or similar[0]["run_id"] != run:
            hint = did_you_mean(run, [row["run_id"] for row in similar])
            return f"There is no run {run!r}.{hint or ' `cronledger runs` lists the recent ones.'}"
        if similar[0]["first_at"] > judge.at:
            return f"Run {run!r} began at {iso(similar[0]['first_at'])}, after the time asked about."
    return ""


def last_heard(judge: Judge, filters: Filters) -> str:
    """A sentence on the newest event of the chosen jobs, or ''."""
    jobs = list(filters.jobs or judge.jobs)
    last = judge.store.value(
        "SELECT max(last_at) FROM sightings WHERE job IN {jobs:Array(String)}", jobs=jobs
    )
    return f" The newest event is from {iso(from_micros(last).replace(microsecond=0))}." if last else ""


def _no_jobs(judge: Judge) -> str:
    first = judge.store.value("SELECT minOrNull(occurred_at) FROM events WHERE NOT is_context")
    if first is None:
        return "No job is configured and no event has been loaded. `cronledger ship FILE` loads logs."
    if first > judge.at:
        return f"The first event is from {iso(first)}, after the time asked about."
    return "No event had been ingested by the time given to --known-at."
