"""powerboxes has no build past Python 3.13, so it runs and times itself in a process of its own environment."""

import atexit
import os
import pickle
import subprocess
import sys
from functools import cache, partial
from pathlib import Path

from benchmarks.timing import seconds_of

ROOT = Path(__file__).parents[1]
PYTHON = ROOT / ".venv" / "peer" / "bin" / "python"


class PeerError(Exception):
    """The peer raised, or panicked."""


@cache
def _process():
    if not PYTHON.exists():
        raise SystemExit("The peer is not installed: run `make .venv/peer/installed`")
    process = subprocess.Popen([PYTHON, "-m", __name__], cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    atexit.register(process.communicate)
    return process


class Peer:
    """A call of a function of plain.py. Its arguments are sent once, and never while it is timed."""

    _held = None

    def __init__(self, function, *arguments):
        self._call, self.is_serial = (function, arguments), not function.startswith("parallel")

    def _ask(self, repeats):
        process = _process()
        os.sched_setaffinity(process.pid, os.sched_getaffinity(0))
        pickle.dump((None if Peer._held is self else self._call, repeats), process.stdin)
        process.stdin.flush()
        Peer._held = self
        answer, failure = pickle.load(process.stdout)
        if failure:
            raise PeerError(failure)
        return answer

    def __call__(self):
        return self._ask(None)

    def seconds(self, repeats):
        return self._ask(repeats)


def _serve():
    from benchmarks import plain

    while sys.stdin.buffer.peek(1):
        new, repeats = pickle.load(sys.stdin.buffer)
        if new:
            call = partial(getattr(plain, new[0]), *new[1])
        try:
            reply = call() if repeats is None else seconds_of(call, repeats), None
        # Rust's panics are no `Exception`.
        except BaseException as error:
            reply = None, repr(error)
        pickle.dump(reply, sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
