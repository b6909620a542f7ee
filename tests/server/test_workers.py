import asyncio
import threading
from contextlib import closing
from itertools import count

import pytest

from cronledger.errors import StorageError
from cronledger.server import pages, workers
from cronledger.server.refusal import RefusalError
from cronledger.server.workers import Workers

from support import eventually
from support.serving import READ, bearer, line


def test_an_answer_is_shared_only_if_work_on_it_began_after_the_question_or_lately(store):
    began, may_end, numbers = threading.Event(), threading.Event(), count(1)

    def work(session):
        began.set()
        may_end.wait(30)
        return next(numbers)

    async def ask():
        first = asyncio.ensure_future(pool.shared("key", work, 60))
        await asyncio.to_thread(began.wait)
        later = asyncio.gather(*(pool.shared("key", work, age) for age in (60, 0, 0, 0)))
        await asyncio.sleep(0)
        may_end.set()
        return [await first, *await later]

    with closing(Workers(store, 1)) as pool:
        assert asyncio.run(ask()) == [1, 1, 2, 2, 2]


def test_questions_past_the_limit_are_refused(store, monkeypatch):
    async def ask():
        return await asyncio.gather(*(pool.run(lambda _: "ok") for _ in range(3)), return_exceptions=True)

    monkeypatch.setattr(workers, "MOST_WAITING", 2)
    with closing(Workers(store, 1)) as pool:
        *answered, refused = asyncio.run(ask())
    assert (answered, type(refused), refused.status) == (["ok", "ok"], RefusalError, 503)


def test_a_slow_query_is_stopped_in_a_further_session_too(store, monkeypatch):
    def work(session):
        with session.session() as further:
            further.value("SELECT sum(number) FROM system.numbers")

    monkeypatch.setattr(workers, "LONGEST_QUERY_SECONDS", 0.3)
    with closing(Workers(store, 1)) as pool, pytest.raises(StorageError, match="Timeout exceeded"):
        asyncio.run(pool.run(work))


def test_ingest_goes_on_while_every_reader_is_stuck(serve, monkeypatch):
    server, stuck, may_end = serve(), [], threading.Event()
    monkeypatch.setattr(pages, "lay_out", lambda store: stuck.append(1) or (may_end.wait(60) and None))
    readers = [
        threading.Thread(target=server.get, args=[f"/runs?job={job}"], kwargs={"headers": bearer(READ)})
        for job in "abc"
    ]
    try:
        for reader in readers:
            reader.start()
        eventually(lambda: len(stuck) == 2)
        assert server.send_lines(line("heartbeat")).json()["stored"] == 1
        assert server.ping("new", create=1).status_code == 201
        assert all(reader.is_alive() for reader in readers)
    finally:
        may_end.set()
        for reader in readers:
            reader.join()
