"""Reads what the verdicts of one slice mean for incidents."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from cronledger.monitor.finding import Finding
from cronledger.monitor.queries import monitor_sql, reading
from cronledger.store import Store
from cronledger.times import from_micros
from cronledger.verdicts.views import view, with_steps


def gather(store: Store) -> dict[tuple[str, str], Finding]:
    """By job and tenant, from the session's `grades`."""
    store.keep("news", reading(monitor_sql("news"), "marks", "heads"))
    store.add("troubled", "SELECT DISTINCT job, tenant FROM news WHERE is_trouble")
    # Tenants and jobs have the same slots, and a long gap has millions of bad rows.
    found, as_slot = {}, cache(from_micros)
    for row in store.rows(reading(monitor_sql("findings"), "marks")):
        pair, watermark = (row.pop("job"), row.pop("tenant")), as_slot(row.pop("watermark"))
        slots: dict[str, Any] = {grade: list(map(as_slot, given)) for grade, given in row.items()}
        found[pair] = Finding(**slots, watermark=watermark)
    if any(finding.bad or finding.lapsed for finding in found.values()):
        for pair, text in _newest(store, "is_trouble"):
            found[pair].evidence = max(found[pair].bad + found[pair].lapsed), text
    if any(finding.healthy for finding in found.values()):
        for pair, text in _newest(store, "NOT is_trouble AND status = 'healthy'"):
            found[pair].recovery = max(found[pair].healthy), text
    return found


def _newest(store: Store, condition: str) -> Iterator[tuple[tuple[str, str], str]]:
    """Each job's and tenant's newest such row, as the JSON that `runs` would print."""
    steps = {
        "newest": f"SELECT * FROM news WHERE {condition}"
        " ORDER BY slot DESC, own_row DESC LIMIT 1 BY job, tenant",
        "exported": view("views/exported"),
    }
    query = "SELECT job, tenant, formatRowNoNewline('JSONEachRow', *) AS json FROM exported"
    for row in store.rows(with_steps(steps, query), table="newest"):
        yield (row["job"], row["tenant"] or ""), row["json"]
