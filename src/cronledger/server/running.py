"""Starts the server's parts, and stops them in order."""

import errno
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import timedelta
from functools import partial
from threading import Thread

import uvicorn

from cronledger import policies, spool, times
from cronledger.config import Config, load_config
from cronledger.errors import StorageError, UsageError
from cronledger.monitor.loop import Monitor
from cronledger.server.app import App
from cronledger.server.catalog import Catalog
from cronledger.server.context import Context
from cronledger.server.heads import LimitedHeads
from cronledger.server.intake import Intake
from cronledger.server.retries import Retries
from cronledger.server.tokens import Tokens
from cronledger.server.workers import Workers
from cronledger.store import Store

READERS = 2
#: How long requests get to finish once the server has to stop.
PARTING_SECONDS = 10
#: Longer than proxies and load balancers keep an idle connection, so that they are the ones to close it.
KEEP_ALIVE_SECONDS = 75


def listen(host: str, port: int) -> socket.socket:
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        return socket.create_server(address, family=family, backlog=2048)
    except (OSError, UnicodeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise StorageError(
                f"port {port} on {host} is in use. Is a `serve` running already? --port picks another."
            ) from None
        cause = getattr(error, "strerror", None) or error
        raise UsageError(f"cannot listen on {host}, port {port}: {cause}.") from None


def address_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    if host in ("0.0.0.0", "::"):
        host = socket.gethostname()
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


@contextmanager
def assembled(
    store: Store, config: Config, tokens: Tokens, *, url: str, every: timedelta | None, trace_url: str | None
) -> Iterator[uvicorn.Server]:
    """A server that is ready to run. With `every`, its monitor is at work until the block ends."""
    monitor, reload = None, partial(load_config, config.path)
    if every:
        monitor = Monitor(config, reload=reload, started_at=times.now(), dashboard_url=url)
    else:
        policies.apply(store, config, times.now(), restore=False)
    catalog = Catalog(config)
    catalog.refresh(store)
    spool.drain(store, config)
    # A query takes the interpreter's lock at each of its steps, and would wait 5 ms for it behind busy pings.
    sys.setswitchinterval(0.0005)
    with ExitStack() as stack:
        readers, operator = (stack.enter_context(closing(Workers(store, n))) for n in (READERS, 1))
        wake = monitor.wake if monitor else lambda: None
        context = Context(tokens, catalog, Intake(store, catalog), readers, operator, wake, trace_url)
        settings = uvicorn.Config(
            App(context, Retries(store)),
            # A ping's path is a credential.
            access_log=False,
            log_config=None,
            log_level="error",
            server_header=False,
            http=LimitedHeads,
            ws="none",
            lifespan="on",
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=PARTING_SECONDS,
        )
        if monitor and every:
            watching = Thread(target=monitor.run, args=[store.session, every])
            watching.start()
            stack.callback(watching.join)
            stack.callback(monitor.stop)
        yield uvicorn.Server(settings)
    # A monitor on another host cannot see the spool. What stays there is loaded by the next command here.
    with suppress(StorageError):
        spool.drain(store, config)
