import json
import stat
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cronledger.adoption.oncalendar import as_cron

UUID = "31365bce-8da9-4729-8ff3-aaa71d56b712"
CHECKS = [
    {
        "name": "DB Backup",
        "slug": "",
        "timeout": 86400,
        "grace": 600,
        "ping_url": f"https://hc-ping.com/{UUID}",
    },
    {"name": "x", "slug": "sync", "schedule": "15 5 * * *", "tz": "Europe/Riga", "unique_key": "a6c7"},
    {"name": "timer", "schedule": "Mon..Fri 08:30\r\nMon..Fri 17:30", "tz": "Asia/Tokyo"},
    {"name": "idle", "status": "paused", "timeout": 60},
]


def test_each_kind_of_check_becomes_a_job(adopt):
    jobs, _ = adopt(json.dumps({"checks": CHECKS}))
    assert {name: (job.schedule or job.every, job.timezone, job.ping_uuid) for name, job in jobs.items()} == {
        "db-backup": (timedelta(days=1), "UTC", UUID),
        "sync": ("15 5 * * *", "Europe/Riga", None),
        "timer": ("30 8,17 * * mon-fri", "Asia/Tokyo", None),
        "idle": (None, "UTC", None),
    }
    assert jobs["db-backup"].grace == jobs["db-backup"].timeout == timedelta(minutes=10)


def test_a_step_from_a_weekday_reaches_sunday(adopt):
    jobs, _ = adopt(json.dumps({"checks": [{"slug": "a", "schedule": "0 1/6 * * 1/2"}]}))
    assert jobs["a"].schedule == "0 1/6 * * 1-7/2"


def test_a_uuid_goes_to_one_job_however_it_is_spelled_and_wherever(adopt):
    checks = [{"slug": "a", "uuid": UUID}, {"slug": "b", "uuid": f"{{{UUID}}}"}]
    jobs, text = adopt(json.dumps({"checks": checks}), json.dumps({"checks": [{"slug": "c", "uuid": UUID}]}))
    assert [job.ping_uuid for job in jobs.values()] == [UUID, None, None]
    assert text.count("Another check has its UUID") == 2


def test_a_crontabs_overrides_are_not_added_to_a_check_with_a_period(adopt):
    crontab = "".join(f"0 {hour} * * * cronledger run a --tenant t{hour} -- true\n" for hour in (1, 2))
    jobs, text = adopt(json.dumps({"checks": [{"slug": "a", "timeout": 60}]}), crontab)
    assert (jobs["a"].every, jobs["a"].overrides) == (timedelta(minutes=1), {})
    assert "TODO: No overrides is set" in text


def test_a_config_with_ping_uuids_is_private(shell):
    done = shell("init", "--from", "-", stdin=json.dumps({"checks": CHECKS}))
    assert "with 4 jobs" in done.stderr
    assert stat.S_IMODE((shell.folder / "cronledger.toml").stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("text", "cron", "zone"),
    [
        ("daily", "0 0 * * *", None),
        ("weekly Pacific/Auckland", "0 0 * * mon", "Pacific/Auckland"),
        ("quarterly", "0 0 1 1,4,7,10 *", None),
        ("*:0/15", "0-59/15 * * * *", None),
        ("*-*-* 03:30:00 UTC", "30 3 * * *", "UTC"),
        ("Sat,Sunday 08..10:05:40", "40 5 8-10 * * sat,sunday", None),
        ("Fri..Sun", "0 0 * * fri-7", None),
        ("Sun..Sun", "0 0 * * 7", None),
        ("*-02~03", "0 0 L-2 2 *", None),
        ("Mon *-*-08..14 12:00", "0 12 * * mon#2", None),
    ],
)
def test_oncalendar_is_spelled_as_cron(text, cron, zone):
    assert as_cron(text) == (cron, zone)


@pytest.mark.parametrize("text", ["Fri *-*-13", "2027-01-01 12:00", "whenever", "25:00", "*-*~07/1"])
def test_what_cron_cannot_say_is_not_guessed(text):
    with pytest.raises(ValueError, match="cron"):
        as_cron(text)


ODD = st.text(st.characters() | st.sampled_from('"\\\n\x1b\x7f#]\ud800'), max_size=8) | st.just("${HOME}")
VALUE = (
    ODD
    | st.integers()
    | st.none()
    | st.lists(ODD, max_size=1)
    | st.sampled_from([UUID, "daily", "* * * * *"])
)
KEYS = st.sampled_from(["name", "slug", "schedule", "tz", "timeout", "grace", "uuid", "status"])


@settings(max_examples=150)
@given(checks=st.lists(st.dictionaries(KEYS, VALUE), min_size=1, max_size=3))
def test_whatever_the_export_holds_the_config_loads_with_every_check(adopt, checks):
    jobs, text = adopt(json.dumps({"checks": checks}))
    assert len(jobs) == len(checks)
    assert "\x1b" not in text
