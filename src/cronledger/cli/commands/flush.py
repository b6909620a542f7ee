from datetime import timedelta
from pathlib import Path

import click

from cronledger.cli.options import DURATION, config_path_option
from cronledger.sender import sender_for
from cronledger.spool import Spool
from cronledger.wrapper.forwarding import forward
from cronledger.wrapper.setup import Setup


@click.command()
@click.option("--to", "url", metavar="URL", required=True, help="The URL that `run --to` was given.")
@click.option("--wait", type=DURATION, default="0s", help="Keep trying this long while the server is down.")
@config_path_option
def flush(url: str, wait: timedelta, config_path: Path | None) -> None:
    """Send the events that `run --to` could not deliver.

    The next `run` with the same URL sends them too.

    \b
    Example:
      cronledger flush --to https://cronledger.example.com --wait 10m
    """
    setup = Setup(config_path)
    sender = sender_for(url, setup.config)
    spool = Spool(setup.data_folder, sender.location)
    if not spool.waiting():
        click.echo(f"No events wait for {sender.location} in {setup.data_folder}.", err=True)
    forward(spool, sender, wait)
