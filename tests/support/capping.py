"""Runs the installed program under caps on its memory and its CPU time."""

import gzip
import subprocess

from support import CRONLEDGER, Shell

MIB = 1 << 20
#: The engine's own need, mostly for its threads' stacks, is about half of this on two cores.
WITH_ENGINE = 1280
CPU_SECONDS = 30


class CappedShell(Shell):
    """The cap is on writable memory. One on address space would count what the engine merely reserves."""

    def __init__(self, folder, mebibytes, seconds=CPU_SECONDS):
        super().__init__(folder)
        self.caps = ["sh", "-c", f'ulimit -d {mebibytes << 10} && ulimit -t {seconds} && exec "$@"', "sh"]

    def start(self, *arguments, **options):
        command = [*self.caps, CRONLEDGER, *map(str, arguments)]
        return subprocess.Popen(command, cwd=self.folder, env=self.env, **options)

    def __call__(self, *arguments, code=0, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE):
        with self.start(*arguments, stdin=stdin, stdout=stdout, stderr=subprocess.PIPE, text=True) as process:
            output, errors = process.communicate()
        assert "Traceback (most recent" not in errors, errors
        assert process.returncode == code, errors
        return subprocess.CompletedProcess(arguments, code, output, errors)

    def refusal(self, *arguments, code=2, **options):
        return self(*arguments, code=code, **options).stderr


def gzip_bomb(mebibytes, before=b"", after=b""):
    """One line of that length, between other bytes."""
    return gzip.compress(before) + gzip.compress(b"x" * MIB) * mebibytes + gzip.compress(after)
