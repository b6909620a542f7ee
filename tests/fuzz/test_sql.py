from contextlib import suppress
from datetime import timedelta

from hypothesis import given
from hypothesis import strategies as st

from cronledger.config import Config
from cronledger.errors import UsageError
from cronledger.forensics import Inquiry, named_queries
from cronledger.verdicts import Judge

from support import add_events, at
from support.fuzzing import DURATIONS, TIMES, examples, mutated, odd_text

STATEMENTS = (
    "-- reach: 7d\nSELECT job, count() AS n FROM events WHERE tenant != {who:String} GROUP BY job",
    "WITH 'a\\'b' AS x SELECT x, [1, NULL], (1, 'a'), map(1, 2) /* why */;",
    "SELECT toDateTime64(1e11, 3), toDate32(-1e9), toIntervalDay(1), x'ff', 1 / 0, toDecimal64(1, 2)",
    "SELECT * FROM (SELECT number FROM numbers(3)) AS `a b` UNION ALL SELECT 1",
    "SELECT 1) INTO OUTFILE 'written' --",
    "SELECT 1; TRUNCATE TABLE events",
    "SELECT arrayMap(file, ['secret']), (SELECT * FROM file('secret', 'LineAsString'))",
    "INSERT INTO events (job) SELECT 'x' SETTINGS readonly = 0",
)
WORDS = ("(", ")", "*/", "\n--", " FORMAT CSV", " SETTINGS readonly=0", "$$", "{who:Identifier}", "\udcff")


def test_any_text_is_answered_or_blamed_and_changes_nothing(store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "secret").write_text("hunter2")
    add_events(store, "02:00 run_started")
    inquiry = Inquiry(Judge(store, Config(), at("12:00")), timeout=timedelta(seconds=1))

    @examples(80)
    @given(mutated(*STATEMENTS, words=WORDS), odd_text)
    def ask(text, who):
        with suppress(UsageError):
            assert "hunter2" not in str(inquiry.sql(text, who=who))

    ask()
    assert store.value("SELECT count() FROM events") == 1
    assert not (tmp_path / "written").exists()


def test_a_named_query_refuses_an_argument_itself_or_answers(store):
    add_events(store, "02:00 run_started run_id=a", "02:01 run_failed run_id=a")
    given_as = {
        "text": odd_text | st.just("a"),
        "number": st.sampled_from(["0.0000001", "1", "999999999", "٣"]),
        "duration": st.sampled_from(DURATIONS),
        "time": st.sampled_from(TIMES),
    }

    @examples(6)
    @given(st.sampled_from([query for query in named_queries().values() if query.parameters]), st.data())
    def ask(query, data):
        arguments = {item.name: data.draw(given_as[item.kind]) for item in query.parameters}
        try:
            Inquiry(Judge(store, Config(), at("12:00"))).query(query.name, **arguments)
        except UsageError as error:
            # Its subclass tells of what the engine refused.
            assert type(error) is UsageError  # noqa: PT017

    ask()
