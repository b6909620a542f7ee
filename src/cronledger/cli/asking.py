"""What `query` and `sql` share."""

from collections.abc import Callable
from datetime import datetime, timedelta
from functools import wraps
from typing import Any

import click

from cronledger.cli.options import DURATION, TEXT, TIME
from cronledger.cli.output import fetch, format_option, note
from cronledger.cli.reading import Command, Reading, with_reading
from cronledger.errors import UsageError
from cronledger.forensics import Inquiry, Scope
from cronledger.forensics.guard import blaming_the_query
from cronledger.forensics.inquiry import Statement
from cronledger.forensics.views import WINDOWED
from cronledger.text import quoted
from cronledger.times import iso
from cronledger.verdicts.absence import unknown_name

#: A table is laid out in Python, at far more memory for each row than the other formats take.
MOST_TABLE_ROWS = 1_000_000


class Asking:
    def __init__(self, reading: Reading, scope: Scope, timeout: timedelta, output_format: str) -> None:
        self.reading, self.scope, self.output_format, self._timeout = reading, scope, output_format, timeout

    def answer(self, prepare: Callable[[Inquiry], Statement]) -> None:
        with self.reading.open() as judge:
            statement = prepare(Inquiry(judge, self.scope, self._timeout))
            is_table = self.output_format == "table"
            sql = statement.first(MOST_TABLE_ROWS + 1).sql if is_table else statement.sql
            with blaming_the_query():
                output = fetch(
                    judge.store, sql, self.output_format, statement.settings, **statement.parameters
                )
            if is_table and output.data.count(b"\n") - 1 > MOST_TABLE_ROWS:
                raise UsageError(
                    f"a table has a limit of {MOST_TABLE_ROWS:,} rows. Ask for fewer, or use --format csv."
                )
            unknown = unknown_name(judge, self.scope.filters) if output.is_empty else ""
        output.show(f"No rows. {unknown}".strip())
        since = statement.scope.since
        # A query about one run or moment chooses both ends, and leaves out nothing that was asked for.
        is_default = not self.scope.since and statement.scope.until == self.scope.until
        if since and is_default and statement.tables & WINDOWED:
            note(f"The window starts at {iso(since.replace(microsecond=0))}. --since moves it.")


def with_asking(command: Command) -> Command:
    """Pass an Asking as the first argument."""

    @click.option(
        "--job", "jobs", multiple=True, type=TEXT, metavar="NAME", help="Only this job. Repeatable."
    )
    @click.option(
        "--tenant", "tenants", multiple=True, type=TEXT, metavar="NAME", help="Only this tenant. Repeatable."
    )
    @click.option("--since", type=TIME, help="Where the window starts.")
    @click.option("--until", type=TIME, help="Where the window ends.")
    @click.option(
        "--timeout", type=DURATION, default="1m", show_default=True, help="Stop the SQL after this long."
    )
    @with_reading
    @format_option()
    @wraps(command)
    def wrapper(
        reading: Reading,
        jobs: tuple[str, ...],
        tenants: tuple[str, ...],
        since: datetime | None,
        until: datetime | None,
        timeout: timedelta,
        output_format: str,
        **rest: Any,
    ) -> None:
        scope = Scope(since, until, jobs, tenants, whole_logs=bool(reading.logs))
        command(Asking(reading, scope, timeout, output_format), **rest)

    return wrapper


def named_values(words: tuple[str, ...]) -> dict[str, str]:
    for word in words:
        if not word.partition("=")[0].isidentifier() or "=" not in word:
            raise UsageError(f"expected NAME=VALUE, not {quoted(word)}. SQL with spaces in it needs quotes.")
    return {key: value for key, _, value in (word.partition("=") for word in words)}
