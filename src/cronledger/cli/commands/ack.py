import click

from cronledger import times
from cronledger.cli.operating import by_option, existing_store, reason_option, tenant_option
from cronledger.cli.options import TEXT, with_config
from cronledger.cli.output import say
from cronledger.config import Config
from cronledger.errors import UsageError
from cronledger.monitor import actions
from cronledger.text import plural


@click.command()
@click.argument("which", type=TEXT, metavar="INCIDENT|JOB")
@tenant_option
@reason_option
@by_option
@with_config
def ack(config: Config, which: str, tenant: str, reason: str, by: str) -> None:
    """Stop repeats and escalation for 24 hours, or until recovery.

    A job's name stands for all its open incidents.

    \b
    Examples:
      cronledger ack 3f9a2c
      cronledger ack nightly-tenant-index --reason "backfill is running"
    """
    with existing_store(config) as store:
        count = actions.acknowledge(
            store, actions.choose(store, which, tenant), times.now(), by=by, note=reason
        )
    if not count:
        raise UsageError(f"{which} has recovered. Close it with `cronledger resolve`.")
    say(f"Acknowledged {plural(count, 'incident')}, for 24h or until recovery.")
