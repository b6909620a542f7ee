"""What the commands that change the record share: `--by`, `--reason`, and the store."""

from collections.abc import Iterator
from contextlib import contextmanager

import click

from cronledger import holds, policies, spool
from cronledger.cli.options import TEXT
from cronledger.config import Config
from cronledger.errors import UsageError
from cronledger.store import Store, open_store

by_option = click.option(
    "--by", type=TEXT, default=policies.operator, metavar="WHO", help="Who is acting.  [default: user@host]"
)
reason_option = click.option(
    "--reason", "--note", type=TEXT, default="", metavar="TEXT", help="Why, for the record."
)


def not_empty(context: click.Context, parameter: click.Parameter, value: str | None) -> str:
    """An unset shell variable must not turn one job or tenant into all of them."""
    if value is not None and not value.strip():
        raise click.BadParameter("must not be empty.")
    return value or ""


tenant_option = click.option(
    "--tenant", type=TEXT, metavar="NAME", callback=not_empty, help="Only this tenant."
)


@contextmanager
def existing_store(config: Config) -> Iterator[Store]:
    """In the wrong folder, a new and empty store would say that all is well."""
    if config.path is None and not config.storage.path.exists():
        raise UsageError("there is no cronledger.toml and no store here. Change folder, or pass -c FILE.")
    with open_store(config.storage) as store:
        yield store


def refuse_unknown(store: Store, config: Config, job: str, tenant: str) -> None:
    spool.drain(store, config)
    holds.refuse_unknown(store, policies.versions_in_force(store, config), job, tenant)


def require_scope(job: str, tenant: str, every_job: bool) -> None:
    if job and every_job:
        raise UsageError("give either JOB or --all, not both.")
    if not (job or tenant or every_job):
        raise UsageError("name a JOB, a --tenant or both, or give --all.")
