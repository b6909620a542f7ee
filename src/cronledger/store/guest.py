"""A session with an embedded store that another process owns and relays."""

import hmac
import secrets
import socket
import threading
import time
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPException, HTTPResponse
from typing import Any, cast

from urllib3 import HTTPConnectionPool, PoolManager
from urllib3.connection import HTTPConnection
from urllib3.util.wait import wait_for_read

from cronledger.store.holder import Holder, SuspendedError
from cronledger.store.link import HttpLink

HOST = "127.0.0.1"
USER = "cronledger"
GREETING_SECONDS = 3


def proof(password: str, port: int, challenge: str) -> bytes:
    return hmac.new(password.encode(), f"{port} {challenge}".encode(), "sha256").hexdigest().encode()


class GuestLink(HttpLink):
    """Raises OSError if nothing at the port is this store's relay, or if it takes no more guests."""

    #: The relay reports no progress.
    QUERY_SECONDS = 600

    def __init__(self, holder: Holder, port: int, password: str, on_ending: Callable[[], None]) -> None:
        session = secrets.token_hex()
        self._holder = holder
        self._pool = _proven_pool(port, password, self._await_holder)
        self._lease = socket.create_connection((HOST, port), GREETING_SECONDS)
        try:
            _demand_proof(self._lease, port, password)
            login = b64encode(f"{USER}:{password}".encode()).decode()
            _get(self._lease, f"/lease?{session}", f"Authorization: Basic {login}\r\n").close()
            super().__init__(
                host=HOST,
                port=port,
                interface="http",
                username=USER,
                password=password,
                session_id=session,
                pool_mgr=self._pool,
                compress=False,
                show_clickhouse_errors="scrub",
                send_receive_timeout=self.QUERY_SECONDS,
            )
        except BaseException:
            self._lease.close()
            self._pool.clear()
            raise
        self._lease.settimeout(None)
        threading.Thread(target=self._watch, args=[on_ending], name="cronledger-lease", daemon=True).start()

    def close(self, *, broken: bool = False) -> None:
        super().close()
        self._pool.clear()
        with suppress(OSError):
            self._lease.shutdown(socket.SHUT_RDWR)
        self._lease.close()

    def _watch(self, on_ending: Callable[[], None]) -> None:
        with suppress(OSError):
            self._lease.recv(1)
        self.ending = True
        with suppress(SuspendedError):  # The session's next statement tells.
            on_ending()

    def _await_holder(self) -> None:
        try:
            self._holder.await_awake()
        except SuspendedError:
            self.ending = True  # It may yet run the statement, which must not disturb later work.
            raise


def _proven_pool(port: int, password: str, await_holder: Callable[[], None]) -> PoolManager:
    """A pool that uses no proxy, and tests every connection: a killed owner's port may be anyone's now."""

    @contextmanager
    def explaining_silence() -> Iterator[None]:
        try:
            yield
        except TimeoutError:
            await_holder()
            raise

    class Connection(HTTPConnection):
        def connect(self) -> None:
            await_holder()
            super().connect()
            with explaining_silence():
                _demand_proof(self.sock, port, password)

        def send(self, data: Any) -> None:
            with explaining_silence():
                super().send(data)

        def getresponse(self) -> Any:
            deadline = time.monotonic() + cast(float, self.timeout)
            while not wait_for_read(self.sock, 1):
                await_holder()
                if time.monotonic() > deadline:
                    raise TimeoutError
            return super().getresponse()

    class Pool(HTTPConnectionPool):
        ConnectionCls: Any = Connection

    manager = PoolManager()
    manager.pool_classes_by_scheme = {"http": Pool}
    return manager


def _demand_proof(connection: socket.socket, port: int, password: str) -> None:
    challenge = secrets.token_hex()
    expected = proof(password, port, challenge)
    with _get(connection, f"/proof?{challenge}") as response:
        if not hmac.compare_digest(response.read(len(expected)), expected):
            raise ConnectionRefusedError("another program has the relay's port")


def _get(connection: socket.socket, path: str, headers: str = "") -> HTTPResponse:
    connection.sendall(f"GET {path} HTTP/1.1\r\n{headers}\r\n".encode())
    response = HTTPResponse(connection)
    try:
        response.begin()
    except HTTPException:
        raise ConnectionRefusedError("the relay has closed") from None
    return response
