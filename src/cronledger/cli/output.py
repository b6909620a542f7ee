"""`--format`, and the rows of any query in each format.

with reading.open() as judge:
    output = fetch(judge.store, sql, output_format, job=job)
output.show(if_empty="No incidents.")
"""

import csv
import io
import json
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import click

from cronledger.sqlfiles import read_sql
from cronledger.store import Row, Store
from cronledger.terminal.screen import Screen
from cronledger.text import printable

FORMATS = ("table", "json", "jsonl", "csv")
_ENGINE_FORMATS = {"table": "JSONCompactEachRowWithNames", "csv": "CSVWithNames"}
_SETTINGS = (
    "output_format_json_quote_64bit_integers = 0, output_format_json_escape_forward_slashes = 0,"
    " output_format_json_validate_utf8 = 1, format_csv_null_representation = ''"
)
# A spreadsheet would run a cell that begins like this.
_FORMULA = "^(?:[\t\r]|[ \n]*[-=+@])"
_WRAPPERS = re.compile(r"(?:Nullable|LowCardinality)\(")


def format_option(*further: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Pass `--format` as `output_format`."""
    return click.option(
        "--format",
        "output_format",
        type=click.Choice([*FORMATS, *further], case_sensitive=False),
        default="table",
        help="How to print.  [default: table]",
    )


@dataclass(frozen=True)
class Output:
    """Rows as the engine wrote them, to be shown once the store is closed."""

    output_format: str
    data: bytes

    @property
    def is_empty(self) -> bool:
        has_header = self.output_format in _ENGINE_FORMATS
        return self.data.find(b"\n") in (-1, len(self.data) - 1) if has_header else not self.data

    def show(self, if_empty: str = "No rows.") -> None:
        """`if_empty` goes to stderr."""
        if self.is_empty and if_empty:
            note(if_empty)
        if self.output_format == "json":
            rows = self.data.rstrip().replace(b"\n", b",\n")
            write(b"[\n" + rows + b"\n]\n" if rows else b"[]\n")
        elif self.output_format != "table":
            write(self.data)
        elif not self.is_empty:
            header, *body = map(json.loads, self.data.splitlines())
            _show_table(header, body)


def fetch(store: Store, sql: str, output_format: str, settings: str = "", /, **parameters: Any) -> Output:
    """Have the engine format a SELECT: times in ISO 8601, and CSV cells that stay text in a spreadsheet."""
    from clickhouse_connect.driver.binding import quote_identifier

    clause = f"SETTINGS {', '.join(filter(None, [_SETTINGS, settings]))}"
    columns = ", ".join(
        f"{_spelled(f'shown.{name}', column['type'], output_format)} AS {name}"
        for column in store.rows(f"DESCRIBE (\n{sql}\n) {clause}", **parameters)
        for name in [quote_identifier(column["name"])]
    )
    query = f"WITH {read_sql('views/terms/iso_time')}\nSELECT {columns} FROM (\n{sql}\n) AS shown {clause}"
    engine_format = _ENGINE_FORMATS.get(output_format, "JSONEachRow")
    return Output(output_format, store.formatted(query, engine_format, **parameters))


def show_data(rows: list[Row], output_format: str, columns: list[str]) -> None:
    """Print rows that were put together in Python, as `fetch` would. A table or CSV has these `columns`."""
    if output_format == "csv":
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerows([columns, *([_as_cell(row[column]) for column in columns] for row in rows)])
        write(text.getvalue().encode())
    elif output_format == "table":
        _show_table(columns, [[row[column] for column in columns] for row in rows])
    else:
        data = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
        Output(output_format, data.encode()).show(if_empty="")


def write(data: bytes) -> None:
    """Data reaches a pipe or a file as it is, in UTF-8, and a terminal made harmless."""
    if not sys.stdout.isatty():
        click.echo(data, nl=False)
        return
    Screen(lines=[printable(line.decode(errors="replace")) for line in data.splitlines()]).show()


def say(text: str) -> None:
    click.echo(printable(text))


def note(text: str) -> None:
    click.echo(printable(text), err=True)


def _show_table(header: list[str], rows: list[list[Any]]) -> None:
    screen = Screen.of_stdout()
    screen.table(header, [list(map(_as_text, row)) for row in rows])
    screen.show()


def _spelled(column: str, column_type: str, output_format: str) -> str:
    kind = _WRAPPERS.sub("", column_type)
    if kind.startswith("DateTime"):
        time = f"toDateTime64({column}, 0, 'UTC')" if output_format == "table" else column
        return f"iso_time(toDateTime64({time}, 6, 'UTC'))"
    if output_format != "csv" or not kind.startswith(("String", "FixedString", "Array(String")):
        return column
    text = f"arrayStringConcat({column}, ' ')" if kind.startswith("Array") else f"toString({column})"
    return f"if(match({text}, '{_FORMULA}'), concat('''', {text}), {text})"


def _as_cell(value: Any) -> Any:
    if isinstance(value, bool):
        return json.dumps(value)
    cell = " ".join(value) if isinstance(value, list) else value
    return f"'{cell}" if isinstance(cell, str) and re.match(_FORMULA, cell) else cell


def _as_text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_as_text, value))
    return (
        "-" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    )
