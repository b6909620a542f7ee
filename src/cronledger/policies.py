"""Versioned policies: what each job was meant to do, at each point of its past."""

import getpass
import json
import socket
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import count
from typing import Any
from uuid import uuid4

from cronledger import times
from cronledger.config import Config, Job
from cronledger.config.table import StoredTable, read_table, settings_of
from cronledger.errors import StorageError, UsageError, did_you_mean
from cronledger.store import Store

_BY_PING = "ping"


@dataclass(frozen=True)
class Version:
    job: str
    #: 0 for a policy that is read from the file, because none is stored.
    number: int
    policy: Job
    valid_from: datetime = times.EPOCH
    recorded_at: datetime | None = None
    retired: bool = False
    #: A ping created it, so no config file is expected to hold it.
    from_ping: bool = False


@dataclass
class Differences:
    """How a config file stands to the store, as job names."""

    new: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    #: The file holds a version that a later one replaced, or a retired job. Only `apply` brings it back.
    superseded: list[str] = field(default_factory=list)
    #: Stored and still monitored, but no longer in the file.
    missing: list[str] = field(default_factory=list)
    #: What the file was compared with.
    latest: dict[str, Version] = field(default_factory=dict, compare=False, repr=False)


History = dict[str, list[Version]]


def stored_versions(store: Store, only: Sequence[str] = ()) -> History:
    """Each job's versions, oldest first. `only` leaves out the other jobs."""
    history: History = defaultdict(list)
    for row in store.rows(
        "SELECT job, version, definition, valid_from, recorded_at, retired, recorded_by FROM policies"
        " WHERE empty({only:Array(String)}) OR job IN {only:Array(String)}"
        " ORDER BY job, version, recorded_at, definition LIMIT 1 BY job, version",
        only=list(only),
    ):
        try:
            policy = _from_json(row["definition"])
        except ValueError as error:
            raise StorageError(
                f"cannot read version {row['version']} of job {row['job']!r}: {error}"
            ) from None
        record = row["valid_from"], row["recorded_at"], row["retired"], row["recorded_by"] == _BY_PING
        history[row["job"]].append(Version(row["job"], row["version"], policy, *record))
    return dict(history)


def versions_in_force(
    store: Store, config: Config, known_at: datetime | None = None, only: Sequence[str] = ()
) -> History:
    """For each configured job, the versions that govern some stretch of time, in time order."""
    history = {
        name: [Version(name, 0, policy)] for name, policy in config.jobs.items() if name in (only or [name])
    }
    for name, (first, *later) in stored_versions(store, only).items():
        timeline = [first]
        for version in later:
            if known_at is None or (version.recorded_at or known_at) <= known_at:
                timeline = [kept for kept in timeline if kept.valid_from < version.valid_from]
                # A job was first stored when it was, even if that version has since been overruled.
                timeline.append(version if timeline else replace(version, recorded_at=first.recorded_at))
        history[name] = timeline
    return history


def unconfigured_policy(config: Config) -> Job:
    """What judges a job that only the logs know: `[defaults]`, on demand."""
    return replace(config.defaults, schedule=None, every=None, overrides={})


def compare(
    history: History, config: Config, valid_from: datetime | None = None, only: Sequence[str] = ()
) -> Differences:
    """`only` leaves out the file's other jobs."""
    if unknown := [name for name in only if name not in config.jobs]:
        raise UsageError(f"{config.path} has no job {unknown[0]!r}.{did_you_mean(unknown[0], config.jobs)}")
    found = Differences(latest={name: versions[-1] for name, versions in history.items()})
    for name in dict.fromkeys(only or config.jobs):
        policy, versions = config.jobs[name], history.get(name)
        if not versions:
            found.new.append(name)
        elif versions[-1].retired or versions[-1].policy != policy:
            seen_before = any(version.policy == policy for version in versions)
            (found.superseded if seen_before else found.changed).append(name)
        elif valid_from and valid_from < versions[-1].valid_from:
            # Backdating the current version mends an edit that was applied too late.
            found.changed.append(name)
    found.missing = [
        name
        for name, last in found.latest.items()
        if not (name in config.jobs or last.retired or last.from_ping)
    ]
    return found


