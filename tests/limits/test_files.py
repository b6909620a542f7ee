"""The config, and the files that `init` and `import` read."""

import json
import tomllib
import zipfile

import pytest

from support.capping import MIB

TENANTS = '[jobs.a]\ntenants_file = "tenants.txt"\n'
CRONJOB = "kind: CronJob\nmetadata: {name: a}\nspec: {schedule: '@daily'}\n"


def aliases(count):
    """`count` CronJobs of `count` containers of `count` arguments."""
    return (
        f"apiVersion: v1\nw: &w [{'a,' * count}]\nc: &c {{args: *w}}\nj: &j\n  kind: CronJob\n"
        f"  metadata: {{name: a}}\n  spec: {{jobTemplate: {{spec: {{template: {{spec: {{containers:"
        f" [{'*c,' * count}]}}}}}}}}}}\nitems: [{'*j,' * count}]\n"
    )


CONFIGS = {
    "120,000 jobs are more than the limit of 100,000": lambda: "".join(
        f"[jobs.{n}]\n" for n in range(120_000)
    ),
    "line 2: a key has more than the limit of 100 parts": lambda: "\na" + ".a" * 100_000 + " = 1",
    "its values are nested too deeply": lambda: "a = " + "[" * 100_000,
    "longer than the limit of 1,000 characters": lambda: f'[jobs.a]\nschedule = "{"1," * MIB}1 * * * *"',
    "jobs.a.grace: '99999999d' is longer than the limit of 100 years": lambda: "jobs.a.grace = '99999999d'",
    "jobs.a.since: '2200-06-01' is outside the years 1970 to 2199": lambda: "jobs.a.since = 2200-06-01",
    "is not an ISO 8601 time": lambda: f'jobs.a.since = "x{" " * MIB}x"',
    "from 1 to 1,000, not 1000000": lambda: "jobs.a.max_attempts = 1000000",
}


@pytest.mark.parametrize("cause", CONFIGS)
def test_a_config_past_a_limit_is_refused_in_one_line(small, cause):
    small.write("cronledger.toml", CONFIGS[cause]())
    refusal = small.refusal("apply")
    assert refusal.startswith("Error: cronledger.toml")
    assert cause in refusal
    assert len(refusal) < 250


def test_an_endless_file_is_refused(small):
    assert "/dev/zero is larger than the limit of 64 MiB" in small.refusal("-c", "/dev/zero", "apply")
    small.write("cronledger.toml", TENANTS.replace("tenants.txt", "/dev/zero"))
    assert "jobs.a.tenants_file: /dev/zero is larger than the limit" in small.refusal("apply")


def test_too_many_tenants_are_refused_in_one_file_or_over_many_jobs(small):
    small.write("cronledger.toml", TENANTS)
    small.write("tenants.txt", "acme\n" * 12_000_000)
    assert "tenants.txt has more than the limit of 5,000,000 lines" in small.refusal("apply")
    small.write("tenants.txt", "".join(f"{number}\n" for number in range(10_000)))
    small.write("cronledger.toml", "".join(TENANTS.replace(".a", f".{n}") for n in range(5000)))
    assert "jobs.500: with this one, the jobs list more than the limit of 5,000,000" in small.refusal("apply")


def test_a_config_at_the_limits_is_read(capped):
    capped.write("tenants.txt", "".join(f"{number}\n" for number in range(50)))
    config = (
        '[defaults]\ntenants_file = "tenants.txt"\ngrace = "36500d"\nsince = 2199-12-31\n'
        f'schedule = "{"1," * 495}11 * * * *"\n' + "".join(f"[jobs.{n}]\n" for n in range(100_000))
    )
    capped.write("cronledger.toml", config + "#" * (64 * MIB - len(config)))
    assert "Dry run" in capped("apply", "--dry-run", "--job", "99999").stderr


SOURCES = {
    "line 7: its aliases repeat more than the limit of 16 MiB": lambda: aliases(5000),
    "line 5: its values are nested too deeply: the limit is 100": lambda: f"{CRONJOB}a:\n{'- ' * 100_000}",
    "its values are nested too deeply": lambda: '{"checks": ' + "[" * MIB,
    "a number in it has thousands of digits": lambda: '{"checks": [' + "9" * MIB + "]}",
    "has more than the limit of 100,000 lines": lambda: "* * * * * backup\n" * 2_000_000,
    "is larger than the limit of 64 MiB": lambda: CRONJOB + "#" * 70 * MIB,
}


@pytest.mark.parametrize("cause", SOURCES)
def test_a_source_past_a_limit_is_refused_and_no_config_is_written(small, cause):
    small.write("source", SOURCES[cause]())
    refusal = small.refusal("init", "--from", "source")
    assert refusal.startswith("Error: source")
    assert cause in refusal
    assert not (small.folder / "cronledger.toml").exists()


AWKWARD = {
    "aliases": (lambda: aliases(40), 40),
    "depth": (lambda: f"{CRONJOB}a:\n{'- ' * 98}x", 1),
    "namesakes": (lambda: "* * * * * backup\n" * 3000, 3000),
    "spaces": (lambda: f"* * * * * backup\nA=b{' ' * MIB}c\n", 1),
    "words": (lambda: f"* * * * * backup x {'cronledger ' * 100_000}\n* * * * * {'nice ' * 100_000}", 2),
    "weekdays": (lambda: json.dumps({"checks": [{"schedule": "mon" * 60 + "!"}, {"timeout": 60}]}), 2),
}


@pytest.mark.parametrize("kind", AWKWARD)
def test_an_awkward_source_within_the_limits_gives_all_its_jobs(small, kind):
    text, jobs = AWKWARD[kind]
    small.write("source", text())
    assert len(tomllib.loads(small("init", "--dry-run", "--from", "source").stdout)["jobs"]) == jobs


@pytest.mark.parametrize(
    ("member", "cause"),
    [
        ("manifest.json", "its manifest is larger than the limit of 64 MiB"),
        ("events/000000.parquet", "it unpacks to more than the limit of 100 times"),
    ],
)
def test_a_zip_bomb_is_refused_before_a_store_is_made(small, member, cause):
    with zipfile.ZipFile(small.folder / "bomb.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open(member, "w") as file:
            for _ in range(260):
                file.write(bytes(MIB))
        if member != "manifest.json":
            archive.writestr("manifest.json", "{}")
    assert cause in small.refusal("import", "bomb.zip", code=3)
    assert not (small.folder / ".cronledger").exists()
