import resource
from contextlib import contextmanager, suppress

import pytest
from clickhouse_connect.driver.exceptions import DatabaseError

from cronledger.config import Storage
from cronledger.errors import StorageError
from cronledger.store import guard, open_store
from cronledger.store.engine import Engine

from support import eventually, relay_url

INSERT = "INSERT INTO t SELECT rand64() FROM numbers(1000)"
COUNT = "SELECT uniqExact(n) FROM t"


@contextmanager
def failing_writes(size=4096):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def is_merged(store):
    with suppress(StorageError):
        store.execute("OPTIMIZE TABLE t FINAL")
        return store.value("SELECT count() FROM system.parts WHERE table = 't' AND active") == 1


@pytest.fixture
def blind(monkeypatch):
    monkeypatch.setattr(guard, "LOOK_SECONDS", 3600)


@pytest.fixture
def eager(monkeypatch):
    monkeypatch.setattr(guard, "SWEEP_SECONDS", 0.3)


@pytest.fixture
def owner(tmp_path):
    with open_store(Storage(tmp_path), migrating=False, sharing=True) as store:
        # So high a base keeps background merges away.
        store.execute(
            "CREATE TABLE t (n UInt64) ENGINE = MergeTree ORDER BY n SETTINGS merge_selector_base = 1000"
        )
        store.execute(INSERT)
        store.execute(INSERT)
        yield store


@pytest.mark.parametrize("statement", [INSERT, "OPTIMIZE TABLE t FINAL"])
@pytest.mark.parametrize("relayed", [False, True])
def test_a_write_that_is_cut_off_is_refused_and_costs_no_stored_row(owner, tmp_path, relayed, statement):
    with open_store(Storage(tmp_path, relay_url(tmp_path)), migrating=False) as guest:
        store = guest if relayed else owner
        with failing_writes(), pytest.raises(StorageError):
            store.execute(statement)
        store.execute(INSERT)
        assert store.value(COUNT) == 3000


def test_a_merge_that_is_cut_off_with_nobody_looking_is_undone_and_made_again(owner, monkeypatch):
    monkeypatch.setattr(guard, "REST_SECONDS", 0.5)
    with failing_writes(), suppress(DatabaseError):  # The guard may cancel it.
        owner.client.command("OPTIMIZE TABLE t FINAL")

    def is_whole():
        with suppress(StorageError):
            return owner.value(COUNT) == 2000

    eventually(is_whole)
    eventually(lambda: is_merged(owner))


@pytest.mark.parametrize("relayed", [False, True])
def test_a_clean_up_straight_after_a_broken_merge_spares_its_sources(blind, owner, tmp_path, relayed):
    with open_store(Storage(tmp_path, relay_url(tmp_path)), migrating=False) as guest:
        with failing_writes():
            owner.client.command("OPTIMIZE TABLE t FINAL")
        with pytest.raises(StorageError, match="could not write"):
            (guest if relayed else owner).execute(guard.SWEEP.format("`cronledger`.`t`"))
    assert owner.value(COUNT) == 2000


def test_replaced_parts_are_deleted_while_the_store_stays_open_and_merges_go_on(eager, owner):
    for _ in range(2):
        owner.execute(INSERT)
        eventually(lambda: is_merged(owner))
        eventually(lambda: owner.value("SELECT count() FROM system.parts WHERE table = 't'") == 1)


def test_a_store_that_opens_on_a_full_disk_says_so(tmp_path):
    Engine(tmp_path).close()
    with failing_writes(0), pytest.raises(StorageError, match="Is its disk full"):
        Engine(tmp_path)
