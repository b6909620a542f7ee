import click

from cronledger import holds, times
from cronledger.cli import operating
from cronledger.cli.options import TEXT, with_config
from cronledger.cli.output import say
from cronledger.config import Config


@click.command()
@click.argument("job", type=TEXT, required=False, callback=operating.not_empty)
@operating.tenant_option
@click.option("--all", "every_job", is_flag=True, help="End the pause of every job.")
@operating.by_option
@with_config
def resume(config: Config, job: str, tenant: str, every_job: bool, by: str) -> None:
    """End a pause early. The slots that it has covered stay paused.

    \b
    Example:
      cronledger resume nightly-tenant-index
    """
    operating.require_scope(job, tenant, every_job)
    with operating.existing_store(config) as store:
        holds.resume(store, job, tenant, times.now(), by=by)
    say(f"Resumed {holds.describe_scope(job, tenant)}.")
