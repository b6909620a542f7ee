"""Groups a notice's alerts by job, worst first, for templates."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from shlex import join
from typing import Any

from cronledger.channels.notice import Alert, Notice, subject_name
from cronledger.text import plural
from cronledger.times import iso

_WORST_FIRST = ("unreachable", "undeliverable", "silent", "broken", "failed", "timed_out", "missed")
_PREFIXES = {"repeated": "still in trouble: ", "escalated": "escalated: "}
MOST_EXAMPLES = 3
MOST_NAMED = 5


@dataclass(frozen=True)
class Group:
    """One job's trouble, or its recovery."""

    #: The job, or a subject such as `shipper:web-1`.
    about: str
    headline: str
    #: Up to three alerts that differ, each with the keys of a webhook's and `command`.
    examples: list[dict[str, Any]]
    #: How many alerts are not among the examples, and the tenants of the first few.
    more: int
    more_tenants: list[str]
    #: The job, named in `after`, that is in trouble too; and whether that is told in this message.
    upstream_job: str
    upstream: str
    is_nested: bool = False


def payload(alert: Alert, dashboard_url: str | None) -> dict[str, Any]:
    """An alert as a webhook gets it."""
    own = {"key": alert.key, "incident": alert.incident, "kind": alert.kind}
    return (
        own
        | alert.row
        | {
            "state": alert.state,
            "subject": alert.subject or None,
            "first_slot": iso(alert.first_slot) if alert.bad_slots else None,
            "bad_slots": alert.bad_slots,
            "upstream": alert.upstream or None,
            "upstream_job": alert.upstream_job or None,
            "sql_version": alert.sql_version or None,
            "link": dashboard_url and f"{dashboard_url.rstrip('/')}/incidents/{alert.incident}",
        }
    )


def worst_first(alerts: list[Alert]) -> list[list[tuple[Alert, dict[str, Any]]]]:
    """The alerts of each job with their rows. A job follows the upstream job that it is told under."""
    grouped = defaultdict(list)
    for alert in alerts:
        grouped[alert.about, alert.is_trouble].append((alert, alert.row))
    for members in grouped.values():
        members.sort(key=lambda member: (_rank(*member), member[0].tenant, member[0].key))

    def place(key: tuple[str, bool]) -> tuple[Any, ...]:
        members = grouped[key]
        family = [
            key,
            *(other for other in [(members[0][0].upstream_job, True)] if key[1] and other in grouped),
        ]
        root = grouped[family[-1]]
        return _rank(*root[0]), -len(root), family[-1], len(family), _rank(*members[0]), key

    return [grouped[key] for key in sorted(grouped, key=place)]


def groups(notice: Notice) -> list[Group]:
    in_trouble = {alert.about for alert in notice.alerts if alert.is_trouble}
    found = (_group(members, notice.dashboard_url) for members in worst_first(notice.alerts))
    return [replace(group, is_nested=group.upstream_job in in_trouble) for group in found]


def title(notice: Notice, found: list[Group]) -> str:
    if len(found) == 1:
        return found[0].headline
    parts = []
    for is_trouble, words in ((True, "in trouble"), (False, "recovered")):
        alerts = [alert for alert in notice.alerts if alert.is_trouble == is_trouble]
        jobs = {alert.job for alert in alerts if alert.job}
        names = sorted({subject_name(alert.subject) for alert in alerts if not alert.job})
        names += [plural(len(jobs), "job")] if jobs else []
        count = len({alert.incident for alert in alerts})
        if names:
            parts.append(
                f"{' and '.join(names)} {words}"
                + (f" ({count:,} incidents)" if count > len(jobs) > 0 else "")
            )
    return ", ".join(parts)


def _rank(alert: Alert, row: dict[str, Any]) -> tuple[bool, bool, int]:
    status = row["status"]
    severity = _WORST_FIRST.index(status) if status in _WORST_FIRST else len(_WORST_FIRST)
    return not alert.is_trouble, alert.state != "open", severity


def _group(members: list[tuple[Alert, dict[str, Any]]], dashboard_url: str | None) -> Group:
    # An incident may be opened and escalated at once.
    members = list({alert.incident: (alert, row) for alert, row in members}.values())
    first = members[0][0]
    differing: dict[object, Alert] = {}
    for alert, row in members:
        differing.setdefault((row["status"], row["reason"], row["error_code"], row["last_stage"]), alert)
    shown = [alert for alert, _ in members] if len(members) <= MOST_EXAMPLES else list(differing.values())
    shown = shown[:MOST_EXAMPLES]
    rest = [alert.tenant for alert, _ in members if alert not in shown]
    examples = [payload(alert, dashboard_url) | {"command": _command(alert)} for alert in shown]
    upstream = (first.upstream_job, first.upstream) if first.is_trouble else ("", "")
    return Group(
        first.about, _headline(members), examples, len(rest), list(filter(None, rest))[:MOST_NAMED], *upstream
    )


def _headline(members: list[tuple[Alert, dict[str, Any]]]) -> str:
    first = members[0][0]
    counts = Counter(_outcome(alert, row) for alert, row in members)
    name = first.job or subject_name(first.subject)
    if len(members) == 1:
        text = f"{name}{f' ({first.tenant})' if first.tenant else ''} {next(iter(counts))}"
    else:
        text = f"{name} " + ", ".join(
            f"{outcome} for {plural(count, 'tenant')}" for outcome, count in counts.items()
        )
    return _PREFIXES.get(first.kind, "") + text


def _outcome(alert: Alert, row: dict[str, Any]) -> str:
    if not alert.is_trouble:
        return "recovered"
    if row["status"] == "healthy":
        return "was late, then succeeded" if "late" in row["flags"] else "failed, then succeeded"
    words = {"missed": "missed a run", "silent": "is silent", "unreachable": "cannot be reached"}
    outcome: str = (words | {"undeliverable": "cannot deliver", "broken": "cannot run"}).get(
        row["status"]
    ) or row["status"].replace("_", " ")
    return outcome if alert.state == "open" else f"{outcome} and has recovered since"


def _command(alert: Alert) -> str | None:
    """The one that shows the whole story."""
    if alert.subject:
        return None
    row = alert.row
    run = row["run_id"] or ""
    where = [run] if run.isprintable() and run[:1] not in ("", "-") else ["--slot", row["slot"]]
    scope = ["--job", alert.job, *(["--tenant", alert.tenant] if alert.tenant else [])]
    return join(["cronledger", "timeline", *where, *scope])
