"""Asks one store questions, as of one moment."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from cronledger import spool, times
from cronledger.config import load_config
from cronledger.errors import UsageError
from cronledger.forensics import guard
from cronledger.forensics.catalog import NamedQuery, named_query, reach_of
from cronledger.forensics.scope import Scope
from cronledger.forensics.views import Views
from cronledger.store import Row, open_store
from cronledger.verdicts import Judge
from cronledger.verdicts.views import with_steps

USUAL_TIMEOUT = timedelta(minutes=1)
EVERYTHING = Scope()


@dataclass(frozen=True)
class Statement:
    """A SELECT that is ready to run, under `settings`."""

    sql: str
    settings: str
    parameters: dict[str, Any]
    scope: Scope
    tables: frozenset[str]

    def first(self, rows: int) -> "Statement":
        return replace(self, sql=f"{self.sql}\nLIMIT {rows}")


class Inquiry:
    """Rows are dicts. Times are aware datetimes, and absent text is ''.

    A mistake in a question raises UsageError, and trouble with the store StorageError.
    """

    def __init__(self, judge: Judge, scope: Scope = EVERYTHING, timeout: timedelta = USUAL_TIMEOUT) -> None:
        if scope.since and scope.until and scope.until < scope.since:
            raise UsageError(f"the window ends at {times.iso(scope.until)}, before it begins.")
        self.judge, self._scope, self._timeout = judge, scope, timeout
        self._views: Views | None = None

    def query(self, name: str, /, **arguments: str | float | datetime | timedelta) -> list[Row]:
        """The rows of a named reconstruction."""
        return self.rows(self.prepare_query(named_query(name), arguments))

    def sql(self, text: str, /, **parameters: Any) -> list[Row]:
        """The rows of a SELECT. Values go in as `{name:Type}`."""
        return self.rows(self.prepare_sql(text, parameters))

    def prepare_query(self, query: NamedQuery, arguments: Mapping[str, object]) -> Statement:
        values = query.read_arguments(arguments)
        return self._prepare(
            query.sql, query.scope(self.locate(query, values), values, self.judge.at), values
        )

    def prepare_sql(self, text: str, parameters: Mapping[str, Any]) -> Statement:
        try:
            reach = reach_of(text)
        except ValueError as error:
            raise guard.QueryError(f"the comment `-- reach:` takes a duration: {error}") from None
        return self._prepare(text, self._scope.reaching(reach, self.judge.at), parameters)

    def locate(self, query: NamedQuery, values: Mapping[str, Any]) -> Scope:
        """A query about one run or incident looks where that is, however long ago."""
        if run := values.get("run"):
            return self._scope.leading_to(run, query.reach, self.judge)
        if incident := values.get("incident"):
            return self._scope.from_slot(self._first_slot(incident))
        return self._scope

    def _first_slot(self, incident: str) -> datetime:
        rows = Inquiry(self.judge).sql(
            "SELECT incident, first_slot FROM incidents WHERE startsWith(incident, {start:String}) LIMIT 2",
            start=incident,
        )
        if len(rows) != 1:
            found = "more than one incident begins" if rows else "there is no incident"
            raise UsageError(f"{found} {incident!r}. `cronledger incidents --all` lists them.")
        slot: datetime = rows[0]["first_slot"]
        return slot

    def _prepare(self, text: str, scope: Scope, values: Mapping[str, Any]) -> Statement:
        given = scope.parameters(self.judge.at, self.judge.known_at)
        for name in given.keys() & values.keys():
            raise UsageError(f"the parameter {name!r} is cronledger's own. Choose another name.")
        select = guard.vet(self.judge.store, text, given | dict(values))
        if not self._views or self._views.scope != scope:
            self._views = Views(self.judge, scope)
        sql = with_steps(self._views.definitions(select.tables), select.sql, [guard.NO_FILE])
        return Statement(sql, guard.limits(self._timeout), given | dict(values), scope, select.tables)

    def rows(self, statement: Statement) -> list[Row]:
        with guard.blaming_the_query():
            return self.judge.store.rows(
                f"{statement.sql}\nSETTINGS {statement.settings}", **statement.parameters
            )


@contextmanager
def connect(
    config: str | Path | None = None,
    *,
    scope: Scope = EVERYTHING,
    at: datetime | None = None,
    known_at: datetime | None = None,
    timeout: timedelta = USUAL_TIMEOUT,
) -> Iterator[Inquiry]:
    """Open the store of a config file, which is found as the command line finds it."""
    loaded = load_config(Path(config) if config else None)
    with open_store(loaded.storage) as store:
        spool.drain(store, loaded)
        yield Inquiry(Judge(store, loaded, at or times.now(), known_at), scope, timeout)
