"""The second half of judging: give each row of the window its verdict.

Planning a step takes longer than running it on a day's runs, so one with nothing to do is left out.
"""

from cronledger.verdicts.facts import JobFacts
from cronledger.verdicts.question import Filters
from cronledger.verdicts.steps import Steps
from cronledger.verdicts.views import chain, locate, view


def decide_rows(steps: Steps, jobs: list[JobFacts], filters: Filters) -> None:
    """Fill the views' tables from `runs` as far as `verdicts`."""
    store = steps.store
    [found] = store.rows(
        "SELECT (SELECT count() FROM holds) AS holds, countIf(is_stand_in) AS stand_ins FROM runs"
    )
    is_followed = any(facts.is_followed for facts in jobs)
    has_maintenance = any(version.policy.maintenance for facts in jobs for version in facts.versions)
    if found["holds"]:
        steps.add("hold_spans", locate("hold_spans"))
    if is_followed:
        steps.add("job_shippers", locate("job_shippers"))
    # Where runs are asked for, a row without one does not matter.
    if found["stand_ins"] or not filters.runs:
        steps.derive("expected", chain("expected"))
        if any(any(facts.intervals) for facts in jobs):
            steps.derive("expected", view("views/intervals/expected"))
    if found["stand_ins"]:
        steps.derive("runs", view("views/expected/stand_ins"))
    overlays = {"paused_rows": found["holds"] or has_maintenance, "observed_rows": is_followed}
    steps.derive("judged", chain("judged", without=tuple(step for step in overlays if not overlays[step])))
    if not filters.runs and store.value("SELECT countIf(status = 'missed') FROM judged"):
        steps.derive("hints", chain("hints"))
    steps.derive(
        "verdicts", chain("verdicts"), **{key: list(chosen) for key, chosen in vars(filters).items()}
    )
