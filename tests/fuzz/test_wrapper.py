import json
import tempfile
from datetime import timedelta
from itertools import count
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from cronledger import ingest
from cronledger.config.ingest import EVENTS, Ingest
from cronledger.spool import Spool
from cronledger.wrapper.attempts import WrappedRun
from cronledger.wrapper.journal import Journal
from cronledger.wrapper.process import Ending

from support.fuzzing import TIMES, examples, json_values, mutated, odd_text

KEYS = ("event", "Event", "msg", "type", "job", "runId", "tenant", "attempt", "count", "time", "error_code")
keys = st.sampled_from(
    [*KEYS, "error_message", "extra", "context", "record", "log", "message", "resourceLogs"]
)
extremes = st.sampled_from(["\x01" * 40_000, "é" * 100_000, json.loads("[" * 200 + "]" * 200), "\ud800"])
words = st.sampled_from([*EVENTS, *TIMES, '{"event": "run_succeeded", "job": "nightly"}'])
objects = st.builds(
    dict.__or__,
    st.sampled_from([{}, {"event": "run_failed"}, {"event": "run_succeeded"}]),
    st.dictionaries(keys, words | json_values(words | odd_text, keys) | extremes, max_size=4),
)
lines = objects.map(json.dumps) | mutated('{"event": "run_succeeded", "count": 3, "time": 1786500000.5}')


class Printing:
    """Stands in for the process, which would only make each example slower."""

    def __init__(self, output, exit_code):
        self.output, self.exit_code = output, exit_code

    def run(self, environment, on_lines):
        on_lines(self.output)
        return Ending(self.exit_code, "exit", "it ended", "", "")


def test_whatever_the_command_prints_its_run_has_one_start_and_one_end(store, tmp_path):
    numbers = count()

    @examples(10)
    @given(st.lists(lines, min_size=1, max_size=5), st.sampled_from([0, 1]))
    def run(printed, exit_code):
        ids, folder = (
            {"job": "nightly", "run_id": f"run-{next(numbers)}"},
            Path(tempfile.mkdtemp(dir=tmp_path)),
        )
        command = Printing("\n".join(printed).encode(), exit_code)
        WrappedRun(command, ids, Journal(Spool(folder), None), Ingest(), timedelta(hours=1)).until_done(
            0, None
        )
        ingest.load(store, Ingest(), b"".join(map(Path.read_bytes, folder.rglob("*.jsonl"))), "wrapper")
        start, end = store.column(
            "SELECT toString(event) FROM events WHERE job = 'nightly' AND run_id = {run_id:String}"
            " AND tenant = '' AND event IN ('run_started', 'run_failed', 'run_succeeded')"
            " ORDER BY occurred_at",
            **ids,
        )
        assert start == "run_started"
        assert end == "run_failed" or (end, exit_code) == ("run_succeeded", 0)

    run()
