"""What needs action now, however old."""

from datetime import datetime, timedelta

from cronledger.times import MICROSECOND, from_micros
from cronledger.verdicts.facts import JobFacts
from cronledger.verdicts.judging import Judge
from cronledger.verdicts.question import Window
from cronledger.verdicts.steps import AS_WRITTEN
from cronledger.verdicts.views import view

# A run is sought by its last event, and usually began within this long before.
SLACK = timedelta(hours=1)


def judge_standing(judge: Judge, jobs: tuple[str, ...] = ()) -> None:
    """Go back through each job until every tenant has a row that is healthy or needs action.

    Leaves two temporary tables with the columns of `verdicts`: `recent` has all the rows that were
    judged, and `standing` has, for each job and tenant, the newest bad row that has not recovered.
    """
    store = judge.store
    live = {
        job: facts
        for job, facts in judge.jobs.items()
        if job in (jobs or [job]) and not facts.versions[-1].retired
    }
    windows = {job: Window(_first_guess(facts, judge.at)) for job, facts in live.items()}
    judge.judge(windows)
    store.keep("recent", "SELECT * FROM verdicts")
    store.keep("standing", "SELECT * FROM verdicts LIMIT 0")
    while windows := _earlier_windows(judge, windows):
        judge.judge(windows)
        store.add("recent", "SELECT * FROM verdicts")
    store.add("standing", view("views/standing/standing") + AS_WRITTEN, **judge.parameters)


def _first_guess(facts: JobFacts, at: datetime) -> datetime:
    policy = facts.versions[-1].policy
    # Two slots back, so that one is settled while the other may still be running.
    since = facts.slots_back(at - policy.grace, 2) if policy.schedule else at
    if policy.every:
        since = at - policy.grace - 2 * policy.every
    if (policy.schedule or policy.every) and policy.tenants == "seen":
        return since
    return min(since, facts.slots_back(facts.quietest_at, 1) - SLACK) if facts.quietest_at < since else since


def _earlier_windows(judge: Judge, windows: dict[str, Window]) -> dict[str, Window]:
    """For each job that is not settled yet, the next stretch back, as long as all before it or longer."""
    earlier = {}
    for row in judge.store.rows(view("views/standing/unsettled") + AS_WRITTEN, **judge.parameters):
        job, since = row["job"], windows[row["job"]].since
        if since > judge.jobs[job].earliest_slot:
            start = min(since - (judge.at - since), from_micros(row["look_back_to"])) - SLACK
            earlier[job] = Window(max(start, judge.jobs[job].earliest_slot), since - MICROSECOND)
    return earlier
