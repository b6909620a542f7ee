from datetime import datetime

import click

from cronledger.cli.options import TEXT, TIME
from cronledger.cli.output import format_option, note, show_data, write
from cronledger.cli.reading import Reading, trace_url_option, with_reading
from cronledger.errors import UsageError
from cronledger.story.export import ENTRY_KEYS, entries_data, story_data
from cronledger.story.finding import find_stories
from cronledger.story.markdown import as_markdown
from cronledger.story.model import CONTEXT_LINES
from cronledger.terminal.screen import Screen
from cronledger.terminal.timeline import draw_others, draw_story
from cronledger.verdicts import Filters


@click.command()
@click.argument("run_id", type=TEXT, required=False)
@click.option("--job", "jobs", multiple=True, type=TEXT, metavar="NAME", help="Only this job.")
@click.option("--tenant", "tenants", multiple=True, type=TEXT, metavar="NAME", help="Only this tenant.")
@click.option("--slot", type=TIME, help="Find the run by its slot: for one that was missed or has no id.")
@click.option("--all", "show_all", is_flag=True, help="Tell every row, not just the worst.")
@click.option(
    "--context",
    "context_lines",
    type=click.IntRange(0, 10_000),
    default=CONTEXT_LINES,
    show_default=True,
    metavar="N",
    help="The most context lines to show.",
)
@trace_url_option
@with_reading
@format_option("markdown")
def timeline(
    reading: Reading,
    run_id: str | None,
    jobs: tuple[str, ...],
    tenants: tuple[str, ...],
    slot: datetime | None,
    show_all: bool,
    context_lines: int,
    trace_url: str | None,
    output_format: str,
) -> None:
    """Tell one run's story: attempts, stages, log lines, deadlines and alerts.

    \b
    Examples:
      cronledger timeline 2026-08-12-nightly --logs app.log
      cronledger timeline --job nightly-tenant-index --slot 2026-08-12T02:00Z --format markdown
    """
    if not (run_id or slot):
        raise UsageError("give a run id, or --job and --slot. `cronledger status` and `runs` show both.")
    filters = Filters(jobs=jobs, tenants=tenants, runs=(run_id,) if run_id else ())
    for_people = output_format in ("table", "markdown")
    brief = for_people and not show_all and not tenants
    with reading.open(filters) as judge:
        stories, others = find_stories(judge, reading.telling(context_lines), filters, slot, brief=brief)
    if output_format == "table":
        screen = Screen.of_stdout()
        for story in stories:
            draw_story(screen, story, trace_url)
        draw_others(screen, others)
        screen.show()
    elif output_format == "markdown":
        write(as_markdown(stories, others, trace_url).encode())
    elif output_format == "csv":
        show_data([entry for story in stories for entry in entries_data(story)], "csv", ENTRY_KEYS)
    else:
        show_data(list(map(story_data, stories)), output_format, [])
    if others.rows and not for_people:
        note(f"{others.rows:,} more rows were left out. --job and --tenant narrow the question.")
