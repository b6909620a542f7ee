"""Finds the rows that a timeline is asked for."""

from datetime import datetime, timedelta

from cronledger.errors import UsageError
from cronledger.sqlfiles import read_sql
from cronledger.story.model import Story, Telling
from cronledger.story.rows import Groups, group_rows
from cronledger.story.telling import tell
from cronledger.times import iso
from cronledger.verdicts import STATUSES, Filters, Judge, Window, judge_runs
from cronledger.verdicts.absence import unknown_name

_UNTOLD = """
SELECT * FROM verdicts
WHERE (job, tenant, toUnixTimestamp64Micro(slot), own_row)
    NOT IN (SELECT job, tenant, slot_at, own_row FROM told)
"""


def find_stories(
    judge: Judge, telling: Telling, filters: Filters, slot: datetime | None, *, brief: bool
) -> tuple[list[Story], Groups]:
    """The stories of the worst rows that hold `filters.runs` or lie at `slot`, and the rest in groups."""
    if slot is None:
        judge_runs(judge, filters, with_events=True)
    else:
        # An unscheduled run's slot has a fraction that nobody types.
        rest_of_second = timedelta(microseconds=0 if slot.microsecond else 999_999)
        judge.judge_window(Window(slot, slot + rest_of_second), filters, with_events=True)
    stories = tell(judge, telling, read_sql("story/worst_first"), statuses=list(STATUSES), brief=brief)
    if not stories:
        raise UsageError(unknown_name(judge, filters) or _why_none(judge, filters, slot))
    if judge.store.value("SELECT count() FROM verdicts") == len(stories):
        return stories, Groups([])
    return stories, group_rows(judge.store, _UNTOLD, 10)


def _why_none(judge: Judge, filters: Filters, slot: datetime | None) -> str:
    if slot is None:
        return f"Run {filters.runs[0]!r} has no row for this job, tenant and time. Try it without options."
    jobs = [judge.jobs[job] for job in filters.jobs]
    earlier = max((facts.slots_back(min(slot, judge.at), 1) for facts in jobs), default=slot)
    hint = f" The slot before is {iso(earlier)}." if earlier < min(slot, judge.at) else ""
    return f"There is no row at {iso(slot)}.{hint} Times are UTC, and `cronledger runs` lists the slots."
