"""See support/shards.py for how far this is from a real cluster."""

import pytest

from cronledger import ingest
from cronledger.config import Config, Storage
from cronledger.errors import ConfigError, StorageError
from cronledger.lifecycle.changes import Scope
from cronledger.lifecycle.expiry import Expiry
from cronledger.monitor import swap
from cronledger.sqlfiles import read_sql
from cronledger.store import cluster, migrations, open_store
from cronledger.store.tables import stored_columns
from cronledger.verdicts import Judge, Window

from support import at, json_lines, relay_url
from support.alerts import ran
from support.shards import two_shards, without_on_cluster, without_replicas

JOBS = [f"job-{number}" for number in range(8)]
CONFIG = Config({"jobs": {job: {"schedule": "0 * * * *", "since": at("00:00")} for job in JOBS}})


def test_the_engine_parses_every_statement_with_on_cluster(tmp_path):
    with open_store(Storage(tmp_path), migrating=False) as store:
        store.cluster = "two"
        rendered = [text for item in migrations.pending(store) for text in item.statements(store)]
        for text in [*rendered, *store.for_cluster(read_sql("ledger"))]:
            assert "ON CLUSTER two" in store.value("SELECT formatQuery({text:String})", text=text)


def test_the_engine_creates_the_replicated_tables_and_only_events_are_sharded(tmp_path, monkeypatch):
    def creating(sql):
        return "SELECT 1" if sql.startswith("ALTER") else without_on_cluster(sql)

    monkeypatch.setattr(migrations, "record", lambda *_: None)  # Replicas here take no insert or change.
    with two_shards(tmp_path / "data", creating) as store:
        paths = {row["table"]: row["zookeeper_path"] for row in store.rows("SELECT * FROM system.replicas")}
        tables = set(stored_columns(store))
    assert paths.pop("events_local") == "/cronledger/cronledger/events/1"
    assert paths == {table: f"/cronledger/cronledger/{table}/all" for table in tables - {"events"}}


def verdicts_through_a_purge(store):
    lines = [line for job in JOBS for line in ran(job, "00:00", 4, 60, tenant="acme")]
    lines += [
        *ran("job-1", "04:00", end="run_failed", run_id=""),
        *ran("job-2", "05:00", run_id="job-2-12-0100"),
    ]
    data = json_lines(lines).encode()
    tallies = [ingest.load(store, CONFIG.ingest, data, "app.log") for _ in range(2)]
    assert [(tally.stored, tally.already_stored) for tally in tallies] == [(68, 0), (0, 68)]
    Expiry(store, CONFIG, at("06:30"), at("01:30"), Scope(), "purged").run()
    Judge(store, CONFIG, at("06:30")).judge_window(Window())
    return store.rows("SELECT * FROM verdicts ORDER BY job, slot, tenant"), store.column(
        "SELECT line FROM events ORDER BY line"
    )


def test_two_shards_answer_as_one_table_does(tmp_path):
    with open_store(Storage(tmp_path / "one")) as store:
        expected = verdicts_through_a_purge(store)
    with two_shards(tmp_path / "two") as store:
        assert verdicts_through_a_purge(store) == expected
        assert sorted(store.column("SELECT DISTINCT _shard_num FROM events")) == [1, 2]


def test_a_writer_catches_up_with_the_other_replicas_before_it_sees_who_won(tmp_path):
    sent = []
    with two_shards(tmp_path / "data", lambda sql: sent.append(sql) or without_replicas(sql)) as store:
        swap.append(store, "leases", [{"holder": "first"}], 0, "a")
        with pytest.raises(swap.OvertakenError):
            swap.append(store, "leases", [{"holder": "second"}], 0, "b")
    assert sent[-2:] == ["SYSTEM SYNC REPLICA leases LIGHTWEIGHT"] * 2


def test_a_new_column_reaches_both_the_shards_and_the_distributed_table():
    assert cluster.render("-- why\nALTER TABLE events ADD COLUMN IF NOT EXISTS a UInt8", "c", "d") == [
        f"ALTER TABLE {table} ON CLUSTER `c` ADD COLUMN IF NOT EXISTS a UInt8"
        for table in ("events_local", "events")
    ]
    with pytest.raises(StorageError, match="no form for a cluster"):
        cluster.render("CREATE VIEW v AS SELECT 1", "c", "d")


def test_a_store_is_refused_when_the_config_disagrees_about_the_cluster(tmp_path):
    with (
        open_store(Storage(tmp_path), sharing=True),
        pytest.raises(ConfigError, match="made without"),
        open_store(Storage(tmp_path, relay_url(tmp_path), "c")),
    ):
        pass


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"cluster": "main"}, "storage.cluster: needs `url`"),
        ({"cluster": "a` b", "url": "http://localhost"}, "storage.cluster: expected a name"),
        ({"retention": "6m"}, "storage.retention: must be at least 1h. Note that m means minutes"),
        ({"retention": "7d", "context_retention": "8d"}, "storage.context_retention: must not be longer"),
    ],
)
def test_storage_keys_that_make_no_sense_are_refused(table, message):
    with pytest.raises(ConfigError, match=message):
        _ = Config({"storage": table}).storage
