"""What operators say about slots: that they are paused, or that a tenant is retired."""

from dataclasses import asdict, dataclass, replace
from datetime import datetime
from uuid import uuid4

from cronledger import policies
from cronledger.errors import UsageError, did_you_mean
from cronledger.redaction import redact
from cronledger.sqlfiles import read_sql
from cronledger.store import Store
from cronledger.times import END_OF_TIME, MICROSECOND, iso

#: Takes `job` and `tenant`, either of which may be ''.
LISTING = read_sql("holds")


@dataclass(frozen=True)
class Hold:
    id: str
    kind: str
    #: '' for every job.
    job: str
    #: '' for every tenant.
    tenant: str
    starts_at: datetime
    ends_at: datetime
    recorded_at: datetime
    recorded_by: str
    reason: str

    @property
    def scope(self) -> str:
        return describe_scope(self.job, self.tenant)


def describe_scope(job: str, tenant: str) -> str:
    return (job or "every job") + (f" for tenant {tenant}" if tenant else "")


def read_holds(store: Store) -> list[Hold]:
    """Every hold, past ones too, as last recorded."""
    columns = ", ".join(Hold.__annotations__)
    rows = store.rows(f"SELECT {columns} FROM holds ORDER BY id, recorded_at DESC, ends_at LIMIT 1 BY id")
    return [Hold(**row) for row in rows]


def in_force(store: Store, kind: str, now: datetime) -> list[Hold]:
    return [hold for hold in read_holds(store) if hold.kind == kind and hold.starts_at <= now < hold.ends_at]


def pause(
    store: Store, job: str, tenant: str, now: datetime, until: datetime, *, by: str, reason: str
) -> Hold:
    """Expect nothing from now on, and hold alerts. It replaces a pause of the same scope."""
    if until <= now:
        raise UsageError(f"the pause would end at {iso(until)}, which is not in the future.")
    return _start(store, "pause", job, tenant, now, until, by, reason)


def resume(store: Store, job: str, tenant: str, now: datetime, *, by: str) -> None:
    if not _end(store, "pause", job, tenant, now, by):
        others = "; ".join(hold.scope for hold in in_force(store, "pause", now))
        hint = f" What is paused: {others}." if others else ""
        raise UsageError(f"there is no pause of {describe_scope(job, tenant)}.{hint}")


def retire_tenant(store: Store, job: str, tenant: str, now: datetime, *, by: str, reason: str) -> Hold:
    return _start(store, "retired", job, tenant, now, END_OF_TIME, by, reason)


def reinstate_tenant(store: Store, job: str, tenant: str, now: datetime, *, by: str) -> None:
    if not _end(store, "retired", job, tenant, now, by):
        raise UsageError(f"{describe_scope(job, tenant)} is not retired.")


def refuse_unknown(store: Store, configured: policies.History, job: str, tenant: str) -> None:
    """A mistyped name would otherwise hold nothing, and say that it had."""
    logged = store.rows("SELECT job, tenant FROM events WHERE NOT is_context GROUP BY job, tenant")
    jobs = {*configured, *(row["job"] for row in logged)}
    if job and job not in jobs:
        raise UsageError(f"there is no job {job!r}.{did_you_mean(job, jobs)}")
    tenants = {row["tenant"] for row in logged if job in ("", row["job"])}
    for name, versions in configured.items():
        if job in ("", name):
            tenants.update(versions[-1].policy.listed_tenants)
    if tenant and tenant not in tenants:
        raise UsageError(f"{job or 'the store'} has no tenant {tenant!r}.{did_you_mean(tenant, tenants)}")


def _start(
    store: Store, kind: str, job: str, tenant: str, now: datetime, until: datetime, by: str, reason: str
) -> Hold:
    hold = Hold(uuid4().hex, kind, job, tenant, now, until, now, by, redact(reason))
    store.insert("holds", [asdict(item) for item in [*_ended(store, kind, job, tenant, now, by), hold]])
    return hold


def _end(store: Store, kind: str, job: str, tenant: str, now: datetime, by: str) -> bool:
    ended = _ended(store, kind, job, tenant, now, by)
    store.insert("holds", [asdict(hold) for hold in ended])
    return bool(ended)


def _ended(store: Store, kind: str, job: str, tenant: str, now: datetime, by: str) -> list[Hold]:
    return [
        # The row that is recorded last counts, even if the clock has not moved.
        replace(hold, ends_at=now, recorded_at=max(now, hold.recorded_at + MICROSECOND), recorded_by=by)
        for hold in in_force(store, kind, now)
        if (hold.job, hold.tenant) == (job, tenant)
    ]
