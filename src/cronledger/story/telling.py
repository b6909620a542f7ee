"""Builds the stories of any number of rows, in a fixed number of queries."""

from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from cronledger.store import Row
from cronledger.story.alerts import add_alerts
from cronledger.story.material import collect
from cronledger.story.model import Attempt, Deadline, Entry, Limits, Stage, Story, Telling
from cronledger.story.rows import Verdict
from cronledger.story.wording import Mark, deadline_text, error_text, mark_text
from cronledger.text import plural
from cronledger.times import MICROSECOND, from_micros
from cronledger.verdicts import Judge
from cronledger.verdicts.steps import AS_WRITTEN
from cronledger.verdicts.views import view

# Within one instant. Events keep the order that the verdict gave them.
_ORDER_IN_INSTANT = {"slot": -3, "dispatched": -2, "heartbeat": -1, "context": 1, "deadline": 2, "alert": 3}


class _Line(NamedTuple):
    """A stored line, as sql/story/lines.sql gives it."""

    at: int
    kind: str
    run_id: str
    tenant: str
    message: str
    stage: str
    stored_at: int
    level: str
    is_alarming: bool
    host: str
    error_type: str
    error_message: str
    trace_id: str
    span_id: str
    output: str


def tell(judge: Judge, telling: Telling, chosen_sql: str, /, **parameters: Any) -> list[Story]:
    """The story of each row that a query selects from `verdicts`, in its order. Judge `with_events` first."""
    chosen = judge.store.rows(view("story/told", chosen=chosen_sql) + AS_WRITTEN, **parameters)
    if not (told := sorted(chosen, key=lambda row: row["number"])):
        return []
    found = collect(judge, told, max(telling.context_lines, 1))
    stories = []
    for row in told:
        number = row["number"]
        deadlines = sorted(
            found["deadlines"][number] + found["silences"][number], key=lambda item: item["at"]
        )
        teller = _Teller(row, found["usual"][number], deadlines, judge, telling)
        teller.add_dispatches(found["dispatches"][number])
        for lines in found["lines"][number]:
            teller.add_lines(lines)
        teller.add_attempts(found["shown_attempts"][number])
        teller.add_deadlines()
        stories.append(teller.story)
    add_alerts(judge.store, stories, min(judge.at, judge.known_at or judge.at))
    for story in stories:
        story.entries.sort(key=lambda entry: (entry.at, _ORDER_IN_INSTANT.get(entry.kind, 0)))
    return stories


