"""Finds and reads cronledger.toml."""

import os
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any, TypeVar

from cronledger.config import values
from cronledger.config.channels import Channel, read_channel
from cronledger.config.document import read_toml
from cronledger.config.ingest import Ingest
from cronledger.config.jobs import Job, read_job_values
from cronledger.config.monitor import Monitor
from cronledger.config.server import Server
from cronledger.config.storage import Storage
from cronledger.config.table import (
    BadValueError,
    Reader,
    UnsetVariableError,
    as_table,
    expand_variables,
    refuse_unknown,
    under,
)
from cronledger.config.tenants import MOST_TENANTS, read_tenants
from cronledger.errors import ConfigError, did_you_mean

T = TypeVar("T")
DEFAULT_FILE = Path("cronledger.toml")
MOST_JOBS = 100_000
SECTIONS = ("storage", "ingest", "defaults", "jobs", "channels", "monitor", "server")


class _MissingEnvironmentError(ConfigError):
    pass


class Config:
    """The file's sections, each read on first use.

    An unset `${NAME}` therefore stops only the commands that need its section: reading verdicts on a
    laptop does not take the pager's secret.
    """

    def __init__(self, document: dict[str, Any] | None = None, path: Path | None = None) -> None:
        self.path = path
        self.folder = path.absolute().parent if path else Path.cwd()
        self._document = document or {}
        self._tenants_in = cache(lambda name: read_tenants(self.folder / values.path(name)))

    @cached_property
    def storage(self) -> Storage:
        storage = self._section("storage", values.table_of(Storage))
        return replace(storage, path=self.folder / storage.path)

    @cached_property
    def ingest(self) -> Ingest:
        return self._section("ingest", values.table_of(Ingest))

    @cached_property
    def defaults(self) -> Job:
        return self._section("defaults", self._defaults)

    @cached_property
    def jobs(self) -> dict[str, Job]:
        return self._section("jobs", self._jobs)

    @cached_property
    def channels(self) -> dict[str, Channel]:
        return self._section("channels", values.map_of(read_channel))

    @cached_property
    def monitor(self) -> Monitor:
        return self._section("monitor", values.table_of(Monitor))

    @cached_property
    def server(self) -> Server:
        return self._section("server", values.table_of(Server))

    def check(self) -> None:
        """Raise for any mistake in the file, short of an unset variable."""
        try:
            refuse_unknown(self._document, set(SECTIONS))
        except BadValueError as error:
            raise ConfigError(self._located(error)) from None
        for section in SECTIONS:
            with suppress(_MissingEnvironmentError):
                getattr(self, section)

    def _section(self, name: str, read: Reader[T]) -> T:
        try:
            with under(name):
                return read(expand_variables(self._document.get(name, {})))
        except UnsetVariableError as error:
            raise _MissingEnvironmentError(self._located(error)) from None
        except BadValueError as error:
            raise ConfigError(self._located(error)) from None
        except RecursionError:
            raise ConfigError(
                self._located(BadValueError("its values are nested too deeply.", name))
            ) from None

    def _located(self, error: BadValueError) -> str:
        return f"{self.path or DEFAULT_FILE}: {error.describe()}"

    def _defaults(self, table: Any) -> Job:
        defaults = self._job(Job(), table)
        if defaults.ping_uuid:
            raise BadValueError("each job needs one of its own.", "ping_uuid")
        return defaults

    def _jobs(self, tables: Any) -> dict[str, Job]:
        if len(as_table(tables)) > MOST_JOBS:
            raise ValueError(f"{len(tables):,} jobs are more than the limit of {MOST_JOBS:,}.")
        listed = 0

        def read(table: Any) -> Job:
            nonlocal listed
            job = self._job(self.defaults, table)
            listed += len(job.listed_tenants)
            if listed > MOST_TENANTS:
                raise ValueError(
                    f"with this one, the jobs list more than the limit of {MOST_TENANTS:,} tenants."
                )
            return job

        jobs = values.map_of(read)(tables)
        pinged: dict[str, str] = {}
        for name, job in jobs.items():
            if job.ping_uuid and (first := pinged.setdefault(job.ping_uuid, name)) != name:
                raise BadValueError(f"job {first!r} has the same one.", name, "ping_uuid")
        try:
            TopologicalSorter({name: job.after for name, job in jobs.items() if job.after}).prepare()
        except CycleError as error:
            circle = error.args[1][::-1]
            raise BadValueError(f"goes in a circle: {' after '.join(circle)}.", circle[0], "after") from None
        return jobs

    def _job(self, defaults: Job, table: Any) -> Job:
        job = replace(defaults, **read_job_values(table, self._tenants_in))
        self._refuse_undefined("notify", job.notify or (), "channels")
        self._refuse_undefined(
            "escalate", [name for stage in job.escalate for name in stage.notify], "channels"
        )
        self._refuse_undefined("after", job.after, "jobs")
        return job

    def _refuse_undefined(self, key: str, names: Any, section: str) -> None:
        defined = self._document.get(section)
        defined = defined if isinstance(defined, dict) else {}
        for name in names:
            if name not in defined:
                raise BadValueError(f"there is no [{section}.{name}].{did_you_mean(name, defined)}", key)


def find_config(given: Path | None = None) -> Path | None:
    """`-c FILE`, else CRONLEDGER_CONFIG, else ./cronledger.toml if it is there."""
    if chosen := given or os.environ.get("CRONLEDGER_CONFIG"):
        return Path(chosen)
    return DEFAULT_FILE if DEFAULT_FILE.exists() else None


def load_config(given: Path | None = None) -> Config:
    if (path := find_config(given)) is None:
        return Config()
    config = Config(read_toml(path), path)
    config.check()
    return config
