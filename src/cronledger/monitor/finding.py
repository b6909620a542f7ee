"""What one pass found for one job and tenant, and what that does to its incident."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

from cronledger.monitor.incident import Incident
from cronledger.policies import Version
from cronledger.times import EPOCH
from cronledger.verdicts import Window

_GIST = ("slot", "status", "reason", "run_id", "attempt", "error_code", "flags")


@dataclass(slots=True)
class Finding:
    """Lists of slots. sql/monitor/graded.sql explains the words."""

    #: Bad and lapsed slots that no incident has taken in.
    new: list[datetime] = field(default_factory=list)
    lapsed: list[datetime] = field(default_factory=list)
    #: The new bad slots, and the known ones that have not recovered.
    bad: list[datetime] = field(default_factory=list)
    healthy: list[datetime] = field(default_factory=list)
    unsettled: list[datetime] = field(default_factory=list)
    watermark: datetime = EPOCH
    #: The newest bad or lapsed row, and the newest healthy one: the slot, and the row as JSON.
    evidence: tuple[datetime, str] = (EPOCH, "")
    recovery: tuple[datetime, str] = (EPOCH, "")

    def merge(self, other: "Finding") -> None:
        self.new += other.new
        self.lapsed += other.lapsed
        self.bad += other.bad
        self.healthy += other.healthy
        self.unsettled += other.unsettled
        self.watermark = max(self.watermark, other.watermark)
        self.evidence, self.recovery = max(self.evidence, other.evidence), max(self.recovery, other.recovery)


def observe(
    incident: Incident | None,
    finding: Finding,
    version: Version,
    now: datetime,
    begin: Callable[[], Incident],
) -> Incident | None:
    """Play the slots in order. The result is `incident`, changed, or a new one from `begin`."""
    policy = version.policy
    trouble = finding.new + finding.lapsed or _relapse(incident, finding)
    if trouble and not (incident and incident.continues(policy, now)):
        incident = begin()
    if not incident or not (trouble or incident.streak):
        return incident
    was_bad, bad = incident.streak > 0, set(finding.bad)
    # At one slot the bad row comes first, so that the same row can turn healthy.
    steps = [(slot, False) for slot in trouble] + [(slot, True) for slot in finding.healthy]
    for slot, is_healthy in sorted(steps):
        if not is_healthy:
            incident.take_in(slot, policy, version.number, now)
        elif incident.streak and slot >= incident.bad_slot and slot not in bad:
            incident.recover(policy, now)
    if trouble and incident.streak and finding.watermark > incident.bad_slot:
        incident.recover(policy, now)
    slot, evidence = finding.evidence
    if evidence and (slot >= incident.bad_slot or not was_bad):
        if not incident.changes and _differs(incident.evidence, evidence):
            incident.changes.append("updated")
        incident.evidence = evidence
    incident.recovery = "" if incident.streak else finding.recovery[1]
    return incident


def _relapse(incident: Incident | None, finding: Finding) -> list[datetime]:
    """A row that had recovered and is bad again. What an operator closed stays closed."""
    if incident and not incident.streak and incident.state not in ("resolved", "retired"):
        return [slot for slot in finding.bad if slot >= finding.watermark][-1:]
    return []


def _differs(old: str, new: str) -> bool:
    if old == new:
        return False
    before, after = json.loads(old), json.loads(new)
    return any(before.get(key) != after.get(key) for key in _GIST)


def follow_moved_row(incident: Incident, finding: Finding, judged: list[Window]) -> None:
    """Late events or `apply --from` can take away the row that an incident rests on."""
    slot = incident.bad_slot
    if not incident.streak or any(slot in rows for rows in (finding.bad, finding.healthy, finding.unsettled)):
        return
    if not _covers(judged, slot) or max(finding.healthy, default=EPOCH) > slot:
        return
    if finding.bad:
        incident.changes.append("updated")
        incident.bad_slot, incident.evidence = finding.evidence
    elif not _covers(judged, incident.first_slot):
        incident.changes.append("updated")
        incident.bad_slot = incident.first_slot
    elif finding.healthy:
        incident.bad_slot = max(finding.healthy)
    else:
        incident.close("withdrawn")


def _covers(windows: list[Window], slot: datetime) -> bool:
    return any(window.since <= slot <= window.until for window in windows)
