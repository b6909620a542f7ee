"""A question about a day must not read a year. This counts the rows that the engine reads."""

from datetime import timedelta

from starlette.datastructures import QueryParams

from cronledger.config import Config
from cronledger.server import api
from cronledger.store import Store
from cronledger.verdicts import Filters, Judge, Window, judge_runs, judge_standing

from support import add_events, at

EVENTS = 1_000_000
# Half of the jobs log run ids. Each logs a start, 48 heartbeats and a success each day, for 100 days.
HISTORY = f"""
INSERT INTO events (occurred_at, ingested_at, event, job, tenant, run_id)
WITH intDiv(number, 50) AS run, number % 50 AS step
SELECT
    toDateTime64('2026-01-01 02:00:00', 6, 'UTC') + intDiv(run, 200) * 86400 + step AS time, time,
    multiIf(step = 0, 'run_started', step = 49, 'run_succeeded', 'heartbeat'),
    concat('job', toString(run % 2)), toString(run % 200), if(run % 2, '', toString(run))
FROM numbers({EVENTS})
"""


def test_no_step_of_a_recent_verdict_reads_the_whole_history(store: Store):
    store.execute(HISTORY)
    store.execute(f"SET max_rows_to_read = {EVENTS // 4}")
    config = Config({"jobs": {job: {"schedule": "0 2 * * *"} for job in ("job0", "job1")}})
    judge = Judge(store, config, at("2026-04-11T03:00"))

    judge.judge_window(Window(at("2026-04-10T00:00")))
    assert store.value("SELECT (countIf(status = 'healthy'), countIf(status = 'missed')) FROM verdicts") == (
        200,
        200,
    )
    judge_standing(judge)
    assert store.value("SELECT count() FROM standing") == 200
    judge_runs(judge, Filters(runs=("10000",)))
    assert store.column("SELECT status FROM verdicts") == ["healthy"]


def test_known_at_reads_only_the_months_with_later_arrivals(store: Store):
    store.execute(HISTORY)
    known_at = store.value("SELECT max(ingested_at) FROM events")
    add_events(
        store,
        {
            "occurred_at": at("2026-04-10T01:59:30"),
            "ingested_at": known_at + timedelta(seconds=1),
            "event": "run_started",
            "job": "job0",
            "tenant": "newcomer",
        },
    )
    store.execute(f"SET max_rows_to_read = {EVENTS // 4}")
    config = Config({"jobs": {"job0": {"schedule": "0 2 * * *"}}})

    for known, tenants in ((known_at, 100), (None, 101)):
        judge = Judge(store, config, at("2026-04-11T03:00"), known)
        judge.judge_window(Window(at("2026-04-11T00:00")), Filters(jobs=("job0",)))
        assert store.value("SELECT countIf(status = 'missed') FROM verdicts") == tenants


def test_a_page_of_events_reads_only_the_hours_that_can_fill_it(store: Store):
    store.execute(HISTORY)
    store.execute(f"SET max_rows_to_read = {EVENTS * 5 // 4}")  # A page reads its hours twice.

    def runs_on_page(query):
        return [event["run_id"] for event in api.events(store, Config(), QueryParams(query))["events"]]

    assert runs_on_page("run=19998") == ["19998"] * 50
    # Each day has 50 events of this tenant, so this page needs more than the first look.
    assert runs_on_page("tenant=0&limit=600") == [str(day * 200) for day in range(12) for _ in range(50)]
