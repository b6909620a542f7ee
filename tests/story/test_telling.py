import json
import tomllib
from datetime import timedelta

import pytest

from cronledger.config import Config
from cronledger.errors import UsageError
from cronledger.story.export import story_data
from cronledger.story.finding import find_stories
from cronledger.story.markdown import as_markdown
from cronledger.story.model import Telling
from cronledger.verdicts import Filters, Judge

from support import add_events, at, event

NIGHTLY = '[jobs.nightly]\nschedule = "0 2 * * *"\nsince = 2026-08-01T00:00:00Z\n'


def find(store, policy="", now="09:00", slot="02:00", brief=False, known_at=None, **filters):
    judge = Judge(store, Config(tomllib.loads(NIGHTLY + policy)), at(now), known_at and at(known_at))
    return find_stories(judge, Telling(), Filters(**filters), slot and at(slot), brief=brief)


def story_of(store, *events, **question):
    add_events(store, *events)
    [story], _ = find(store, **question)
    return story


def deadlines(story):
    return [f"{deadline.at:%H:%M} {deadline.kind}" for deadline in story.deadlines]


def texts(story, kind):
    return [entry.text for entry in story.entries if entry.kind == kind]


def context(time, message, **fields):
    return {"occurred_at": at(time), "job": "nightly", "message": message, **fields}


@pytest.mark.parametrize(
    ("policy", "events", "expected"),
    [
        ("", ["02:01 run_started", "02:10 run_succeeded"], []),
        ("", ["02:05 run_started", "03:05 run_succeeded"], []),
        ("", [], ["02:05 grace"]),
        ("", ["02:30 run_started", "02:40 run_succeeded"], ["02:05 grace"]),
        ("", ["02:01 run_started", "04:00 run_succeeded"], ["03:01 timeout"]),
        ("", ["02:01 run_started", "02:10 run_failed"], []),
        ("", ["02:01 run_started", "04:00 run_failed"], ["03:01 timeout"]),
        ("max_attempts = 2", ["02:01 run_started", "02:10 run_failed"], ["03:01 retry"]),
        (
            "max_attempts = 3",
            ["02:01 run_started", "02:10 run_failed", "03:30 run_started", "03:40 run_succeeded"],
            ["03:01 retry"],
        ),
        ("", ["02:01 run_started", "02:30 run_started", "03:20 run_succeeded"], ["03:01 restarts"]),
        (
            'heartbeat = "5m"',
            ["02:01 run_started", "02:04 heartbeat", "02:20 heartbeat", "02:22 run_succeeded"],
            ["02:09 heartbeat"],
        ),
        ('heartbeat = "5m"', ["02:01 run_started"], ["02:06 heartbeat", "03:01 timeout"]),
        (
            'heartbeat = "5m"\nmax_attempts = 2',
            ["02:01 run_started", "02:02 run_failed", "02:30 run_started", "02:31 run_succeeded"],
            [],
        ),
    ],
)
def test_each_deadline_that_passed_is_told_with_or_without_a_run_id(store, policy, events, expected):
    add_events(store, *(f"{item} tenant=named run_id=a" for item in events))
    add_events(store, *(f"{item} tenant=unnamed" for item in events))
    stories, _ = find(store, f'tenants = ["named", "unnamed"]\n{policy}')
    assert [deadlines(story) for story in stories] == [expected, expected]


def test_a_running_attempt_lasts_until_now_and_shows_its_next_deadline(store):
    story = story_of(store, "02:01 run_started run_id=a", policy='stages = ["load"]', now="02:21")
    [attempt] = story.attempts
    assert (attempt.outcome, attempt.length, attempt.stages[0].name) == ("running", "20m+", "load")
    assert deadlines(story) == ["03:01 next"]


def test_attempts_have_their_stages_errors_and_traces(store):
    failure = {"error_type": "OSError", "error_message": "reset", "trace_id": "abc"}
    story = story_of(
        store,
        "02:01 run_started run_id=a",
        "02:04 stage_finished run_id=a stage=read",
        "02:04 stage_finished run_id=a stage=read",
        event("02:06 run_failed run_id=a error_code=E1")
        | failure
        | {"packed_line": '{"output_tail": "boom"}'},
        "02:10 run_started run_id=a",
        *(f"02:{minute} heartbeat run_id=a" for minute in range(11, 20)),
        "02:20 run_succeeded run_id=a",
        policy='stages = ["read", "write"]\nmax_attempts = 2',
    )
    assert [(a.number, a.outcome, a.length) for a in story.attempts] == [
        (1, "failed", "5m"),
        (2, "succeeded", "10m"),
    ]
    assert [(s.name, s.outcome, s.length) for s in story.attempts[0].stages] == [
        ("read", "succeeded", "3m"),
        ("write", "failed", "2m"),
    ]
    assert texts(story, "failed") == ["attempt 1 failed: E1: OSError: reset"]
    assert texts(story, "heartbeat") == ["last of 9 heartbeats"]
    assert story.traces == ["abc"]
    assert [entry.output for entry in story.entries if entry.output] == ["boom"]


