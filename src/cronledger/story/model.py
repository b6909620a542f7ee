"""The story of one row."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from statistics import median_low
from urllib.parse import quote

from cronledger.story.rows import Verdict
from cronledger.text import plural
from cronledger.times import format_duration

#: Less than this is within the jitter of any shipper or job.
NOTICEABLE = timedelta(minutes=1)
CONTEXT_LINES = 30


@dataclass(frozen=True)
class Limits:
    grace: timedelta
    timeout: timedelta
    heartbeat: timedelta | None
    max_attempts: int
    #: False for a job that only the logs know, which is judged by the defaults.
    is_configured: bool


@dataclass(frozen=True, kw_only=True)
class Span:
    began_at: datetime
    #: For one that never ended: now, while it is running, else the last that was heard of it.
    until: datetime
    #: succeeded, failed, incomplete, running, or unfinished.
    outcome: str
    usual: timedelta | None = None

    @property
    def took(self) -> timedelta:
        return self.until - self.began_at

    @property
    def is_slow(self) -> bool:
        return self.usual is not None and self.took > max(2 * self.usual, self.usual + NOTICEABLE / 6)

    @property
    def length(self) -> str:
        """`12m`, or `12m+` for one that has not ended."""
        return format_duration(self.took) + "+" * (self.outcome in ("running", "unfinished"))

    @property
    def comparison(self) -> str:
        if not self.usual or (self.outcome == "failed" and not self.is_slow):
            return ""
        usual = format_duration(self.usual)
        return f"{self.took / self.usual:.1f}x usual {usual}" if self.is_slow else f"usually {usual}"


@dataclass(frozen=True, kw_only=True)
class Stage(Span):
    name: str


@dataclass(frozen=True, kw_only=True)
class Attempt(Span):
    run_id: str
    number: int
    stages: list[Stage]


@dataclass(frozen=True)
class Entry:
    """One line of a timeline."""

    at: datetime
    #: slot, dispatched, started, heartbeat, stage, failed, succeeded, context, deadline, due or alert.
    kind: str
    text: str
    is_alarming: bool = False
    run_id: str = ""
    attempt: int | None = None
    ingested_at: datetime | None = None
    level: str = ""
    host: str = ""
    trace_id: str = ""
    span_id: str = ""
    #: What a command last printed, or a ping's body.
    output: str = ""

    @property
    def lag(self) -> timedelta | None:
        return self.ingested_at - self.at if self.ingested_at else None


@dataclass(frozen=True)
class Deadline:
    at: datetime
    #: grace, timeout, retry, heartbeat or restarts; or `next`, for one that has not passed yet.
    kind: str


@dataclass
class Story:
    row: Verdict
    limits: Limits
    attempts: list[Attempt] = field(default_factory=list)
    deadlines: list[Deadline] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)
    #: Sentences on what there was too much of.
    left_out: list[str] = field(default_factory=list)

    def label(self, attempt: Attempt) -> str:
        """Attempts are told apart by run where the row has several."""
        has_runs = len({other.run_id for other in self.attempts}) > 1
        return f"attempt {attempt.number}" + (f" of {attempt.run_id}" if has_runs and attempt.run_id else "")

    @property
    def traces(self) -> list[str]:
        """The last few."""
        return list(dict.fromkeys(entry.trace_id for entry in self.entries if entry.trace_id))[-5:]

    @property
    def facts(self) -> list[tuple[str, str]]:
        """What heads a timeline, as labels and values."""
        row, limits = self.row, self.limits
        allowed = [
            "" if row.own_row else f"grace {format_duration(limits.grace)}",
            f"timeout {format_duration(limits.timeout)}",
            f"heartbeat {format_duration(limits.heartbeat)}" if limits.heartbeat else "",
            plural(limits.max_attempts, "attempt"),
        ]
        facts = {
            "Began" if row.own_row else "Slot": moment(row.slot),
            "Run": row.run_id,
            "Flags": ", ".join(row.flags),
            "Limits": ", ".join(filter(None, allowed))
            + ("" if limits.is_configured else " (defaults: the job is not configured)"),
            "Host": ", ".join(list(dict.fromkeys(entry.host for entry in self.entries if entry.host))[-5:]),
            "Ingested": self._lag(),
        }
        return [(label, value) for label, value in facts.items() if value]

    def lateness(self, entry: Entry) -> str:
        """A remark on a line that reached the store much later than the others did."""
        if entry.lag is None or entry.lag < NOTICEABLE or entry.lag < 3 * median_low(self._lags):
            return ""
        return f" (ingested {format_duration(entry.lag)} later)"

    @cached_property
    def _lags(self) -> list[timedelta]:
        return [entry.lag for entry in self.entries if entry.lag is not None]

    def _lag(self) -> str:
        if not (lags := self._lags):
            return ""
        usual, most = format_duration(median_low(lags)), format_duration(max(lags))
        if median_low(lags) < -NOTICEABLE:
            return f"{usual.lstrip('-')} before the lines' own times; check the worker's clock and zone"
        return f"{usual} after the lines were written" + (f", at most {most}" if most != usual else "")


def moment(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M:%S} UTC" if time.second else f"{time:%Y-%m-%d %H:%M} UTC"


def trace_link(template: str | None, trace_id: str) -> str:
    return template.replace("{trace_id}", quote(trace_id, safe="")) if template else ""


@dataclass(frozen=True)
class Telling:
    #: False for a throwaway store, where the time of ingestion means nothing.
    with_lag: bool = True
    context_lines: int = CONTEXT_LINES
