"""Seeded random histories: hundreds of jobs in one store, each with its own policy and tangle of events."""

import os
from datetime import timedelta
from random import Random

import pytest

from cronledger.config import Config
from cronledger.verdicts import Filters, Judge, Window, judge_runs, judge_standing

from support import add_events, at, second_opinion

SEEDS = range(int(os.environ.get("CRONLEDGER_TEST_SEEDS", "1")))
START, DAYS, MINUTE = at("2026-08-10T00:00"), 3, timedelta(minutes=1)
COMPARED = ("slot", "tenant", "status", "reason", "run_id", "attempt", "last_stage", "error_code", "flags")


def random_policy(random):
    choices = {
        "schedule": [None, "0 2 * * *", "0 2 * * *", "0 */6 * * *", "0 * * * *", "0,5 3,15 * * *"],
        "timezone": [None, "Asia/Kolkata"],
        "grace": [None, "15m"],
        "timeout": ["10m", "90m", "9h"],
        "max_attempts": [1, 2, 3],
        "heartbeat": [None, None, "7m"],
        "stages": [None, ["c", "a", "b"], ["a"]],
        "tenants": [None, None, "any", ["acme", "initech"]],
        "early": [None, None, "0s", "3m"],
        "catch_up": [None, None, "30m"],
        "since": [None, START + timedelta(hours=20)],
        "maintenance": [
            None,
            None,
            [{"from": START + timedelta(hours=26), "until": START + timedelta(hours=40)}],
        ],
    }
    if random.random() < 0.15:
        choices |= {"schedule": [None], "every": ["100m", "7h"]}
    return {key: value for key, values in choices.items() if (value := random.choice(values)) is not None}


def random_events(random, job):
    ids = random.choice([[""], [""], ["", "a"], list("abc"), list("abcdefghij")])
    tenants = random.choice([[""], ["", "", "acme", "globex"], ["acme", "globex"]])
    numbered = random.choice([0, 0, 0.5, 1])
    for _ in range(random.randrange(9)):
        time = START + timedelta(
            days=random.randrange(DAYS), hours=random.choice([0, 2, 2, 3, 6, 15, 20]), minutes=-2
        )
        run_id = random.choice(ids)
        for _ in range(random.randrange(1, 9)):
            time += random.choice([0, 0, 0, 1, 1, 2, 5, 10, 100]) * MINUTE
            kind = random.choices(second_opinion.KINDS, [1, 6, 4, 5, 4, 3])[0]
            event = {
                "occurred_at": time,
                "event": kind,
                "job": job,
                "run_id": run_id,
                "tenant": random.choice(tenants),
            }
            if random.random() < numbered:
                event["attempt"] = random.randrange(4)
            if random.random() < 0.03:
                event["scheduled_for"] = START + timedelta(
                    days=random.randrange(-1, DAYS + 1), hours=random.choice([2, 6])
                )
            detail = {"stage_finished": "stage", "run_failed": "error_code"}.get(kind)
            yield event | ({detail: random.choice("abc")} if detail else {})


class History:
    def __init__(self, seed):
        self.random = Random(seed)
        self.config = Config({"jobs": {f"job{n}": random_policy(self.random) for n in range(300)}})
        self.events = {job: list(random_events(self.random, job)) for job in self.config.jobs}
        self.every_event = [event for events in self.events.values() for event in events]

    def some_time(self):
        return (
            self.random.choice(self.every_event)["occurred_at"] + self.random.choice([0, 0, 7, 30]) * MINUTE
        )


@pytest.fixture(params=SEEDS)
def history(request, store):
    made = History(request.param)
    add_events(store, *made.every_event)
    return made


def rows_in(store, table="verdicts"):
    return sorted(store.rows(f"SELECT * FROM {table}"), key=repr)


def judged(store, history, now, window=Window(), known_at=None):  # noqa: B008
    Judge(store, history.config, now, known_at).judge_window(window)
    return rows_in(store)


