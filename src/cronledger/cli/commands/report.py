from pathlib import Path

import click

from cronledger.cli.output import note
from cronledger.cli.reading import Reading, trace_url_option, with_reading
from cronledger.cli.selection import Selection, with_selection
from cronledger.verdicts import judge_standing

CONTEXT_LINES = 15


@click.command()
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path, dir_okay=False, allow_dash=True),
    default="cronledger-report.html",
    show_default=True,
    help="The file to write; - is stdout.",
)
@with_selection
@trace_url_option
@with_reading
def report(reading: Reading, selection: Selection, output: Path, trace_url: str | None) -> None:
    """Write one self-contained HTML file: what needs action, status grids, and each run's waterfall.

    \b
    Example:
      cronledger report --since 7d --job nightly-tenant-index -o post-mortem.html
    """
    from cronledger.report import gather, render_report

    with reading.open() as judge:
        judge_standing(judge, selection.filters.jobs)
        selection.judge(judge, reading, with_events=True)
        contents = gather(judge, reading.telling(CONTEXT_LINES))
        why_empty = "" if contents.grids else selection.why_empty(judge, reading)
    scope = "; ".join(
        f"{key} {', '.join(chosen)}" for key, chosen in vars(selection.filters).items() if chosen
    )
    page = render_report(contents, scope=scope, why_empty=why_empty, trace_url=trace_url).encode()
    if why_empty:
        note(why_empty)
    if str(output) == "-":
        click.echo(page)
    else:
        output.write_bytes(page)
        note(f"Wrote {output}")
