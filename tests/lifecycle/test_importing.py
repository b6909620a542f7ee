import io
import json
import zipfile
from contextlib import contextmanager

import pytest

from cronledger import holds
from cronledger.config import Storage
from cronledger.errors import StorageError, UsageError
from cronledger.lifecycle import exporting
from cronledger.lifecycle.archive import Export
from cronledger.lifecycle.exporting import LEFT_BEHIND, export_store
from cronledger.lifecycle.importing import import_store
from cronledger.monitor.backlog import read_backlog
from cronledger.store import Store, migrations, open_store
from cronledger.store.tables import stored_columns

from support import add_events, at, relay_url
from support.ageing import DAY, Ageing
from support.alerts import ran, serving_hooks

CONFIG = '[jobs.nightly]\nschedule = "0 2 * * *"\n'


def contents(store):
    return {
        table: sorted(
            store.formatted(f"SELECT * FROM {table}{' FINAL' * (table == 'passes')}", "TSV").splitlines()
        )
        for table in stored_columns(store)
        if table not in LEFT_BEHIND
    }


def exported(store):
    export_store(store, file := io.BytesIO(), at("12:00"))
    return file.getvalue()


def load(store, data):
    return import_store(store, Export(io.BytesIO(data), "backup.zip"))


@contextmanager
def new_store(folder):
    with open_store(Storage(folder), migrating=False) as store:
        yield store


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """An export in many pieces of a store that has rows in every table, and what that store held."""
    folder = tmp_path_factory.mktemp("original")
    with (
        open_store(Storage(folder)) as store,
        serving_hooks() as hooks,
        pytest.MonkeyPatch.context() as patch,
    ):
        scene = Ageing(store, hooks, folder)
        scene.configure(CONFIG)
        scene.run("2026-07-28T00:00")
        scene.log(*ran("nightly", "2026-07-28T02:00", 15, DAY, tenant="acme", ingested_at=at("02:30")))
        scene.ship(ran("nightly", "02:00", 9, tenant="ünï", end="run_failed"))
        scene.ship("{broken\n")
        store.execute("INSERT INTO shipper_reports VALUES (x'ff00', 1, 2)")
        holds.pause(store, "nightly", "", at("20:00"), at("21:00"), by="kim", reason="")
        hooks.answers["/ops"] = (503,)
        scene.run("03:00")
        scene.expiry("2026-07-30T00:00", "03:00").run()
        patch.setattr(exporting, "PIECE_ROWS", 8)
        held = contents(store)
        assert all(held.values())
        return exported(store), held, answers(scene)


def answers(scene):
    return scene.verdicts("12:00"), scene.verdicts("12:00", known_at=at("02:45")), read_backlog(scene.store)


def test_a_server_gets_every_row_the_same_verdicts_and_the_pending_alerts(original, tmp_path):
    data, held, (verdicts, known, backlog) = original
    assert verdicts != known != []
    with (
        open_store(Storage(tmp_path), migrating=False, sharing=True),
        open_store(Storage(tmp_path, relay_url(tmp_path)), migrating=False) as store,
        serving_hooks() as hooks,
    ):
        assert load(store, data).unknown == []
        assert contents(store) == held
        scene = Ageing(store, hooks, tmp_path)
        scene.configure(CONFIG)
        assert answers(scene) == (verdicts, known, backlog)
        assert Export(io.BytesIO(exported(store)), "").rows["events"] == len(held["events"])
        assert len(scene.run("03:01")) == sum(batch.size for batch in backlog["ops"]) > 0


@pytest.mark.parametrize("is_torn", [False, True])
def test_an_interrupted_import_locks_the_store_until_it_is_repeated(original, tmp_path, monkeypatch, is_torn):
    data, held, _ = original
    insert = Store.insert_formatted

    def dying(store, table, *arguments, **settings):
        if table.startswith("events") and store.value("SELECT count() FROM events") > 10:
            if is_torn:
                store.execute("INSERT INTO events (job) VALUES ('part of a piece')")
            raise StorageError("killed")
        insert(store, table, *arguments, **settings)

    with new_store(tmp_path) as store:
        with monkeypatch.context() as patched:
            patched.setattr(Store, "insert_formatted", dying)
            with pytest.raises(StorageError, match="killed"):
                load(store, data)
        with pytest.raises(StorageError, match="run the same `cronledger import` again"):
            migrations.migrate(store)
        assert load(store, data)
        assert load(store, data) is None
        assert (contents(store), migrations.migrate(store)) == (held, [])


def test_a_store_that_holds_anything_is_refused_and_left_as_it_is(original, store):
    add_events(store, "02:00 run_started")
    with pytest.raises(UsageError, match="not empty: it holds events"):
        load(store, original[0])
    assert (store.value("SELECT count() FROM events"), migrations.pending(store)) == (1, [])


def test_an_export_may_have_more_and_fewer_columns_and_tables(tmp_path):
    with open_store(Storage(tmp_path / "other")) as store:
        add_events(store, "02:00 run_started host=web")
        store.execute("ALTER TABLE events ADD COLUMN region String DEFAULT 'eu', DROP COLUMN host")
        store.execute("CREATE TABLE notes ENGINE = MergeTree ORDER BY a AS SELECT 1 AS a")
        store.insert("rejects", [{"line": "x"}])
        store.execute("ALTER TABLE rejects DROP COLUMN mended")
        data = exported(store)
    with new_store(tmp_path / "this") as store:
        assert load(store, data).unknown == ["notes", "events.region"]
        assert store.rows("SELECT job, host FROM events") == [{"job": "nightly", "host": ""}]
        assert store.column("SELECT mended FROM rejects") == [False]


def test_a_file_that_is_cut_short_is_refused(original):
    data = original[0]
    for length in (0, 1, len(data) // 2, len(data) - 1):
        with pytest.raises(StorageError, match="damaged, cut short"):
            Export(io.BytesIO(data[:length]), "")


def test_a_newer_format_names_the_release_that_reads_it():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("manifest.json", json.dumps({"format": 2, "release": "3.1"}))
    with pytest.raises(UsageError, match=r"with release 3\.1"):
        Export(file, "backup.zip")


@pytest.mark.parametrize(
    ("tables", "method", "cause"),
    [
        ([], zipfile.ZIP_STORED, "expected a table, not a list"),
        ({"events": {"pieces": {}}}, zipfile.ZIP_STORED, "columns"),
        ({}, zipfile.ZIP_BZIP2, "another method than deflate"),
    ],
)
def test_a_zip_that_export_did_not_write_is_refused(tables, method, cause):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        archive.writestr("manifest.json", json.dumps({"format": 1, "id": "a", "tables": tables}))
    with pytest.raises(StorageError, match=f"nothing was imported: .*{cause}"):
        Export(file, "backup.zip")


def test_an_export_that_was_zipped_again_is_read(original):
    plain = zipfile.ZipFile(io.BytesIO(original[0]))
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as packed:
        for name in plain.namelist():
            packed.writestr(name, plain.read(name))
    assert Export(file, "backup.zip").rows["events"] == len(original[1]["events"])
