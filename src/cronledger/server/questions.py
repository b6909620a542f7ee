"""What a URL asks for. The API and the dashboard take the same parameters."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta

from starlette.datastructures import QueryParams

from cronledger import spool, times
from cronledger.config import Config
from cronledger.errors import UsageError, did_you_mean
from cronledger.store import Store
from cronledger.text import quoted
from cronledger.verdicts import DEFAULT_REACH, STATUSES, Filters, Judge, Window, judge_runs
from cronledger.verdicts.question import Choice
from cronledger.verdicts.slices import periods

#: The parameters that fill `Filters`, in the order of its fields.
FILTERS = ("job", "tenant", "run", "stage", "status")
TIMES = ("since", "until", "slot", "at", "known_at")


@dataclass(frozen=True)
class Question(Choice):
    slot: datetime | None
    at: datetime | None
    known_at: datetime | None

    @classmethod
    def of(cls, query: QueryParams) -> "Question":
        """An empty value, as a form sends for an empty field, asks for nothing."""
        filters = Filters(*(tuple(filter(None, query.getlist(name))) for name in FILTERS))
        for status in set(filters.statuses).difference(STATUSES):
            raise UsageError(f"status: {quoted(status)} is not one of {', '.join(STATUSES)}.")
        question = cls(filters, *(time_parameter(query, name) for name in TIMES))
        if question.since and question.until and question.until < question.since:
            raise UsageError("until is before since.")
        return question

    def judge(self, store: Store, config: Config) -> Judge:
        # The time is taken first, so that every ping that was acknowledged by then is in the store.
        now = times.now()
        spool.drain(store, config)
        return Judge(store, config, self.at or now, self.known_at, self.filters)

    def periods(
        self, judge: Judge, reach: timedelta = DEFAULT_REACH, start: datetime = times.EPOCH
    ) -> list[Window]:
        """The window from `start` on, in parts that fit in memory, oldest first."""
        if self.seeks_runs:
            return [Window()]
        window = self.window(judge.at, reach)
        jobs = [facts for job, facts in judge.jobs.items() if job in (self.filters.jobs or [job])]
        return periods(judge.store, Window(max(window.since, start), window.until), jobs, judge.at)

    def judge_rows(self, judge: Judge, period: Window) -> None:
        """Leaves the rows in `verdicts`."""
        if self.seeks_runs:
            judge_runs(judge, self.filters)
        else:
            judge.judge_window(period, self.filters)


def time_parameter(query: QueryParams, name: str) -> datetime | None:
    text = query.get(name, "").strip()
    # A + that was not escaped arrives as a space.
    if text[-6:-5] == " " and text[-3:-2] == ":" and "T" in text:
        text = f"{text[:-6]}+{text[-5:]}"
    try:
        return times.parse_time(text) if text else None
    except ValueError as error:
        raise UsageError(f"{name}: {error}") from None


def refuse_unknown(query: QueryParams, known: Collection[str]) -> None:
    """A misspelt filter would otherwise answer another question."""
    for name in query:
        if name not in known:
            hint = did_you_mean(name, known) or f" There are {', '.join(known)}."
            raise UsageError(f"there is no parameter {quoted(name)}.{hint}")
