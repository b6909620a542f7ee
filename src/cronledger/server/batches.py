"""Takes batches of lines: JSON in any form that `ship` reads, and OTLP."""

import asyncio
from collections.abc import Callable
from dataclasses import replace

from google.protobuf.json_format import MessageToDict
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import (
    ExportLogsServiceResponse,
)
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from cronledger import times
from cronledger.ingest import Tally
from cronledger.ingest.vocabulary import event_names
from cronledger.redaction import redact
from cronledger.server.bodies import Bodies
from cronledger.server.context import Context
from cronledger.server.intake import Batch
from cronledger.server.otlp import PROTOBUF, as_lines
from cronledger.server.questions import time_parameter
from cronledger.server.refusal import RefusalError

COUNTS = ("stored", "already_stored", "skipped", "rejected")
LONGEST_SOURCE = 1000
#: A body is searched in pieces, so that no copy of the whole is made.
_LOOK_BYTES = 1 << 20


class Batches:
    def __init__(self, context: Context, count: Callable[[str, int], None]) -> None:
        """`count` is told how many lines had each outcome."""
        self._context, self._count, self._bodies = context, count, Bodies()
        # One at a time, since that takes many times a body's size.
        self._unfolding = asyncio.Lock()

    async def events(self, request: Request) -> Response:
        # Fluent Bit's default. Read as lines, it would all be skipped, and acknowledged.
        if _content_type(request) in ("application/msgpack", PROTOBUF):
            raise RefusalError(
                415, "send JSON here (in Fluent Bit, `format json_lines`), and OTLP to /v1/logs."
            )
        source, shipper = (
            redact(request.query_params.get(name, "")[:LONGEST_SOURCE]) for name in ("source", "shipper")
        )
        read_through = time_parameter(request.query_params, "read_through")
        if read_through and not shipper:
            raise RefusalError(400, "read_through needs a shipper.")
        async with self._bodies.read(request) as body:
            # A shipper whose clock is ahead must not vouch for lines that are yet to be written.
            progress = read_through and min(read_through, times.now())
            tally = await self._stored(Batch(body, source or "http", shipper, progress))
        return JSONResponse({name: getattr(tally, name) for name in COUNTS} | {"notes": tally.notes()})

    async def logs(self, request: Request) -> Response:
        kind = _content_type(request)
        if kind not in (PROTOBUF, "application/json"):
            raise RefusalError(415, f"OTLP is sent as {PROTOBUF} or application/json.")
        async with self._bodies.read(request) as body:
            async with self._unfolding:
                lines = await asyncio.to_thread(as_lines, body, kind)
            tally = await self._stored(Batch(lines, "otlp"))
        answer = ExportLogsServiceResponse()
        if tally.rejected:
            answer.partial_success.rejected_log_records = tally.rejected
            answer.partial_success.error_message = "; ".join(tally.rejections)
        if kind == PROTOBUF:
            return Response(answer.SerializeToString(), media_type=PROTOBUF)
        return JSONResponse(MessageToDict(answer))

    async def _stored(self, batch: Batch) -> Tally:
        context = self._context
        context.intake.refuse_if_down()
        data, may_tell_of_failure = await asyncio.to_thread(self._looked_over, batch.data)
        tally = await context.intake.batches.add(replace(batch, data=data))
        if tally.failures:
            raise RefusalError(400, tally.failures[0])
        for name in COUNTS:
            self._count(name, getattr(tally, name))
        if may_tell_of_failure and tally.stored:
            context.wake_monitor()
        return tally

    def _looked_over(self, data: bytes) -> tuple[bytes, bool]:
        """A line that merely mentions a failure costs the monitor one pass."""
        names = event_names(self._context.catalog.config.ingest)
        failures = [name.encode() for name, event in names.items() if event == "run_failed"]
        reach = _LOOK_BYTES + max(map(len, failures))
        pieces = (data[start : start + reach].lower() for start in range(0, len(data), _LOOK_BYTES))
        return self._context.tokens.masked(data), any(name in piece for piece in pieces for name in failures)


def _content_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()
