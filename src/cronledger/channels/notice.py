"""What a channel is given, and how it fails."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from cronledger.times import EPOCH


class DeliveryError(Exception):
    """Its text is stored and logged, so it never holds a URL or what a server echoes."""

    def __init__(self, text: str, *, permanent: bool = False, retry_after: timedelta | None = None) -> None:
        super().__init__(text)
        self.permanent, self.retry_after = permanent, retry_after


class Alert(NamedTuple):
    """Columns of sql/monitor/alerts.sql."""

    key: str
    #: opened, repeated, escalated or recovered. A pager alone also gets `closed`.
    kind: str
    incident: str
    job: str
    tenant: str
    subject: str
    #: The incident's state.
    state: str
    evidence: str
    first_slot: datetime = EPOCH
    bad_slots: int = 0
    upstream: str = ""
    upstream_job: str = ""
    sql_version: str = ""
    served_at: str = ""

    @property
    def row(self) -> dict[str, Any]:
        return dict(json.loads(self.evidence))

    @property
    def about(self) -> str:
        return self.job or self.subject

    @property
    def is_trouble(self) -> bool:
        return self.kind not in ("recovered", "closed")


@dataclass(frozen=True)
class Notice:
    """What one pass has for one channel."""

    alerts: list[Alert]
    #: Where a channel's `template` is looked for.
    folder: Path
    dashboard_url: str | None = None
    #: For email: the least key of each earlier notice that first told of one of these incidents.
    follows: list[str] = field(default_factory=list)
    #: For a pager: each `Alert.about` that is still in trouble.
    still_paged: set[str] = field(default_factory=set)


class Message(NamedTuple):
    #: The same on every attempt.
    key: str
    send: Callable[[], None]


def subject_name(subject: str) -> str:
    return subject.replace(":", " ", 1)


def message_key(alert_keys: Iterable[str]) -> str:
    """An alert is in one message only, so the least of their keys names it."""
    return sha256(min(alert_keys).encode()).hexdigest()[:32]
