import shutil

import pytest

from cronledger.config import Config, Storage
from cronledger.errors import StorageError
from cronledger.sqlfiles import statements
from cronledger.store import open_store
from cronledger.store.migrations import MIGRATIONS, migrate, pending
from cronledger.times import micros
from cronledger.verdicts import Judge, Window

from support import add_events, at

SCHEMA = "SELECT name, create_table_query FROM system.tables WHERE database = currentDatabase() ORDER BY name"


@pytest.fixture
def release(tmp_path):
    """A copy of the shipped migrations, to change."""
    return shutil.copytree(MIGRATIONS, tmp_path / "migrations")


def test_every_statement_can_run_twice(store):
    before = store.rows(SCHEMA)
    for path in sorted(MIGRATIONS.glob("*.sql")):
        for statement in statements(path.read_text()):
            store.execute(statement)
    assert store.rows(SCHEMA) == before
    assert migrate(store) == []


def test_a_migration_killed_again_and_again_ends_with_the_same_schema(storage, spawn, tmp_path):
    for last_statement in (1, 2, 3, 4):
        process = spawn(f"""
import os, threading
with open_store(storage, migrating=False) as store:
    execute, done = store.execute, []
    def dying(sql):
        done.append(sql)
        if len(done) == {last_statement}:
            threading.Timer(0.001, os.kill, [os.getpid(), 9]).start()
            execute(sql)
            threading.Event().wait()
        execute(sql)
    store.execute = dying
    migrations.migrate(store)
""")
        assert process.wait(60) == -9
    with open_store(storage) as store:
        add_events(store, "02:00 run_started")
        schema = store.rows(SCHEMA)
    with open_store(Storage(tmp_path / "clean")) as clean:
        assert schema == clean.rows(SCHEMA)


def test_processes_that_migrate_one_store_at_once_all_succeed(storage, spawn):
    script = (
        "with open_store(storage, migrating=False) as s:\n print(); sys.stdin.read(); migrations.migrate(s)"
    )
    with open_store(storage, migrating=False, sharing=True) as store:
        racers = [spawn(script) for _ in range(4)]
        for racer in racers:
            racer.stdout.readline()
        for racer in racers:
            racer.stdin.close()
        assert [racer.wait(60) for racer in racers] == [0] * 4
        assert pending(store) == []


def test_an_edited_migration_is_refused_by_name(store, release):
    with (release / "0002_policies.sql").open("a") as file:
        file.write("DROP TABLE policies;\n")
    with pytest.raises(StorageError, match="migration 0002_policies differs"):
        migrate(store, release)
    assert store.value("EXISTS TABLE policies")


def test_a_checkout_with_other_line_endings_is_no_edit(store, release):
    for path in release.iterdir():
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert migrate(store, release) == []


def test_a_failed_migration_stays_pending(store, release):
    (release / "9998_broken.sql").write_text("CREATE TABLE broken (n Nonsense) ENGINE = Memory;")
    with pytest.raises(StorageError, match=r"migration 9998_broken.*Nonsense"):
        migrate(store, release)
    assert [migration.name for migration in pending(store, release)] == ["9998_broken"]


def test_a_store_of_the_first_release_opens_whole(storage, release):
    for later in release.glob("*.sql"):
        if later.name > "0006_lifecycle.sql":
            later.unlink()
    tables = ("events", "shipper_reports")
    with open_store(storage, migrating=False) as store:
        migrate(store, release)
        add_events(
            store, "02:00 run_started run_id=a shipper=web", "02:05 run_succeeded run_id=a shipper=web"
        )
        store.insert(
            "shipper_reports", [{"shipper": "web", "read_through": at("03:00"), "reported_at": at("03:00")}]
        )
        before = [store.rows(f"SELECT * FROM {table} ORDER BY ALL") for table in tables]
        assert pending(store)
    with open_store(storage) as store:
        assert [store.rows(f"SELECT * FROM {table} ORDER BY ALL") for table in tables] == before
        Judge(store, Config(), at("04:00")).judge_window(Window())
        assert store.column("SELECT status FROM verdicts") == ["healthy"]
        assert store.value("SELECT read_through FROM job_shippers") == micros(at("03:00"))


def test_an_older_release_uses_a_store_that_a_newer_one_added_to(storage, shell, release):
    (release / "9999_newer.sql").write_text(
        "CREATE TABLE IF NOT EXISTS novelties (n UInt8) ENGINE = MergeTree ORDER BY n;\n"
        + "".join(
            f"ALTER TABLE {table} ADD COLUMN IF NOT EXISTS novelty String FIRST;\n"
            for table in ("events", "policies", "migrations")
        )
    )
    with open_store(storage, migrating=False) as store:
        migrate(store, release)
    shell.write("cronledger.toml", "[jobs.nightly]")
    assert "version 1" in shell("apply").stdout
    with open_store(storage) as store:
        add_events(store, "02:00 run_started")
        assert store.rows("SELECT job, novelty FROM events") == [{"job": "nightly", "novelty": ""}]


def test_migrate_shows_then_applies_what_is_pending(shell):
    assert "CREATE TABLE IF NOT EXISTS policies" in shell("migrate", "--dry-run").stdout
    assert "applied 0002_policies" in shell("migrate").stdout
    assert "up to date" in shell("migrate").stderr
