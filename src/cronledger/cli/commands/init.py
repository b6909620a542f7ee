import os
from pathlib import Path

import click

from cronledger.adoption import Draft, draft_from, render
from cronledger.cli.options import config_path_option
from cronledger.cli.output import note
from cronledger.config import values
from cronledger.config.file import DEFAULT_FILE, find_config
from cronledger.errors import UsageError
from cronledger.text import plural

MOST_NOTES = 10


@click.command()
@click.option(
    "--from",
    "sources",
    multiple=True,
    type=click.Path(path_type=Path, exists=True, allow_dash=True),
    metavar="FILE",
    help="Take the jobs from a crontab, CronJob YAML, a Healthchecks export or past logs. Repeatable.",
)
@click.option(
    "--timezone", type=values.zone, metavar="ZONE", help="The scheduler's, where --from does not say."
)
@click.option("--dry-run", is_flag=True, help="Print the config, and write nothing.")
@config_path_option
def init(sources: tuple[Path, ...], timezone: str | None, dry_run: bool, config_path: Path | None) -> None:
    """Write a commented config, empty or with the jobs that you have. A file is never overwritten.

    \b
    Examples:
      cronledger init
      crontab -l | cronledger init --from -
      cronledger init --from cronjobs.yaml --from /var/log/workers
    """
    path = find_config(config_path) or DEFAULT_FILE
    exists = UsageError(
        f"{path} exists already. Edit it, name another file with -c, or print with --dry-run."
    )
    if timezone and not sources:
        raise UsageError("--timezone goes with --from.")
    if path.exists() and not dry_run:
        raise exists
    draft = draft_from(sources, timezone, path if path.exists() else None) if sources else Draft()
    text = render(draft).encode()
    for remark in draft.notes[:MOST_NOTES]:
        note(remark)
    if dry_run:
        click.echo(text, nl=False)
        return
    # A ping UUID lets whoever has it report for the job.
    mode = 0o600 if any("ping_uuid" in job.settings for job in draft.jobs.values()) else 0o666
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(text)
    except FileExistsError:
        raise exists from None
    note(f"Wrote {path}{_advice(draft)}, then run `cronledger apply`.")


def _advice(draft: Draft) -> str:
    if not draft.jobs:
        return ". Add your jobs to it"
    todo = sum(len(job.todo) for job in draft.jobs.values())
    return f" with {plural(len(draft.jobs), 'job')}. Read it through" + (
        f", see to its {plural(todo, 'TODO')}" if todo else ""
    )
