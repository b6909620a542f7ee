import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from cronledger.config import Config
from cronledger.errors import StorageError
from cronledger.spool import Spool, drain

from support import event, json_lines


@pytest.fixture
def config(tmp_path):
    return Config({}, tmp_path / "cronledger.toml")


@pytest.fixture
def spool(config):
    return Spool(config.storage.path)


def put(spool, *run_ids):
    for run_id in run_ids:
        spool.put(json_lines([event(f"02:00 run_started run_id={run_id}")]).encode())


def stored(store):
    return store.column("SELECT run_id FROM events ORDER BY run_id")


def test_an_empty_spool_costs_no_query_and_makes_no_folder(config):
    drain(None, config)
    assert not config.storage.path.exists()


def test_a_file_that_is_still_being_written_is_left_alone(store, config, spool):
    put(spool, "a")
    (draft := spool.folder / "1.draft").write_text('{"event": "run_sta')
    drain(store, config)
    assert (stored(store), list(spool.folder.iterdir())) == (["a"], [draft])


def test_a_drain_that_died_after_storing_stores_nothing_twice(store, config, spool, monkeypatch):
    def die(path, **options):
        raise KeyboardInterrupt

    put(spool, "a", "b")
    with monkeypatch.context() as patch:
        patch.setattr(Path, "unlink", die)
        with pytest.raises(KeyboardInterrupt):
            drain(store, config)
    spool.waiting()[0].unlink()
    put(spool, "c")
    drain(store, config)
    assert (stored(store), spool.waiting()) == (["a", "b", "c"], [])


def test_what_the_store_refuses_stays(store, config, spool):
    put(spool, "a")
    store.execute("DROP TABLE events")
    with pytest.raises(StorageError):
        drain(store, config)
    assert len(spool.waiting()) == 1


def test_writers_and_readers_at_once_deliver_each_line_once(spool):
    delivered = []

    def work(number):
        spool.put(b"%d\n" % number)
        spool.empty_into(delivered.append)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(200)))
    assert sorted(map(int, b"".join(delivered).split())) == list(range(200))


STOPPING_READER = """
import os, pathlib, signal, sys
from cronledger import batches, spool
batches.BATCH_BYTES = 1
spool.Spool(pathlib.Path(sys.argv[1])).empty_into(lambda _: os.kill(os.getpid(), signal.SIGSTOP))
"""


def test_a_suspended_reader_is_passed_by_and_later_carries_on(config, spool):
    spool.put(b"1\n")
    spool.put(b"2\n")
    delivered = []
    with subprocess.Popen([sys.executable, "-c", STOPPING_READER, config.storage.path]) as reader:
        os.waitid(os.P_PID, reader.pid, os.WSTOPPED)
        spool.empty_into(delivered.append)
        reader.send_signal(signal.SIGCONT)
    assert (delivered, spool.waiting(), reader.returncode) == ([b"1\n2\n"], [], 0)


def test_a_spool_that_cannot_be_read_is_told_and_stops_nothing(store, config, spool, capsys):
    (spool.folder / "1.jsonl").mkdir(parents=True)
    drain(store, config)
    assert f"events wait in {spool.folder}" in capsys.readouterr().err


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")
def test_roots_job_leaves_its_files_to_the_owner_of_the_data_folder(config, spool):
    config.storage.path.mkdir()
    os.chown(config.storage.path, 1234, 1234)
    put(spool, "a")
    assert {path.stat().st_uid for path in (spool.folder, *spool.waiting())} == {1234}
