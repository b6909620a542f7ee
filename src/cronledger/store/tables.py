"""The tables that a store has, whichever release made them, and changes to their rows."""

import time
from typing import Any

from cronledger.store import cluster
from cronledger.store.guard import SWEEP
from cronledger.store.session import Store

_STORED_COLUMNS = """
SELECT table, name, type FROM system.columns
WHERE database = currentDatabase() AND default_kind IN ('', 'DEFAULT') AND table IN (
    SELECT name FROM system.tables
    WHERE database = currentDatabase() AND (engine LIKE '%MergeTree' OR engine = 'Distributed'))
ORDER BY table, position
"""
# A server keeps replaced parts for some minutes, and is not waited for.
_REPLACED_PARTS = """
SELECT count() FROM system.parts
WHERE database = currentDatabase() AND table = {table:String} AND NOT active AND rows > 0
    AND removal_state NOT LIKE '%removal time%'
"""
_READERS_SECONDS = 10


def stored_columns(store: Store) -> dict[str, dict[str, str]]:
    """For each table, the names and types of the columns that an insert fills."""
    tables: dict[str, dict[str, str]] = {}
    for row in store.rows(_STORED_COLUMNS):
        if not cluster.is_shard(row["table"]) and row["table"].isidentifier():
            tables.setdefault(row["table"], {})[row["name"]] = row["type"]
    return tables


def mutate(store: Store, table: str, change: str, /, *, wait: bool = True, **parameters: Any) -> None:
    """Rewrite the parts that a DELETE or UPDATE touches, and their projections.

    The engine keeps the statement, with its values, and resumes it after a crash. So it must not read a
    temporary table. A lightweight DELETE would only mask the rows, and is refused beside projections.
    """
    for statement in store.for_cluster(f"ALTER TABLE {table} {change}"):
        store.execute(f"{statement}\nSETTINGS mutations_sync = {2 if wait else 0}", **parameters)
    if wait and not store.cluster:
        _delete_replaced_parts(store, table)


def _delete_replaced_parts(store: Store, table: str) -> None:
    deadline = time.monotonic() + _READERS_SECONDS
    while True:
        store.execute(SWEEP.format(f"{store.database}.`{table}`"))
        if not store.value(_REPLACED_PARTS, table=table) or time.monotonic() > deadline:
            return
        time.sleep(0.02)
