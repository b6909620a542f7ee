"""Finds the windows that hold a run, or all of a store's logs."""

from datetime import datetime

from cronledger.sqlfiles import read_sql
from cronledger.times import from_micros
from cronledger.verdicts.judging import Judge
from cronledger.verdicts.question import Filters, Window


def judge_runs(judge: Judge, filters: Filters, *, with_events: bool = False) -> None:
    """Judge the rows that hold `filters.runs`, however old they are."""
    store, runs = judge.store, list(filters.runs)
    windows = {}
    for row in judge.beginnings(filters.runs):
        if facts := judge.jobs.get(row["job"]):
            windows[facts.name] = Window(
                facts.slots_back(from_micros(row["first_at"]), 1), from_micros(row["last_at"]) + facts.early
            )
    judge.judge(windows, filters, with_events=with_events)
    placed = store.rows(read_sql("views/lookup/run_slots"), runs=runs)
    # The guess misses a run that names another slot.
    if not all(row["in_window"] for row in placed):
        exact = {
            row["job"]: Window(from_micros(row["first_slot"]), from_micros(row["last_slot"]))
            for row in placed
        }
        judge.judge(exact, filters, with_events=with_events)


def log_beginnings(judge: Judge) -> dict[str, datetime]:
    """For each job, where the store's logs begin, taken back to the slot that the job's first run fills."""
    rows = judge.store.rows(read_sql("views/lookup/log_beginnings"))
    beginnings = dict.fromkeys(judge.jobs, min((row["first_at"] for row in rows), default=judge.at))
    for row in rows:
        if facts := judge.jobs.get(row["job"]):
            first = row["first_at"]
            own_slot = max(facts.slots_back(first, 1), first - facts.catch_up)
            beginnings[facts.name] = min(beginnings[facts.name], own_slot, row["first_named"] or own_slot)
    return beginnings
