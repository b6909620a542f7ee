import json
import os
import signal
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import pytest
import urllib3

from cronledger.config import Storage
from cronledger.errors import StorageError
from cronledger.store import folder, open_store, relay
from cronledger.store.holder import SuspendedError

from support import add_events, eventually, relay_url
from support.serving import TOKENS, line, on_thread


def is_owner(storage):
    return int((storage.path / "lock").read_text()) == os.getpid()


def address(storage):
    return json.loads((storage.path / "relay.json").read_text())


def stop(process):
    process.stdin.close()
    assert process.wait(8) == 0


@contextmanager
def stranger(port=0):
    """Another program on a port. It agrees to everything, and keeps what it is sent."""
    heard = []

    def listen():
        with suppress(OSError):
            while True:
                with listener.accept()[0] as connection:
                    while data := connection.recv(65536):
                        heard.append(data)
                        connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 64\r\n\r\n" + b"0" * 64)

    with socket.create_server(("127.0.0.1", port)) as listener:
        threading.Thread(target=listen, daemon=True).start()
        yield listener.getsockname()[1], heard


def test_a_command_works_beside_a_long_running_one_whatever_proxy_is_set(storage, holder, shell):
    holder()
    shell.write("cronledger.toml", "[jobs.nightly]")
    with stranger() as (port, heard):
        proxies = dict.fromkeys(["http_proxy", "HTTP_PROXY", "ALL_PROXY"], f"http://127.0.0.1:{port}")
        done = shell("apply", env=proxies | {"no_proxy": "", "NO_PROXY": ""})
    assert (done.stderr, heard) == ("", [])
    with open_store(storage) as guest:
        assert guest.column("SELECT job FROM policies") == ["nightly"]
        assert not is_owner(storage)


def test_the_relay_is_closed_to_anyone_without_the_private_password(storage):
    with open_store(storage, sharing=True) as store:
        assert (storage.path / "relay.json").stat().st_mode & 0o777 == 0o600
        for headers in ({}, urllib3.make_headers(basic_auth="cronledger:wrong")):
            url = f"http://127.0.0.1:{address(storage)['port']}/"
            reply = urllib3.request("POST", url, body="DROP TABLE cronledger.events", headers=headers)
            assert reply.status == 403
        assert store.value("EXISTS TABLE events")
    assert not (storage.path / "relay.json").exists()


def test_a_short_command_relays_only_once_it_keeps_another_waiting(storage, holder):
    holder(sharing=False)
    assert not (storage.path / "relay.json").exists()
    with open_store(storage) as guest:
        assert guest.value("SELECT count() FROM events") == 0
        assert not is_owner(storage)


def test_each_relayed_session_has_temporary_tables_of_its_own(storage):
    held = "SELECT count() FROM system.tables WHERE is_temporary"
    with open_store(storage, sharing=True), open_store(storage) as guest:
        guest.keep("mine", "SELECT 1 AS n")
        with guest.session() as other:
            assert other.value(held) == 0
            other.keep("mine", "SELECT 2 AS n")
            assert (guest.value("SELECT n FROM mine"), other.value("SELECT n FROM mine")) == (1, 2)


def test_a_killed_guest_frees_its_session_and_stops_its_query(storage, spawn):
    running = "SELECT count() FROM system.processes WHERE query LIKE 'SELECT sum(sleep%'"
    with open_store(storage, sharing=True) as owner:
        guest = spawn(
            "with open_store(storage) as store:\n"
            " store.rows('SELECT sum(sleepEachRow(0.1)) FROM numbers(9000) SETTINGS max_block_size = 1')"
        )
        eventually(lambda: owner.value(running))
        guest.kill()
        eventually(lambda: not owner.value(running))


