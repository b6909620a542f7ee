import signal
from datetime import timedelta

import click

from cronledger.cli.options import DURATION, with_config
from cronledger.cli.output import note
from cronledger.cli.reading import trace_url_option
from cronledger.config import Config
from cronledger.monitor.pace import check_interval
from cronledger.store import open_store


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8787, show_default=True, help="0 takes any free port."
)
@click.option(
    "--every", type=DURATION, default="15s", show_default=True, help="How often the monitor judges."
)
@click.option("--no-monitor", is_flag=True, help="Leave judging and alerts to a monitor elsewhere.")
@trace_url_option
@with_config
def serve(
    config: Config, host: str, port: int, every: timedelta, no_monitor: bool, trace_url: str | None
) -> None:
    """Take logs and pings over HTTP, serve the API and the dashboard, and monitor.

    Tokens that [server] does not set are generated into the data folder.

    \b
    Examples:
      cronledger serve
      cronledger serve --host 0.0.0.0 --port 8787 --no-monitor
    """
    from cronledger.monitor.logs import log_to_stderr
    from cronledger.server import running
    from cronledger.server.tokens import Tokens

    check_interval(every)
    log_to_stderr(verbose=True)
    with running.listen(host, port) as listener, open_store(config.storage, sharing=True) as store:
        tokens, url = Tokens(config), running.address_of(listener)
        if not (config.path or no_monitor):
            # It would count the store's alerts as delivered, with no channel to send them on.
            note("There is no cronledger.toml here, so nobody is alerted. `cronledger init` writes one.")
        monitoring = every if config.path and not no_monitor else None
        with running.assembled(
            store, config, tokens, url=url, every=monitoring, trace_url=trace_url
        ) as server:
            # uvicorn puts these back and raises the signal again when it has stopped.
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, lambda *_: setattr(server, "should_exit", True))
            for name, path in tokens.files.items():
                note(f"The {name.replace('_', ' ')} is in {path}")
            note(f"Listening on {url}")
            server.run([listener])
