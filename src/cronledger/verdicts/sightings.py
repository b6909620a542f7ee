"""Fills `sightings`: who was heard of, from when to when."""

from cronledger.verdicts.steps import Steps
from cronledger.verdicts.views import locate


def take_sightings(steps: Steps) -> None:
    steps.declare("views/facts")
    query = locate("sightings")
    later = (
        steps.store.column(locate("later_months"), **steps.parameters) if steps.parameters["known_at"] else []
    )
    steps.add("sightings", query, known_at=None, later_months=later, in_later_months=False)
    if later:
        steps.add("sightings", query, later_months=later, in_later_months=True)
