"""Reads a user's crontab, /etc/crontab or a file of /etc/cron.d."""

import re
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from cronledger.adoption import commands
from cronledger.adoption.draft import Draft, JobDraft
from cronledger.config import values
from cronledger.errors import UsageError
from cronledger.schedule import parse_cron

MOST_LINES = 100_000
_FIELD = r"(?:[*~]|\d{1,2}(?!\d))(?:[*~,/-]|\d{1,2}(?!\d))*"
#: A leading dash tells cronie not to log the line.
ENTRY = re.compile(rf"(?m)^[^\S\n]*-?(@[a-zA-Z]+|{_FIELD}[^\S\n]+{_FIELD}(?:[^\S\n]+\S+){{3}})[^\S\n]+(\S.*)")
_VARIABLE = re.compile(r"""(\w+)\s*=\s*["']?(.*?)["']?""")
_USUAL_USERS = ("root", "www-data", "nobody", "postgres", "apache", "nginx", "ubuntu", "ec2-user")
_TZ = "TZ bears only on the command."


@dataclass(frozen=True)
class _Entry:
    number: int
    schedule: str
    command: str
    zone: str
    sets_tz: bool


def read_crontab(text: str, source: str, path: Path, zone: str | None) -> Draft:
    draft, wrapped = Draft(), defaultdict(list)
    has_users = path.parent.name == "cron.d" or path.parts[-2:] == ("etc", "crontab")
    for entry in _entries(text, source, draft.notes):
        words = commands.words_of(entry.command)
        words = words[1:] if has_users or _begins_with_user(words) else words
        if wrapping := commands.wrapping(words):
            wrapped[wrapping.job].append((entry, wrapping))
        elif commands.program_name(words) == "cronledger":
            draft.notes.append(
                f"{source}, line {entry.number} was left out: it runs cronledger, but names no job."
            )
        else:
            _set_timing(_add_unwrapped(draft, entry, words, source), [entry], zone)
    for name, pairs in wrapped.items():
        lines = ", ".join(str(entry.number) for entry, _ in pairs)
        job = JobDraft(name, [f"{source}, line{'s' * (len(pairs) > 1)} {lines}"])
        _set_wrapped(job, pairs, zone)
        # The name that it logs under is not ours to change.
        namesake = draft.jobs.pop(name, None)
        draft.add(job)
        if namesake:
            draft.add(namesake)
    return draft


def _entries(text: str, source: str, notes: list[str]) -> list[_Entry]:
    if text.rstrip().count("\n") >= MOST_LINES:
        raise UsageError(f"{source} has more than the limit of {MOST_LINES:,} lines.")
    entries, variables = [], {}
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        if variable := _VARIABLE.fullmatch(line.strip()):
            variables[variable[1]] = variable[2]
        elif entry := ENTRY.match(line):
            # From an unescaped % on, the line is the command's input.
            command = re.split(r"(?<!\\)%", entry[2])[0]
            schedule = " ".join(entry[1].split())
            entries.append(_Entry(number, schedule, command, variables.get("CRON_TZ", ""), "TZ" in variables))
        else:
            notes.append(f"{source}, line {number} was left out: it is not five time fields and a command.")
    return entries


def _begins_with_user(words: list[str]) -> bool:
    if len(words) < 2 or not re.fullmatch(r"[a-z_][a-z0-9_-]*", words[0]):
        return False
    return words[0] in _USUAL_USERS or (
        commands.looks_like_program(words[1]) and not commands.looks_like_program(words[0])
    )


def _add_unwrapped(draft: Draft, entry: _Entry, words: list[str], source: str) -> JobDraft:
    slug = commands.pinged_slug(entry.command)
    name = slug or commands.program_name(words) or f"line-{entry.number}"
    job = draft.add(JobDraft(name, [f"{source}, line {entry.number}"]))
    if slug is None:
        job.todo.append("Unless it logs under this name, put `cronledger run NAME --` before its command.")
    elif slug:
        job.todo.append("It pings Healthchecks. Point that URL at `cronledger serve`, with its ping_key.")
    else:
        job.todo.append(
            "It pings Healthchecks. Point that URL at `cronledger serve`, and give its UUID, which is a"
            " secret and was not copied, as ping_uuid."
        )
    return job


def _set_wrapped(job: JobDraft, pairs: list[tuple[_Entry, commands.Wrapping]], zone: str | None) -> None:
    by_tenant = defaultdict(list)
    for entry, wrapping in pairs:
        by_tenant[wrapping.tenant].append(entry)
    timings = {tenant: JobDraft(job.name, []) for tenant in by_tenant}
    for tenant, entries in by_tenant.items():
        _set_timing(timings[tenant], entries, zone)
    shared = Counter(str(timing.settings) for timing in timings.values()).most_common(1)[0][0]
    usual = timings.get("") or next(item for item in timings.values() if str(item.settings) == shared)
    job.settings, job.remarks, job.todo = dict(usual.settings), usual.remarks, usual.todo
    named = {tenant: timing for tenant, timing in timings.items() if tenant and "$" not in tenant}
    if len(named) == len(timings) and "schedule" in job.settings:
        job.set(
            "tenants", sorted(tenant for tenant, timing in named.items() if "schedule" in timing.settings)
        )
    job.todo += [
        f"{tenant}: {item}" for tenant, timing in named.items() if timing is not usual for item in timing.todo
    ]
    overrides = {
        tenant: dict(sorted(timing.settings.items() - usual.settings.items()))
        for tenant, timing in named.items()
    }
    if any(overrides.values()):
        job.set("overrides", {tenant: settings for tenant, settings in overrides.items() if settings})
    if retries := max(wrapping.retries for _, wrapping in pairs):
        job.set("max_attempts", retries + 1, f"The first attempt, and --retries {retries}.")


def _set_timing(job: JobDraft, entries: list[_Entry], zone: str | None) -> None:
    timed = [entry for entry in entries if entry.schedule.lower() != "@reboot"]
    if not timed:
        job.remarks["schedule"] = "It runs @reboot, so no slot is expected. A run that fails still alerts."
        return
    for entry in timed:
        try:
            parse_cron(entry.schedule)
        except ValueError:
            # Not quoted: where a field is missing, the command has moved into its place.
            cause = "are chosen at random" if "~" in entry.schedule else "are not valid, or never come"
            job.todo.append(f"No schedule is set: the times on line {entry.number} {cause}.")
            return
    if len({entry.zone for entry in timed}) > 1:
        job.todo.append("No schedule is set: its lines have different values of CRON_TZ. Make each a job.")
        return
    job.set_schedules([entry.schedule for entry in timed])
    if timed[0].zone:
        job.set("timezone", timed[0].zone, "From CRON_TZ. cronie honours that, and Debian's cron does not.")
    else:
        remark = "" if zone else "That of the host that ran `init`. Cron goes by its own host's."
        job.set("timezone", zone or _host_zone(), f"{remark} {_TZ if timed[0].sets_tz else ''}".strip())


def _host_zone() -> str:
    with suppress(OSError, ValueError):
        return values.zone(str(Path("/etc/localtime").readlink()).rpartition("zoneinfo/")[2]).removeprefix(
            "Etc/"
        )
    with suppress(OSError, ValueError):
        return values.zone(Path("/etc/timezone").read_text(encoding="utf-8"))
    return "UTC"
