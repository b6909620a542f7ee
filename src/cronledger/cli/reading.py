"""What every reading command shares: `--at`, `--known-at` and `--logs`."""

import re
import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import wraps
from pathlib import Path
from typing import Any

import click

from cronledger import spool, times
from cronledger.cli.options import TIME, with_config
from cronledger.cli.output import note
from cronledger.config import Config
from cronledger.config.file import find_config
from cronledger.errors import StorageError, UsageError
from cronledger.store import Store, open_store, scratch_store
from cronledger.story.model import Telling
from cronledger.verdicts import Filters, Judge
from cronledger.verdicts.question import EVERY_ROW

Command = Callable[..., None]
HOW_TO_BEGIN = """there is no cronledger.toml and no store in this folder. To begin:
  add --logs FILE        to answer straight from a log file
  add -c FILE            to use a config that is elsewhere
  cronledger init        to write a config
  cronledger ship FILE   to load logs into a store here
  cronledger demo        to see an example"""


@dataclass(frozen=True)
class Reading:
    config: Config
    at: datetime | None
    known_at: datetime | None
    logs: tuple[Path, ...]

    @contextmanager
    def open(self, about: Filters = EVERY_ROW) -> Iterator[Judge]:
        """Hold the store for as short as possible: print after leaving."""
        folders = (self.config.storage.path, spool.default_data_folder(self.config))
        if not (self.logs or self.config.path or any(folder.exists() for folder in folders)):
            raise UsageError(HOW_TO_BEGIN)
        with scratch_store() if self.logs else open_store(self.config.storage) as store:
            if self.logs:
                self._load_logs(store)
            # Taken before the drain, so that an event spooled during it is not judged absent.
            at = self.at or times.now()
            if not self.logs:
                spool.drain(store, self.config)
            yield Judge(store, self.config, at, self.known_at, about)

    def _load_logs(self, store: Store) -> None:
        from cronledger.ingest import ship_paths

        tally = ship_paths(store, self.config.ingest, self.logs)
        if tally.failures:
            # Verdicts rest on absence, so those from part of the logs would be wrong.
            raise StorageError("\n".join(tally.failures))
        for remark in tally.notes():
            for line in remark.split("\n"):
                note(line)

    def telling(self, context_lines: int) -> Telling:
        return Telling(not self.logs, context_lines)

    def spell(self, *arguments: str) -> str:
        """A command that asks the same store, as of the same time."""
        words = ["cronledger", *arguments]
        if self.config.path and self.config.path != find_config():
            words += ["-c", str(self.config.path)]
        for path in self.logs:
            words += ["--logs", str(path)]
        for option, time in (("--at", self.at), ("--known-at", self.known_at)):
            words += [option, times.iso(time)] if time else []
        return shlex.join(words)


def with_reading(command: Command) -> Command:
    """Pass a Reading as the first argument."""

    @click.option("--at", type=TIME, help="Judge as of this time: ISO 8601, or an age such as 2h.")
    @click.option("--known-at", type=TIME, help="Use only what had been ingested by this time.")
    @click.option(
        "--logs",
        multiple=True,
        type=click.Path(path_type=Path, allow_dash=True),
        metavar="FILE",
        help="Answer from this file or folder, in a throwaway store. Repeatable.",
    )
    @with_config
    @wraps(command)
    def wrapper(
        config: Config, at: datetime | None, known_at: datetime | None, logs: tuple[Path, ...], **rest: Any
    ) -> None:
        command(Reading(config, at, known_at, logs), **rest)

    return wrapper


def _checked_trace_url(_: click.Context, __: click.Parameter, url: str | None) -> str | None:
    if url and not re.fullmatch(r"https?://[^\s<>]*\{trace_id\}[^\s<>]*", url):
        raise click.BadParameter("expected a URL such as https://jaeger.example.com/trace/{trace_id}")
    return url


trace_url_option = click.option(
    "--trace-url",
    envvar="CRONLEDGER_TRACE_URL",
    show_envvar=True,
    callback=_checked_trace_url,
    metavar="URL",
    help="Link each trace id to this URL, with {trace_id} filled in.",
)
