import click

from cronledger.cli.output import fetch, format_option, note
from cronledger.cli.reading import Reading, with_reading
from cronledger.cli.selection import Selection, with_selection
from cronledger.sqlfiles import read_sql
from cronledger.terminal.listing import list_rows
from cronledger.terminal.screen import Screen
from cronledger.verdicts.views import view


@click.command()
@with_selection
@with_reading
@format_option()
def runs(reading: Reading, selection: Selection, output_format: str) -> None:
    """List verdicts: one row for each job, tenant and slot.

    \b
    Examples:
      cronledger runs --since 7d --status missed --status timed_out
      cronledger runs --job nightly-tenant-index --tenant acme --format csv
    """
    with reading.open(selection.filters) as judge:
        selection.judge(judge, reading)
        if output_format == "table":
            rows, output = judge.store.rows(read_sql("story/listing")), None
        else:
            rows, output = [], fetch(judge.store, view("views/exported"), output_format, table="verdicts")
        is_empty = output.is_empty if output else not rows
        why_empty = selection.why_empty(judge, reading) if is_empty else ""
    if output:
        output.show(why_empty)
    elif is_empty:
        note(why_empty)
    else:
        screen = Screen.of_stdout()
        list_rows(screen, rows)
        screen.show()
