"""Loads an export into a new store."""

from dataclasses import dataclass, field
from itertools import accumulate

from cronledger.errors import UsageError
from cronledger.lifecycle.archive import Export
from cronledger.lifecycle.changes import Change
from cronledger.lifecycle.exporting import LEFT_BEHIND
from cronledger.store import Store, migrations
from cronledger.store.migrations import IMPORT_BEGUN, IMPORT_DONE
from cronledger.store.tables import stored_columns


@dataclass
class Imported:
    rows: dict[str, int] = field(default_factory=dict)
    #: Tables and columns that this release does not have.
    unknown: list[str] = field(default_factory=list)


def import_store(store: Store, export: Export) -> Imported | None:
    """None if it had been imported before. The store must have been opened without migrating."""
    ledger = migrations.read_ledger(store)
    if ledger.get(IMPORT_DONE) == export.id:
        return None
    if ledger.get(IMPORT_BEGUN) != export.id:
        if IMPORT_BEGUN not in ledger:
            migrations.migrate(store)
        _refuse_if_used(store, IMPORT_BEGUN in ledger)
        migrations.record(store, IMPORT_BEGUN, export.id)
    known, done = stored_columns(store), Imported()
    for table, entry in export.tables.items():
        if table not in known or table in LEFT_BEHIND:
            done.unknown.append(table)
            continue
        done.unknown += [f"{table}.{name}" for name in entry["columns"] if name not in known[table]]
        columns = ", ".join(f"`{name}`" for name in entry["columns"] if name in known[table])
        for piece in _missing_pieces(store, table, entry["pieces"]):
            store.insert_formatted(
                f"{table} ({columns})",
                export.chunks(piece),
                "Parquet",
                insert_deduplicate=0,
                max_partitions_per_insert_block=0,
            )
        done.rows[table] = export.rows[table]
    migrations.record(store, IMPORT_DONE, export.id)
    return done


def _refuse_if_used(store: Store, has_other_import: bool) -> None:
    """Two histories cannot be merged: their incidents and policy versions are numbered alike."""
    tables = [table for table in stored_columns(store) if table not in LEFT_BEHIND]
    used = "another import" if has_other_import else ", ".join(t for t in tables if _all_of(t).count(store))
    if used:
        raise UsageError(
            f"the store at {store.location} is not empty: it holds {used}."
            " Import into a new [storage] path or database, before a monitor or `serve` starts on it."
        )


def _missing_pieces(store: Store, table: str, pieces: dict[str, int]) -> list[str]:
    """Pieces go in in order, so a table's size says how far it came. Half a piece means starting it again."""
    sizes, stored = list(accumulate(pieces.values(), initial=0)), _all_of(table).count(store)
    if stored in sizes:
        return list(pieces)[sizes.index(stored) :]
    _all_of(table).apply(store)
    return list(pieces)


def _all_of(table: str) -> Change:
    return Change(table, "true")
