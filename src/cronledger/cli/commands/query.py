from typing import Any

import click

from cronledger.cli.asking import Asking, named_values, with_asking
from cronledger.cli.options import TEXT
from cronledger.cli.output import show_data, write
from cronledger.forensics import Inquiry, NamedQuery, named_queries
from cronledger.forensics.catalog import Parameter, named_query
from cronledger.forensics.showing import standalone
from cronledger.forensics.views import WINDOWED
from cronledger.times import format_duration, iso, now


@click.command()
@click.argument("name", required=False)
@click.argument("arguments", nargs=-1, type=TEXT, metavar="[NAME=VALUE]...")
@click.option("--show-sql", is_flag=True, help="Print the SQL, with its values filled in, and do not run it.")
@with_asking
def query(asking: Asking, name: str | None, arguments: tuple[str, ...], show_sql: bool) -> None:
    """Run a named reconstruction. With no name, list them.

    \b
    Examples:
      cronledger query affected-tenants
      cronledger query compare-run run=2026-08-12-nightly --tenant acme
      cronledger query errors per=1h --since 2d --show-sql
    """
    if name is None:
        _list(asking.output_format)
        return
    chosen, given = named_query(name), named_values(arguments)
    if show_sql:
        write(_standalone(asking, chosen, chosen.read_arguments(given)).encode())
    else:
        asking.answer(lambda inquiry: inquiry.prepare_query(chosen, given))


def _standalone(asking: Asking, chosen: NamedQuery, values: dict[str, Any]) -> str:
    reading, scope = asking.reading, asking.scope
    if values.get("run") or values.get("incident"):
        with reading.open() as judge:
            scope = Inquiry(judge, scope).locate(chosen, values)
    at = reading.at or now().replace(microsecond=0)
    scope = chosen.scope(scope, values, at)
    words = [word for job in scope.jobs for word in ("--job", job)]
    words += [word for tenant in scope.tenants for word in ("--tenant", tenant)]
    for option, time in (("--since", scope.since), ("--until", scope.until)):
        words += [option, iso(time)] if time else []
    return standalone(
        chosen, scope.parameters(at, reading.known_at) | values, reading.spell("sql", "-", *words)
    )


def _list(output_format: str) -> None:
    rows = [
        {
            "query": item.name,
            "window": _window(item),
            "parameters": " ".join(map(_spelled, item.parameters)),
            "answers": item.summary,
        }
        for item in named_queries().values()
    ]
    show_data(rows, output_format, list(rows[0]))


def _window(item: NamedQuery) -> str:
    if any(parameter.name == "around" for parameter in item.parameters):
        return "around"
    return format_duration(item.reach) if item.tables & WINDOWED or "{since:" in item.sql else "all"


def _spelled(parameter: Parameter) -> str:
    spelled = f"{parameter.name}={parameter.default or parameter.kind.upper()}"
    return spelled if parameter.default is None else f"[{spelled}]"
