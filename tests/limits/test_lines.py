"""Log lines, as `ship` and the wrapper get them."""

import json
import subprocess

from support.capping import MIB, WITH_ENGINE, gzip_bomb
from support.serving import line
from support.wrapping import spooled, story


def of_length(size, name="heartbeat", **fields):
    """A line of that many bytes, without its newline."""
    return line(name, **fields, pad="x" * (size + 1 - len(line(name, **fields, pad=""))))


def test_each_line_past_a_limit_is_rejected_by_itself(capped):
    records = {"resourceLogs": [{"scopeLogs": [{"logRecords": [{}] * 300_000}]}]}
    before = of_length(MIB, run_id="at-the-limit") + of_length(MIB + 1) + '{"job":' * 100_000 + "\n"
    after = "\n" + json.dumps(records) + "\n" + line("run_succeeded", run_id="after")
    capped.write("app.log.gz", gzip_bomb(WITH_ENGINE, before.encode() + b'{"a":"', after.encode()))
    assert "2 lines stored, 0 skipped, 4 rejected" in capped("ship", "app.log.gz").stderr
    reasons = [row["reason"] for row in capped.json("sql", "SELECT reason FROM rejects ORDER BY position")]
    assert reasons == [
        "the line is longer than the limit of 1 MiB",
        "the JSON is nested too deeply",
        "the line is longer than the limit of 1 MiB",
        "it unfolds to more than 250,000 records or 128 MiB",
    ]


def test_the_wrapper_passes_on_an_overlong_line_and_keeps_its_neighbours(small):
    small.write("before", of_length(256 << 10, "stage_finished") + of_length(300 << 10, "stage_finished"))
    small.write("after", "\n" + line("heartbeat"))
    command = f"cat before; head -c {300 * MIB} /dev/zero; cat after"
    counting = subprocess.Popen(["wc", "-c"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    small("run", "nightly", "--", "sh", "-c", command, stdout=counting.stdin)
    others = sum((small.folder / name).stat().st_size for name in ("before", "after"))
    assert int(counting.communicate()[0]) == 300 * MIB + others
    assert story(spooled(small.folder)) == [
        "run_started 1",
        "stage_finished 1",
        "heartbeat 1",
        "run_succeeded 1",
    ]


def test_the_wrapper_keeps_the_first_context_lines_and_every_event(small):
    small.write("output", '{"msg": "row"}\n' * 2_000_000 + line("stage_finished"))
    small("run", "nightly", "--", "cat", "output", stdout=subprocess.DEVNULL)
    _, *context, note, stage, _ = spooled(small.folder)
    assert len(context) == 10_000
    assert "more than a timeline keeps" in note["message"]
    assert stage["event"] == "stage_finished"
