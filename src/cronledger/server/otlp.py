"""Turns the body of an OTLP request into lines, within limits of memory."""

import json
from base64 import b64decode
from collections.abc import Iterator
from functools import partial
from typing import Any

from google.protobuf.json_format import MessageToDict
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

from cronledger.ingest import otlp
from cronledger.ingest.mending import as_line
from cronledger.server.bodies import LARGEST_BODY
from cronledger.server.refusal import RefusalError

PROTOBUF = "application/x-protobuf"
#: Resources, scopes and records in protobuf; objects and arrays in JSON, which is parsed all at once.
MOST_ITEMS = 1_000_000
_as_dict = partial(MessageToDict, use_integers_for_enums=True)


def as_lines(body: bytes, kind: str) -> bytes:
    lines = bytearray()
    try:
        for record in otlp.records(_from_protobuf(body) if kind == PROTOBUF else _from_json(body)):
            lines += f"{as_line(record)}\n".encode()
            # Each line repeats its resource's attributes.
            if len(lines) > 2 * LARGEST_BODY:
                raise RefusalError(413, f"the records make more than {LARGEST_BODY >> 19} MiB of lines.")
    except (ValueError, DecodeError, RecursionError) as error:
        raise RefusalError(400, f"the body cannot be read: {error}.") from None
    return bytes(lines)


def _refuse_too_many(count: int, what: str) -> None:
    if count > MOST_ITEMS:
        raise RefusalError(413, f"the request has more than {MOST_ITEMS:,} {what}. Send smaller batches.")


def _from_json(body: bytes) -> Any:
    _refuse_too_many(body.count(b"{") + body.count(b"["), "opening brackets")
    request = json.loads(body)
    if not isinstance(request, dict) or (request and not request.keys() & otlp.KEYS):
        raise ValueError("it has no resourceLogs. JSON lines go to /api/v1/events")
    return next(filter(None, map(request.get, otlp.KEYS)), [])


def _from_protobuf(body: bytes) -> Iterator[dict[str, Any]]:
    """A record at a time, since as Python objects they take many times the room."""
    resources = ExportLogsServiceRequest.FromString(body).resource_logs
    count = len(resources)
    for resource in resources:
        _refuse_too_many(count := count + len(resource.scope_logs), "resources, scopes and records")
        count += sum(len(scope.log_records) for scope in resource.scope_logs)
    _refuse_too_many(count, "resources, scopes and records")
    for resource in resources:
        scopes = (
            {"scope": _as_dict(scope.scope), "logRecords": map(_record, scope.log_records)}
            for scope in resource.scope_logs
        )
        yield {"resource": _as_dict(resource.resource), "scopeLogs": scopes}


def _record(message: Any) -> dict[str, Any]:
    """OTLP's JSON differs from protobuf's own in two ways: enums are numbers, and ids are hex."""
    record = _as_dict(message)
    return record | {key: b64decode(record[key]).hex() for key in record.keys() & {"traceId", "spanId"}}
