"""`rotiou serve`: loads the kernels once, forks the workers, replaces any that ends, and stops them in time."""

import gc
import os
import signal
import socket
import sys
import time
from functools import partial
from types import FrameType

from rotiou_service.runtime.logs import configure_logging, logger
from rotiou_service.runtime.processes import fork
from rotiou_service.settings import Settings, SettingsError, read_settings

_MOST_DEFAULT_WORKERS = 8
_BAD_SETTINGS = 2
_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)


def _listen(settings: Settings) -> socket.socket:
    family, _, _, _, address = socket.getaddrinfo(settings.host, settings.port, type=socket.SOCK_STREAM)[0]
    return socket.create_server(address, family=family, backlog=2048)


def _stop(pids: set[int], seconds: float) -> None:
    for pid in pids:
        os.kill(pid, signal.SIGTERM)
    deadline = time.monotonic() + seconds
    while pids := {pid for pid in pids if not os.waitpid(pid, os.WNOHANG)[0]}:
        if time.monotonic() > deadline:
            for pid in pids:
                os.kill(pid, signal.SIGKILL)
        time.sleep(0.01)


def _supervise(settings: Settings, listener: socket.socket) -> int:
    # Imported here, so that a wrong setting is reported at once.
    import rotiou
    from rotiou.runtime.threads import available_cores
    from rotiou_service.runtime.metrics import Board
    from rotiou_service.runtime.warming import check_device, warm_up
    from rotiou_service.runtime.worker import START_FAILED, run_stand_in, run_worker

    if problem := check_device(settings):
        print(f"rotiou: ROTIOU_DEVICE: {problem}", file=sys.stderr)
        return START_FAILED
    count = settings.workers or (min(available_cores(), _MOST_DEFAULT_WORKERS) if settings.device == "cpu" else 1)
    board, stopping, supervisor = Board(count), False, os.getpid()

    def told_or_orphaned() -> bool:
        """For a child. Until uvicorn takes over its signals, they reach its own copy of `ask_to_stop`."""
        return stopping or os.getppid() != supervisor

    rotiou.set_threads(settings.threads)
    stand_in = fork(partial(run_stand_in, settings, listener, board, told_or_orphaned))
    logger.info("Loading the kernels. The first start on a machine compiles them, which takes about half a minute.")
    warm_up()
    _stop({stand_in}, 2)
    # What is loaded by now lives for ever, and a collection that walked it would stall requests.
    gc.freeze()

    def ask_to_stop(number: int, frame: FrameType | None) -> None:
        nonlocal stopping
        stopping = True

    for number in _STOP_SIGNALS:
        signal.signal(number, ask_to_stop)
    worker = partial(run_worker, settings, listener, board, told_or_orphaned)
    slots, status = {fork(partial(worker, slot)): slot for slot in range(count)}, 0
    logger.info(f"Serving on http://{settings.host}:{settings.port} with {count} worker(s)")
    while not stopping:
        time.sleep(0.05)
        pid, ending = os.waitpid(-1, os.WNOHANG)
        if (slot := slots.pop(pid, None)) is None:
            continue
        # A worker that was killed, or that lost its sidecar, is replaced. One that failed by itself would fail again.
        if os.waitstatus_to_exitcode(ending) > 0:
            status, stopping = START_FAILED, True
        elif not stopping:
            logger.warning(f"A worker ended with status {os.waitstatus_to_exitcode(ending)}, and is being replaced")
            slots[fork(partial(worker, slot))] = slot
    listener.close()
    _stop(set(slots), settings.shutdown_timeout + 1)
    return status


def serve(host: str | None = None, port: int | None = None) -> int:
    """Returns the exit status."""
    try:
        settings = read_settings(host=host, port=port)
        listener = _listen(settings)
    except SettingsError as error:
        print(f"rotiou: {error}", file=sys.stderr)
        return _BAD_SETTINGS
    except OSError as error:
        print(f"rotiou: cannot listen on {settings.host}:{settings.port}: {error.strerror}", file=sys.stderr)
        return _BAD_SETTINGS
    # Nothing here multiplies matrices, and this process must have no threads when it forks.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    # The service names the device in each call.
    os.environ.pop("ROTIOU_DEVICE", None)
    configure_logging()
    # Until there are workers there is nothing to finish. A container's first process has no default action.
    for number in _STOP_SIGNALS:
        signal.signal(number, lambda *_: os._exit(0))
    with listener:
        return _supervise(settings, listener)
