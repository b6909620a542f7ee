"""The soak test's senders, which know what has been acknowledged."""

import json
import random
import subprocess
import threading
from contextlib import suppress
from itertools import count
from uuid import UUID

import httpx

from cronledger import times

from support.serving import Client


class Sender:
    """Pushes lines, pings, and wraps commands. What is not acknowledged is not sent again."""

    def __init__(self, fleet, port, seed):
        #: Each pushed line, by its run id.
        self.lines = {}
        #: For each job, the status that each acknowledged run has to get, by its run id or tenant.
        self.acknowledged = {"pushed": {}, "pinged": {}, "wrapped": {}}
        self._fleet, self._url, self._stopping = fleet, f"http://127.0.0.1:{port}", threading.Event()
        self._threads = [
            threading.Thread(target=work, args=[random.Random(f"{seed} {work.__name__}")], daemon=True)
            for work in (self._send, self._wrap)
        ]
        for thread in self._threads:
            thread.start()

    def stop(self):
        self._stopping.set()
        for thread in self._threads:
            thread.join()

    def _send(self, dice):
        with Client(self._url) as client:
            while not self._stopping.wait(0.3):
                run, fails = str(UUID(int=dice.getrandbits(128))), dice.random() < 0.15
                end, time = "run_failed" if fails else "run_succeeded", times.iso(self._fleet.now())
                self.lines[run] = (
                    json.dumps({"time": time, "event": end, "job": "pushed", "run_id": run}) + "\n"
                )
                with suppress(httpx.TransportError):
                    if client.send_lines(self.lines[run]).status_code == 200:
                        self._note("pushed", run, fails)
                    if client.ping(f"pinged/{int(fails)}", rid=run).status_code == 200:
                        self._note("pinged", run, fails)

    def _wrap(self, dice):
        """Each run has a tenant of its own, since `run` makes the run id."""
        for number in count():
            if self._stopping.wait(2):
                return
            tenant, fails = f"tenant-{number}", dice.random() < 0.15
            command = ["run", "wrapped", "--tenant", tenant, "--", "false" if fails else "true"]
            process = self._fleet.shell.start(*command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
            # It exits as its command does, and warns of events that it could not keep.
            if not process.communicate()[1]:
                self._note("wrapped", tenant, fails)

    def _note(self, job, run, fails):
        self.acknowledged[job][run] = "failed" if fails else "healthy"
        self._fleet.said.append(f"sender: {job} {run} acknowledged at {times.iso(times.now())}\n")
