"""Jobs on their way into a config file."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any
from uuid import UUID

from cronledger.config.file import MOST_JOBS
from cronledger.config.jobs import Job, read_job_values
from cronledger.config.table import BadValueError
from cronledger.errors import UsageError


@dataclass
class JobDraft:
    name: str
    #: Where it was found. Like every remark, it never quotes a command.
    origins: list[str]
    settings: dict[str, Any] = field(default_factory=dict)
    #: By key, what it rests on. A key that has only a remark was left unset.
    remarks: dict[str, str] = field(default_factory=dict)
    #: What the user has to do or decide.
    todo: list[str] = field(default_factory=list)

    def set(self, key: str, value: Any, remark: str = "") -> None:
        """The config's own readers judge the value, so that the file always loads."""
        value = spell_duration(value) if isinstance(value, timedelta) else value
        try:
            if "${" in repr(value):
                raise BadValueError("a config would read ${...} in it as a variable.")
            Job(**read_job_values(self.settings | {key: value}, lambda _: ()))
        except ValueError as error:
            self.todo.append(f"No {key} is set: {error}")
            return
        self.settings[key] = value
        if remark:
            self.remarks[key] = remark

    def set_schedules(self, expressions: list[str]) -> None:
        """The one schedule that fires whenever any of these does, if there is one."""
        if merged := _union(expressions):
            self.set("schedule", merged)
        else:
            listed = "; ".join(expressions)
            self.todo.append(f"No schedule is set: no one cron expression covers {listed}. Make each a job.")

    def take_in(self, other: "JobDraft") -> None:
        """Add what another source knows of the same job. What is set already stands."""
        timing = {"schedule", "every", "timezone"} if self.settings.keys() & {"schedule", "every"} else set()
        for key, value in other.settings.items():
            if key not in self.settings and key not in timing:
                self.set(key, value, other.remarks.get(key, ""))
        self.origins += other.origins
        self.todo += [item for item in other.todo if not (timing and item.startswith("No schedule"))]


@dataclass
class Draft:
    jobs: dict[str, JobDraft] = field(default_factory=dict)
    #: What was left out, and other remarks on the whole.
    notes: list[str] = field(default_factory=list)
    _namesakes: Counter[str] = field(default_factory=Counter)
    #: The job that has each ping UUID.
    _pinged: dict[UUID, str] = field(default_factory=dict)

    def add(self, job: JobDraft) -> JobDraft:
        """Another job of the same name is no reason to lose this one."""
        if len(self.jobs) >= MOST_JOBS:
            raise UsageError(f"{job.origins[0]}: that is more than the limit of {MOST_JOBS:,} jobs.")
        name = job.name
        while job.name in self.jobs:
            self._namesakes[name] += 1
            job.name = f"{name}-{self._namesakes[name] + 1}"
        if job.name != name:
            job.todo.append(f"Another job is named {name} too. Each must log under a name of its own.")
        self.jobs[job.name] = job
        return job

    def take_in(self, other: "Draft") -> None:
        self.notes += other.notes
        for name, job in other.jobs.items():
            if (uuid := job.settings.get("ping_uuid")) and self._pinged.setdefault(UUID(uuid), name) != name:
                del job.settings["ping_uuid"]
                job.todo.append("Another check has its UUID.")
            if name in self.jobs:
                self.jobs[name].take_in(job)
            else:
                self.add(job)


def spell_duration(length: timedelta) -> str:
    """Exactly, to the second."""
    rest, parts = int(length.total_seconds()), []
    for unit, seconds in (("d", 86_400), ("h", 3600), ("m", 60), ("s", 1)):
        count, rest = divmod(rest, seconds)
        parts += [f"{count}{unit}"] if count else []
    return "".join(parts) or "0s"


def _union(expressions: list[str]) -> str | None:
    first, *others = (expression.split() for expression in dict.fromkeys(expressions))
    if not others:
        return " ".join(first)
    if any(len(fields) != len(first) or len(fields) < 5 for fields in others):
        return None
    columns = [list(dict.fromkeys(column)) for column in zip(first, *others, strict=True)]
    differing = [column for column in columns if len(column) > 1]
    # A leading star changes how cron reads the other fields.
    if len(differing) > 1 or any(value.startswith("*") for value in differing[0]):
        return None
    return " ".join(map(",".join, columns))
