"""Alerts as lines of a timeline."""

from collections.abc import Iterator
from datetime import datetime

from cronledger.monitor.history import alert_history
from cronledger.store import Row, Store
from cronledger.story.model import Entry, Story
from cronledger.text import plural
from cronledger.times import format_duration

MOST_ALERTS = 12


def add_alerts(store: Store, stories: list[Story], until: datetime) -> None:
    jobs = list({story.row.job for story in stories})
    if not store.value("SELECT 1 FROM transitions WHERE job IN {jobs:Array(String)} LIMIT 1", jobs=jobs):
        return
    by_row: dict[tuple[str, str, datetime], list[Row]] = {story.row.name[:3]: [] for story in stories}
    for alert in alert_history(store, [vars(story.row) for story in stories]):
        if alert["created_at"] <= until:
            by_row[alert["job"], alert["tenant"], alert["slot"]].append(alert)
    for story in stories:
        alerts = by_row[story.row.name[:3]]
        story.entries += [entry for alert in alerts[:MOST_ALERTS] for entry in _entries(alert, until)]
        if alerts[MOST_ALERTS:]:
            story.left_out.append(plural(len(alerts) - MOST_ALERTS, "later alert"))


def _entries(alert: Row, until: datetime) -> Iterator[Entry]:
    """A long series of failed attempts is told by its first and last."""
    created_at, delivered_at, channel = alert["created_at"], alert["delivered_at"], alert["channel"]
    yield Entry(
        created_at, "alert", f"alert for {channel} created: incident {alert['incident']} {alert['kind']}"
    )
    tries = zip(alert["attempted_at"], alert["outcomes"], alert["errors"], strict=True)
    failures = [
        (number, at, error)
        for number, (at, outcome, error) in enumerate(tries, 1)
        if outcome in ("failed", "refused") and at <= until
    ]
    for number, at, error in failures[:1] + failures[1:][-1:]:
        yield Entry(at, "alert", f"alert for {channel} not delivered (try {number}): {error}", True)
    if delivered_at and delivered_at <= until:
        yield Entry(
            delivered_at,
            "alert",
            f"alert for {channel} delivered after {format_duration(delivered_at - created_at)}",
        )
