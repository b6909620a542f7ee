import json

import click

from cronledger.cli.options import with_config
from cronledger.cli.output import fetch, format_option, note, say
from cronledger.config import Config
from cronledger.ingest.retry import retry_rejects
from cronledger.sqlfiles import read_sql
from cronledger.store import open_store

_SHOWN_OF_A_LINE = 300


@click.command()
@click.option("--retry", is_flag=True, help="Load them again, with the config as it is now.")
@click.option(
    "--limit", type=click.IntRange(1, 10**9), default=100, show_default=True, help="How many to list."
)
@format_option()
@with_config
def rejects(config: Config, retry: bool, limit: int, output_format: str) -> None:
    """List the lines that could not be read, each with its place and the reason.

    \b
    Examples:
      cronledger rejects
      cronledger rejects --retry
    """
    with open_store(config.storage) as store:
        if retry:
            tally = retry_rejects(store, config.ingest)
            for line in (*tally.notes(), f"{tally.summary()}."):
                note(line)
            return
        count = store.value("SELECT count() FROM rejects FINAL WHERE NOT mended")
        as_table = output_format == "table"
        output = fetch(store, read_sql("ingest/rejects"), "jsonl" if as_table else output_format, limit=limit)
    if as_table and count:
        # A table's columns would leave no room for the line.
        for row in map(json.loads, output.data.splitlines()):
            cut = "..." if len(row["line"]) > _SHOWN_OF_A_LINE else ""
            say(f"{row['source']}:{row['position']}: {row['reason']}")
            say(f"    {row['line'][:_SHOWN_OF_A_LINE]}{cut}")
    else:
        output.show(if_empty="No rejected lines.")
    if count > limit:
        note(f"These are the latest {limit:,} of {count:,}. --limit shows more.")
