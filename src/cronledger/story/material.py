"""Runs the queries of sql/story that stories are made from."""

from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

from cronledger.store import Row, Store
from cronledger.verdicts import Judge
from cronledger.verdicts.steps import AS_WRITTEN, Steps
from cronledger.verdicts.views import declare, view

#: By the query's name, then by the number of the told row.
Material = dict[str, dict[int, list[Row]]]


def collect(judge: Judge, told: list[Row], most_context: int) -> Material:
    """`told` has rows of sql/story/told.sql.

    The engine plans each query on one core, and that takes most of the time. So the lines are read in a
    session of their own, while the judge's works out the rest.
    """
    parameters = judge.parameters | {"most_context": most_context}
    found: Material = defaultdict(lambda: defaultdict(list))

    def begin(store: Store) -> Steps:
        declare(store, "story/tables")
        store.fill("told", told)
        return Steps(store, parameters)

    def ask(steps: Steps, name: str, settings: str = AS_WRITTEN) -> None:
        for row in steps.rows(view(f"story/{name}") + settings):
            found[name][row["number"]].append(row)

    def read_lines() -> None:
        with judge.store.session() as aside:
            steps = begin(aside)
            steps.derive("told_places", view("story/places"))
            steps.add("told_lines", view("story/stored_lines"))
            ask(steps, "lines")

    with ThreadPoolExecutor(1) as thread:
        reading = thread.submit(read_lines)
        steps = begin(judge.store)
        steps.derive("told_attempts", view("story/attempts"))
        for name in ("shown_attempts", "deadlines", "dispatches"):
            ask(steps, name)
        if any(row["heartbeat"] for row in told):
            ask(steps, "silences")
        ask(steps, "usual", settings="")
        reading.result()
    return found
