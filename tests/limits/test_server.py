import json
import socket
import zlib
from contextlib import suppress
from urllib.parse import urlsplit
from uuid import uuid4

import pytest

from support import eventually
from support.capping import MIB, CappedShell, gzip_bomb
from support.serving import INGEST, READ, TOKENS, as_program, bearer, line

CAP = 2048


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    shell = CappedShell(tmp_path_factory.mktemp("served"), CAP, seconds=90)
    shell.write("cronledger.toml", f"[jobs.nightly]\n[jobs.busy]\nevery = '1h'\n{TOKENS}")
    with as_program(shell) as client:
        yield client


@pytest.fixture
def server(running):
    """It must still take a line afterwards."""
    yield running
    assert running.send_lines(line("heartbeat", run_id=uuid4().hex)).json()["stored"] == 1


def refusal(answer):
    return f"{answer.status_code} {answer.json()['error']}"


def test_a_body_is_refused_past_64_mib_however_it_is_packed(server):
    packer = zlib.compressobj()
    piece = packer.compress(bytes(MIB)) + packer.flush(zlib.Z_FULL_FLUSH)
    deflated = piece + piece[2:] * 2 * CAP
    for body, encoding in (
        (gzip_bomb(2 * CAP), "gzip"),
        (deflated, "deflate"),
        (bytes(100 * MIB), "identity"),
    ):
        answer = server.send_lines(body, {"Content-Encoding": encoding})
        assert refusal(answer) == "413 the body is larger than the limit of 64 MiB."


def test_a_second_deflate_stream_is_not_dropped_in_silence(server):
    answer = server.send_lines(zlib.compress(line("heartbeat").encode()) * 2, {"Content-Encoding": "deflate"})
    assert (
        refusal(answer) == "400 the body cannot be decompressed: more follows the end of the deflate stream."
    )


def test_a_body_of_64_mib_is_taken(server):
    last = line("run_succeeded", run_id="at-the-limit").encode()
    body = ((b"x" * 9999 + b"\n") * 6710).ljust(64 * MIB - len(last), b"\n") + last
    assert server.send_lines(body).json()["stored"] == 1


def otlp(server, body):
    return server.post(
        "/v1/logs", content=body, headers=bearer(INGEST) | {"Content-Type": "application/json"}
    )


def test_otlp_that_is_too_deep_or_too_much_is_refused(server):
    assert refusal(otlp(server, "[" * 100_000)).startswith("400 the body cannot be read")
    assert refusal(otlp(server, f"[{'{},' * 20_000_000}1]")).startswith(
        "413 the request has more than 1,000,000"
    )
    resource = {"attributes": [{"key": "pad", "value": {"stringValue": "x" * 500_000}}]}
    request = {"resourceLogs": [{"resource": resource, "scopeLogs": [{"logRecords": [{}] * 20_000}]}]}
    assert refusal(otlp(server, json.dumps(request))) == "413 the records make more than 128 MiB of lines."


def test_a_ping_keeps_the_start_of_a_huge_body(server):
    assert server.ping("nightly/log", (b"x" * MIB for _ in range(200)), tenant="t" * 200).status_code == 200
    [row] = eventually(lambda: server.rows("events", tenant="t" * 200))
    assert row["message"] == f"pinged: {'x' * 10_000}"


def test_a_pings_names_may_be_200_characters_long(server):
    assert server.ping("a" * 200, create=1).status_code == 201
    assert server.ping("a" * 5000, create=1).status_code == 404
    assert server.ping("nightly", tenant="t" * 5000).text == "invalid tenant"


def test_a_form_may_be_16_kib_long(server):
    assert (
        server.post("/", content=f"action=sign_in&token={READ}&pad=".ljust(16 << 10, "x")).status_code == 303
    )
    answer = server.post("/", content="x" * 100_000)
    assert answer.status_code == 413
    assert "form is larger than the limit of 16 KiB" in answer.text


def test_a_page_may_have_10000_rows(server):
    assert server.page("events", limit=10_000)["has_more"] is False
    answer = server.get("/api/v1/events", params={"limit": 10**9}, headers=bearer(READ))
    assert refusal(answer) == "400 limit: expected a whole number from 1 to 10,000."


@pytest.mark.parametrize(
    "opening", [b"GET /", b"GET /healthz HTTP/1.1\r\nX-Endless: "], ids=["url", "header"]
)
def test_an_endless_request_head_is_refused(server, opening):
    address = urlsplit(server.url)
    with socket.create_connection((address.hostname, address.port), timeout=10) as connection:
        connection.sendall(opening)
        with suppress(ConnectionError):
            for _ in range(64):
                connection.sendall(b"x" * MIB)
        assert connection.recv(1000).endswith(b"the URL and headers are larger than the limit of 64 KiB.")
