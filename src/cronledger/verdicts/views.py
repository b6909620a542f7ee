"""Puts the steps in sql/views together."""

from collections.abc import Iterable
from functools import cache
from hashlib import sha256

from cronledger.sqlfiles import SQL_FOLDER, read_sql, statements
from cronledger.store import Store

VIEWS = SQL_FOLDER / "views"


def with_steps(steps: dict[str, str], query: str, terms: Iterable[str] = ()) -> str:
    """A query that may read each named step as a table."""
    named = ",\n".join([*terms, *(f"{name} AS\n(\n{sql}\n)" for name, sql in steps.items())])
    return f"WITH\n{named}\nSELECT * FROM\n(\n{query}\n)" if named else query


def view(name: str, /, **steps: str) -> str:
    """A file of sql/, such as `story/told`, with each word of sql/views/terms that it or its steps use."""
    query = read_sql(name)
    return with_steps(steps, query, _terms_in("\n".join([*steps.values(), query])))


def locate(name: str) -> str:
    return view(f"views/locate/{name}")


@cache
def chain(folder: str, without: tuple[str, ...] = ()) -> str:
    """A folder's numbered files as one query: each is named for the next, and the last gives the result.

    A step that is left out passes on what the one before it gave.
    """
    files: dict[str, str] = {}
    for path in sorted((VIEWS / folder).glob("[0-9]_*.sql")):
        step = path.stem.partition("_")[2]
        files[step] = files.popitem()[1] if step in without else f"views/{folder}/{path.stem}"
    _, last = files.popitem()
    return _with_types(view(last, **{step: read_sql(name) for step, name in files.items()}))


def declare(store: Store, name: str) -> None:
    """Make the temporary tables in a file of sql/ anew."""
    for statement in statements(_with_types(read_sql(name))):
        store.execute(statement)


@cache
def sql_version() -> str:
    """Names the exact text of the SQL that verdicts come from."""
    return sha256(b"".join(path.read_bytes() for path in sorted(VIEWS.rglob("*.sql")))).hexdigest()[:12]


def _with_types(sql: str) -> str:
    return sql.replace("$event", read_sql("views/event_type"))


def _terms_in(sql: str) -> list[str]:
    """A term may use others."""
    used: dict[str, str] = {}
    while more := {name: text for name, text in _terms().items() if name in sql and name not in used}:
        used, sql = more | used, "\n".join(more.values())
    return list(used.values())


@cache
def _terms() -> dict[str, str]:
    return {
        path.stem: read_sql(f"views/terms/{path.stem}") for path in sorted((VIEWS / "terms").glob("*.sql"))
    }
