"""Reads CronJobs, as manifests or as `kubectl get cronjobs -o yaml` prints them."""

import re
from collections import Counter
from datetime import timedelta
from typing import Any

from cronledger.adoption import commands
from cronledger.adoption.draft import Draft, JobDraft
from cronledger.config import Job

USUAL_BACKOFF_LIMIT = 6
POD_START = timedelta(minutes=1)


def read_cronjobs(documents: list[Any], source: str, zone: str | None) -> Draft:
    cronjobs = [
        item
        for document in documents
        for item in _list(document) or _list(_at(document, "items")) or [document]
        if _text(item, "kind") == "CronJob" or _text(document, "kind") == "CronJobList"
    ]
    draft, names = Draft(), Counter(_text(item, "metadata", "name") for item in cronjobs)
    if not cronjobs:
        draft.notes.append(f"{source} has nothing of the kind CronJob, spelled so.")
    for item in cronjobs:
        name, namespace = _text(item, "metadata", "name"), _text(item, "metadata", "namespace")
        if not name:
            draft.notes.append(f"{source}: a CronJob with no metadata.name was left out.")
            continue
        wrapping = _wrapping(_at(item, "spec", "jobTemplate", "spec", "template", "spec"))
        unique = f"{namespace}-{name}" if namespace and names[name] > 1 else name
        origin = f"{source}, CronJob {f'{namespace}/' if namespace else ''}{name}"
        job = draft.add(JobDraft(wrapping.job if wrapping else unique, [origin]))
        if not wrapping:
            job.todo.append(
                "Unless it logs under this name, put `cronledger run NAME --` before its command."
            )
        _set_schedule(job, _at(item, "spec"), zone)
        _set_limits(job, _at(item, "spec"), wrapping.retries if wrapping else 0)
    return draft


def _set_schedule(job: JobDraft, spec: Any, zone: str | None) -> None:
    schedule = _text(spec, "schedule")
    if prefix := re.match(r"(?:CRON_)?TZ=(\S+)\s+", schedule):
        zone, schedule = prefix[1], schedule[prefix.end() :]
    if _text(spec, "suspend").lower() in ("true", "yes", "on"):
        job.remarks["schedule"] = f'It is suspended, so no slot is expected. Later: schedule = "{schedule}"'
    elif schedule.startswith("@every "):
        job.set("every", schedule.removeprefix("@every "))
    else:
        job.set("schedule", _as_debian_reads_it(schedule))
    if zone := _text(spec, "timeZone") or zone:
        job.set("timezone", zone)
    else:
        job.remarks["timezone"] = (
            "It has no timeZone, so it goes by the controller's, which is nearly always UTC."
        )


def _as_debian_reads_it(schedule: str) -> str:
    """To Kubernetes a stepped star restricts a day field, so that either day field will do."""
    fields = schedule.split()
    if len(fields) == 5 and not {fields[2], fields[4]} & {"*", "?", "*/1"}:
        fields[2], fields[4] = fields[2].replace("*/", "1-31/"), fields[4].replace("*/", "0-6/")
    return " ".join(fields)


def _set_limits(job: JobDraft, spec: Any, retries: int) -> None:
    template = _at(spec, "jobTemplate", "spec")
    start = timedelta(seconds=_number(spec, "startingDeadlineSeconds") or 0)
    if start + POD_START > Job().grace:
        job.set("grace", start + POD_START, "startingDeadlineSeconds, and a minute for the pod to start.")
    deadlines = (
        _number(template, "activeDeadlineSeconds"),
        _number(template, "template", "spec", "activeDeadlineSeconds"),
    )
    if seconds := min(filter(None, deadlines), default=0):
        job.set("timeout", timedelta(seconds=seconds), "activeDeadlineSeconds.")
    limit = _number(template, "backoffLimit")
    pods = (USUAL_BACKOFF_LIMIT if limit is None else limit) + 1
    remark = f"backoffLimit is {pods - 1}{' by default' if limit is None else ''}"
    if (attempts := pods * (retries + 1)) > 1:
        job.set(
            "max_attempts", min(attempts, 1000), remark + (f", with --retries {retries}." if retries else ".")
        )


def _wrapping(pod: Any) -> commands.Wrapping | None:
    for container in _list(_at(pod, "containers")):
        words = [
            word
            for key in ("command", "args")
            for word in _list(_at(container, key))
            if isinstance(word, str)
        ]
        if found := commands.wrapping(commands.spread(words)):
            return found
    return None


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        # `<<` merges in the keys of other mappings.
        merged = value.get("<<") if isinstance(value, dict) else None
        holders = (
            item for item in [value, *(_list(merged) or [merged])] if isinstance(item, dict) and key in item
        )
        value = next((holder[key] for holder in holders), None)
    return value


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _text(value: Any, *keys: str) -> str:
    found = _at(value, *keys)
    return str(found).strip() if isinstance(found, str | int) and found not in ("null", "~") else ""


def _number(value: Any, *keys: str) -> int | None:
    text = _text(value, *keys)
    return int(text) if re.fullmatch(r"[0-9]{1,10}", text) else None