def test_a_session_carries_on_with_its_tables_and_settings_when_the_owner_exits(storage, holder):
    owner = holder()
    with open_store(storage) as guest:
        guest.keep("slots", "SELECT number AS n, toLowCardinality('a') AS job FROM numbers(100000)")
        guest.execute("CREATE TEMPORARY VIEW total AS SELECT sum(n) FROM slots")
        guest.execute("SET max_threads = 3")
        stop(owner)
        assert guest.value("SELECT * FROM total") == sum(range(100000))
        assert guest.value("SELECT getSetting('max_threads')") == 3
        assert is_owner(storage)


def test_no_write_is_lost_or_doubled_while_owners_come_and_go(storage, holder, spawn):
    owner = holder()
    writer = """
with open_store(storage, sharing=True) as store:
    store.execute("CREATE TEMPORARY TABLE mine (n UInt32) ENGINE = Memory")
    for n in range({count}):
        store.insert("mine", [{{"n": n}}])
        store.execute("INSERT INTO written SELECT max(n) FROM mine")
        if n == 3:
            print("busy")
    assert store.value("SELECT count() FROM mine") == {count}
"""
    with open_store(storage) as store:
        store.execute("CREATE TABLE written (n UInt32) ENGINE = MergeTree ORDER BY n")
    writers = [spawn(writer.format(count=count)) for count in (120, 150, 180)]
    assert [process.stdout.readline() for process in writers] == ["busy\n"] * 3
    stop(owner)
    assert [process.wait(90) for process in writers] == [0, 0, 0]
    with open_store(storage) as store:
        assert store.column("SELECT n FROM written ORDER BY n") == sorted(
            [*range(120), *range(150), *range(180)]
        )


def test_the_owner_finishes_a_guests_query_before_it_exits(storage, holder):
    owner = holder()
    with open_store(storage) as guest, guest.session() as other, ThreadPoolExecutor() as pool:
        slow = pool.submit(other.value, "SELECT 7 + sleep(1)")
        eventually(lambda: guest.value("SELECT count() FROM system.processes WHERE query LIKE 'SELECT 7%'"))
        stop(owner)
        assert slow.result() == 7


def test_a_long_running_guest_takes_over_from_a_killed_owner_and_tells_strangers_nothing(
    storage, holder, shell
):
    owner = holder()
    port = address(storage)["port"]
    with open_store(storage, sharing=True) as guest:
        add_events(guest, "02:00 run_started")
        stale = guest.client
        owner.kill()
        owner.wait()
        with stranger(port) as (_, heard):
            with pytest.raises(StorageError, match="another program"), guest.translating_errors():
                stale.command("SELECT 'secret'")
            assert guest.value("SELECT count() FROM events") == 1
        assert all(request.startswith(b"GET /proof?") and b"Basic" not in request for request in heard)
        assert is_owner(storage)
        assert address(storage)["port"] != port
        shell("migrate")


def test_work_that_a_killed_owner_cut_short_fails_with_the_reason(storage, holder):
    owner = holder()
    with open_store(storage) as guest:
        guest.keep("slots", "SELECT 1")
        owner.kill()
        owner.wait()
        with pytest.raises(StorageError, match=r"interrupted in the middle|cannot be reached"):
            guest.rows("SELECT * FROM slots")
        guest.keep("slots", "SELECT 2")
        assert guest.value("SELECT * FROM slots") == 2


def test_a_stale_relay_file_is_neither_trusted_nor_in_the_way(storage, holder):
    holder(sharing=False)
    with stranger() as (port, heard), ThreadPoolExecutor() as pool:
        (storage.path / "relay.json").write_text(json.dumps({"port": port, "password": "hunter2"}))

        def count():
            with open_store(storage) as store:
                return store.value("SELECT count() FROM events")

        assert pool.submit(count).result(30) == 0
    assert heard
    assert all(request.startswith(b"GET /proof?") and b"Basic" not in request for request in heard)


