"""What holds for any input, however damaged."""

import json
import random
from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st
from ingest.test_lines import split
from ingest.test_parser import REJECTED, STORED, line

from cronledger.config.ingest import Ingest
from cronledger.ingest import load
from cronledger.ingest.marks import Marks
from cronledger.ingest.mending import mend
from cronledger.ingest.tails import Tail
from cronledger.redaction import redact

NAMES = [
    *("resourceLogs", "resource", "scopeLogs", "scope", "logRecords", "attributes", "key", "value", "values"),
    *(
        "body",
        "kvlistValue",
        "arrayValue",
        "stringValue",
        "severityNumber",
        "__REALTIME_TIMESTAMP",
        "MESSAGE",
    ),
]
anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from([*NAMES, "\ud800", "\n"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(NAMES), inner, max_size=3),
    max_leaves=8,
)
otlp_records = st.dictionaries(st.sampled_from(NAMES), anything, max_size=3).map(
    lambda record: {"resourceLogs": [{"scopeLogs": [{"logRecords": [record]}]}]}
)
SPLINTERS = [
    *(bytes([byte]) for byte in b'{}[]",:\\ \t\r\0\x0e\x16\xff\xc3'),
    b"null",
    b"NaN",
    b"1e999",
    b"\\u",
]


def damaged(chance):
    """One line of those that the parser's tests know, a little broken."""
    text, _ = chance.choice([case for case in (*STORED.values(), *REJECTED.values()) if len(case[0]) < 900])
    data = bytearray(text if isinstance(text, bytes) else text.encode()).replace(b"\n", b"")
    for _ in range(chance.randrange(4)):
        place = chance.randrange(len(data) + 1)
        data[place : place + chance.choice([0, 0, 1, 3, 999])] = chance.choice([b"", *SPLINTERS])
    return bytes(data)


def check_damaged_lines(store, seed, count):
    chance = random.Random(seed)
    good = [line(job="intact", run_id=f"{seed}-{n}", msg=f"password=hunter{n}") for n in range(count)]
    data = b"\n".join(text.encode() + b"\n" + damaged(chance) for text in good)
    numbers = [number for number, text in split(data)]
    tally = load(store, Ingest(), data, "app.log")
    # A line may turn out to be several, as when it lost its newline.
    assert 0 <= tally.stored + tally.skipped + tally.rejected - len(numbers) < count / 10
    assert tally.stored == store.value("SELECT count() FROM events")
    assert tally.rejected == store.value("SELECT count() FROM rejects FINAL")
    kept = store.column("SELECT line FROM events WHERE job = 'intact'")
    assert sorted(kept) == sorted(map(redact, good))
    assert store.value("SELECT countIf(NOT isValidJSON(line) OR NOT isValidUTF8(line)) FROM events") == 0
    again = load(store, Ingest(), data, "copy.log")
    assert (again.stored, again.already_stored) == (0, tally.stored)


def test_damaged_lines_are_all_counted_stored_once_and_cost_no_neighbour(store):
    check_damaged_lines(store, seed=1, count=3000)


@given(st.randoms(use_true_random=True), st.integers(1, 300))
def test_lines_are_the_same_however_they_are_read(chance, size):
    data = b"\n".join([line().encode(), *(damaged(chance) for _ in range(5))])
    assert [(n, text.lstrip(b"\0")) for n, text in split(data, size) if text.strip(b"\0")] == [
        (n, text.lstrip(b"\0")) for n, text in split(data) if text.strip(b"\0")
    ]


@given(st.lists(anything, max_size=4), st.sampled_from([None, 1]))
def test_no_element_of_an_array_costs_another(others, indent):
    elements = [element for number, other in enumerate(others) for element in (other, {"n": number})]
    found = [text.replace(b" ", b"") for _, text in split(json.dumps(elements, indent=indent).encode())]
    assert all(b'{"n":%d}' % number in found for number in range(len(others)))


@given(anything | otlp_records)
def test_mending_gives_strict_json_or_a_reason(value):
    def refuse(constant):
        raise AssertionError(constant)

    mended = []
    with suppress(ValueError):
        mended = mend(json.dumps(value))
    for text in mended:
        text.encode()
        assert "\n" not in text
        with suppress(json.JSONDecodeError):  # A list of bytes may spell anything.
            json.loads(text, parse_constant=refuse)


@given(anything, st.lists(st.lists(anything | st.integers(), min_size=4, max_size=4) | anything, max_size=2))
def test_a_damaged_checkpoint_costs_no_line(tmp_path_factory, began, marks):
    folder = tmp_path_factory.getbasetemp()
    (log := folder / "marked.log").write_text(line() + "\n")
    (path := folder / "marks.json").write_text(json.dumps({"began": began, "marks": marks}))
    status, saved = log.stat(), Marks("a follower", path)
    tail = Tail(str(log), (status.st_dev, status.st_ino))
    assert [block.text for block in tail.read(saved.known, 1000)] == [log.read_bytes()]
    assert 0 <= saved.began < float("inf")
    tail.close()
