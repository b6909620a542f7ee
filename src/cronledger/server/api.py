"""The read API. openapi.json describes it."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import Response

from cronledger import spool, times
from cronledger.config import Config
from cronledger.errors import UsageError
from cronledger.monitor import history
from cronledger.server.context import Context
from cronledger.server.paging import Paging, settled
from cronledger.server.questions import Question, refuse_unknown, time_parameter
from cronledger.server.refusal import RefusalError
from cronledger.sqlfiles import read_sql
from cronledger.store import Row, Store
from cronledger.story.export import story_data
from cronledger.story.finding import find_stories
from cronledger.story.model import Story, Telling
from cronledger.story.rows import Groups
from cronledger.times import END_OF_TIME, EPOCH, from_micros, micros
from cronledger.verdicts import Judge, sql_version
from cronledger.verdicts.views import view, with_steps

Answer = Callable[[Store, Config, QueryParams], Row]
#: A page of runs that is not full after this many parts of its window ends there.
MOST_PERIODS = 40


@cache
def openapi() -> dict[str, Any]:
    document: dict[str, Any] = json.loads(Path(__file__).with_name("openapi.json").read_bytes())
    return document


def endpoint(context: Context, path: str, answer: Answer) -> Callable[[Request], Awaitable[Response]]:
    known = [item["$ref"].rpartition("/")[2] for item in openapi()["paths"][path]["get"]["parameters"]]

    async def respond(request: Request) -> Response:
        query = request.query_params
        refuse_unknown(query, known)
        body = await context.readers.shared(
            (path, str(query)),
            lambda store: json.dumps(answer(store, context.catalog.config, query), default=times.iso),
        )
        return Response(body, media_type="application/json")

    return respond


def runs(store: Store, config: Config, query: QueryParams) -> Row:
    """Every page is judged as of the first page's moment, on what had been ingested then."""
    question, paging = Question.of(query), Paging.of("runs", query, int, int, int, int, int, str, str, str)
    if paging.place:
        pinned, after = paging.place[:4], paging.place[4:]
    else:
        now = times.now()
        spool.drain(store, config)
        known_at = min(settled(store)[0], question.known_at or END_OF_TIME)
        # An age such as 2h would move from page to page.
        moments = question.at or now, known_at, question.since, question.until
        pinned, after = [micros(time) + 1 if time else 0 for time in moments], [-1, "", "", ""]
    at, known, since, until = (from_micros(time - 1) if time else None for time in pinned)
    judge = Judge(store, config, at or EPOCH, known, question.filters)
    question = replace(question, since=since, until=until)
    remaining = read_sql("server/runs")
    rows: list[Row] = []
    places: list[Any] = []
    periods = question.periods(judge, start=from_micros(max(int(after[0]), 0)))
    for period in periods[:MOST_PERIODS]:
        question.judge_rows(judge, period)
        bounds = {"after": tuple(after), "limit": paging.limit + 1 - len(rows)}
        rows += store.rows(view("views/exported", page=remaining), table="page", **bounds)
        places += store.column(f"SELECT place FROM ({remaining})", **bounds)
        if len(rows) > paging.limit:
            break
    page = paging.page("runs", rows, places, *pinned)
    if not page["has_more"] and (unread := periods[MOST_PERIODS:]):
        page |= {"has_more": True, "next_cursor": paging.cursor(*pinned, micros(unread[0].since), "", "", "")}
    return page | _judged(judge)


def timeline(store: Store, config: Config, query: QueryParams) -> Row:
    question = Question.of(query)
    judge = question.judge(store, config)
    stories, others = stories_for(judge, question, brief=False)
    return {"timelines": list(map(story_data, stories)), "left_out": others.rows} | _judged(judge)


def stories_for(judge: Judge, question: Question, *, brief: bool) -> tuple[list[Story], Groups]:
    if not (question.filters.runs or question.slot):
        raise UsageError("give a run, or a job and a slot.")
    try:
        return find_stories(judge, Telling(), question.filters, question.slot, brief=brief)
    except UsageError as error:
        raise RefusalError(404, str(error)) from None


def events(store: Store, config: Config, query: QueryParams) -> Row:
    """In the order of ingestion. The last page has a cursor too, from which to follow what comes later."""
    question, paging = Question.of(query), Paging.of("events", query, int, int, int, int)
    *start, seen = paging.place or (0, 0, 0, 0)
    spool.drain(store, config)
    through, is_complete = settled(store)
    asked = _filters(question) | {
        "events": list(filter(None, query.getlist("event"))),
        "ingested_since": max(time_parameter(query, "ingested_since") or EPOCH, from_micros(start[0])),
        "start": tuple(start),
        "seen": seen,
        "limit": paging.limit + 1,
    }
    end = min(time_parameter(query, "ingested_until") or END_OF_TIME, through)
    store.keep("event_hours", view("server/event_hours"), **asked)
    # A page usually fills long before the end of the store.
    for reach in [*(time for time in store.column(read_sql("server/event_reaches")) if time < end), end]:
        rows = store.rows(view("server/events"), ingested_until=reach, **asked)
        if len(rows) > paging.limit:
            break
    shown = rows[: paging.limit]
    # A log may hold the same line twice, so a place is a key and how many rows of that key have been sent.
    for row in shown:
        key = list(row.pop("place"))
        start, seen = key, seen + 1 if key == start else 1
    has_more = len(rows) > len(shown) or not is_complete
    return {"events": shown, "has_more": has_more, "next_cursor": paging.cursor(*start, seen)}


def incidents(store: Store, config: Config, query: QueryParams) -> Row:
    question, paging = Question.of(query), Paging.of("incidents", query, int, str)
    if (state := query.get("state") or "open") not in ("open", "all"):
        raise UsageError("state: expected open or all.")
    filters = history.incident_filters(closed_too=state == "all", id_prefix=query.get("incident", ""))
    rows = store.rows(
        with_steps({"found": history.INCIDENTS}, read_sql("server/incidents")),
        **(filters | _filters(question)),
        after=tuple(paging.place or (-1, "")),
        limit=paging.limit + 1,
    )
    return paging.page("incidents", rows, [row.pop("place") for row in rows])


def alerts(store: Store, config: Config, query: QueryParams) -> Row:
    question, paging = Question.of(query), Paging.of("alerts", query, int, str)
    rows = store.rows(
        with_steps(
            {"delivered": history.DELIVERIES, "told": read_sql("monitor/alerts")}, read_sql("server/alerts")
        ),
        **_filters(question),
        incident=query.get("incident", ""),
        after=tuple(paging.place or (-1, "")),
        limit=paging.limit + 1,
    )
    for row in rows:
        row["attempts"] = [
            {"attempted_at": at, "outcome": outcome, "error": error or None}
            for at, outcome, error in row["attempts"]
        ]
    return paging.page("alerts", rows, [row.pop("place") for row in rows])


def _filters(question: Question) -> dict[str, Any]:
    chosen = {name: list(getattr(question.filters, name)) for name in ("jobs", "tenants", "runs")}
    return chosen | {"since": question.since or EPOCH, "until": question.until or END_OF_TIME}


def _judged(judge: Judge) -> Row:
    return {"at": judge.at, "known_at": judge.known_at, "sql_version": sql_version()}


ANSWERS: dict[str, Answer] = {
    f"/api/v1/{answer.__name__}": answer for answer in (runs, timeline, events, incidents, alerts)
}
