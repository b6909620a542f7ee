"""Where the logs and the config disagree, or the logs cannot be trusted."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from cronledger.adoption import rhythm
from cronledger.config import Config, Job
from cronledger.config.jobs import USUAL_EARLY
from cronledger.doctor.finding import Finding
from cronledger.errors import did_you_mean
from cronledger.forensics import Inquiry, Scope
from cronledger.schedule import parse_cron
from cronledger.sqlfiles import read_sql
from cronledger.text import plural
from cronledger.times import format_duration, from_micros, iso
from cronledger.verdicts import Judge

#: What was mended before this is no longer reported.
REACH = timedelta(days=7)
LATEST_STARTS = 3
#: Nearest first. A few zones are a half or three quarters of an hour off.
_SHIFTS = sorted(
    (quarter * 900 for quarter in range(-56, 57) if abs(quarter) > 1),
    key=lambda s: (s % 3600 > 0, abs(s), -s),
)
_MOST_COMPARED = 200


def of_names(judge: Judge, config: Config) -> Iterator[Finding]:
    heard = {
        row["job"]: from_micros(row["heard_at"])
        for row in judge.store.rows(
            "SELECT job, max(last_at) AS heard_at FROM sightings GROUP BY job ORDER BY job"
        )
    }
    known = {job for job, facts in judge.jobs.items() if facts.is_configured}
    strangers = [job for job, at in heard.items() if job not in known and at > judge.at - REACH]
    silent = [job for job in config.jobs if job not in heard]
    for job in strangers:
        hint = did_you_mean(job, silent[:_MOST_COMPARED])
        yield Finding(
            "not_configured",
            job,
            f"Job {job} logs, but is not configured, so nobody is told when it misses a run or hangs.",
            f"Its latest event is from {_time(heard[job])}.{hint}",
            "Add it to the config. `cronledger init --from LOGS --dry-run` proposes its settings.",
        )
    for job in silent:
        if was_due := _was_due(judge, job):
            hint = did_you_mean(job, strangers[:_MOST_COMPARED])
            yield Finding(
                "never_logged",
                job,
                f"Job {job} is configured, but has never logged, so all its slots count as missed.",
                f"It was due at {_time(was_due)}, and no event has that job name.{hint}",
                "Name it as its logs do, see that they are shipped, or wrap it in `cronledger run`.",
            )


def _was_due(judge: Judge, job: str) -> datetime | None:
    """None for a job that has had no chance to log yet."""
    facts = judge.jobs[job]
    policy = facts.versions[-1].policy
    until = judge.at - policy.grace
    since = policy.since or facts.versions[0].recorded_at or until - max(REACH, policy.every or REACH)
    if policy.schedule:
        slots = parse_cron(policy.schedule).slots_until(policy.timezone, until)
        return next((slot for slot in slots if slot >= since), None)
    return since + policy.every if policy.every and since + policy.every <= until else None


def of_runs(judge: Judge) -> Iterator[Finding]:
    # With --logs, the files may have ended long ago.
    last = judge.store.value("SELECT max(last_at) FROM sightings")
    since = from_micros(last) - REACH if last else judge.at
    for row in Inquiry(judge, Scope(since)).sql(read_sql("doctor/reused_ids")):
        run, succeeded_at, started_at = row["latest"]
        yield Finding(
            "reused_run_id",
            row["job"],
            f"Job {row['job']} reuses run ids. An id succeeds only once, so its later runs are not seen.",
            f"Run {run} succeeded at {_time(succeeded_at)} and started again at {_time(started_at)};"
            f" {plural(row['ids'], 'id')} did that within a week.",
            "Make the id differ from slot to slot, and keep it only across retries. Or log no id.",
        )
    scheduled = tuple(
        job for job, facts in judge.jobs.items() if facts.scheduled_versions and facts.has_quiet_hours
    )
    tracks = defaultdict(list)
    for row in (
        Inquiry(judge, Scope(since, jobs=scheduled)).sql(read_sql("doctor/starts")) if scheduled else ()
    ):
        overrides = judge.jobs[row["job"]].versions[-1].policy.overrides
        tracks[row["job"], row["tenant"] if row["tenant"] in overrides else ""].append(row["starts"])
    for (job, tenant), starts in sorted(tracks.items()):
        policy = judge.jobs[job].versions[-1].policy.for_tenant(tenant)
        yield from _off_schedule(f"{job} ({tenant})" if tenant else job, policy, rhythm.first_starts(starts))


def _off_schedule(name: str, policy: Job, waves: list[float]) -> Iterator[Finding]:
    starts = waves[-LATEST_STARTS:]
    if len(starts) < 2 or not policy.schedule:
        return
    first, last = (datetime.fromtimestamp(start, UTC) for start in (starts[0], starts[-1]))
    day, early = timedelta(days=1), (USUAL_EARLY if policy.early is None else policy.early).total_seconds()
    slots = parse_cron(policy.schedule).slots(policy.timezone, first - day, last + day)

    def fit(shift: float, leeway: timedelta) -> list[bool]:
        return [
            any(-early <= start - shift - slot <= leeway.total_seconds() for slot in slots)
            for start in starts
        ]

    if any(fit(0, policy.grace)):
        return
    leeway = min(policy.grace, timedelta(minutes=10))
    seen = f"Its last {len(starts)} runs began at {', '.join(_clock(start, policy) for start in starts)}"
    if shift := next((shift for shift in _SHIFTS if all(fit(shift, leeway))), 0):
        offset = (last.astimezone(ZoneInfo(policy.timezone)).utcoffset() or timedelta(0)) - timedelta(
            seconds=shift
        )
        hours, minutes = divmod(abs(int(offset.total_seconds())) // 60, 60)
        zone = f"UTC{'-' if offset < timedelta(0) else '+'}{hours:02}:{minutes:02}" if offset else "UTC"
        yield Finding(
            "zone_mismatch",
            name,
            f"Job {name} seems to be scheduled in another time zone than {policy.timezone}.",
            f"{seen}, each {format_duration(timedelta(seconds=abs(shift)))}"
            f" {'after' if shift > 0 else 'before'} a slot of {policy.schedule}.",
            f"Set its timezone to the scheduler's, which is now at {zone}, and run `cronledger apply`."
            " If its logs give times with no zone, check [ingest] timezone first.",
        )
    elif len(starts) == LATEST_STARTS:
        yield Finding(
            "off_schedule",
            name,
            f"Job {name} does not start when its schedule says, so it counts as late or missed.",
            f"{seen}; none within {format_duration(policy.grace)} after a slot of {policy.schedule}.",
            "Correct its schedule, lengthen its grace or `early`, or check the clock of its host.",
        )


def of_clocks(judge: Judge) -> Iterator[Finding]:
    for row in judge.store.rows(read_sql("doctor/skew"), **Scope().parameters(judge.at, judge.known_at)):
        is_ahead = row["ahead"] > 0
        skew = timedelta(seconds=round(row["ahead"] if is_ahead else row["behind"]))
        evidence = (
            f"Its latest line, of job {row['latest_job']}, was stored that long before the time on it."
            if is_ahead
            else f"Its {plural(row['lines'], 'line')} of the last day came steadily, each at least that late."
        )
        fix = "Turn on NTP there, and on the store's host."
        if skew > timedelta(minutes=25):
            fix = f"If its logs give local times with no zone, set [ingest] timezone. Otherwise: {fix}"
        side = "ahead of" if is_ahead else "behind"
        cause = f"The clock of {row['origin']} seems {format_duration(skew)} {side} the store's."
        yield Finding("clock_skew", row["origin"], cause, evidence, fix)


def of_rejects(judge: Judge) -> Iterator[Finding]:
    by_source = defaultdict(list)
    for row in Inquiry(judge).query("rejected"):
        if row["latest_at"] > judge.at - REACH:
            by_source[row["source"]].append(row)
    for source, (commonest, *others) in by_source.items():
        lines = sum(row["lines"] for row in (commonest, *others))
        yield Finding(
            "rejects",
            source,
            f"{plural(lines, 'line')} of {source} could not be read, so verdicts may lack events.",
            f"{commonest['lines']:,}, from line {commonest['first_line']:,} on: {commonest['reason']}",
            "See `cronledger rejects`. Mend the logger or [ingest], then run `cronledger rejects --retry`.",
        )


def _time(time: datetime) -> str:
    return iso(time.replace(microsecond=0))


def _clock(start: float, policy: Job) -> str:
    return f"{datetime.fromtimestamp(start, ZoneInfo(policy.timezone)):%a %H:%M}"
