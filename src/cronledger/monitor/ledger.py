"""The incidents as of one revision, and the single insert that changes them."""

import json
from collections.abc import Iterable
from dataclasses import fields
from datetime import datetime
from functools import cache
from operator import attrgetter
from uuid import uuid4

from cronledger.monitor import swap
from cronledger.monitor.incident import Incident, Key
from cronledger.monitor.queries import reading
from cronledger.store import Row, Store
from cronledger.times import micros
from cronledger.verdicts import sql_version

_STATE = [item.name for item in fields(Incident) if item.name not in ("changes", "new_slots", "alerts")]
_STORED = [*_STATE, "live", "changes", "new_slots"]
_TIMES = ["recorded_at", *(item.name for item in fields(Incident) if item.type is datetime)]
_stored_values = attrgetter(*_STORED)


class Ledger:
    def __init__(self, store: Store) -> None:
        self._store, self._commit_id = store, uuid4().hex
        # Read first: if an incident changes after this, the commit is refused.
        self._revision: int = store.value("SELECT max(revision) FROM transitions")
        self.incidents: dict[Key, Incident] = {}

    def load(self, condition: str, /, **parameters: object) -> None:
        """Add the latest incident of each key that meets a condition on sql/monitor/heads.sql."""
        if not self._revision:
            return
        query = (
            f"SELECT {', '.join(_STATE)} FROM transitions WHERE (revision, job, tenant, subject)"
            f" IN (SELECT head, job, tenant, subject FROM heads WHERE {condition})"
        )
        for row in self._store.rows(reading(query, "heads"), **parameters):
            incident = Incident(*row.values())
            self.incidents.setdefault(incident.key, incident)

    def load_keys(self, keys: Iterable[Key]) -> None:
        if wanted := [key for key in keys if key not in self.incidents]:
            jobs, tenants, subjects = (list(set(column)) for column in zip(*wanted, strict=True))
            self.load(
                "NOT is_live AND job IN {jobs:Array(String)} AND tenant IN {tenants:Array(String)}"
                " AND subject IN {subjects:Array(String)}",
                jobs=jobs,
                tenants=tenants,
                subjects=subjects,
            )

    def begin(self, key: Key) -> Incident:
        self.incidents[key] = Incident.begin(key, self._commit_id)
        return self.incidents[key]

    def transitions(self, now: datetime, by: str = "", note: str = "", served_at: str = "") -> list[Row]:
        """A row for each incident that has changed."""
        common = {"recorded_at": now, "recorded_by": by, "note": note, "served_at": served_at}
        return [_row(item) | common for item in self.incidents.values() if item.changes or item.alerts]

    def commit(self, now: datetime, by: str = "", note: str = "", served_at: str = "") -> list[Row]:
        """Store the transitions and their alerts, or raise OvertakenError. The ledger is then used up."""
        if rows := self.transitions(now, by, note, served_at):
            # The driver would convert each time anew, and a storm has the same few in every row.
            as_stored = cache(micros)
            for row in rows:
                row["new_slots"] = list(map(as_stored, row["new_slots"]))
                for name in _TIMES:
                    row[name] = as_stored(row[name])
            swap.append(self._store, "transitions", rows, self._revision, self._commit_id)
        return rows


def _row(incident: Incident) -> Row:
    row = dict(zip(_STORED, _stored_values(incident), strict=True))
    row["number"] += 1
    own_version = incident.subject and json.loads(incident.evidence or "{}").get("sql_version")
    row["sql_version"] = own_version or sql_version()
    stem, alerts = f"{incident.id}-{row['number']}-v{incident.policy_version}", incident.alerts
    row["alert_keys"] = [f"{stem}-s{stage}-{channel}" for channel, _, stage in alerts]
    row["alert_channels"], row["alert_kinds"], row["alert_stages"] = (
        zip(*alerts, strict=True) if alerts else ((), (), ())
    )
    return row
