import io
import json
from zipfile import ZipFile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cronledger.config import Storage
from cronledger.errors import CronledgerError
from cronledger.lifecycle.archive import Export
from cronledger.lifecycle.exporting import MANIFEST, export_store
from cronledger.store import open_store

from support import add_events, at
from support.fuzzing import altered, examples, json_values


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    with open_store(Storage(tmp_path_factory.mktemp("original"))) as store:
        add_events(store, "02:00 run_started", "02:01 run_succeeded")
        export_store(store, file := io.BytesIO(), at("12:00"))
    return file.getvalue()


def opened(data):
    try:
        return Export(io.BytesIO(data), "backup.zip")
    except CronledgerError as error:
        refusal = str(error)
    assert refusal.startswith("backup.zip ")
    return None


def contents(export):
    pieces = (piece for entry in export.tables.values() for piece in entry["pieces"])
    return export.tables, [b"".join(export.chunks(piece)) for piece in pieces]


@examples(200)
@given(st.data())
def test_damaged_bytes_are_noticed_or_do_not_matter(whole, data):
    # The zip's own records are at the two ends.
    place = data.draw(st.integers(-300, 60) | st.integers(0, len(whole) - 1))
    damaged = bytearray(whole)
    damaged[place] = data.draw(st.sampled_from([0, 1, 8, 12, 14, 255]))
    if export := opened(damaged):
        assert contents(export) == contents(opened(whole))


@examples(100)
@given(st.data())
def test_a_manifest_that_is_accepted_says_all_that_importing_needs(whole, data):
    with ZipFile(io.BytesIO(whole)) as original, ZipFile(file := io.BytesIO(), "w") as copy:
        manifest = json.loads(original.read(MANIFEST))
        manifest["tables"] = {"events": manifest["tables"]["events"]}
        copy.writestr(MANIFEST, json.dumps(data.draw(altered(manifest, json_values()))))
        copy.writestr("events/000000.parquet", original.read("events/000000.parquet"))
    if export := opened(file.getvalue()):
        export.id.encode()
        for entry in export.tables.values():
            assert all(isinstance(name, str) for name in entry["columns"])
            assert all(type(rows) is int and rows >= 0 for rows in entry["pieces"].values())
