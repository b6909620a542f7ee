"""A job's policy: the `[jobs.NAME]` and `[defaults]` tables."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from cronledger.config import values
from cronledger.config.table import (
    BadValueError,
    as_table,
    read_values,
    refuse_unknown,
    setting,
    settings_of,
    under,
)
from cronledger.schedule import parse_cron

#: Without `early`, a run may begin this early, or by a tenth of the gap between slots where that is less.
USUAL_EARLY = timedelta(minutes=1)


def _cron(value: Any) -> str:
    return parse_cron(values.text(value)).expression


def _interval(value: Any) -> timedelta:
    if (length := values.duration(value)) < timedelta(seconds=1):
        raise ValueError("must be at least 1s.")
    return length


def _uuid(value: Any) -> str:
    text = values.text(value).strip()
    try:
        return str(UUID(text))
    except ValueError:
        raise ValueError("expected a UUID, as `uuidgen` prints one.") from None


def _stages(value: Any) -> tuple[str, ...]:
    stages = values.list_of(values.name)(value)
    if len(set(stages)) < len(stages):
        raise ValueError(f"{Counter(stages).most_common(1)[0][0]!r} is listed twice.")
    return stages


def _tenants(value: Any) -> str | tuple[str, ...]:
    if isinstance(value, list):
        return tuple(sorted(set(map(values.name, value))))
    try:
        return values.one_of("seen", "any")(value)
    except ValueError:
        raise ValueError('expected a list such as ["acme", "globex"], or "seen" or "any".') from None


@dataclass(frozen=True)
class Maintenance:
    start: datetime = setting(values.instant, key="from")
    until: datetime = setting(values.instant)

    def __post_init__(self) -> None:
        if self.until <= self.start:
            raise BadValueError("must be later than `from`.", "until")


@dataclass(frozen=True)
class Escalation:
    after: timedelta = setting(values.duration)
    notify: tuple[str, ...] = setting(values.list_of(values.name))


@dataclass(frozen=True)
class Override:
    """What differs for one tenant."""

    schedule: str | None = setting(_cron, None)
    timezone: str | None = setting(values.zone, None)
    timeout: timedelta | None = setting(values.positive_duration, None)


@dataclass(frozen=True, kw_only=True)
class Job:
    schedule: str | None = setting(_cron, None)
    every: timedelta | None = setting(_interval, None)
    timezone: str = setting(values.zone, "UTC")
    grace: timedelta = setting(values.duration, timedelta(minutes=5))
    timeout: timedelta = setting(values.positive_duration, timedelta(hours=1))
    max_attempts: int = setting(values.whole_number(1, 1000), 1)
    heartbeat: timedelta | None = setting(values.positive_duration, None)
    stages: tuple[str, ...] = setting(_stages, ())
    tenants: str | tuple[str, ...] = setting(_tenants, "seen")
    early: timedelta | None = setting(values.duration, None)
    catch_up: timedelta = setting(values.duration, timedelta(hours=12))
    since: datetime | None = setting(values.instant, None)
    maintenance: tuple[Maintenance, ...] = setting(values.list_of(values.table_of(Maintenance)), ())
    overrides: dict[str, Override] = setting(values.map_of(values.table_of(Override)), {})
    min_count: int | None = setting(values.whole_number(1, 2**62), None)

    notify: tuple[str, ...] | None = setting(values.list_of(values.name), None)
    late_success: str = setting(values.one_of("notify", "resolve", "reconcile"), "notify")
    repeat: timedelta = setting(values.positive_duration, timedelta(hours=4))
    escalate: tuple[Escalation, ...] = setting(values.list_of(values.table_of(Escalation)), ())
    alert_after: int = setting(values.whole_number(1, 1000), 1)
    after: tuple[str, ...] = setting(values.list_of(values.name), ())
    blind_for: timedelta = setting(values.duration, timedelta(minutes=30))
    stale_after: timedelta = setting(values.positive_duration, timedelta(minutes=2))

    #: A credential and no part of the policy, so it is neither compared nor stored.
    ping_uuid: str | None = setting(_uuid, None, secret=True, compare=False)

    def __post_init__(self) -> None:
        for tenant, override in self.overrides.items():
            if self.every and override.schedule:
                raise BadValueError("a job with `every` has no schedule.", "overrides", tenant, "schedule")

    @property
    def listed_tenants(self) -> tuple[str, ...]:
        """Empty unless `tenants` is a list."""
        return self.tenants if isinstance(self.tenants, tuple) else ()

    def for_tenant(self, tenant: str) -> "Job":
        if (override := self.overrides.get(tenant)) is None:
            return self
        return replace(self, **{key: value for key, value in vars(override).items() if value is not None})


_KEYS = {*settings_of(Job), "tenants_file"}


def read_job_values(value: Any, tenants_in: Callable[[str], tuple[str, ...]]) -> dict[str, Any]:
    """The settings that one table gives, with `tenants_file` read into `tenants`."""
    table = dict(as_table(value))
    refuse_unknown(table, _KEYS)
    for one, other in (("schedule", "every"), ("tenants", "tenants_file")):
        if one in table and other in table:
            raise BadValueError(f"give either {one} or {other}, not both.", other)
    # Either way to schedule replaces the other one in [defaults].
    given: dict[str, Any] = {"schedule": None, "every": None} if table.keys() & {"schedule", "every"} else {}
    if "tenants_file" in table:
        with under("tenants_file"):
            given["tenants"] = tenants_in(values.text(table.pop("tenants_file")))
    return given | read_values(Job, table)
