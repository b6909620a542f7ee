import io
import sys

import click

from cronledger.cli.asking import Asking, named_values, with_asking
from cronledger.cli.options import TEXT
from cronledger.cli.output import show_data
from cronledger.errors import UsageError
from cronledger.forensics.guard import LONGEST_SQL
from cronledger.forensics.views import summaries


class _TextMayBeginWithComment(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # SQL that begins "-- why" would be taken for an option.
        return super().parse_args(ctx, [f" {word}" if word[:3] == "-- " else word for word in args])


@click.command(cls=_TextMayBeginWithComment)
@click.argument("text", required=False)
@click.argument("parameters", nargs=-1, type=TEXT, metavar="[NAME=VALUE]...")
@with_asking
def sql(asking: Asking, text: str | None, parameters: tuple[str, ...]) -> None:
    """Run a read-only SELECT on the stable views. `-` reads it from stdin. With no TEXT, list the views.

    The views show the last 24 hours, or all of --logs, unless --since says otherwise.

    \b
    Examples:
      cronledger sql "SELECT status, count() FROM verdicts GROUP BY status" --since 7d
      cronledger sql "SELECT * FROM events WHERE host = {host:String}" host=worker-3
      cronledger sql - < checks/slow-backups.sql
    """
    if text is None:
        rows = [{"view": view, "holds": holds} for view, holds in summaries().items()]
        show_data(rows, asking.output_format, ["view", "holds"])
        return
    if text == "-":
        try:
            text = io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig").read(LONGEST_SQL + 1)
        except UnicodeDecodeError:
            raise UsageError("the SQL is not UTF-8. Save it as UTF-8.") from None
    values = named_values(parameters)
    asking.answer(lambda inquiry: inquiry.prepare_sql(text, values))
