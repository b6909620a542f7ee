"""Finds the first slot that a run of each job fills: without `since`, slots are expected from there."""

from cronledger.verdicts.placing import WIDENING, place_runs
from cronledger.verdicts.plan import JobPlan
from cronledger.verdicts.question import Window
from cronledger.verdicts.sightings import take_sightings
from cronledger.verdicts.steps import Steps
from cronledger.verdicts.views import locate


def find_first_slots(steps: Steps, plans: list[JobPlan]) -> None:
    """Fill `first_slots` from the window's runs and, where its first slot has none, from earlier ones."""
    open_ended = [plan for plan in plans if plan.facts.counts_from_first_run]
    if not open_ended:
        return
    steps.derive("first_slots", locate("first_slots"))
    pending = [
        plan
        for plan in open_ended
        if plan.facts.earliest_evidence - plan.facts.catch_up < plan.window.since < plan.facts.first_stored
    ]
    unfilled = set(steps.store.column(locate("unfilled_openings"))) if pending else set()
    if pending := [plan for plan in pending if plan.facts.name in unfilled]:
        _look_earlier(steps, pending)


def _look_earlier(steps: Steps, pending: list[JobPlan]) -> None:
    with steps.store.session() as session:
        aside, widening = Steps(session, steps.parameters), 1
        take_sightings(aside)
        while pending:
            searches = [_search(plan, widening) for plan in pending]
            place_runs(aside, searches)
            found = session.rows(locate("first_slots"))
            steps.store.fill("first_slots", found)
            done = {row["job"] for row in found}
            pending = [
                plan
                for plan, search in zip(pending, searches, strict=True)
                if plan.facts.name not in done and search.window.until < plan.window.since
            ]
            widening *= WIDENING


def _search(plan: JobPlan, widening: int) -> JobPlan:
    facts = plan.facts
    end = min(facts.earliest_evidence + facts.first_look * widening, plan.window.since)
    return JobPlan(facts, Window(facts.earliest_slot, end), plan.at)
