from dataclasses import fields
from datetime import datetime

import click

from cronledger import policies, times
from cronledger.cli.options import TIME, with_config
from cronledger.cli.output import note, say
from cronledger.config import Config, Job
from cronledger.errors import ConfigError
from cronledger.store import open_store


@click.command()
@click.option("--from", "valid_from", type=TIME, help="Rewrite history from this time on, to mend a mistake.")
@click.option("--job", "only", multiple=True, metavar="NAME", help="Leave other jobs alone. Repeatable.")
@click.option("--dry-run", is_flag=True, help="Show what would be stored, and store nothing.")
@with_config
def apply(config: Config, valid_from: datetime | None, only: tuple[str, ...], dry_run: bool) -> None:
    """Store the config's policies as new versions.

    A new version governs later slots only, so past verdicts stay as they were.

    \b
    Examples:
      cronledger apply
      cronledger apply --job nightly --from 2026-08-11T12:00:00Z
    """
    if config.path is None:
        raise ConfigError(
            "there is no cronledger.toml here. Write one with `cronledger init`, or pass -c FILE."
        )
    with open_store(config.storage) as store:
        now = times.now()
        found = policies.apply(
            store, config, now, restore=True, valid_from=valid_from, only=only, dry_run=dry_run
        )
    start = times.iso((valid_from or now).replace(microsecond=0))
    lines = [f"{name}: version 1, for all its slots" for name in found.new]
    for name in found.changed + found.superseded:
        latest = found.latest[name]
        new, old = vars(config.jobs[name]), vars(latest.policy)
        edited = [key.name for key in fields(Job) if key.compare and new[key.name] != old[key.name]]
        what = "no longer retired" if latest.retired else ", ".join(edited) or "backdated"
        lines.append(f"{name}: version {latest.number + 1} ({what}), for slots from {start}")
    idle = "the policies are up to date" if config.jobs else f"{config.path} has no [jobs.NAME] table"
    for line in lines or [f"Nothing to store: {idle}."]:
        say(line)
    for name in found.missing:
        note(f"{name} is not in {config.path} but stays monitored until `cronledger retire`.")
    if dry_run:
        note("Dry run: nothing was stored.")
