import json
import tempfile
from dataclasses import fields
from pathlib import Path

import time_machine
from click.testing import CliRunner
from hypothesis import given, note
from hypothesis import strategies as st

from cronledger.cli import main
from cronledger.config import Config, Job, load_config
from cronledger.config.tenants import read_tenants
from cronledger.errors import ConfigError

from support import at, event, json_lines
from support.fuzzing import DURATIONS, ODD_WORDS, TIMES, altered, examples, json_values, mutated, odd_text

DOCUMENT = {
    "storage": {"path": "data", "url": "https://u:p@ch.example:8443/db?verify=true", "retention": "400d"},
    "ingest": {"timezone": "Asia/Tokyo", "fields": {"job": "ctx.task"}, "events": {"done": "run_succeeded"}},
    "defaults": {"notify": ["ops"], "tenants_file": "tenants.txt"},
    "jobs": {
        "nightly": {
            "schedule": "0 2 * * *",
            "max_attempts": 3,
            "stages": ["extract"],
            "maintenance": [{"from": "2026-09-01", "until": "2026-09-02"}],
            "overrides": {"acme": {"timezone": "Europe/Berlin"}},
            "escalate": [{"after": "30m", "notify": ["mail"]}],
        },
        "sync": {"every": "5m", "after": ["nightly"], "ping_uuid": "31365bce-8da9-4729-8ff3-aaa71d56b712"},
    },
    "channels": {
        "ops": {"type": "webhook", "url": "https://hooks.example/x", "headers": {"X-Key": "k"}},
        "mail": {"type": "email", "url": "smtp://mail.example", "from": "a@b.example", "to": "c@d.example"},
    },
    "monitor": {"dashboard_url": "https://cron.example"},
    "server": {"read_token": "0123456789abcdef"},
}
TEXT = """
[defaults]
timezone = "Europe/Berlin"
[jobs."billing.sync"]
schedule = "0 2 * * *"  # nightly
max_attempts = 0x3
since = 2026-08-01T00:00:00Z
tenants = ["acme", 7]
overrides.acme = { timeout = '1h' }
"""
ZONES = ("UTC", "Pacific/Kiritimati", "Etc/GMT+12", "Australia/Lord_Howe", "Africa/Monrovia", "Factory")
SCHEDULES = ("0 2 * * *", "*/20 * * * *", "0 0 29 2 *", "59 59 23 L 12 *", "0 0 * 2 1#5", "@weekly")

TIMINGS = ({}, *({"schedule": text} for text in SCHEDULES), *({"every": text} for text in DURATIONS[5:]))
LENGTHS = [item.name for item in fields(Job) if "timedelta" in str(item.type) and item.name != "every"]


def odd_name(random):
    return "x".join(random.sample([word for word in ODD_WORDS if "${" not in word and len(word) < 99], 2))


def extreme_policy(random):
    """Not a strategy, whose first examples would be the tamest, and each example here costs seconds."""
    settings = {
        **{key: random.choice(DURATIONS[1:]) for key in LENGTHS},
        **{key: random.choice([1, 1000]) for key in ("max_attempts", "alert_after")},
        **{key: [odd_name(random)] for key in ("stages", "tenants")},
        "timezone": random.choice(ZONES),
        "since": random.choice(TIMES),
        "min_count": 2**62,
        "maintenance": [{"from": random.choice(TIMES), "until": "2200-01-01"}],
        "overrides": {
            odd_name(random): {"timeout": random.choice(DURATIONS[1:]), "timezone": random.choice(ZONES)}
        },
    }
    return random.choice(TIMINGS) | {key: value for key, value in settings.items() if random.random() < 0.4}


def as_toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{as_toml(key)} = {as_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(as_toml, value))}]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def refusal_of(read):
    try:
        read()
    except ConfigError as error:
        assert len(str(error)) < 1000  # noqa: PT017
        return str(error)
    return ""


@examples(150)
@given(
    altered(
        DOCUMENT, json_values(odd_text | mutated("Europe/Berlin", "https://u:p@[::1]:80/x?y", "~/x", "5m"))
    )
)
def test_a_wrong_value_is_refused_under_its_key(tmp_path, document):
    (tmp_path / "tenants.txt").write_text("acme\n")
    if isinstance(document, dict):
        config = Config(document, tmp_path / "cronledger.toml")
        if refusal := refusal_of(config.check):
            assert refusal.startswith(f"{config.path}: ")
        else:
            assert refusal_of(lambda: config.storage.path.resolve()) in ("", "unset")


@examples(200)
@given(
    mutated(TEXT, words=("[", "]", "=", ".", "'''", '"line 99"', "\\u0000", "f" * 5000, "inf", "02:00:00"))
)
def test_a_damaged_file_is_refused_by_name(shell, text):
    path = shell.write("cronledger.toml", text)
    assert refusal_of(lambda: load_config(path)).partition(": ")[0] in ("", str(path))


@examples(100)
@given(mutated('# ours\nacme\n"Globex, Inc"  # new\r\n\n42\n'))
def test_tenants_are_read_back_or_refused_by_line(shell, text):
    path = shell.write("tenants.txt", text)
    try:
        tenants = read_tenants(path)
    except ValueError as error:
        refusal = str(error)
        assert refusal.startswith((f"{path}, line ", f"{path} lists no tenants"))
    else:
        again = shell.write("again.txt", "first-1\n" + "".join(f'"{tenant}"\n' for tenant in tenants))
        assert set(read_tenants(again)) == {"first-1", *tenants}


@examples(1, shrink=False)
@given(st.randoms(use_true_random=True))
def test_whatever_config_is_accepted_can_be_judged(tmp_path, random):
    jobs = {odd_name(random): extreme_policy(random) for _ in range(4)}
    retention = random.choice(DURATIONS[-3:])
    note(as_toml(jobs))
    folder = Path(tempfile.mkdtemp(dir=tmp_path))
    (config := folder / "cronledger.toml").write_text(
        f"jobs = {as_toml(jobs)}\nstorage.retention = '{retention}'"
    )
    story = ("02:01 run_started run_id=a", "02:02 run_failed run_id=a", "03:00 run_succeeded tenant=acme")
    (log := folder / "app.log").write_text(json_lines(event(text, job) for job in jobs for text in story))
    with time_machine.travel(at("12:00")):
        for command in (["ship", str(log)], ["monitor"], ["status"], ["runs"]):
            done = CliRunner().invoke(main, ["-c", str(config), *command], catch_exceptions=False)
            assert done.exit_code == 0, (command, done.stderr)
