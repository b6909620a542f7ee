"""The first half of judging: find each run's events, and place the run in a slot."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from cronledger.config.jobs import USUAL_EARLY
from cronledger.times import EPOCH, earlier_by, from_micros, micros
from cronledger.verdicts.calendars import Calendars
from cronledger.verdicts.plan import JobPlan
from cronledger.verdicts.steps import Steps
from cronledger.verdicts.views import chain, declare, locate, view

#: How much further each search looks than the one before it.
WIDENING = 8


def place_runs(
    steps: Steps, plans: list[JobPlan], tenants: Sequence[str] = (), *, with_events: bool = False
) -> None:
    """Make the views' tables anew, and fill them as far as `runs`. `tenants` leaves out the others' runs."""
    declare(steps.store, "views/inputs")
    declare(steps.store, "views/results")
    _locate_events(steps, plans, list(tenants))
    _lay_out_slots(steps, plans)
    steps.add("streams", chain("streams"), only_tenants=list(tenants))
    if steps.store.value("SELECT countIf(NOT is_one_run) FROM streams"):
        steps.derive("streams", chain("cutting"))
    steps.derive("runs", chain("runs"), with_events=with_events)
    steps.store.execute("DROP TEMPORARY TABLE streams")


def _locate_events(steps: Steps, plans: list[JobPlan], tenants: list[str]) -> None:
    steps.store.fill("scope", (plan.scope() for plan in plans))
    steps.add(
        "hours_to_read",
        locate("window_hours"),
        first_hour=earlier_by(min((plan.read_from for plan in plans), default=EPOCH), timedelta(hours=1)),
        last_hour=max([EPOCH, *(plan.read_until for plan in plans)]),
    )
    if any(plan.facts.names_slots for plan in plans):
        steps.add("hours_to_read", locate("naming_hours"))
    has_idless = any(plan.facts.has_idless for plan in plans)
    widening, settled = 1, not has_idless
    while not settled:
        jobs = steps.rows(locate("idless_reach"), widening=widening)
        steps.store.fill("idless_reach", (row for row in jobs if row["settled"]))
        settled = all(row["settled"] for row in jobs)
        widening *= WIDENING
    if not all(plan.reads_everything for plan in plans):
        steps.add("hours_to_read", locate("run_hours"), only_tenants=tenants)
    if has_idless:
        steps.derive("hours_to_read", locate("idless_hours"))


def _lay_out_slots(steps: Steps, plans: list[JobPlan]) -> None:
    named: dict[str, list[datetime]] = {}
    if any(plan.facts.names_slots for plan in plans):
        named = {row["job"]: list(map(from_micros, row["days"])) for row in steps.rows(locate("named_days"))}
    calendars = Calendars()
    rules = (row for plan in plans for row in plan.rules(calendars, named.get(plan.facts.name, [])))
    steps.store.fill("rules", rules)
    steps.store.fill("calendars", calendars.rows)
    steps.derive("slots", locate("slots"), usual_early=micros(USUAL_EARLY))
    if intervals := [row for plan in plans for row in plan.intervals()]:
        steps.store.fill("intervals", intervals)
        steps.add("interval_slots", chain("intervals"))
        steps.derive("slots", view("views/intervals/slots"))
