import os
from datetime import datetime, timedelta
from pathlib import Path

import click

from cronledger import times
from cronledger.cli.options import DURATION, TIME, config_path_option
from cronledger.config.ingest import Ingest
from cronledger.spool import Spool
from cronledger.worker.ids import new_run_id, present
from cronledger.wrapper.attempts import WrappedRun
from cronledger.wrapper.forwarding import forward_in_background
from cronledger.wrapper.journal import Journal
from cronledger.wrapper.process import Command
from cronledger.wrapper.setup import Setup, check_backfill, nominal_slot
from cronledger.wrapper.streams import reopen_closed

USUAL_HEARTBEAT = timedelta(seconds=30)
SHORTEST_HEARTBEAT = timedelta(milliseconds=50)


class _CommandAfterDashes(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # Without the dashes, the -c of `sh -c` would be taken for ours.
        if args and "--" not in args and not {*args} & {*ctx.help_option_names} and not ctx.resilient_parsing:
            ctx.fail("Put -- before the command: cronledger run JOB -- COMMAND")
        return super().parse_args(ctx, args)


@click.command(cls=_CommandAfterDashes)
@click.argument("job")
@click.argument("command", nargs=-1, required=True, metavar="-- COMMAND...")
@click.option("--tenant", help="The tenant that this run is for.")
@click.option("--retries", type=click.IntRange(0, 999), default=0, help="Further attempts after a failure.")
@click.option(
    "--retry-delay", type=DURATION, default="1s", show_default=True, help="The pause before a retry."
)
@click.option(
    "--for", "slot", type=TIME, metavar="SLOT", help="Backfill this slot instead of the current one."
)
@click.option(
    "--heartbeat", type=DURATION, help="How often to log one.  [default: 30s, less if the job needs]"
)
@click.option("--to", "url", metavar="URL", help="Send the events to a `serve`, with $CRONLEDGER_TOKEN.")
@click.option(
    "--wait", type=DURATION, default="0s", help="At the end, wait this long for a server that is down."
)
@config_path_option
def run(
    job: str,
    command: tuple[str, ...],
    tenant: str | None,
    retries: int,
    retry_delay: timedelta,
    slot: datetime | None,
    heartbeat: timedelta | None,
    url: str | None,
    wait: timedelta,
    config_path: Path | None,
) -> None:
    """Run any command and log its start, heartbeats and end.

    Its output, signals and exit code pass through, and its JSON lines join the run. It runs even when
    the config is broken, the disk is full or the server is down.

    \b
    Examples:
      cronledger -c /etc/cronledger.toml run backup -- pg_dump -f app.sql app
      cronledger run index --tenant acme --for 2026-08-12T02:00:00Z -- ./index
    """
    if not job.strip():
        raise click.UsageError("JOB must not be empty.")
    reopen_closed()
    setup = Setup(config_path, job)
    policy = setup.policy(tenant)
    if slot:
        check_backfill(policy, slot)
    run_id = new_run_id(job, slot or nominal_slot(policy, times.now()))
    ids = {"job": job, "run_id": run_id, "tenant": tenant or None, "scheduled_for": slot and times.iso(slot)}
    if heartbeat is None:
        heartbeat = min(USUAL_HEARTBEAT, (policy.heartbeat or timedelta.max) / 3)

    sender = setup.sender(url) if url else None
    if not url:
        setup.warn_if_stray()
    spool = Spool(setup.data_folder, sender.location if sender else None)
    journal = Journal(spool, sender)
    ingest = setup.read(lambda: setup.config.ingest, Ingest())

    wrapped = WrappedRun(Command(command), present(ids), journal, ingest, max(heartbeat, SHORTEST_HEARTBEAT))
    exit_code = wrapped.until_done(retries, retry_delay)
    if journal.close(wait) and url:
        forward_in_background(spool, url, setup.config.path)
    # Nothing is buffered, and a thread may still be stuck on a server or a reader.
    os._exit(exit_code)
