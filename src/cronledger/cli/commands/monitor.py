import signal
from datetime import datetime, timedelta
from functools import partial
from threading import Thread

import click

from cronledger import channels, spool
from cronledger.channels import stdout
from cronledger.cli.options import DURATION, TIME, with_config
from cronledger.cli.output import note
from cronledger.config import Config, load_config
from cronledger.config.channels import Channel
from cronledger.errors import ConfigError, UsageError
from cronledger.monitor.logs import log_to_stderr
from cronledger.monitor.loop import Monitor
from cronledger.monitor.pace import check_interval
from cronledger.monitor.preview import preview
from cronledger.store import open_store
from cronledger.text import plural


@click.command()
@click.option("--every", type=DURATION, help="Repeat the pass this often, such as 30s, until stopped.")
@click.option("--at", type=TIME, help="Replay a pass at this past time. It really stores and sends.")
@click.option("--dry-run", is_flag=True, help="Show the alerts that a pass would raise, and send nothing.")
@click.option("-v", "--verbose", is_flag=True, help="Log each pass and delivery, as --every does.")
@with_config
def monitor(
    config: Config, every: timedelta | None, at: datetime | None, dry_run: bool, verbose: bool
) -> None:
    """Judge, update incidents and deliver alerts.

    A pass that has nothing to tell prints nothing. With no channel configured, alerts are printed, so
    cron's own mail carries them.

    \b
    Examples:
      cronledger monitor
      cronledger monitor --every 30s
    """
    if config.path is None:
        raise ConfigError(
            "there is no cronledger.toml here, so nothing would be expected of any job."
            " Pass -c FILE, or write one with `cronledger init`."
        )
    if every is not None and (at or dry_run):
        raise UsageError("--at and --dry-run are for a single pass: leave out --every.")
    if every is not None:
        check_interval(every)
    log_to_stderr(verbose=verbose or bool(every))
    watcher = Monitor(config, reload=partial(load_config, config.path))
    if dry_run:
        _preview(config, at)
        return
    for number in (signal.SIGINT, signal.SIGTERM):
        # From a thread, because the handler may have interrupted the holder of the event's lock.
        signal.signal(number, lambda *_: Thread(target=watcher.stop).start())
    if every:
        watcher.run(partial(open_store, config.storage, sharing=True), every)
    else:
        watcher.run_once(partial(open_store, config.storage), at)


def _preview(config: Config, at: datetime | None) -> None:
    with open_store(config.storage) as store:
        spool.drain(store, config)
        found = preview(store, config, at)
    for name, alerts in sorted(found.items()):
        click.echo(f"--- {plural(len(alerts), 'alert')} for channel {name!r}")
        notice = channels.Notice(alerts, config.folder, config.monitor.dashboard_url)
        for message in stdout.compose(Channel(), notice):
            message.send()
    note(f"Dry run: {'nothing was stored or sent' if found else 'there is nothing new to tell'}.")