def apply(
    store: Store,
    config: Config,
    now: datetime,
    *,
    restore: bool,
    valid_from: datetime | None = None,
    only: Sequence[str] = (),
    dry_run: bool = False,
) -> Differences:
    """Store a version for each job whose policy is new, and say how the file stood to the store.

    `restore` also brings back superseded versions. `valid_from` rewrites history from then on.
    """
    if valid_from and valid_from > now:
        raise UsageError(
            f"{times.iso(valid_from)} is in the future. A policy applies from now, or from before."
        )
    while True:
        history = stored_versions(store)
        found = compare(history, config, valid_from, only)
        names = found.new + found.changed + (found.superseded if restore else [])
        if dry_run or _record(
            store, history, {name: config.jobs[name] for name in names}, now, valid_from or now
        ):
            return found


def retire(store: Store, job: str, now: datetime) -> None:
    """Expect no more slots of a job."""
    while True:
        history = stored_versions(store)
        if job not in history:
            raise UsageError(f"the store has no job {job!r}.{did_you_mean(job, history)}")
        latest = history[job][-1]
        if latest.retired or _record(store, history, {job: latest.policy}, now, now, retired=True):
            return


def create_for_ping(store: Store, job: str, policy: Job, now: datetime) -> bool:
    """Store a job's first version. False if it has one already."""
    while job not in (history := stored_versions(store)):
        if _record(store, history, {job: policy}, now, now, by=_BY_PING):
            return True
    return False


def operator() -> str:
    """Who is acting, for the record."""
    try:
        user = getpass.getuser()
    except (KeyError, OSError):  # A container's uid often has no name.
        user = "unknown"
    return f"{user}@{socket.gethostname()}"


def _record(
    store: Store,
    history: History,
    policies: dict[str, Job],
    now: datetime,
    valid_from: datetime,
    retired: bool = False,
    by: str = "",
) -> bool:
    """Store the next version of each job, unless someone else has stored any since `history` was read."""
    if not policies:
        return True
    recorded_by, batch = by or operator(), uuid4()
    rows = [
        {
            "job": name,
            "version": history[name][-1].number + 1 if name in history else 1,
            "valid_from": valid_from if name in history else times.EPOCH,
            "recorded_at": now,
            "recorded_by": recorded_by,
            "batch": batch,
            "retired": retired,
            "definition": json.dumps(policy, default=_as_config_value),
        }
        for name, policy in policies.items()
    ]
    stored = sum(map(len, history.values()))
    # Of the writers that saw the same table, the engine keeps the first. Where rows were deleted, that
    # writer may be long gone and have left nothing: then the table is unchanged, and the next token is tried.
    for attempt in count():
        store.insert("policies", rows, insert_deduplicate=1, insert_deduplication_token=f"{stored}-{attempt}")
        [table] = store.rows(
            "SELECT uniqExact(job, version) AS stored, countIf(batch = {batch:UUID}) AS ours FROM policies",
            batch=batch,
        )
        if table["ours"] or table["stored"] != stored:
            break
    return bool(table["ours"])


def _as_config_value(value: Any) -> Any:
    if isinstance(value, datetime):
        return times.iso(value)
    if isinstance(value, timedelta):
        return f"{value.total_seconds():f}s"
    settings = {
        key: getattr(value, item.name) for key, item in settings_of(value.__class__).items() if item.compare
    }
    return {key: item for key, item in settings.items() if item is not None}


_DEFAULTS = json.loads(json.dumps(Job(), default=_as_config_value))


@lru_cache(maxsize=16_384)
def _from_json(definition: str) -> Job:
    stored = json.loads(definition, object_pairs_hook=StoredTable)
    # Most keys hold today's default, and skipping those halves the time to read 10,000 policies.
    return read_table(Job, StoredTable(item for item in stored.items() if item[1] != _DEFAULTS.get(item[0])))
