import click

from cronledger import times
from cronledger.cli.operating import by_option, existing_store, reason_option, tenant_option
from cronledger.cli.options import TEXT, with_config
from cronledger.cli.output import say
from cronledger.config import Config
from cronledger.monitor import actions
from cronledger.text import plural


@click.command()
@click.argument("which", type=TEXT, metavar="INCIDENT|JOB")
@tenant_option
@reason_option
@by_option
@with_config
def resolve(config: Config, which: str, tenant: str, reason: str, by: str) -> None:
    """Close an incident for good. Its verdicts stay as they are.

    A job's name stands for all its incidents. A further bad slot opens a new one.

    \b
    Example:
      cronledger resolve 3f9a2c --reason "totals checked by hand"
    """
    with existing_store(config) as store:
        count = actions.resolve(store, actions.choose(store, which, tenant), times.now(), by=by, note=reason)
    say(f"Resolved {plural(count, 'incident')}.")
