import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from threading import Event

import click

from cronledger.cli.options import TEXT, with_config
from cronledger.cli.output import note
from cronledger.config import Config
from cronledger.errors import StorageError, UsageError
from cronledger.ingest import Tally, ship_paths
from cronledger.ingest.files import STDIN, files_under
from cronledger.ingest.follower import Follower, default_name, report_seconds_for
from cronledger.ingest.loader import Loader
from cronledger.ingest.marks import marks_of
from cronledger.ingest.remote import Remote
from cronledger.ingest.shipping import ship_to
from cronledger.store import Store, open_store

_RETRY_SECONDS = 5


@click.command()
@click.argument("paths", metavar="FILE...", nargs=-1, required=True)
@click.option("-f", "--follow", is_flag=True, help="Keep reading as the files grow, rotate and appear.")
@click.option("--to", "url", metavar="URL", help="Send the lines to a `serve`, with $CRONLEDGER_TOKEN.")
@click.option("--name", type=TEXT, help="What alerts call this follower.  [default: its host and files]")
@with_config
def ship(config: Config, paths: tuple[str, ...], follow: bool, url: str | None, name: str | None) -> None:
    """Load JSON logs from files, folders, .gz files, or - for stdin.

    Secrets are redacted first, and a line that is stored already is not stored again.

    \b
    Examples:
      cronledger ship /var/log/worker/
      kubectl logs job/nightly | cronledger ship -
      cronledger ship --follow '/var/log/worker/*.log' --to https://cron.example.com
    """
    if name and not follow:
        raise UsageError("--name names a follower, so it needs --follow.")
    if follow:
        tally = _follow(config, paths, url, name or default_name(paths))
    else:
        tally = _ship_once(config, paths, url)
    where = " on the server" if url else ""
    note(f"{tally.summary()}." + (f" `cronledger rejects`{where} lists them." if tally.rejected else ""))
    if tally.failures:
        raise click.exceptions.Exit(StorageError.exit_code)


def _once_reachable(config: Config, stack: ExitStack) -> Store:
    """A follower that starts with its host may be up before the store's server is."""
    while True:
        try:
            return stack.enter_context(open_store(config.storage, sharing=True))
        except StorageError as error:
            if not config.storage.url:
                raise
            note(f"Trying again in {_RETRY_SECONDS}s: {error}")
            time.sleep(_RETRY_SECONDS)


def _follow(config: Config, paths: tuple[str, ...], url: str | None, name: str) -> Tally:
    with ExitStack() as stack:
        marks = stack.enter_context(marks_of(name, config.storage.path, url or config.storage.url or ""))
        sink = Remote(url, config) if url else Loader(_once_reachable(config, stack), config.ingest)
        follower, stop = Follower(sink, paths, marks, note, report_seconds_for(config)), Event()
        stack.callback(follower.close)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stop.set())
        note(f"Following as {name}")
        follower.run(stop)
    return follower.total


def _ship_once(config: Config, paths: tuple[str, ...], url: str | None) -> Tally:
    with _progress_bar(paths) as advance:
        if url:
            tally = ship_to([Remote(url, config)], paths, advance)
        else:
            with open_store(config.storage) as store:
                tally = ship_paths(store, config.ingest, paths, advance)
    for line in tally.notes():
        note(line)
    return tally


@contextmanager
def _progress_bar(paths: tuple[str, ...]) -> Iterator[Callable[[int], None]]:
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich import progress
    from rich.console import Console

    size = 0
    for path in files_under(paths, lambda _: None):
        with suppress(OSError):
            size += Path(path).stat().st_size
    columns = (progress.BarColumn(), progress.DownloadColumn(), progress.TimeRemainingColumn())
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=None if STDIN in paths else size)
        yield lambda done: bar.advance(task, done)
