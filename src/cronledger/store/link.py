"""One clickhouse-connect client, set up the same way wherever the engine is."""

import logging
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import Any
from urllib.parse import unquote, urlsplit

DATABASE = "cronledger"

# Pinned, so that a server's own profile cannot change an answer or acknowledge a write early.
SETTINGS = {
    "async_insert": 0,
    # Otherwise `insert_deduplicate = 0` is ignored, and rows that were purged could not be stored again.
    "deduplicate_insert": "backward_compatible_choice",
    "input_format_skip_unknown_fields": 1,
    "join_use_nulls": 0,
    "max_query_size": 256 * 2**20,
    "prefer_column_name_to_alias": 0,
    "session_timezone": "UTC",
    # Compiling costs the verdict SQL more than it saves.
    "compile_aggregate_expressions": 0,
    "compile_expressions": 0,
    "compile_sort_description": 0,
}

# The driver logs what it also raises, and Python prints records that no handler takes.
logging.getLogger("clickhouse_connect").addHandler(logging.NullHandler())


@contextmanager
def from_file(blocks: Iterable[bytes]) -> Iterator[str]:
    """The clause by which the embedded engine reads these bytes.

    They may be lines that are not redacted yet, so the file has no name, and no crash can leave it behind.
    """
    with tempfile.TemporaryFile() as file:
        file.writelines(blocks)
        file.seek(0)
        yield f"FROM INFILE '/dev/fd/{file.fileno()}'"


class Link:
    """A session with the engine in this process."""

    over_http = False
    #: The process that holds the engine is going, or has gone.
    ending = False

    def __init__(self, database: str = DATABASE, **options: Any) -> None:
        import clickhouse_connect
        from clickhouse_connect.driver.binding import quote_identifier

        #: Goes around a statement. Over HTTP, the other end sees to that.
        self.confirming: Callable[[str], AbstractContextManager[object]] = nullcontext
        self.client = clickhouse_connect.get_client(settings=dict(SETTINGS), tz_mode="aware", **options)
        name = quote_identifier(database)
        try:
            # Asked first, because a user who may use the database often may not create one.
            if not self.client.command(f"EXISTS DATABASE {name}"):
                self.client.command(f"CREATE DATABASE IF NOT EXISTS {name}")
        except BaseException:
            self.client.close()
            raise
        self.client.database = database

    def insert(
        self, table: str, blocks: Iterable[bytes], input_format: str, settings: dict[str, Any]
    ) -> None:
        with from_file(blocks) as source:
            self.client.command(f"INSERT INTO {table} {source} FORMAT {input_format}", settings=settings)

    def expect(self, *, silence: bool) -> None:
        """Say whether the next statement may rightly keep quiet for long."""

    def close(self, *, broken: bool = False) -> None:
        self.client.close()


class HttpLink(Link):
    over_http = True
    CONNECT_SECONDS = 4
    #: A server reports a query's progress every ten seconds, but not a mutation's or a merge's.
    QUERY_SECONDS = 60
    MUTATION_SECONDS = 3600

    def insert(
        self, table: str, blocks: Iterable[bytes], input_format: str, settings: dict[str, Any]
    ) -> None:
        body: Any = iter(blocks)
        self.client.raw_insert(table, insert_block=body, fmt=input_format, settings=settings)

    def expect(self, *, silence: bool) -> None:
        self._wait_at_most(self.MUTATION_SECONDS if silence else self.QUERY_SECONDS)

    def _wait_at_most(self, seconds: float) -> None:
        from urllib3 import Timeout

        client: Any = self.client
        client.timeout = Timeout(connect=self.CONNECT_SECONDS, read=seconds)


class ServerLink(HttpLink):
    """A session with a ClickHouse server."""

    GREETING_SECONDS = 8

    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        super().__init__(
            _database_of(url),
            dsn=parts._replace(path="").geturl(),
            interface=parts.scheme,
            connect_timeout=self.CONNECT_SECONDS,
            send_receive_timeout=self.GREETING_SECONDS,
            # On one connection, a request cannot overtake the one that still holds the session's lock.
            dedicated_pool=True,
        )
        # The most that a server allows by default. Unasked, it drops temporary tables after 60 idle seconds.
        self.client.set_client_setting("session_timeout", 3600)

    def close(self, *, broken: bool = False) -> None:
        from clickhouse_connect.driver.exceptions import ClickHouseError

        if not broken:
            client: Any = self.client
            client.params["close_session"] = "1"
            self._wait_at_most(self.CONNECT_SECONDS)
            with suppress(ClickHouseError):
                client.command("SELECT 1", use_database=False)
        super().close()


def server_location(url: str) -> str:
    """The URL without its credentials and options."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}/{_database_of(url)}"


def _database_of(url: str) -> str:
    return unquote(urlsplit(url).path.strip("/")) or DATABASE