class _Teller:
    def __init__(
        self, row: Row, usual: list[Row], deadlines: list[Row], judge: Judge, telling: Telling
    ) -> None:
        grace, timeout, heartbeat = (row[name] * MICROSECOND for name in ("grace", "timeout", "heartbeat"))
        is_configured = judge.jobs[row["job"]].is_configured
        limits = Limits(grace, timeout, heartbeat or None, row["max_attempts"], is_configured)
        self.story = Story(Verdict.of(row), limits)
        self._usual = {item["stage"]: item["usual"] * MICROSECOND for item in usual}
        self._deadlines, self._now, self._telling = deadlines, judge.at, telling
        self._stages: list[str] = row["stages"]
        self._lines: dict[tuple[object, ...], _Line] = {}
        if not row["own_row"]:
            self.story.entries.append(Entry(row["slot"], "slot", "scheduled"))

    def add_dispatches(self, rows: list[Row]) -> None:
        self.story.entries += [Entry(from_micros(row["at"]), "dispatched", "dispatched") for row in rows]

    def add_lines(self, found: Row) -> None:
        most = self._telling.context_lines
        events, context = (
            [_Line._make([*line[:-1], *line[-1]]) for line in found[name]]
            for name in ("of_events", "of_context")
        )
        self._lines = {(*line[:4], line.stage): line for line in events}
        for line in sorted(context[:most]):
            text = error_text(line.message, line.error_type, line.error_message)
            entry = Entry(from_micros(line.at), "context", text, bool(line.is_alarming), line.run_id)
            self.story.entries.append(self._with_details(entry, line))
        if (more := found["context_lines"] - len(context[:most])) and most:
            self.story.left_out.append(
                f"{plural(more, 'more context line')}; warnings and the latest are shown"
            )

    def add_attempts(self, rows: list[Row]) -> None:
        story = self.story
        story.attempts = [self._attempt(row) for row in rows]
        for row, attempt in zip(rows, story.attempts, strict=True):
            for mark, previous in zip(
                map(Mark._make, row["shown_marks"]), row["previous_times"], strict=True
            ):
                story.entries.append(self._event(mark, attempt, (mark.at - previous) * MICROSECOND))
            if row["last_heartbeat_at"]:
                count = row["heartbeats"]
                text = f"last of {count:,} heartbeats" if count > 1 else "last heartbeat"
                at = from_micros(row["last_heartbeat_at"])
                story.entries.append(
                    Entry(at, "heartbeat", text, run_id=attempt.run_id, attempt=attempt.number)
                )
        if rows and (more := rows[0]["attempts_in_row"] - len(rows)):
            story.left_out.append(f"{plural(more, 'attempt')} between the first and the last ones")
        if more := sum(row["marks_left_out"] for row in rows):
            story.left_out.append(f"{plural(more, 'event')} in the middle of an attempt")

    def add_deadlines(self) -> None:
        story = self.story
        for row in self._deadlines:
            at, kind = from_micros(row["at"]), row["kind"]
            story.deadlines.append(Deadline(at, kind))
            text = deadline_text(kind, at, story.limits)
            story.entries.append(
                Entry(at, "due", text) if kind == "next" else Entry(at, "deadline", text, True)
            )

    def _attempt(self, row: Row) -> Attempt:
        began_at, until, outcome = from_micros(row["clock"]), from_micros(row["until"]), row["outcome"]
        if outcome == "open":
            is_running = row["is_current"] and self.story.row.status == "running"
            outcome = "running" if is_running else "unfinished"
            passed = [
                from_micros(item["at"]) for item in self._deadlines if item["position"] == row["position"]
            ]
            until = self._now if is_running else max([until, *passed[:1]])
        stages = [
            self._stage(mark.stage or "stage", from_micros(previous), from_micros(mark.at), "succeeded")
            for mark, previous in zip(map(Mark._make, row["shown_marks"]), row["previous_times"], strict=True)
            if mark.kind == "stage"
        ]
        # The stage that it was in, when it failed or fell silent.
        named = [
            mark.stage for mark in map(Mark._make, row["shown_marks"]) if mark.kind == "failed" and mark.stage
        ]
        ahead = named or (self._stages_after(stages[-1].name) if stages else self._stages)
        if ahead and outcome != "succeeded":
            start = stages[-1].until if stages else began_at
            stages.append(self._stage(ahead[0], start, max(start, until), outcome))
        return Attempt(
            run_id=row["run_id"],
            number=row["attempt"],
            began_at=began_at,
            until=max(began_at, until),
            outcome=outcome,
            usual=self._usual.get(""),
            stages=stages,
        )

    def _stages_after(self, name: str) -> list[str]:
        return self._stages[self._stages.index(name) + 1 :] if name in self._stages else []

    def _stage(self, name: str, began_at: datetime, until: datetime, outcome: str) -> Stage:
        return Stage(
            name=name,
            began_at=min(began_at, until),
            until=until,
            outcome=outcome,
            usual=self._usual.get(name),
        )

    def _event(self, mark: Mark, attempt: Attempt, since_previous: timedelta) -> Entry:
        line = self._lines.get((mark.at, mark.kind, attempt.run_id, mark.tenant, mark.stage))
        error = error_text(mark.error_code, line.error_type if line else "", mark.error_message[:1000])
        counts = attempt.outcome == "succeeded" or mark.tenant == self.story.row.tenant
        is_own = mark.tenant == self.story.row.tenant or mark.kind == "started"
        label = self.story.label(attempt) if is_own else "the whole run"
        text = mark_text(mark, label, error or (line.message if line else ""), since_previous, counts)
        is_alarming = mark.kind == "failed" or (mark.kind == "succeeded" and not counts)
        entry = Entry(from_micros(mark.at), mark.kind, text, is_alarming, attempt.run_id, attempt.number)
        return self._with_details(entry, line) if line else entry

    def _with_details(self, entry: Entry, line: _Line) -> Entry:
        return replace(
            entry,
            ingested_at=from_micros(line.stored_at) if self._telling.with_lag else None,
            level=line.level,
            host=line.host,
            trace_id=line.trace_id,
            span_id=line.span_id,
            output=line.output,
        )