def test_the_sql_agrees_with_a_second_opinion(store, history):
    span = START - timedelta(days=4), START + timedelta(days=DAYS + 4)
    for now in (history.some_time(), history.some_time(), START + timedelta(days=DAYS, hours=9)):
        found = {job: [] for job in history.events}
        for row in judged(store, history, now):
            found[row["job"]].append(row | {"flags": sorted(row["flags"])})
        for job, policy in history.config.jobs.items():
            if policy.every:  # test_intervals.py has these
                continue
            wanted = second_opinion.verdicts(history.events[job], policy, now, span)
            got, want = (
                sorted(repr([row[key] for key in COMPARED]) for row in rows) for rows in (found[job], wanted)
            )
            assert got == want, (job, now)


def test_the_window_never_changes_a_verdict(store, history):
    now = START + timedelta(days=DAYS)
    everything = judged(store, history, now)
    for _ in range(4):
        since = history.random.choice(everything)["slot"]
        window = Window(since, since + history.random.choice([0, 90, 600, 100_000]) * MINUTE)
        assert judged(store, history, now, window) == [
            row for row in everything if since <= row["slot"] <= window.until
        ]


def test_order_and_duplicates_never_change_a_verdict(store, history):
    now = START + timedelta(days=DAYS)
    before = judged(store, history, now)
    again = history.every_event + history.random.choices(history.every_event, k=3000)
    history.random.shuffle(again)
    store.execute("TRUNCATE TABLE events")
    for batch in range(5):
        add_events(store, *again[batch::5])
    assert judged(store, history, now) == before


def test_known_at_gives_the_verdicts_from_before_later_events_arrived(store, history):
    now, ingested = START + timedelta(days=DAYS), store.value("SELECT max(ingested_at) FROM events")
    window = Window(START + timedelta(days=1))
    before = judged(store, history, now, window)
    add_events(store, *(event | {"ingested_at": ingested + MINUTE} for event in History(1000).every_event))
    assert judged(store, history, now, window, known_at=ingested) == before
    assert judged(store, history, now, window) != before


def test_what_stands_is_each_tenants_newest_bad_row_unless_a_later_one_is_healthy(store, history):
    now = START + timedelta(days=DAYS + 2)
    everything = judged(store, history, now)
    newest_bad, settled = {}, {}
    for row in sorted(everything, key=lambda row: row["slot"]):
        if row["needs_action"]:
            newest_bad[row["job"], row["tenant"]] = row["slot"]
        if row["needs_action"] or row["status"] == "healthy":
            settled[row["job"], row["tenant"]] = settled[row["job"], ""] = row["slot"]
    judge_standing(Judge(store, history.config, now))
    standing = {(row["job"], row["tenant"]): row["slot"] for row in rows_in(store, "standing")}
    assert standing == {key: slot for key, slot in newest_bad.items() if settled[key] == slot}


def test_a_run_is_found_by_its_id_however_old(store, history):
    now = START + timedelta(days=DAYS + 2)
    everything = judged(store, history, now)
    judge_runs(Judge(store, history.config, now), Filters(runs=("b",)))
    assert rows_in(store) == [row for row in everything if "b" in row["run_ids"]]


def test_a_question_about_one_job_or_run_gets_the_rows_that_a_wide_one_does(store, history):
    """Narrow questions leave out steps, and other tenants' events."""
    now = START + timedelta(days=DAYS + 2)
    everything = judged(store, history, now)
    with_ids = [row for row in everything if row["run_id"]]
    of_tenants = [row for row in with_ids if all(event["tenant"] for event in history.events[row["job"]])]
    for row in history.random.sample(with_ids, 4) + history.random.sample(of_tenants, 5):
        filters = Filters(jobs=(row["job"],), runs=(row["run_id"],))
        judge_runs(Judge(store, history.config, now, about=filters), filters)
        assert rows_in(store) == [
            other for other in everything if other["job"] == row["job"] and row["run_id"] in other["run_ids"]
        ]
    for job in history.random.sample(list(history.events), 6):
        Judge(store, history.config, now, about=Filters(jobs=(job,))).judge_window(Window())
        assert rows_in(store) == [row for row in everything if row["job"] == job]
