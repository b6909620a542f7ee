import click

from cronledger.cli.options import with_config
from cronledger.cli.output import note
from cronledger.config import Config
from cronledger.store import migrations, open_store


@click.command()
@click.option("--dry-run", is_flag=True, help="Print the pending SQL and apply nothing.")
@with_config
def migrate(config: Config, dry_run: bool) -> None:
    """Bring the store's schema up to date.

    Every command does this on first use. Run it yourself to see or time an upgrade.

    \b
    Example:
      cronledger migrate --dry-run
    """
    with open_store(config.storage, migrating=False) as store:
        found = migrations.pending(store) if dry_run else migrations.migrate(store)
        for migration in found:
            script = "".join(f"{text};\n" for text in migration.statements(store))
            click.echo(f"-- {migration.name}\n{script}" if dry_run else f"applied {migration.name}")
    if not found:
        note(f"The store at {store.location} is up to date.")
