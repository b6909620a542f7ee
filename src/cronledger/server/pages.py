"""What each page of the dashboard shows. Each function gives the variables of the template of its name."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import groupby

from starlette.datastructures import QueryParams

from cronledger import holds, times
from cronledger.config import Config
from cronledger.errors import UsageError
from cronledger.monitor import health, history
from cronledger.report.grids import lay_out
from cronledger.server.api import stories_for
from cronledger.server.questions import Question
from cronledger.server.refusal import RefusalError
from cronledger.sqlfiles import read_sql
from cronledger.store import Row, Store
from cronledger.story.overview import config_drift, survey
from cronledger.story.rows import Verdict, group_rows
from cronledger.verdicts import DEFAULT_REACH, Filters, Judge, Window
from cronledger.verdicts.absence import last_heard, unknown_name

Page = Callable[[Store, Config, QueryParams], Row]
MOST_GROUPS, MOST_ROWS, MOST_INCIDENTS = 30, 100, 500
#: Of a longer window, a page shows only the latest parts, so that no question can exhaust the memory.
MOST_PERIODS = 3
#: A job's own page goes back this many slots, or this long for a job that has none.
SLOTS_BACK, ON_DEMAND_REACH = 30, timedelta(days=7)


def overview(store: Store, config: Config, query: QueryParams) -> Row:
    judge = replace(Question.of(query), filters=Filters()).judge(store, config)
    faults = [problem.text for problem in health.problems(store, config, times.now())]
    notes = config_drift(judge, config)
    if not health.last_pass(store):
        notes.append("No monitor has completed a pass on this store yet, so nobody is being alerted.")
    open_incidents = sorted(history.incidents(store), key=lambda row: row["job"] or "")
    return {
        "at": judge.at,
        "overview": survey(judge, (), MOST_GROUPS),
        "faults": faults,
        "notes": notes,
        "incidents": {job: list(rows) for job, rows in groupby(open_incidents, lambda row: row["job"])},
        "pauses": holds.in_force(store, "pause", judge.at),
    }


def runs(store: Store, config: Config, query: QueryParams) -> Row:
    """With one job or one tenant chosen, this is that job's or tenant's page."""
    question = Question.of(query)
    judge, filters = question.judge(store, config), question.filters
    job, tenant = (chosen[0] if len(chosen) == 1 else "" for chosen in (filters.jobs, filters.tenants))
    periods = question.periods(judge, _reach(judge, job))
    shown = periods[-MOST_PERIODS:]
    question.judge_rows(judge, Window(shown[0].since, shown[-1].until))
    grids = lay_out(store)
    has_trouble = grids and any(cell.bad_rows for cell in grids.cells())
    bad_rows = "SELECT * FROM verdicts WHERE needs_action"
    newest = store.rows(read_sql("server/newest_rows"), most=MOST_ROWS)
    unknown = "" if grids else unknown_name(judge, filters)
    return {
        "at": judge.at,
        "job": job,
        "tenant": tenant,
        "policy": judge.jobs[job].versions[-1].policy if job in judge.jobs else None,
        "grids": grids,
        "cut_at": shown[0].since if shown != periods else None,
        "groups": group_rows(store, bad_rows, MOST_GROUPS) if has_trouble else None,
        "rows": list(map(Verdict.of, newest)),
        "unknown": unknown,
        "why_empty": "" if grids else unknown or f"No rows match in this time.{last_heard(judge, filters)}",
        "pauses": _pauses(store, job, tenant, judge.at) if job or tenant else [],
    }


def run(store: Store, config: Config, query: QueryParams) -> Row:
    question = Question.of(query)
    judge = question.judge(store, config)
    stories, others = stories_for(judge, question, brief=not question.filters.tenants)
    return {"at": judge.at, "stories": stories, "others": others}


def incidents(store: Store, config: Config, query: QueryParams) -> Row:
    filters, closed_too = Question.of(query).filters, query.get("state") == "all"
    found = history.incidents(store, closed_too=closed_too, jobs=filters.jobs, tenants=filters.tenants)
    return {
        "at": times.now(),
        "incidents": found[:MOST_INCIDENTS],
        "count": len(found),
        "closed_too": closed_too,
    }


def incident(store: Store, config: Config, query: QueryParams) -> Row:
    try:
        row = history.find_incident(store, query["incident"])
    except UsageError as error:
        raise RefusalError(404, str(error)) from None
    shown = {
        "at": times.now(),
        "incident": row,
        "history": history.story(store, row["incident"]),
        "stories": [],
    }
    shown["pauses"] = _pauses(store, row["job"], row["tenant"], times.now()) if row["job"] else []
    if row["job"] and not row["subject"]:
        filters = Filters(jobs=(row["job"],), tenants=(row["tenant"] or "",))
        question = replace(Question.of(query), filters=filters, slot=row["slot"])
        judge = question.judge(store, config)
        # The row may since have been purged, or moved by a late event.
        with suppress(RefusalError):
            shown |= {"at": judge.at, "stories": stories_for(judge, question, brief=True)[0]}
    return shown


def _pauses(store: Store, job: str, tenant: str | None, at: datetime) -> list[holds.Hold]:
    """Those that touch any of a job's or tenant's rows."""
    return [
        hold
        for hold in holds.in_force(store, "pause", at)
        if hold.job in ("", job or hold.job) and hold.tenant in ("", tenant or hold.tenant)
    ]


def _reach(judge: Judge, job: str) -> timedelta:
    if not (facts := judge.jobs.get(job)):
        return DEFAULT_REACH
    policy = facts.versions[-1].policy
    if policy.schedule:
        return judge.at - facts.slots_back(judge.at, SLOTS_BACK)
    return max(SLOTS_BACK * policy.every, DEFAULT_REACH) if policy.every else ON_DEMAND_REACH
