from datetime import datetime, timedelta

import click

from cronledger import holds, times
from cronledger.cli import operating
from cronledger.cli.options import DURATION, TEXT, with_config
from cronledger.cli.output import fetch, format_option, say
from cronledger.config import Config
from cronledger.errors import UsageError


@click.command()
@click.argument("job", type=TEXT, required=False, callback=operating.not_empty)
@operating.tenant_option
@click.option("--all", "every_job", is_flag=True, help="Every job.")
@click.option("--for", "length", type=DURATION, help="How long, such as 6h.")
@click.option("--until", type=times.parse_instant, metavar="TIME", help="When it ends, in ISO 8601.")
@operating.reason_option
@operating.by_option
@click.option("--list", "listing", is_flag=True, help="List pauses and retired tenants, past ones too.")
@with_config
@format_option()
def pause(
    config: Config,
    job: str,
    tenant: str,
    every_job: bool,
    length: timedelta | None,
    until: datetime | None,
    reason: str,
    by: str,
    listing: bool,
    output_format: str,
) -> None:
    """Expect nothing of a job or a tenant for a time, and hold its alerts.

    \b
    Examples:
      cronledger pause nightly-tenant-index --for 6h --reason "database upgrade"
      cronledger pause --tenant acme --until 2026-09-01T06:00:00Z
      cronledger pause --list
    """
    if listing:
        with operating.existing_store(config) as store:
            output = fetch(store, holds.LISTING, output_format, job=job, tenant=tenant)
        output.show(if_empty="Nothing has been paused.")
        return
    operating.require_scope(job, tenant, every_job)
    now = times.now()
    if until is None and length is not None:
        until = now + length
    elif until is None or length is not None:
        raise UsageError("give either --for or --until: a pause that never ends is soon forgotten.")
    with operating.existing_store(config) as store:
        operating.refuse_unknown(store, config, job, tenant)
        hold = holds.pause(store, job, tenant, now, until, by=by, reason=reason)
    say(f"Paused {hold.scope} until {times.iso(until.replace(microsecond=0))}.")
