import click

from cronledger import holds, times
from cronledger.cli import operating
from cronledger.cli.options import TEXT, with_config
from cronledger.cli.output import say
from cronledger.config import Config
from cronledger.errors import UsageError
from cronledger.monitor import actions
from cronledger.text import plural


@click.command()
@click.argument("job", type=TEXT, callback=operating.not_empty)
@operating.tenant_option
@click.option("--undo", is_flag=True, help="Expect a retired tenant again, from now on.")
@operating.reason_option
@operating.by_option
@with_config
def retire(config: Config, job: str, tenant: str, undo: bool, reason: str, by: str) -> None:
    """Expect nothing more of a job, or of one tenant, and close its incidents.

    Past verdicts stay. `cronledger apply` brings back a job that is still in the config.

    \b
    Examples:
      cronledger retire legacy-export
      cronledger retire nightly-tenant-index --tenant acme --reason "contract ended"
    """
    if undo and not tenant:
        raise UsageError(
            "--undo needs --tenant. To bring back a job, put it in the config and run `cronledger apply`."
        )
    now, scope = times.now(), holds.describe_scope(job, tenant)
    with operating.existing_store(config) as store:
        operating.refuse_unknown(store, config, job, tenant)
        if undo:
            holds.reinstate_tenant(store, job, tenant, now, by=by)
            say(f"Expecting {scope} again.")
        else:
            count = actions.retire(store, job, tenant, now, by=by, note=reason)
            say(f"Retired {scope}, and closed {plural(count, 'incident')}.")
