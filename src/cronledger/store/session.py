"""One session with the store."""

import errno
import json
import re
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from cronledger.errors import StorageError
from cronledger.store.cluster import SETTINGS as CLUSTER_SETTINGS
from cronledger.store.cluster import render
from cronledger.store.link import Link
from cronledger.store.parameters import bind

if TYPE_CHECKING:
    from clickhouse_connect.driver import Client

Row = dict[str, Any]
#: Opens a link. It calls its argument, from another thread, if that link starts `ending`.
Connect = Callable[[Callable[[], None]], Link]

_COMMENTS = r"(?:\s|--.*\n)*"
_SETS = re.compile(rf"{_COMMENTS}SET\b", re.IGNORECASE)
_RUNS_SILENTLY = re.compile(rf"{_COMMENTS}(ALTER|DELETE|DROP|OPTIMIZE|SYSTEM)\b", re.IGNORECASE)
_UNKNOWN_TABLE = 60
_BAD_LOGIN = (192, 193, 194, 516)  # UNKNOWN_USER, WRONG_PASSWORD, REQUIRED_PASSWORD, AUTHENTICATION_FAILED


class Store:
    """A session. Temporary tables belong to it, so each thread takes its own from `session()`.

    Values reach SQL only as bound parameters, written `{name:Type}`. Every failure is a StorageError.

    A session outlives its connection. When the process that relays the store exits, the session moves to
    the next owner, which may be this process, and takes its temporary tables along. After a crash or an
    outage the next call connects again, without them.
    """

    def __init__(self, connect: Connect, location: str, cluster: str | None = None) -> None:
        #: Where the store is, free of credentials.
        self.location = location
        self.cluster = cluster
        self._connect = connect
        self._lock = threading.RLock()
        self._link: Link | None = None
        self._closed = False
        self._was_cut_off = False
        self._set_statements: dict[str, None] = {}
        self._carried: list[tuple[str, str, bytes]] = []
        with self._linked():
            pass

    @property
    def client(self) -> "Client":
        """The driver's client. Use it inside `translating_errors()`, and do not keep it."""
        with self._lock:
            if self._link:
                return self._link.client
            with self._linked() as link:
                return link.client

    @property
    def over_http(self) -> bool:
        """False while the engine is in this process."""
        with self._linked() as link:
            return link.over_http

    @property
    def database(self) -> str:
        """Its name, quoted for SQL."""
        from clickhouse_connect.driver.binding import quote_identifier

        return quote_identifier(self.client.database or "")

    def for_cluster(self, statement: str) -> list[str]:
        """What a CREATE TABLE or ALTER TABLE that is written for one server becomes in this store."""
        return render(statement, self.cluster, self.database) if self.cluster else [statement]

    @contextmanager
    def session(self) -> Iterator["Store"]:
        """Another session with the same store, and the same settings."""
        other = Store(self._connect, self.location, self.cluster)
        try:
            for statement in list(self._set_statements):
                other.execute(statement)
            yield other
        finally:
            other.close()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._unlink()

    def rows(self, sql: str, /, **parameters: Any) -> list[Row]:
        with self._linked() as link:
            return list(link.client.query(*bind(sql, parameters, over_http=link.over_http)).named_results())

    def column(self, sql: str, /, **parameters: Any) -> list[Any]:
        return [next(iter(row.values())) for row in self.rows(sql, **parameters)]

    def value(self, sql: str, /, **parameters: Any) -> Any:
        """The first column of the first row, or None."""
        return next(iter(self.column(sql, **parameters)), None)

    def formatted(self, sql: str, output_format: str, /, **parameters: Any) -> bytes:
        """The result as the engine itself writes it, in a format such as JSONEachRow."""
        with self._linked() as link:
            return link.client.raw_query(*bind(sql, parameters, over_http=link.over_http), fmt=output_format)

    def execute(self, sql: str, /, **parameters: Any) -> None:
        with self._linked() as link, link.confirming(sql):
            link.expect(silence=bool(_RUNS_SILENTLY.match(sql)))
            link.client.command(*bind(sql, parameters, over_http=link.over_http))
            if _SETS.match(sql):
                self._set_statements.pop(sql, None)
                self._set_statements[sql] = None

    def insert(self, table: str, rows: Sequence[Mapping[str, Any]], **settings: Any) -> None:
        """Write rows that all have the same keys. They are on disk when this returns."""
        if rows:
            columns = list(rows[0])
            data = [[row[column] for row in rows] for column in columns]
            with self._linked() as link, link.confirming("INSERT"):
                link.client.insert(table, data, columns, column_oriented=True, settings=settings)
            if self.cluster and "insert_deduplication_token" in settings:
                # The writer reads next to see who won, and the winner may have written on another server.
                self.execute(f"SYSTEM SYNC REPLICA {table} LIGHTWEIGHT")

    def insert_formatted(
        self, table: str, data: bytes | Iterable[bytes], input_format: str, **settings: Any
    ) -> None:
        with self._linked() as link, link.confirming("INSERT"):
            link.insert(table, [data] if isinstance(data, bytes) else data, input_format, settings)

    def keep(self, table: str, sql: str, /, **parameters: Any) -> None:
        """Hold a query's result in a temporary table, replacing any of that name."""
        self.execute(f"CREATE OR REPLACE TEMPORARY TABLE {table} ENGINE = Memory AS\n{sql}", **parameters)

    def add(self, table: str, sql: str, /, **parameters: Any) -> None:
        """Add a query's result to a temporary table."""
        with self._linked() as link:
            link.client.command(*bind(f"INSERT INTO {table}\n{sql}", parameters, over_http=link.over_http))

    def fill(self, table: str, rows: Iterable[Row]) -> None:
        """Add rows to a temporary table. Keys that it has no column for are left out."""
        if filling := list(rows):
            with self._linked() as link:
                link.insert(table, [json.dumps(filling, default=str).encode()], "JSONEachRow", {})

    @contextmanager
    def translating_errors(self) -> Iterator[None]:
        with self._linked():
            yield

    @contextmanager
    def _linked(self) -> Iterator[Link]:
        with self._lock:
            if self._closed:
                raise StorageError(f"the store at {self.location} is closed.")
            try:
                self._leave_if_ending()
                link = self._link or self._relink()
                link.expect(silence=False)
                yield link
            except Exception as error:
                if failure := self._explain(error):
                    raise self._failure(failure) from error
                raise

    def _explain(self, error: Exception) -> str:
        """What went wrong with the store, or '' for an error that is not the store's."""
        from clickhouse_connect.driver.exceptions import ClickHouseError, OperationalError
        from urllib3.exceptions import HTTPError

        if isinstance(error, OperationalError | HTTPError):
            # The other end may still be running the request, with the session locked.
            self._unlink(broken=True)
            return _root_cause(error)
        if isinstance(error, ClickHouseError):
            code = getattr(error, "code", None)
            if code in _BAD_LOGIN:
                return "refused the user name or password in [storage] url."
            if code == _UNKNOWN_TABLE and self._was_cut_off:
                self._was_cut_off = False
                return "was interrupted in the middle of this work. Try again."
            return f"failed: {error}"
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            # The embedded engine takes rows by way of a temporary file.
            return f"failed: {error.strerror} in {tempfile.gettempdir()}."
        return ""

    def _failure(self, what: str) -> StorageError:
        return StorageError(f"the store at {self.location} {' '.join(what.split())[:600]}")

    def _relink(self) -> Link:
        link = self._connect(self._leave_if_ending)
        try:
            for setting in CLUSTER_SETTINGS.items() if self.cluster else ():
                link.client.set_client_setting(*setting)
            for name, create, data in self._carried:
                link.client.command(create)
                if data:
                    link.insert(name, [data], "Native", {})
            for statement in self._set_statements:
                link.client.command(statement)
        except BaseException:
            link.close(broken=True)
            raise
        finally:
            self._carried = []
        self._link = link
        return link

    def _leave_if_ending(self) -> None:
        with self._lock:
            if self._link and self._link.ending:
                from clickhouse_connect.driver.exceptions import ClickHouseError
                from urllib3.exceptions import HTTPError

                try:
                    self._carried = list(_temporary_tables(self._link.client))
                except (ClickHouseError, HTTPError):  # The owner was killed, and the tables went with it.
                    self._was_cut_off = True
                self._unlink()

    def _unlink(self, *, broken: bool = False) -> None:
        link, self._link = self._link, None
        if link:
            link.close(broken=broken)


def _temporary_tables(client: "Client") -> Iterator[tuple[str, str, bytes]]:
    """The name, definition and rows of each of a session's temporary tables."""
    from clickhouse_connect.driver.binding import quote_identifier

    tables = client.query(
        "SELECT name, create_table_query, engine = 'View' AS is_view FROM system.tables"
        " WHERE is_temporary ORDER BY is_view"
    )
    for name, create, is_view in tables.result_rows:
        table = quote_identifier(name)
        yield table, create, b"" if is_view else client.raw_query(f"SELECT * FROM {table}", fmt="Native")


def _root_cause(error: BaseException) -> str:
    """A transport error is wrapped several times over, and each layer quotes the request's URL."""
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, TimeoutError):
            return "did not answer in time."
        if isinstance(cause, OSError):
            return f"cannot be reached: {cause.strerror or cause}."
        cause = cause.__cause__ or cause.__context__
    return f"failed: {error}"
