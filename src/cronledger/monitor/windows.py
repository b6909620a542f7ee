"""Which slots of each job a pass judges: those that are unsettled or new, and those that new events reach."""

from datetime import datetime

from cronledger.monitor.progress import Cursor
from cronledger.times import MICROSECOND, earlier_by
from cronledger.verdicts import JobFacts


def due_from(
    facts: JobFacts, cursor: Cursor, last_at: datetime, now: datetime, new_from: datetime | None
) -> datetime | None:
    """The oldest slot whose verdict may have changed since the last pass, or None if none can have."""
    starts = [cursor.unsettled_from] if cursor.unsettled_from else []
    starts += [version.valid_from for version in facts.versions if version.number > cursor.version]
    if new_from:
        starts.append(slot_reached_by(facts, new_from))
    if now < last_at:  # The clock was put back, so what the last pass found may not have happened.
        starts.append(now)
    if not starts and not _may_have_fired(facts, last_at, now):
        return None
    return max(min([*starts, min(last_at, now) + MICROSECOND]), facts.earliest_slot)


def _may_have_fired(facts: JobFacts, last_at: datetime, now: datetime) -> bool:
    latest = facts.versions[-1]
    if latest.policy.every or latest.policy.overrides or latest.valid_from > last_at:
        return True
    return bool(latest.policy.schedule) and facts.slots_back(now, 1) > last_at


def slot_reached_by(facts: JobFacts, began_at: datetime) -> datetime:
    """No run that begins at this time or later fills an older slot, unless it names one."""
    # Just after a change of schedule, the slot may be the earlier schedule's.
    slot = facts.slots_back(began_at, 1)
    if any(facts.intervals) or any(slot < version.valid_from <= began_at for version in facts.versions):
        return began_at - facts.catch_up
    return max(slot, began_at - facts.catch_up)


def recent_past(facts: JobFacts, watched_from: datetime) -> datetime:
    """Far enough before a job was first watched to see whether it was in trouble."""
    policy = facts.versions[-1].policy
    settled, count = watched_from - policy.grace - policy.timeout, policy.alert_after + 1
    return earlier_by(settled, count * policy.every) if policy.every else facts.slots_back(settled, count)
