import re
from datetime import timedelta
from pathlib import Path

import pytest

from cronledger.config import Job, Storage, load_config
from cronledger.config.table import settings_of
from cronledger.errors import ConfigError

from support import at

MANUAL = (Path(__file__).parents[2] / "docs/configuration.md").read_text()


def test_the_manuals_example_loads(load, monkeypatch, tmp_path):
    monkeypatch.setenv("OPS_WEBHOOK", "https://hooks.example.com/ops")
    config = load(re.search(r"```toml\n(.*?)```", MANUAL, re.DOTALL)[1])
    job = config.jobs["nightly-tenant-index"]
    assert (job.grace, job.notify, job.since) == (timedelta(minutes=15), ("ops",), at("2026-08-01T00:00"))
    assert config.storage.path == tmp_path / ".cronledger"
    assert list(config.channels) == ["ops"]


def test_the_manual_has_every_key():
    assert [key for key in [*settings_of(Job), *settings_of(Storage)] if f"| `{key}` |" not in MANUAL] == []


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (
            'schedule = "0 25 * * *"',
            "schedule: '0 25 * * *' is not a cron expression: '25' is not a valid hour.",
        ),
        ('schedule = "0 0 31 2 *"', "schedule: '0 0 31 2 *' never fires"),
        (
            'timezone = "Europe/Berln"',
            "timezone: unknown time zone 'Europe/Berln'. Did you mean 'Europe/Berlin'?",
        ),
        ('timezone = "localtime"', "timezone: unknown time zone"),
        ('timezone = "../../etc"', "timezone: unknown time zone"),
        ('timout = "1h"', "timout: unknown key. Did you mean 'timeout'?"),
        ("timeout = 90", 'timeout: expected a duration with a unit, such as "15m", not 90.'),
        ('timeout = "0s"', "timeout: must be longer than zero."),
        ("max_attempts = true", "max_attempts: expected a whole number from 1 to 1,000, not true."),
        ('stages = "a, b"', "stages: expected a list in [brackets], not text."),
        ('stages = ["a", "b", "b"]', "stages: 'b' is listed twice."),
        ('tenants = "acme"', "tenants: expected a list such as"),
        ("since = 02:00:00", "since: expected a time such as"),
        ('since = "01/02/2026"', "since: '01/02/2026' is not an ISO 8601 time"),
        ("maintenance = [{ from = 2026-09-02, until = 2026-09-01 }]", "maintenance.until: must be later"),
        ("maintenance = [{ from = 2026-09-02 }]", "maintenance.until: this key is required."),
        ('overrides.acme.grace = "1m"', "overrides.acme.grace: unknown key."),
        ('notify = ["ops"]', "notify: there is no [channels.ops]."),
        ('after = ["nightly"]', "after: goes in a circle: nightly after nightly."),
        ('late_success = "ignore"', "late_success: 'ignore' is not one of notify, resolve, reconcile."),
        ('every = "500ms"', "every: must be at least 1s."),
        ('every = "1h"\nschedule = "@daily"', "every: give either schedule or every, not both."),
        ('every = "1h"\noverrides.acme.schedule = "@daily"', "overrides.acme.schedule: a job with `every`"),
        ('ping_uuid = "nightly"', "ping_uuid: expected a UUID"),
        ('timezone = "${ZONE:-UTC}"', "timezone: write ${ZONE} on its own"),
    ],
)
def test_a_mistake_names_the_file_job_and_key(load, tmp_path, line, message):
    with pytest.raises(ConfigError) as failure:
        load(f"[jobs.nightly]\n{line}")
    assert str(failure.value).startswith(f"{tmp_path}/cronledger.toml: jobs.nightly.{message}")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[job.nightly]", "job: unknown key. Did you mean 'jobs'?"),
        ("[jobs.billing.sync]", "A name with a dot in it needs quotes"),
        ("[[jobs]]", "jobs: expected a table, not a list."),
        ('[defaults]\ngrace = "x"', "toml: defaults.grace: 'x' is not a duration"),
        (
            "[jobs.a]\ngrace = 15m",
            'line 2, column 11). Text, durations and schedules need quotes: grace = "...".',
        ),
        ("[jobs.a]\ngrace = \u201c15m\u201d", "curly quote"),
        ("[jobs.a]\nmax_attempts = 1\nmax_attempts = 2\n", "A key is set twice."),
        ("[jobs.a]".encode("utf-16"), "is not UTF-8"),
        ("a = " + "[" * 5000, "nested too deeply"),
    ],
    ids=range(9),
)
def test_a_mistake_in_the_files_shape_names_its_cause(load, content, message):
    with pytest.raises(ConfigError, match=re.escape(message)):
        load(content)


