from pathlib import Path

import click

from cronledger import times
from cronledger.cli.reading import Reading
from cronledger.store import open_store
from cronledger.story.model import Telling
from cronledger.story.overview import survey
from cronledger.terminal.screen import Screen, Styled
from cronledger.terminal.status import draw_status
from cronledger.terminal.timeline import draw_story
from cronledger.verdicts import Judge, Window


@click.command()
@click.option(
    "--folder",
    type=click.Path(path_type=Path, file_okay=False),
    default="cronledger-demo",
    show_default=True,
    help="Where to keep the demo's config, logs, store and report.",
)
def demo(folder: Path) -> None:
    """Try cronledger on a made-up fortnight of logs. Your own config and store are not touched.

    \b
    Example:
      cronledger demo
    """
    from cronledger.demo import FORTNIGHT, LOG_FILE, generate, prepare
    from cronledger.ingest import ship_paths
    from cronledger.report import gather, render_report

    now = times.now().replace(microsecond=0)
    config = prepare(folder, generate(now))
    with open_store(config.storage) as store:
        tally = ship_paths(store, config.ingest, [folder / LOG_FILE])
        judge = Judge(store, config, now)
        overview = survey(judge, (), most_groups=10)
        judge.judge_window(Window(now - FORTNIGHT), with_events=True)
        report = gather(judge, Telling(with_lag=False))
    page = folder / "report.html"
    page.write_bytes(render_report(report).encode())

    spell, screen = Reading(config, None, None, ()).spell, Screen.of_stdout()
    incident = next(story for story in report.stories if story.row.status == "timed_out")
    _prompt(screen, spell("ship", str(folder / LOG_FILE)))
    screen.say(tally.summary())
    _prompt(screen, spell("status"))
    draw_status(screen, overview, spell, None)
    _prompt(screen, spell("timeline", *incident.row.timeline_arguments))
    draw_story(screen, incident)
    screen.heading("Open the report")
    screen.command(page.absolute().as_uri(), "  ")
    screen.heading("Then explore")
    screen.command(spell("runs", "--since", "14d", "--tenant", "initech"), "  ")
    screen.command(spell("runs", "--since", "14d", "--status", "missed"), "  ")
    screen.command(spell("status", "--at", "7d"), "  ")
    screen.say("  ", f"The logs end at {times.iso(now)}, so later slots will be missed.")
    screen.heading("Or try your own logs")
    screen.command("cronledger status --logs app.log", "  ")
    screen.show()


def _prompt(screen: Screen, command: str) -> None:
    if screen.lines:
        screen.say()
    screen.say(Styled(f"$ {command}", "strong"), wrap=False)
