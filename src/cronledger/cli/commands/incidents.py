import click

from cronledger import times
from cronledger.cli.operating import existing_store
from cronledger.cli.options import TEXT, with_config
from cronledger.cli.output import fetch, format_option, note
from cronledger.config import Config
from cronledger.monitor import health, history

_TABLE = """
SELECT
    incident, if(state = 'open' AND acked_until > now(), 'acked', state) AS state,
    coalesce(job, subject) AS job, tenant, status, slot, bad_slots AS slots, summary
FROM ({})
"""


@click.command()
@click.argument("incident", type=TEXT, required=False)
@click.option("--all", "closed_too", is_flag=True, help="Also those that have recovered or were closed.")
@click.option("--job", "jobs", multiple=True, type=TEXT, metavar="NAME", help="Only this job. Repeatable.")
@click.option(
    "--tenant", "tenants", multiple=True, type=TEXT, metavar="NAME", help="Only this tenant. Repeatable."
)
@click.option("--watermarks", is_flag=True, help="Show each job's and tenant's newest healthy slot instead.")
@with_config
@format_option()
def incidents(
    config: Config,
    incident: str | None,
    closed_too: bool,
    jobs: tuple[str, ...],
    tenants: tuple[str, ...],
    watermarks: bool,
    output_format: str,
) -> None:
    """List open incidents, or tell one's history: each transition, alert and attempt.

    \b
    Examples:
      cronledger incidents
      cronledger incidents --all --job nightly-tenant-index
      cronledger incidents 3f9a2c
    """
    filters = history.incident_filters(closed_too=closed_too, jobs=jobs, tenants=tenants)
    with existing_store(config) as store:
        if incident:
            query, filters = history.STORY, {"id": history.find_incident(store, incident)["incident"]}
        elif watermarks:
            query = history.WATERMARKS
        else:
            query = _TABLE.format(history.INCIDENTS) if output_format == "table" else history.INCIDENTS
        output = fetch(store, query, output_format, **filters)
        problems = [problem.text for problem in health.problems(store, config, times.now())]
        if not health.last_pass(store):
            problems.append("No monitor has run on this store yet. Start one with `cronledger monitor`.")
    output.show(
        if_empty="No watermarks." if watermarks else "No incidents." if closed_too else "No open incidents."
    )
    for text in problems:
        note(text)