@pytest.mark.parametrize("with_ids", [True, False])
def test_usual_lengths_are_medians_of_the_tenants_earlier_successes(store, with_ids):
    runs = [(8, 2, "succeeded"), (9, 4, "succeeded"), (10, 9, "succeeded"), (11, 50, "failed")]
    for day, minutes, end in [*runs, (12, 30, "succeeded"), (13, 40, "succeeded")]:
        for tenant, took in (("acme", minutes), ("globex", 1)):
            date, ids = f"2026-08-{day:02}", f"tenant={tenant}" + f" run_id=r{day}" * with_ids
            add_events(
                store,
                f"{date}T02:00 run_started {ids}",
                f"{date}T02:{took:02} stage_finished stage=load {ids}",
                f"{date}T02:{took + 1:02} run_{end} {ids}",
            )
    [attempt] = story_of(store, now="2026-08-14T00:00", tenants=("acme",)).attempts
    assert (attempt.usual, attempt.stages[0].comparison) == (timedelta(minutes=5), "7.5x usual 4m")


def test_context_is_the_runs_own_lines_and_the_jobs_idless_lines_in_its_time(store):
    story = story_of(
        store,
        "02:01 run_started run_id=a tenant=acme",
        "02:10 run_succeeded run_id=a tenant=acme",
        context("02:02", "idless"),
        context("02:03", "another run's", run_id="b"),
        context("02:04", "another tenant's", tenant="globex"),
        context("02:05", "another job's", job="other"),
        context("02:30", "too late"),
        context("02:31", "its own", run_id="a"),
    )
    assert texts(story, "context") == ["idless", "its own"]


def test_of_many_context_lines_warnings_and_the_latest_are_kept(store):
    chatter = [context(f"02:03:{second:02}", f"line {second}") for second in range(60)]
    story = story_of(store, context("02:01", "disk full", level="error"), *chatter)
    assert texts(story, "context") == ["disk full", *(f"line {second}" for second in range(31, 60))]
    assert story.left_out[0].startswith("31 more context lines")


def test_nothing_is_told_that_had_not_occurred_or_arrived(store):
    story = story_of(
        store,
        "02:01 run_started run_id=a ingested_at=02:01",
        context("02:02", "arrived late", ingested_at=at("05:00")),
        context("02:50", "not yet", ingested_at=at("02:00"), run_id="a"),
        now="02:30",
        known_at="02:30",
    )
    assert [entry.kind for entry in story.entries] == ["slot", "started", "due"]


def test_a_line_that_arrived_late_says_so(store):
    story = story_of(
        store,
        "02:01 run_started run_id=a ingested_at=02:01:02",
        "02:02 stage_finished run_id=a ingested_at=02:02:02",
        "02:03 run_succeeded run_id=a ingested_at=02:43",
    )
    assert dict(story.facts)["Ingested"] == "2s after the lines were written, at most 40m"
    assert list(filter(None, map(story.lateness, story.entries))) == [" (ingested 40m later)"]


def test_a_crash_loop_is_told_by_its_first_and_last_attempts(store):
    story = story_of(store, *(f"02:{minute:02} run_started run_id=a attempt=1" for minute in range(50)))
    assert [attempt.began_at.minute for attempt in story.attempts] == [0, 1, 2, *range(33, 50)]
    assert story.left_out == ["30 attempts between the first and the last ones"]


def test_a_shared_run_over_a_thousand_tenants_is_told_by_its_trouble(store):
    tenants = [f"t{number:03}" for number in range(1000)]
    add_events(
        store,
        "02:00 run_started run_id=a",
        *(f"02:{minute:02} heartbeat run_id=a" for minute in range(1, 30)),
        *(f"02:10 stage_finished run_id=a tenant={tenant}" for tenant in tenants[2:]),
        "02:30 run_succeeded run_id=a",
    )
    policy = f'heartbeat = "2m"\ntenants = {json.dumps(tenants)}'
    [story], others = find(store, policy, slot=None, runs=("a",), brief=True)
    assert (story.row.tenant, story.attempts[0].outcome, deadlines(story)) == ("t000", "incomplete", [])
    assert texts(story, "succeeded") == ["the run succeeded, but without finishing this tenant"]
    assert [(group.example.status, group.tenant_count) for group in others.shown] == [
        ("failed", 1),
        ("healthy", 998),
    ]


def test_unscheduled_runs_keep_their_own_events(store):
    times = ["20:00:00.25 run_started", "20:01 run_failed", "20:05 run_started", "20:06 run_succeeded"]
    story = story_of(store, *times, now="21:00", slot="20:00")
    assert [entry.kind for entry in story.entries] == ["started", "failed"]


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ({"slot": None, "runs": ("nightly-0821",)}, "no run 'nightly-0821'. Did you mean 'nightly-0812'"),
        ({"slot": None, "runs": ("nightly-0812",), "now": "01:00"}, "began at 2026-08-12T02:01:00Z"),
        ({"jobs": ("nighty",)}, "Did you mean 'nightly'"),
        ({"tenants": ("Acme",)}, "Did you mean 'acme'"),
        ({"jobs": ("nightly",), "slot": "04:00"}, "The slot before is 2026-08-12T02:00:00Z"),
    ],
)
def test_a_question_with_no_answer_says_what_to_try(store, question, message):
    add_events(store, "02:01 run_started run_id=nightly-0812 tenant=acme")
    with pytest.raises(UsageError, match=message):
        find(store, **question)


def test_markdown_and_json_keep_log_text_as_text(store):
    hostile = "<img src=x> | [a](b) *c* @all\n# d"
    add_events(store, context("02:01", hostile))
    stories, others = find(store)
    assert r"| \<img src=x\> \| \[a\](b) \*c\* \@all\\n\# d |" in as_markdown(stories, others, None)
    assert hostile in [entry["text"] for entry in story_data(stories[0])["entries"]]
