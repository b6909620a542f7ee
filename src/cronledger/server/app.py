"""Routes requests, and admits only those with the right token."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from cronledger.sender import EVENTS_PATH
from cronledger.server import api, pings
from cronledger.server.batches import Batches
from cronledger.server.bodies import discard
from cronledger.server.context import Context
from cronledger.server.dashboard import PAGES, Dashboard
from cronledger.server.metrics import Metrics
from cronledger.server.refusal import RefusalError, as_refusal
from cronledger.server.retries import Retries
from cronledger.server.tokens import Role

Endpoint = Callable[[Request], Awaitable[Response]]
_ALWAYS = [
    (b"cache-control", b"no-store"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
]


class App:
    def __init__(self, context: Context, retries: Retries) -> None:
        self._context, self._metrics = context, Metrics(context)
        self._pings = pings.Pings(context, retries)
        batches, dashboard = Batches(context, self._metrics.count_lines), Dashboard(context)
        answers = {path: api.endpoint(context, path, answer) for path, answer in api.ANSWERS.items()}
        self.routes = [
            self._route("/healthz", None, self._health),
            self._route(EVENTS_PATH, "ingest", batches.events, "POST"),
            self._route("/v1/logs", "ingest", batches.logs, "POST"),
            self._route("/metrics", "read", self._metrics.scrape),
            self._route("/api/v1/openapi.json", "read", self._openapi),
            *(self._route(path, "read", endpoint) for path, endpoint in answers.items()),
            # These admit by themselves, since they answer a stranger with the sign-in form.
            *(
                self._route(path, None, dashboard.endpoint(page), "GET", "POST")
                for path, page in PAGES.items()
            ),
        ]
        self._starlette = Starlette(routes=self.routes, lifespan=self._lifespan)
        self._starlette.router.redirect_slashes = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Pings go round the router, which would take as long as all the rest of one.
        if not (scope["type"] == "http" and scope["path"].startswith(pings.PREFIX)):
            await self._starlette(scope, receive, send)
            return
        try:
            response = await self._pings.answer(Request(scope, receive))
        except Exception as error:
            refusal = as_refusal(error)
            response = PlainTextResponse(str(refusal), refusal.status, refusal.headers | pings.HEADERS)
        await self._finished("/ping", response)(scope, receive, send)

    def _route(self, path: str, role: Role | None, endpoint: Endpoint, *methods: str) -> Route:
        async def respond(request: Request) -> Response:
            try:
                if role:
                    self._context.admit(request, role)
                return self._finished(path, await endpoint(request))
            except Exception as error:
                response = _as_json(as_refusal(error))
            await discard(request)  # Not before the error is let go of, since its frames hold the body.
            return self._finished(path, response)

        return Route(path, respond, methods=methods or ["GET"])

    def _finished(self, route: str, response: Response) -> Response:
        self._metrics.requests.labels(route, response.status_code).inc()
        response.raw_headers += _ALWAYS
        return response

    async def _health(self, request: Request) -> Response:
        self._context.intake.refuse_if_down()
        self._context.intake.refuse_if_behind()
        return JSONResponse({"status": "ok"})

    async def _openapi(self, request: Request) -> Response:
        return JSONResponse(api.openapi())

    @asynccontextmanager
    async def _lifespan(self, app: Starlette) -> AsyncIterator[None]:
        keeping_up = asyncio.create_task(self._context.intake.keep_up())
        yield
        keeping_up.cancel()
        with suppress(asyncio.CancelledError):
            await keeping_up


def _as_json(refusal: RefusalError) -> Response:
    return JSONResponse({"error": str(refusal)}, refusal.status, refusal.headers)
