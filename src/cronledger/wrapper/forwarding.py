"""Sends a spool on to a server."""

import subprocess
import sys
import time
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from cronledger.locks import try_lock
from cronledger.sender import RetryLater, Sender
from cronledger.spool import SOURCE, Spool

LONGEST_PAUSE_SECONDS = 30
BACKGROUND_PATIENCE = "12h"


def forward(spool: Spool, sender: Sender, patience: timedelta) -> None:
    """Empty the spool, trying again while the server is down, for as long as `patience`."""
    deadline, pause = time.monotonic() + patience.total_seconds(), 0.25
    while True:
        try:
            return spool.empty_into(lambda lines: sender.send(lines, SOURCE))
        except RetryLater as error:
            if (left := deadline - time.monotonic()) <= 0:
                raise
            pause = min(pause * 2, LONGEST_PAUSE_SECONDS)
            time.sleep(min(max(pause, error.retry_after), left))


def forward_in_background(spool: Spool, url: str, config_path: Path | None) -> None:
    """Leave one `flush` behind for this server. The job's next run may be a month away."""
    config = ["-c", str(config_path)] if config_path else []
    flush = ["flush", "--to", url, "--wait", BACKGROUND_PATIENCE]
    with suppress(OSError), spool.folder.with_suffix(".lock").open("a") as lock:
        if not try_lock(lock.fileno()):
            return
        subprocess.Popen(
            [sys.executable, "-P", "-m", "cronledger", *config, *flush],
            stdin=lock,  # which it thereby holds until it exits
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
