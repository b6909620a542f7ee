"""Takes from the config whatever it can give."""

import os
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import TypeVar

from cronledger import times
from cronledger.config import Config, Job
from cronledger.config.document import read_toml
from cronledger.config.file import find_config
from cronledger.config.jobs import USUAL_EARLY
from cronledger.errors import CronledgerError, UsageError, did_you_mean
from cronledger.schedule import parse_cron
from cronledger.sender import Sender, sender_for
from cronledger.spool import default_data_folder
from cronledger.wrapper.streams import warn

T = TypeVar("T")

_UNUSED = {"storage": ("url",), "server": ("read_token", "admin_token", "ping_key")}


class Setup:
    def __init__(self, given: Path | None, job: str = "") -> None:
        self._job = job
        self._told: set[str] = set()
        self.config = (
            self.read(lambda: _config_for(job, find_config(given)), None)
            or self.read(lambda: Config(None, find_config(given)), None)
            # Even the working folder is gone. The spool will refuse this one, and say so.
            or Config(None, Path(os.devnull, "cronledger.toml"))
        )
        self.read(self.config.check, None)
        self.data_folder = self.read(lambda: self.config.storage.path, default_data_folder(self.config))

    def read(self, setting: Callable[[], T], fallback: T) -> T:
        """The setting or, with a word on stderr, the fallback."""
        try:
            return setting()
        except (CronledgerError, OSError) as error:
            if str(error) not in self._told:
                self._told.add(str(error))
                warn(f"going on despite the set-up: {error}")
            return fallback

    def policy(self, tenant: str | None) -> Job:
        job = self._job
        jobs: dict[str, Job] = self.read(lambda: self.config.jobs, {})
        if job not in jobs and (hint := did_you_mean(job, jobs, cutoff=0.85)):
            warn(f"{job!r} is not in {self.config.path}.{hint}")
        return jobs.get(job, Job()).for_tenant(tenant or "")

    def sender(self, url: str) -> Sender | None:
        """Without its token too, so that the events wait for that server rather than for a store here."""
        found = self.read(lambda: sender_for(url, self.config), None)
        return found or self.read(lambda: Sender(url, None), None)

    def warn_if_stray(self) -> None:
        """Cron starts in the home folder, where a crontab line without -c finds no config."""
        at_home = self.config.path is None and self.config.folder == Path(os.environ.get("HOME", "/"))
        if at_home and not os.access(self.data_folder / "clickhouse", os.F_OK):
            warn(
                f"there is no config here, so no monitor reads {self.data_folder}. Pass -c FILE or --to URL."
            )


def nominal_slot(policy: Job, now: datetime) -> datetime:
    """The time that a run's id shows. It is for people only: the verdict SQL places the run."""
    if policy.schedule:
        cron = parse_cron(policy.schedule)
        [last], [following] = cron.slots_until(policy.timezone, now), cron.slots_after(policy.timezone, now)
        early = min(USUAL_EARLY, (following - last) / 10) if policy.early is None else policy.early
        if following - now <= early:
            return following
        if now - last <= policy.catch_up:
            return last
    return now.replace(second=0)


def check_backfill(policy: Job, slot: datetime) -> None:
    """A run that names no slot exactly would fill the current one, and could hide that it was missed."""
    if policy.schedule:
        cron = parse_cron(policy.schedule)
        if slot not in (before := cron.slots_until(policy.timezone, slot)):
            nearest = " and ".join(map(times.iso, before + cron.slots_after(policy.timezone, slot)))
            raise UsageError(f"--for {times.iso(slot)} is not a slot of this job. The nearest are {nearest}.")


def _config_for(job: str, path: Path | None) -> Config:
    """The file, less other jobs' settings and the secrets that cron's bare environment need not hold."""
    if path is None:
        return Config()
    document = read_toml(path)
    for section, unused in _UNUSED.items():
        if isinstance(table := document.get(section), dict):
            document[section] = {key: value for key, value in table.items() if key not in unused}
    if isinstance(jobs := document.get("jobs"), dict):
        document["jobs"] = {name: table if name == job else {} for name, table in jobs.items()}
    return Config(document, path)
