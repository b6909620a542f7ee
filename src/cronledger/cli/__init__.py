"""The command line. Each module in `commands` is one command, imported only when it is used."""

import atexit
import gc
import pkgutil
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from cronledger.cli import commands
from cronledger.errors import CronledgerError, StorageError, did_you_mean
from cronledger.text import printable


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name.rstrip("_") for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for module in pkgutil.iter_modules(commands.__path__):
            if module.name.rstrip("_") == cmd_name:
                command: click.Command = getattr(
                    import_module(f"{commands.__name__}.{module.name}"), module.name
                )
                return command
        if ctx.resilient_parsing:
            return None
        ctx.fail(f"No such command {cmd_name!r}.{did_you_mean(cmd_name, self.list_commands(ctx))}")

    def invoke(self, ctx: click.Context) -> Any:
        # Imports make many objects and no garbage. Searching them for some, then and at exit, costs 50 ms.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        try:
            return super().invoke(ctx)
        except CronledgerError as error:
            raise _failure(str(error), error.exit_code) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise _failure(f"{place}{error.strerror or error}", StorageError.exit_code) from error


def _failure(message: str, exit_code: int) -> click.ClickException:
    failure = click.ClickException("\n".join(map(printable, message.split("\n"))))
    failure.exit_code = exit_code  # type: ignore[misc]
    return failure


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "-c",
    "--config",
    "config_path",
    type=click.Path(path_type=Path, readable=False),
    metavar="FILE",
    help="The config file.  [default: $CRONLEDGER_CONFIG, else ./cronledger.toml]",
)
@click.version_option(package_name="cronledger")
def main(config_path: Path | None) -> None:
    """Find out which scheduled run did not do its work, for which tenant, and how far it got.

    \b
    Example:
      cronledger demo
    """
