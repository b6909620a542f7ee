"""When a monitor's passes come, and the requests to hurry or stop."""

from dataclasses import dataclass, field
from datetime import timedelta
from threading import Event

from cronledger.errors import UsageError


@dataclass
class Pace:
    #: Zero for a single pass.
    every: timedelta = timedelta(0)
    woken: Event = field(default_factory=Event)
    stopping: Event = field(default_factory=Event)


def check_interval(every: timedelta) -> None:
    if not timedelta(0) < every <= timedelta(days=1):
        raise UsageError("--every must be longer than zero, and at most 1d.")
