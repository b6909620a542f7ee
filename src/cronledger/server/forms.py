"""What the dashboard's forms do."""

from collections.abc import Mapping
from urllib.parse import parse_qsl

from starlette.requests import Request

from cronledger import holds, policies, spool, times
from cronledger.config import Config
from cronledger.errors import UsageError
from cronledger.monitor import actions
from cronledger.server.bodies import chunks
from cronledger.server.refusal import RefusalError
from cronledger.store import Store

LARGEST_FORM = 16_384


async def read_form(request: Request) -> dict[str, str]:
    # Browsers say where a request comes from. A session's forms carry a key as well, for those that do not.
    if request.headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
        raise RefusalError(403, "this form was sent from another site.")
    body = b""
    async for chunk in chunks(request):
        if len(body := body + chunk) > LARGEST_FORM:
            raise RefusalError(413, f"the form is larger than the limit of {LARGEST_FORM >> 10} KiB.")
    return dict(parse_qsl(body.decode(errors="replace")))


def act(store: Store, config: Config, form: Mapping[str, str], by: str) -> None:
    action, job, tenant, note = (form.get(name, "") for name in ("action", "job", "tenant", "note"))
    now = times.now()
    if action in ("ack", "resolve"):
        change = actions.acknowledge if action == "ack" else actions.resolve
        if not change(
            store, actions.choose(store, form.get("incident") or job, tenant), now, by=by, note=note
        ):
            raise UsageError("the incident has recovered. Resolve it to close it.")
    elif action == "resume":
        holds.resume(store, job, tenant, now, by=by)
    elif action == "pause" and (job or tenant):
        try:
            length = times.parse_duration(form.get("for", ""))
        except ValueError as error:
            raise UsageError(str(error)) from None
        spool.drain(store, config)
        holds.refuse_unknown(store, policies.versions_in_force(store, config), job, tenant)
        holds.pause(store, job, tenant, now, now + length, by=by, reason=note)
    else:
        raise UsageError("expected the action ack, resolve or resume, or pause with a job or tenant.")