def test_a_holder_that_cannot_be_reached_is_named_and_then_given_up_on(storage, holder, monkeypatch, capsys):
    monkeypatch.setattr(folder, "NOTICE_SECONDS", 0.1)
    monkeypatch.setattr(folder, "PATIENCE_SECONDS", 0.5)
    owner = holder()
    (storage.path / "relay.json").unlink()
    with (
        pytest.raises(StorageError, match=f"process {owner.pid}, which does not answer"),
        open_store(storage),
    ):
        pass
    assert (
        capsys.readouterr().err == f"Waiting: the store at {storage.path} is held by process {owner.pid}.\n"
    )


@contextmanager
def suspended(process):
    process.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, process.pid, os.WSTOPPED)
    try:
        yield f"held by process {process.pid}, which is suspended"
    finally:
        process.send_signal(signal.SIGCONT)


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr("cronledger.store.holder.SUSPENDED_SECONDS", 0.1)
    monkeypatch.setattr("cronledger.store.link.HttpLink.CONNECT_SECONDS", 0.5)


@pytest.mark.parametrize("sharing", [False, True])
def test_a_suspended_owner_is_named(storage, holder, impatient, sharing):
    with suspended(holder(sharing)) as told, pytest.raises(SuspendedError, match=told), open_store(storage):
        pass


def test_work_that_a_suspended_owner_holds_up_fails_with_its_name_and_can_be_done_again(
    storage, holder, impatient
):
    owner = holder()
    with open_store(storage) as guest:
        guest.execute("CREATE TABLE t (text String) ENGINE = MergeTree ORDER BY text")
        for work in (
            lambda: guest.value("SELECT 1"),
            lambda: guest.insert("t", [{"text": "a"}]),
            lambda: guest.insert_formatted("t", [b"b" * 2**20 + b"\n"] * 32, "LineAsString"),
        ):
            with suspended(owner) as told:
                for _ in range(2):
                    with pytest.raises(SuspendedError, match=told):
                        work()
            work()
        assert guest.value("SELECT uniqExact(text) FROM t") == 2


def test_nothing_that_is_run_or_pinged_is_lost_while_the_owner_is_suspended(
    storage, holder, shell, impatient
):
    owner, config = holder(), shell.write("cronledger.toml", "[jobs.nightly]\n" + TOKENS)
    with open_store(storage) as guest:
        with on_thread(guest, config, None) as server, suspended(owner):
            eventually(lambda: server.get("/healthz").status_code == 503)
            assert server.ping("nightly/fail").status_code == 200
            assert server.send_lines(line("heartbeat")).status_code == 503
            shell("run", "nightly", "--", "true")
        assert guest.column("SELECT event FROM events ORDER BY occurred_at") == [
            "run_failed",
            "run_started",
            "run_succeeded",
        ]


def test_a_stopped_guest_does_not_keep_the_owner_from_exiting(storage, holder, monkeypatch):
    monkeypatch.setattr(relay, "PARTING_IDLE_SECONDS", 0.2)
    with open_store(storage, sharing=True):
        guest = holder()
        guest.send_signal(signal.SIGSTOP)
    guest.send_signal(signal.SIGCONT)
    stop(guest)
    stop(holder())


def test_commands_started_at_the_same_moment_on_a_new_store_all_succeed(storage, shell):
    configs = [shell.write(f"{n}.toml", f"[jobs.job{n}]") for n in range(8)]
    started = [shell.start("-c", path, "apply", stdout=subprocess.DEVNULL) for path in configs]
    assert [process.wait(120) for process in started] == [0] * 8
    with open_store(storage) as store:
        assert store.value("SELECT uniqExact(job) FROM policies") == 8


def test_a_session_without_a_lease_expires_like_a_servers(storage):
    with (
        open_store(storage, sharing=True),
        open_store(Storage(storage.path, relay_url(storage.path))) as store,
    ):
        store.keep("kept", "SELECT 1")
        assert store.value("EXISTS TEMPORARY TABLE kept")
        store.client.set_client_setting("session_timeout", 0)
        eventually(lambda: not store.value("EXISTS TEMPORARY TABLE kept"), 5)
