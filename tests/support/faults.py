"""What the soak test does to its fleet."""

import random
import resource
import threading
import time
from contextlib import suppress

WORKERS, DAEMONS = ("billing", "index"), ("follower", "serve", "monitor-1", "monitor-2")


class Faults:
    """Each lasts until it has been felt. Unless `on_small_disk`, a size limit stands in for a full one."""

    def __init__(self, fleet, hooks, data, seed, *, on_small_disk):
        self.fleet, self.hooks, self.data, self.dice = fleet, hooks, data, random.Random(seed)
        self.on_small_disk = on_small_disk

    def all(self, rounds):
        faults = [self.kills, self.kill_in_mid_delivery, self.cut_off, self.full_disk, self.bad_channels]
        faults = [*faults, self.suspension, self.clock_ahead, self.clock_back] * rounds
        return self.dice.sample(faults, len(faults))

    def kills(self):
        for name in self.dice.sample(WORKERS + DAEMONS, len(WORKERS + DAEMONS)):
            self.fleet.kill(name)
            self.fleet.start(name)
            time.sleep(self.dice.uniform(0, 0.7))  # So that some die as they start, and others at work.

    def kill_in_mid_delivery(self):
        arrived, killed = threading.Event(), threading.Event()
        self.hooks.answers["/ops"] = lambda _: arrived.set() or (killed.wait(60) and (200,))
        self.skip_back_off()
        self.fleet.until(arrived.is_set)
        for name in DAEMONS[1:]:
            self.fleet.kill(name)
        self.hooks.answers.clear()
        killed.set()

    def cut_off(self):
        """The owner dies, and nobody can open the store again."""
        engine, away = self.data / "clickhouse", self.data / "away"
        with self.fleet.suspended(*DAEMONS):
            self.fleet.kill(self.owner())
            engine.rename(away)
            engine.symlink_to("nowhere/at/all")
        self.await_outage(lambda: None)
        with self.fleet.suspended(*DAEMONS):
            engine.unlink()
            away.rename(engine)

    def suspension(self):
        """Ctrl-Z on the owner, until another process has named it."""
        with self.fleet.suspended(owner := self.owner()):
            self.fleet.hear(f"process {self.fleet.processes[owner].pid}, which is suspended")

    def owner(self):
        pid = int((self.data / "lock").read_text())
        return next(name for name in DAEMONS if self.fleet.processes[name].pid == pid)

    def full_disk(self):
        self.await_outage(lambda: self.fill(True))
        self.fill(False)

    def await_outage(self, keep_up):
        def announced():
            return sum(alert["status"] == "unreachable" for alert in self.hooks.alerts())

        known = announced()
        self.fleet.until(lambda: keep_up() or announced() > known)
        # Further failures are what might be told as a second outage.
        said = len(self.fleet.said)
        self.fleet.until(
            lambda: keep_up() or sum("pass failed" in line for line in self.fleet.said[said:]) > 2
        )

    def fill(self, is_full):
        if not self.on_small_disk:
            limits = (1024 if is_full else resource.RLIM_INFINITY, resource.RLIM_INFINITY)
            for name in DAEMONS:
                with suppress(ProcessLookupError):
                    resource.prlimit(self.fleet.processes[name].pid, resource.RLIMIT_FSIZE, limits)
        elif is_full:
            with suppress(OSError), (self.data / "ballast").open("ab", buffering=0) as ballast:
                while ballast.write(bytes(2**20)):
                    pass
        else:
            (self.data / "ballast").unlink()

    def bad_channels(self):
        known = len(self.hooks.requests)
        self.hooks.answers |= {"/ops": (500,), "/backup": (429, {"Retry-After": "2"})}
        self.skip_back_off()
        self.fleet.until(lambda: len({request.path for request in self.hooks.requests[known:]}) == 2)
        self.hooks.answers.clear()

    def clock_ahead(self):
        self.fleet.step_clock(self.fleet.offset + self.dice.randint(20, 90))

    def clock_back(self):
        self.fleet.step_clock(self.fleet.offset - self.dice.randint(5, 40))

    def skip_back_off(self):
        self.fleet.step_clock(self.fleet.furthest_offset + 31)
