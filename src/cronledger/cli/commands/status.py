import shutil
import sys

import click

from cronledger.cli.options import TEXT
from cronledger.cli.output import format_option, note, show_data
from cronledger.cli.reading import Reading, with_reading
from cronledger.errors import UsageError
from cronledger.monitor.health import problems
from cronledger.story.export import STATUS_KEYS, status_data
from cronledger.story.overview import config_drift, pause_notes, survey
from cronledger.story.rows import Verdict
from cronledger.terminal.screen import Screen, Styled
from cronledger.terminal.status import draw_status
from cronledger.verdicts import Filters
from cronledger.verdicts.absence import unknown_name

#: The height to fill in a pipe, and the least on a terminal.
PIPE_HEIGHT, LEAST_HEIGHT = 50, 23


@click.command()
@click.option("--job", "jobs", multiple=True, type=TEXT, metavar="NAME", help="Only this job. Repeatable.")
@click.option("--check", is_flag=True, help="Exit with 1 if anything needs action.")
@click.option("--all", "show_all", is_flag=True, help="List everything, however many screens it takes.")
@with_reading
@format_option()
def status(reading: Reading, jobs: tuple[str, ...], check: bool, show_all: bool, output_format: str) -> None:
    """Show what needs action now, however old, then each job's last and next run.

    \b
    Examples:
      cronledger status
      cronledger status --check --job nightly-tenant-index
    """
    screen = Screen.of_stdout()
    height = max(shutil.get_terminal_size().lines - 1, LEAST_HEIGHT) if screen.width else PIPE_HEIGHT
    with reading.open() as judge:
        unknown = unknown_name(judge, Filters(jobs=jobs))
        # A misspelt job must not pass --check.
        if unknown and jobs:
            raise UsageError(unknown)
        overview = survey(judge, jobs, sys.maxsize if show_all else height)
        faults = [] if reading.logs else problems(judge.store, reading.config, judge.at)
        warnings = config_drift(judge, reading.config) + pause_notes(judge, jobs)
        in_full = "SELECT * FROM standing ORDER BY job, tenant"
        standing = [] if output_format == "table" else judge.store.rows(in_full)
    if output_format == "table":
        for fault in faults:
            screen.say(Styled("PROBLEM  ", "bad"), Styled(fault.text, "strong"))
        for warning in warnings:
            screen.say(Styled("Note: ", "warning"), warning)
        if screen.lines:
            screen.say()
        draw_status(screen, overview, reading.spell, None if show_all else height)
        screen.show()
    else:
        show_data(status_data(overview, list(map(Verdict.of, standing))), output_format, STATUS_KEYS)
        for warning in [*(fault.text for fault in faults), *warnings]:
            note(warning)
    if unknown:
        note(unknown)
    if check and (overview.trouble.rows or any(fault.fails_check for fault in faults)):
        sys.exit(1)
