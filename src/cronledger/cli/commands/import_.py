import shutil
import tempfile
from typing import IO

import click

from cronledger.cli.options import with_config
from cronledger.cli.output import note
from cronledger.config import Config
from cronledger.lifecycle.archive import Export
from cronledger.lifecycle.importing import import_store
from cronledger.store import open_store
from cronledger.text import plural


@click.command("import")
@click.argument("file", type=click.File("rb"))
@with_config
def import_(config: Config, file: IO[bytes]) -> None:
    """Load a FILE that `cronledger export` wrote, or stdin for -, into a new store.

    The file is checked before anything is written. If the import is interrupted, run it again.

    \b
    Example:
      cronledger import backup.zip -c server.toml
    """
    with tempfile.TemporaryFile() as copy:
        if not file.seekable():
            shutil.copyfileobj(file, copy)
        export = Export(file if file.seekable() else copy, file.name)
        with open_store(config.storage, migrating=False) as store:
            done = import_store(store, export)
    if not done:
        note(f"The store at {store.location} has this export already.")
        return
    if done.unknown:
        note(f"Left out, as this release does not have them: {', '.join(done.unknown)}.")
    lines, rows = done.rows.get("events", 0), sum(done.rows.values())
    note(f"Imported {plural(lines, 'line')}, and {plural(rows, 'row')} in all, into {store.location}.")
