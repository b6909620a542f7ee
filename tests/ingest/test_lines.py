import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cronledger.ingest.lines import LONGEST_LINE, LONGEST_REQUEST, Splitter, UnreadableError

RECORDS = [{"n": 1, "text": 'a "}" \\'}, {"n": 2, "nested": {"list": [{}, {"x": "\n"}]}}]


def split(data, size=1 << 20):
    """(line number, line) for each line that is not blank."""
    splitter, blocks = Splitter(), []
    for start in range(0, len(data), size):
        blocks += splitter.feed(data[start : start + size])
    blocks += splitter.feed(b"", last=True)
    return [
        (number, line)
        for block in blocks
        for number, line in enumerate(block.text.split(b"\n"), block.first_line)
        if line.strip()
    ]


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(map(json.dumps, RECORDS)),
        json.dumps(RECORDS),
        "\ufeff" + json.dumps(RECORDS, indent=2).replace("\n", "\r\n"),
        "\n\n" + "\n".join(json.dumps(record, indent=1) for record in RECORDS),
    ],
)
@given(size=st.integers(1, 200))
def test_lines_arrays_and_indented_objects_give_the_same_records_however_they_are_read(text, size):
    assert [json.loads(line) for _, line in split(text.encode(), size)] == RECORDS


def test_an_array_may_stand_below_a_banner():
    lines = split(b"Export of 12 August\n" + json.dumps(RECORDS, indent=1).encode())
    assert [number for number, _ in lines] == [1, 3, 7]


def test_a_broken_element_does_not_cost_the_rest_of_its_array():
    assert split(b'[{"n": 1},\n{"n": "2},\n{"n": 3}]') == [
        (1, b'{"n": 1}'),
        (2, b'{"n": "2}'),
        (3, b'{"n": 3}'),
    ]


@given(size=st.integers(1, 50))
def test_an_element_that_is_no_object_does_not_cost_the_rest_of_its_array(size):
    lines = [line for _, line in split(b'[{"n":1},null,{"n":2}, 3, "x", {"n":3}]', size)]
    assert lines == [b'{"n":1}', b"null", b'{"n":2}', b'3, "x"', b'{"n":3}']
    assert split(b'[null, {"n":1}]') == [(1, b"null"), (1, b'{"n":1}')]


@pytest.mark.parametrize("first", ["1", "-2.5e3", '"a"', '"a,{b"', "true", "NaN", "[1, 2]", "[]"])
@pytest.mark.parametrize("gap", [" ", "\n  "])
def test_an_array_may_begin_with_anything(first, gap):
    lines = [line for _, line in split(f'[{gap}{first},{gap}{{"n":1}},{gap}{{"n":2}}]'.encode())]
    assert lines[-2:] == [b'{"n":1}', b'{"n":2}']


def test_only_the_start_of_an_endless_line_is_held():
    [first, (number, start), last] = split(b'{"n":1}\n' + b"x" * (LONGEST_REQUEST + (3 << 20)) + b'\n{"n":3}')
    assert (first, number, len(start), last) == ((1, b'{"n":1}'), 2, LONGEST_LINE + 1, (3, b'{"n":3}'))


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_utf_16_is_named(encoding):
    with pytest.raises(UnreadableError, match="UTF-16"):
        split('{"n": 1}\r\n'.encode(encoding))


@given(size=st.integers(1, 100))
def test_cri_parts_join_the_next_full_line_of_their_stream(size):
    data = b'T1 stdout P {"a":"x \nT2 stderr F noise\nT3 stdout P  y\nT4 stdout F "}\nT5 stdout P {"cut'
    assert split(data, size) == [
        (2, b"T2 stderr F noise"),
        (4, b'T4 stdout F {"a":"x  y"}'),
        (5, b'T5 stdout P {"cut'),
    ]


@pytest.mark.parametrize("cut", range(1, 14))
def test_docker_parts_are_rejoined_wherever_the_cut_falls(cut):
    whole = '{"a":"x\\ny"} \n'
    parts = [
        json.dumps({"log": part, "stream": "stdout"}) for part in (whole[:cut].rjust(16384), whole[cut:])
    ]
    [(_, line)] = split("\n".join(parts).encode())
    assert json.loads(line)["log"].lstrip() == whole


def test_whole_lines_in_dockers_form_are_not_joined_for_lack_of_a_newline():
    lines = [json.dumps({"log": text, "stream": "stdout"}).encode() for text in ("prose", '{"a":1}', "{}")]
    assert [line for _, line in split(b"\n".join(lines))] == lines


def test_journald_parts_are_rejoined():
    parts = [
        {"_STREAM_ID": "a", "MESSAGE": '{"a":', "_LINE_BREAK": "line-max"},
        {"MESSAGE": "1}", "_STREAM_ID": "a"},
    ]
    [(_, line)] = split("\n".join(map(json.dumps, parts)).encode())
    assert json.loads(line)["MESSAGE"] == '{"a":1}'
