"""What needs action, then each job, on one screen."""

from collections import Counter
from collections.abc import Callable
from datetime import datetime, timedelta

from cronledger.story.model import moment
from cronledger.story.overview import JobState, Overview
from cronledger.story.rows import Group
from cronledger.terminal.screen import Cell, Screen, Styled
from cronledger.text import plural
from cronledger.times import format_duration

#: Spells a cronledger command with these arguments, as the user would type it.
Spell = Callable[..., str]
_FEWEST_JOBS = 3


def draw_status(screen: Screen, overview: Overview, spell: Spell, height: int | None) -> None:
    """With a `height`, what does not fit is counted instead."""
    trouble, at = overview.trouble, overview.at
    known = overview.known_at and overview.known_at.replace(microsecond=0)
    evidence = f", on what had been ingested by {moment(known)}" if known else ""
    as_of = Styled(f" (as of {moment(at.replace(microsecond=0))}{evidence})", "faint")
    if trouble.rows:
        jobs = sum(bool(state.standing) for state in overview.jobs)
        verb = "needs" if trouble.rows == 1 else "need"
        screen.say(
            Styled(f"{plural(trouble.rows, 'run')} of {plural(jobs, 'job')} {verb} action", "bad"), as_of
        )
    else:
        screen.say(Styled("No run needs action", "healthy"), as_of)
    _draw_trouble(screen, overview, spell, height and height - min(len(overview.jobs), _FEWEST_JOBS) - 2)
    if overview.jobs:
        _fit(screen, height, len(overview.jobs), lambda count: _draw_jobs(screen, overview, count))


def _fit(screen: Screen, last_line: int | None, total: int, draw: Callable[[int], None]) -> None:
    """Draw as many of `total` rows as end by `last_line`. Only drawing shows how many lines a row takes."""
    before = len(screen.lines)
    for count in range(min(total, last_line or total), -1, -1):
        del screen.lines[before:]
        draw(count)
        if not last_line or len(screen.lines) <= last_line:
            return


def _draw_trouble(screen: Screen, overview: Overview, spell: Spell, last_line: int | None) -> None:
    """Groups in full while that leaves a line for each of the next few, and then a line each."""
    waiting = list(overview.trouble.shown)
    told = 0
    while waiting:
        before = len(screen.lines)
        _draw_group(screen, waiting[0], overview.at, spell)
        if last_line and told and len(screen.lines) + min(len(waiting), 8) > last_line:
            del screen.lines[before:]
            break
        told += waiting.pop(0).rows
    if untold := overview.trouble.rows - told:
        _fit(
            screen,
            last_line,
            len(waiting),
            lambda count: _list_groups(screen, waiting[:count], untold, spell),
        )


def _list_groups(screen: Screen, groups: list[Group], untold: int, spell: Spell) -> None:
    screen.say()
    rows: list[list[Cell]] = [
        [Styled(group.example.status.upper(), group.example.status), _title(group, 1)] for group in groups
    ]
    screen.table([], rows)
    if more := untold - sum(group.rows for group in groups):
        screen.say(f"and {more:,} more: ", Styled(spell("status", "--all"), "command"), wrap=False)


def _title(group: Group, tenants: int) -> Styled:
    return Styled(group.example.job + (f" / {group.who(tenants)}" if group.tenants else ""), "strong")


def _draw_group(screen: Screen, group: Group, at: datetime, spell: Spell) -> None:
    row = group.example
    screen.say()
    screen.say(Styled(row.status.upper(), row.status), "  ", _title(group, 3))
    whose = f"{row.tenant}, " if row.tenant and group.tenant_count > 1 else ""
    message = row.error_message[:120] + ("..." if row.error_message[120:] else "")
    error = f" ({message})" if message and row.reason in ("attempts", "no_retry") else ""
    screen.say("  ", f"{whose}{_when(row.slot, at)}: {row.summary}{error}")
    screen.command(spell("timeline", *row.timeline_arguments), "  ")


def _draw_jobs(screen: Screen, overview: Overview, count: int) -> None:
    shown, hidden, at = overview.jobs[:count], overview.jobs[count:], overview.at
    screen.say()
    before = len(screen.lines)
    # Beside long names, the slots' ages give way if that keeps each job on one line.
    for spell_slot in (_when, _clock) if shown else ():
        del screen.lines[before:]
        rows: list[list[Cell]] = [
            [job.job, spell_slot(job.last.slot, at) if job.last else "-", _state(job), _upcoming(job, at)]
            for job in shown
        ]
        screen.table(["JOB", "LAST SLOT (UTC)", "STATUS", "NEXT"], rows)
        if len(screen.lines) == before + 1 + count:
            break
    if hidden:
        counts = Counter(state.last.status if state.last else "not run yet" for state in hidden)
        parts = ", ".join(f"{jobs:,} {status}" for status, jobs in counts.items())
        screen.say(Styled(f"and {plural(len(hidden), 'more job')} (--all): {parts}", "faint"))


def _upcoming(state: JobState, at: datetime) -> str:
    if state.next_slot:
        return f"in {_roughly(state.next_slot - at)}"
    return f"every {format_duration(state.every)}" if state.every else "on demand"


def _state(state: JobState) -> Styled:
    if state.last is None:
        return Styled("no run on record", "faint")
    if state.standing and not state.last.needs_action:
        return Styled(f"{state.last.status}, {state.standing:,} bad", "bad")
    return Styled(f"{state.last.status} {state.share}".strip(), state.last.status)


def _when(slot: datetime, at: datetime) -> str:
    return _clock(slot, at) + (f" ({_roughly(at - slot)} ago)" if slot <= at else "")


def _clock(slot: datetime, at: datetime) -> str:
    day = (
        "" if slot.date() == at.date() else f"{slot:%b %d} " if slot.year == at.year else f"{slot:%Y-%m-%d} "
    )
    return f"{day}{slot:%H:%M}"


def _roughly(length: timedelta) -> str:
    for name, unit in (("d", 86_400), ("h", 3600), ("m", 60)):
        if length.total_seconds() >= 2 * unit:
            return f"{length.total_seconds() // unit:.0f}{name}"
    return f"{length.seconds}s"
