import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from datetime import timedelta
from functools import cache

import click

from cronledger import ingest
from cronledger.cli.options import DURATION, with_config
from cronledger.cli.output import note
from cronledger.config import Config
from cronledger.errors import StorageError
from cronledger.sender import COUNTS, sender_for
from cronledger.store import open_store
from cronledger.text import plural
from cronledger.worker import event_table
from cronledger.worker.databases import connected, connector


@click.command()
@click.argument("database", required=False, envvar="CRONLEDGER_DATABASE")
@click.option("--table", default=event_table.DEFAULT_TABLE, show_default=True, help="Its columns: id, line.")
@click.option("--connect", metavar="MODULE:FUNCTION", help="Returns a DB-API connection, given any DATABASE.")
@click.option("--to", "url", metavar="URL", help="Send the events to a `serve`, with $CRONLEDGER_TOKEN.")
@click.option("--every", type=DURATION, help="Keep collecting, with this pause.")
@with_config
def collect(
    config: Config,
    database: str | None,
    table: str,
    connect: str | None,
    url: str | None,
    every: timedelta | None,
) -> None:
    """Move the events that workers committed to their own database into the store.

    DATABASE is a SQLite file or a postgresql:// URL, and defaults to $CRONLEDGER_DATABASE. A row is
    deleted only once it is stored.

    \b
    Examples:
      cronledger collect app.db
      cronledger collect postgresql://app@db/app --every 10s
    """
    opener, source = connector(database, connect), f"table {event_table.checked_name(table)}"
    sender = sender_for(url, config) if url else None

    def collect_once() -> None:
        counts: Counter[str] = Counter()
        with connected(opener, database) as connection, ExitStack() as stack:
            send = sender.send if sender else _loader(config, stack)
            rows = event_table.ship(connection, lambda lines: counts.update(send(lines, source)), table)
        if rows or every is None:
            outcome = ", ".join(f"{counts[name]:,} {name}" for name in COUNTS)
            note(f"Collected {plural(rows, 'row')}: {outcome}.")

    while every is not None:
        try:
            collect_once()
        except StorageError as error:
            note(f"Will try again: {error}")
        time.sleep(every.total_seconds())
    collect_once()


def _loader(config: Config, stack: ExitStack) -> Callable[[bytes, str], dict[str, int]]:
    """Opens the store only when there are rows, and leaves it to other commands between passes."""
    store = cache(lambda: stack.enter_context(open_store(config.storage)))

    def load(lines: bytes, source: str) -> dict[str, int]:
        tally = ingest.load(store(), config.ingest, lines, source)
        for remark in tally.notes():
            note(remark)
        return {name: getattr(tally, name) for name in COUNTS}

    return load
