"""Reads the answer to Healthchecks' `GET /api/v3/checks/`."""

import re
from datetime import timedelta
from typing import Any
from unicodedata import normalize

from cronledger.adoption.draft import Draft, JobDraft
from cronledger.adoption.oncalendar import as_cron

_NO_UUID = "The export has no UUID for it, as with a read-only API key. Add ping_uuid if it pings by one."


def read_checks(document: Any, source: str) -> Draft:
    checks = document.get("checks", [document]) if isinstance(document, dict) else document
    draft = Draft()
    for number, check in enumerate(checks if isinstance(checks, list) else [], 1):
        if not isinstance(check, dict):
            draft.notes.append(f"{source}: check {number} is not an object, and was left out.")
            continue
        title = normalize("NFC", _text(check, "name"))
        name = _text(check, "slug") or re.sub(r"\W+", "-", title.lower()).strip("-") or f"check-{number}"
        job = draft.add(JobDraft(name, [f"{source}, check {number}" + (f", {title!r}" if title else "")]))
        _set_timing(job, check)
        if _text(check, "status") == "paused":
            later = [
                f'{key} = "{job.settings.pop(key)}"' for key in ("schedule", "every") if key in job.settings
            ]
            job.remarks = {"schedule": f"It is paused, so no slot is expected. Later: {', '.join(later)}"}
        if grace := _seconds(check, "grace"):
            job.set("grace", grace)
            job.set("timeout", grace, "Healthchecks allows the same grace time from a start to its success.")
        else:
            job.todo.append("No grace is set: the check's is not a number of seconds.")
        # Older versions give only the URL.
        if uuid := _text(check, "uuid") or _text(check, "ping_url").rstrip("/").rpartition("/")[2].strip():
            job.set("ping_uuid", uuid.lower())
        else:
            job.todo.append(_NO_UUID)
    return draft


def _set_timing(job: JobDraft, check: dict[str, Any]) -> None:
    schedule, zone = _text(check, "schedule"), _text(check, "tz") or "UTC"
    if not schedule:
        if period := _seconds(check, "timeout"):
            job.set("every", period)
        else:
            job.todo.append("No schedule is set: the check has neither a schedule nor a timeout.")
        return
    # The export does not say which kind it is. No OnCalendar expression has five fields on a line.
    if len(schedule.split()) in (5, 6) and "\n" not in schedule:
        # To Healthchecks a step from a weekday runs on to Sunday, as 7. Here the week ends on Saturday.
        job.set("schedule", re.sub(r"(?<=[\s,])(\w+)(?=/\S{0,99}$)", r"\1-7", schedule))
    else:
        try:
            expressions, zones = zip(
                *(as_cron(line) for line in schedule.splitlines() if line.strip()), strict=True
            )
            if len({own or zone for own in zones}) > 1:
                raise ValueError("its lines are in different zones.")
        except ValueError as error:
            job.todo.append(f"No schedule is set: {error}")
            return
        zone = zones[0] or zone
        job.set_schedules(list(expressions))
        job.remarks["schedule"] = f"OnCalendar: {'; '.join(schedule.splitlines())}"
    job.set("timezone", zone)


def _text(check: dict[str, Any], key: str) -> str:
    value = check.get(key)
    return str(value).strip() if isinstance(value, str | int) else ""


def _seconds(check: dict[str, Any], key: str) -> timedelta | None:
    found = re.fullmatch(r"([0-9]{1,10})(?:\.0+)?", str(check.get(key)).strip())
    return timedelta(seconds=int(found[1])) if found else None
