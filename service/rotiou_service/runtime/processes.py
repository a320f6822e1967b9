"""Child processes. Most are forked once the kernels are loaded, so they start at once and share that memory."""

import os
import signal
import time
from collections.abc import Callable, Iterable

from rotiou_service.runtime.logs import logger

STOP_SIGNALS = signal.SIGTERM, signal.SIGINT
# Those that have not been waited for.
children: set[int] = set()


def fork(main: Callable[[], int | None]) -> int:
    """Run `main` in a child, which exits with its result. Returns the child's id."""
    # A signal must not find a child that is not yet listed, nor run the parent's handler in the child.
    signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    try:
        if pid := os.fork():
            children.add(pid)
            return pid
        children.clear()
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
    finally:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
    status = 1
    try:
        status = main() or 0
    except Exception:
        logger.exception("A process failed")
    finally:
        os._exit(status)


def exit_status(pid: int, wait: bool = False) -> int | None:
    """None while the child runs. Negative if a signal ended it."""
    ended, status = os.waitpid(pid, 0 if wait else os.WNOHANG)
    if not ended:
        return None
    children.discard(pid)
    return os.waitstatus_to_exitcode(status)


def end(pids: Iterable[int], seconds: float = 0) -> None:
    """Ask children to stop, and kill those that have not after some seconds."""
    running, deadline = set(pids), time.monotonic() + seconds
    for pid in running:
        os.kill(pid, signal.SIGTERM)
    while running and time.monotonic() < deadline:
        time.sleep(0.01)
        running = {pid for pid in running if exit_status(pid) is None}
    for pid in running:
        os.kill(pid, signal.SIGKILL)
        exit_status(pid, wait=True)
