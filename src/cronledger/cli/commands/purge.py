import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

import click

from cronledger import holds, policies, spool, times
from cronledger.cli import operating
from cronledger.cli.options import TEXT, TIME, with_config
from cronledger.cli.output import note, say
from cronledger.config import Config
from cronledger.errors import StorageError, UsageError
from cronledger.lifecycle.changes import Change, Scope
from cronledger.lifecycle.erasure import Erasure
from cronledger.lifecycle.expiry import Expiry
from cronledger.monitor.lease import TERM, Lease
from cronledger.store import Store
from cronledger.text import plural

_NOUNS = {
    "events": "log line",
    "rejects": "rejected line",
    "transitions": "incident record",
    "attempts": "delivery attempt",
    "holds": "pause or retirement record",
    "policies": "policy version",
}


@click.command()
@click.option("--tenant", type=TEXT, metavar="NAME", callback=operating.not_empty, help="This tenant's data.")
@click.option("--before", type=TIME, help="Data older than this time, or age such as 90d.")
@click.option("--job", type=TEXT, metavar="NAME", callback=operating.not_empty, help="Only in this job.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@with_config
def purge(config: Config, tenant: str, before: datetime | None, job: str, yes: bool) -> None:
    """Delete a tenant's data, or old data, from every table. It cannot be undone.

    It shows what would go, and asks. Slots that lose their evidence do not turn into misses.

    \b
    Examples:
      cronledger purge --tenant acme
      cronledger purge --before 2026-01-01 --job legacy-export --yes
    """
    now = times.now()
    if not (tenant or before):
        raise UsageError("say what to delete: --tenant, --before or both.")
    if before and before > now:
        raise UsageError(f"--before {times.iso(before)} is in the future, and would hide misses until then.")
    with operating.existing_store(config) as store:
        spool.drain(store, config)
        if job:
            holds.refuse_unknown(store, policies.versions_in_force(store, config), job, "")
        scope = Scope.of(store, job, tenant)
        if before:
            expiry = Expiry(store, config, now, before, scope, "purged")
            _confirm(
                store,
                f"{holds.describe_scope(job, tenant)}, before {times.iso(before)}",
                expiry.changes(),
                yes,
            )
            expiry.run()
            if kept := expiry.lines_kept():
                note(f"Kept {plural(kept, 'older line')}, of runs that go on past that time or still may.")
        else:
            erasure = Erasure(store, config, now, scope)
            _confirm(store, holds.describe_scope(job, tenant), erasure.changes(), yes)
            erasure.run(lambda: _between_passes(store, config))
            _tell_what_is_left(erasure, config)
    note("Purged.")


def _confirm(store: Store, what: str, changes: list[Change], yes: bool) -> None:
    found = [(change, count) for change in changes if (count := change.count(store))]
    say(f"In {store.location}, of {what}:")
    for change, count in found:
        say(f"  {'edit  ' if change.assignment else 'delete'} {_rows(change.table, count)}")
    if not found:
        say("  nothing is stored")
    if yes:
        return
    if not sys.stdin.isatty():
        raise UsageError("nothing was deleted, as there is no terminal to ask on. Pass --yes.")
    if not click.confirm("Delete for good?", err=True):
        raise UsageError("nothing was deleted.")


def _tell_what_is_left(erasure: Erasure, config: Config) -> None:
    if mentions := [_rows(table, count) for table, count in erasure.mentions().items()]:
        note(f"The name still occurs in text that is not the tenant's own: {', '.join(mentions)}.")
    if jobs := erasure.still_listed():
        note(
            f"{config.path} still names the tenant in {plural(len(jobs), 'job')}, such as {jobs[0]}."
            " Take it out, or the monitor stores the name again. It is not expected unless it logs again."
        )


def _rows(table: str, count: int) -> str:
    return plural(count, _NOUNS.get(table, table.replace("_", " ").removesuffix("s")))


@contextmanager
def _between_passes(store: Store, config: Config) -> Iterator[None]:
    lease, deadline = Lease(config.storage.path), time.monotonic() + 2 * TERM.total_seconds()
    while not lease.take(store):
        if time.monotonic() > deadline:
            raise StorageError("the lines are gone, but a monitor is busy with the incidents. Purge again.")
        time.sleep(0.2)
    try:
        yield
    finally:
        lease.release(store)
