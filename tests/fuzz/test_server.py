"""The server answers its own failures with 503, so no request here may get one."""

import gzip
import json
import zlib
from base64 import urlsafe_b64decode, urlsafe_b64encode
from datetime import timedelta
from urllib.parse import quote, urlencode

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cronledger.config import Storage
from cronledger.monitor.health import last_pass
from cronledger.server.api import ANSWERS, openapi
from cronledger.server.questions import FILTERS, TIMES
from cronledger.store import open_store

from support import event, eventually, fuzzing, json_lines
from support.fuzzing import DURATIONS, altered, examples, json_values, mutated, odd_text
from support.serving import ADMIN, KEY, TOKENS, bearer, line, on_thread

UUID = "31365bce-8da9-4729-8ff3-aaa71d56b712"
CONFIG = f"""
[jobs.nightly]
schedule = "0 2 * * *"
ping_uuid = "{UUID}"
[jobs.rare]
every = "36500d"
[jobs.leap]
schedule = "0 0 29 2 *"
"""
jobs = st.sampled_from(["nightly", "rare", "leap"])
moments = st.sampled_from([*fuzzing.TIMES, *DURATIONS, "2200-01-01"])
USUAL = {"job": jobs, "run": st.just("a"), "status": st.just("failed"), "limit": st.just("1")}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    (path := folder / "cronledger.toml").write_text(f'{CONFIG}\n[storage]\npath = "data"\n{TOKENS}')
    with open_store(Storage(folder / "data")) as store, on_thread(store, path, timedelta(days=1)) as client:
        eventually(lambda: last_pass(store))
        client.send_lines("".join(line("run_failed", run_id="a", tenant=name) for name in ("acme", "globex")))
        eventually(lambda: len(client.rows("alerts")) > 1)
        client.headers.update(bearer(ADMIN))
        yield client


@st.composite
def queries(draw, names):
    chosen = draw(st.lists(st.sampled_from(names), max_size=4))
    usual = USUAL | dict.fromkeys((*TIMES, "ingested_since", "ingested_until"), moments)
    return [
        (name, draw(usual[name] if name in usual and draw(st.integers(0, 5)) < 5 else odd_text))
        for name in chosen
    ]


@examples(10, shrink=False)
@given(st.sampled_from(list(ANSWERS)), st.data())
def test_any_question_to_the_api_is_answered_or_refused(server, path, data):
    names = [item["$ref"].rpartition("/")[2] for item in openapi()["paths"][path]["get"]["parameters"]]
    answer = server.get(path, params=data.draw(queries(names)))
    assert answer.status_code in (200, 400, 404)
    assert ("error" in answer.json()) == answer.is_error


@examples(5, shrink=False)
@given(
    st.sampled_from(["/", "/runs", "/runs", "/run", "/incidents", "/incidents/%00"]),
    queries([*FILTERS, "job", *TIMES]),
)
def test_any_page_is_shown_or_refused(server, path, query):
    assert server.get(path, params=query).status_code in (200, 400, 404)


@pytest.mark.parametrize("name", ["runs", "events", "incidents", "alerts"])
def test_an_altered_cursor_is_followed_or_refused(server, name):
    place = json.loads(urlsafe_b64decode(server.page(name, limit=1)["next_cursor"] + "=="))

    @examples(4, shrink=False)
    @given(altered(place, st.sampled_from([0, 1, 2**32, 7_258_118_400_000_001]) | odd_text | json_values()))
    def follow(other):
        cursor = urlsafe_b64encode(json.dumps(other).encode()).decode()
        answer = server.get(f"/api/v1/{name}", params={"cursor": cursor})
        assert answer.status_code == 200 or answer.json()["error"].startswith(("cursor: ", "from "))

    follow()


@examples(12, shrink=False)
@given(
    st.sampled_from(["ack", "resolve", "pause", "resume", "sign_in", "sign_out", ""]),
    st.fixed_dictionaries(
        {"job": jobs | odd_text, "for": st.sampled_from(DURATIONS) | odd_text},
        optional=dict.fromkeys(("tenant", "incident", "note", "name", "token"), odd_text),
    ),
    st.sampled_from([b"", b"&note=%ff%ud800", b"&\xff"]),
)
def test_any_form_is_carried_out_or_refused(server, action, form, tail):
    answer = server.post("/", content=urlencode({"action": action, **form}).encode() + tail)
    assert answer.status_code in (303, 400, 401, 413)


@examples(60, shrink=False)
@given(
    mutated("nightly/start", "rare/255", "new/log", "leap/fail", words=("%ff", "%00", "%2f", "/")),
    st.sampled_from([KEY, UUID, UUID.upper(), "%ff"]),
    st.dictionaries(st.sampled_from(["rid", "tenant", "create"]), st.sampled_from([UUID, "1"]) | odd_text),
    st.binary(max_size=8) | odd_text,
)
def test_any_ping_is_taken_or_refused(server, path, secret, query, body):
    path = path.partition("/")[2] if secret == UUID else path
    # A client resolves "..", and would leave /ping/.
    answer = server.post(
        f"/ping/{secret}/{quote(path, '/%').replace('.', '%2e')}", params=query, content=body
    )
    assert answer.status_code in (200, 201, 400, 404)


@examples(12, shrink=False)
@given(st.sampled_from([("gzip", gzip.compress), ("deflate", zlib.compress)]), st.integers(1, 2), st.data())
def test_a_compressed_body_is_taken_whole_or_refused(server, coding, streams, data):
    body = bytearray(coding[1](json_lines([event("02:00 heartbeat")]).encode()) * streams)
    body[data.draw(st.integers(0, len(body) - 1))] ^= data.draw(st.sampled_from([0, 1, 128]))
    answer = server.send_lines(bytes(body), {"Content-Encoding": coding[0]})
    counts = answer.json()
    assert answer.status_code == 400 or counts["stored"] + counts["already_stored"] == streams
