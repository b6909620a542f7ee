"""Fills `sightings`: who was heard of, from when to when."""

from cronledger.verdicts.steps import Steps
from cronledger.verdicts.views import declare, locate


def take_sightings(steps: Steps) -> None:
    query, later = locate("sightings"), _later_months(steps)
    while True:
        declare(steps.store, "views/facts")
        steps.add("sightings", query, known_at=None, later_months=later, in_later_months=False)
        # What has just arrived in any other month would pass for known.
        if set(now := _later_months(steps)) <= set(later):
            break
        later = now
    if later:
        steps.add("sightings", query, later_months=later, in_later_months=True)


def _later_months(steps: Steps) -> list[str]:
    return (
        steps.store.column(locate("later_months"), **steps.parameters) if steps.parameters["known_at"] else []
    )
