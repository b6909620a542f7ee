import click

from cronledger import times
from cronledger.cli.operating import by_option, existing_store
from cronledger.cli.options import TEXT, with_config
from cronledger.cli.output import say
from cronledger.config import Config
from cronledger.errors import StorageError, UsageError, did_you_mean
from cronledger.monitor import actions, direct
from cronledger.monitor.logs import log_to_stderr
from cronledger.monitor.routes import Routes
from cronledger.text import plural


@click.group()
def channels() -> None:
    """Test the channels, and deal with alerts that they could not deliver.

    \b
    Example:
      cronledger channels test
    """


@channels.command()
@click.argument("names", nargs=-1, metavar="[CHANNEL]...")
@with_config
def test(config: Config, names: tuple[str, ...]) -> None:
    """Send a test alert on each channel, or on those named. A pager's is resolved at once.

    \b
    Example:
      cronledger channels test ops
    """
    log_to_stderr(verbose=False)
    known = Routes(config).everyone
    for name in names:
        if name not in known:
            raise UsageError(f"there is no [channels.{name}].{did_you_mean(name, known)}")
    errors = direct.send_test(config, names or known, times.now())
    for name, error in errors.items():
        say(f"{name}: {f'FAILED: {error}' if error else 'delivered'}")
    if failed := [name for name, error in errors.items() if error]:
        raise StorageError(f"{plural(len(failed), 'channel')} could not deliver.")


@channels.command()
@click.argument("name", type=TEXT, metavar="CHANNEL")
@by_option
@with_config
def retry(config: Config, name: str, by: str) -> None:
    """Have the next pass try a channel's undelivered alerts again.

    \b
    Example:
      cronledger channels retry ops
    """
    with existing_store(config) as store:
        count = actions.settle_backlog(store, name, "requeued", times.now(), by=by)
    say(f"The next pass tries {plural(count, 'alert')} again.")


@channels.command()
@click.argument("name", type=TEXT, metavar="CHANNEL")
@by_option
@with_config
def drop(config: Config, name: str, by: str) -> None:
    """Give up on a channel's undelivered alerts. They stay on record.

    \b
    Example:
      cronledger channels drop old-slack
    """
    with existing_store(config) as store:
        count = actions.settle_backlog(store, name, "dropped", times.now(), by=by)
    say(f"Dropped {plural(count, 'alert')}.")