@pytest.mark.parametrize(
    "url",
    ["me:hunter2@host", "tcp://me:hunter2@host", "http://me:12/hunter2@host", "http://h?password=hunter2"],
)
def test_a_bad_url_is_refused_without_repeating_it(load, url):
    with pytest.raises(ConfigError, match=r"storage\.url") as failure:
        load(f'[storage]\nurl = "{url}"')
    assert "hunter2" not in str(failure.value)


def test_a_file_as_people_save_and_type_it_means_the_same(load):
    clean = load(
        '[jobs.a]\ntimezone = "Europe/Berlin"\nschedule = "0 2 * * *"\nsince = 2026-08-01T00:00:00Z'
    ).jobs
    typed = '\ufeff[jobs.a]\r\ntimezone = "europe/berlin"\r\nschedule="0  2 * * * "\r\nsince="2026-08-01"\r\n'
    assert load(typed).jobs == clean


def test_a_job_takes_the_defaults_that_it_does_not_set(load):
    jobs = load('[defaults]\ngrace = "1m"\nmax_attempts = 2\n[jobs.a]\nmax_attempts = 3').jobs
    assert jobs == {"a": Job(grace=timedelta(minutes=1), max_attempts=3)}


def test_a_jobs_way_to_schedule_replaces_the_default_one(load):
    assert load('[defaults]\nschedule = "@daily"\n[jobs.a]\nevery = "1h"').jobs["a"].schedule is None
    assert load('[defaults]\nevery = "1h"\n[jobs.a]\nschedule = "@daily"').jobs["a"].every is None


def test_a_ping_uuid_belongs_to_one_job(load):
    uuid = "5bf66975-d4c7-4bf5-bcc8-b8d8a82ea278"
    assert load(f'[jobs.a]\nping_uuid = "{uuid.upper()}"').jobs["a"].ping_uuid == uuid
    with pytest.raises(ConfigError, match=r"jobs\.b\.ping_uuid: job 'a' has the same one"):
        load(f'jobs.a.ping_uuid = "{uuid}"\njobs.b.ping_uuid = "{uuid.upper()}"')
    with pytest.raises(ConfigError, match=r"defaults\.ping_uuid: each job"):
        load(f'defaults.ping_uuid = "{uuid}"')


def test_an_unset_variable_stops_only_what_needs_its_section(load, monkeypatch):
    monkeypatch.setenv("TEST_GRACE", "2")
    config = load('[storage]\nurl = "${TEST_UNSET}"\n[jobs.a]\ngrace = "${TEST_GRACE}m"')
    assert config.jobs["a"].grace == timedelta(minutes=2)
    with pytest.raises(ConfigError, match=r"storage\.url: the environment variable TEST_UNSET is not set"):
        _ = config.storage


def test_the_option_beats_the_variable_which_beats_the_folder(shell, monkeypatch):
    monkeypatch.chdir(shell.folder)
    monkeypatch.delenv("CRONLEDGER_CONFIG", raising=False)
    assert load_config().jobs == {}
    shell.write("cronledger.toml", "[jobs.folder]")
    assert list(load_config().jobs) == ["folder"]
    monkeypatch.setenv("CRONLEDGER_CONFIG", str(shell.write("etc/a.toml", "[jobs.variable]")))
    assert (list(load_config().jobs), load_config().storage.path) == (
        ["variable"],
        shell.folder / "etc/.cronledger",
    )
    assert list(load_config(shell.write("b.toml", "[jobs.option]")).jobs) == ["option"]
    with pytest.raises(ConfigError, match=r"cannot read gone\.toml"):
        load_config(Path("gone.toml"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('["line 99"]\n["line 99"]', r"not valid TOML: .*\(at line 2"),
        ('storage.path = "a\\u0000b"', r"storage\.path: a path cannot hold a NUL"),
        ('defaults.timezone = "__init__/x"', r"defaults\.timezone: unknown time zone"),
        (f'defaults.timezone = "{"a/" * 900}b"', r"defaults\.timezone: unknown time zone 'a/a/.{73}\.\.\.'"),
        ('ingest.timezone = "posixrules"', r"ingest\.timezone: .*'posixrules'"),
        (
            'defaults.tenants = ["${TEST_LATIN}"]',
            r"defaults\.tenants: the environment variable TEST_LATIN is not UTF-8",
        ),
        (f"defaults.max_attempts = {'9' * 5000}", "a number in it has thousands of digits"),
        ("jobs = " + f"{{{'a.' * 90}a = " * 30 + "1" + "}" * 30, "jobs: its values are nested too deeply"),
    ],
    ids=range(8),
)
def test_what_a_library_would_choke_on_is_refused_with_its_cause(load, monkeypatch, text, cause):
    monkeypatch.setenv("TEST_LATIN", "caf\udce9")
    with pytest.raises(ConfigError, match=cause):
        load(text)
