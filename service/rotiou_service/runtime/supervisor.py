"""The first process. It loads the kernels once, forks the others, replaces any that ends, and stops them in time."""

import gc
import mmap
import os
import signal
import socket
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np

import rotiou
from rotiou_service.runtime import processes
from rotiou_service.runtime.logs import logger
from rotiou_service.runtime.metrics import Board
from rotiou_service.runtime.sidecar import Door
from rotiou_service.runtime.warming import check_device, warm_up
from rotiou_service.runtime.worker import run_stand_in, run_worker
from rotiou_service.settings import MIB, Settings

START_FAILED = 3
_MOST_DEFAULT_WORKERS = 8
_TICK = 0.02


def _tune_process() -> None:
    # What is loaded by now lives for ever, and a collection that walked it would stall requests.
    gc.freeze()
    # By default the requests in flight alone are enough to start a collection, which finds nothing.
    gc.set_threshold(10_000)
    # The event loop waits this long for the GIL each time that a thread is busy in Python.
    sys.setswitchinterval(0.001)
    # glibc hands freed memory back, to be faulted in again by the next request, unless it has once seen a larger
    # block freed. This one is never touched, and saves 7% of a 1000 x 1000 matrix.
    np.empty(16 * MIB, np.uint8)


def _exit_at_once(*_: object) -> None:
    for pid in processes.children:
        with suppress(OSError):
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
    os._exit(0)


class Supervisor:
    """Places below `count` are the workers', and as many again the sidecars'."""

    def __init__(self, settings: Settings, listeners: list[socket.socket]) -> None:
        by_default = min(rotiou.available_cores(), _MOST_DEFAULT_WORKERS) if settings.device == "cpu" else 1
        self._settings, self._listeners, self._count = settings, listeners, settings.workers or by_default
        self._board, self._door, self._pid = Board(self._count), Door(), os.getpid()
        self._places: dict[int, int] = {}
        self._stand_in: int | None = None
        self._stopping = False
        # Shared with the children: who has started its device, and whether the stand-in has made way.
        self._ready, self._open = mmap.mmap(-1, 2 * self._count), mmap.mmap(-1, 1)

    def _orphaned(self) -> bool:
        return os.getppid() != self._pid

    def _close_ports(self) -> None:
        for listener in self._listeners:
            listener.close()

    def _fork_without_port(self, main: Callable[[], int | None]) -> int:
        def child() -> int | None:
            self._close_ports()
            return main()

        return processes.fork(child)

    def _wait(self) -> None:
        """Until the stand-in has made way."""
        while not self._open[0] and not self._orphaned():
            time.sleep(_TICK / 4)

    def _fill(self, place: int) -> int:
        """The life of a worker or a sidecar."""
        try:
            device_name = rotiou.start_device(self._settings.device)
        except rotiou.DeviceError as error:
            logger.error(f"A worker could not start: {error}")
            return START_FAILED
        self._ready[place] = True
        if place >= self._count:
            self._door.serve(self._settings, self._orphaned)
            return 0
        run_worker(
            self._settings, self._listeners, self._board, place, self._door, device_name, self._orphaned, self._wait
        )
        return 0

    def _start(self, place: int) -> None:
        self._ready[place] = False
        fork = processes.fork if place < self._count else self._fork_without_port
        self._places[place] = fork(partial(self._fill, place))

    def _start_stand_in(self) -> None:
        self._open[0] = False
        self._stand_in = processes.fork(partial(run_stand_in, self._settings, self._listeners, self._orphaned))

    def _keep_answering(self) -> None:
        if self._stand_in and all(self._ready[:]):
            processes.end([self._stand_in], 2)
            self._stand_in, self._open[0] = None, True
        # A new worker is ready at once on the CPU, but has to load its kernels on a GPU.
        elif not self._stand_in and self._settings.device != "cpu" and not any(self._ready[: self._count]):
            self._start_stand_in()

    def _replace_the_ended(self) -> bool:
        """False if one failed by itself before it was ready, as its replacement would."""
        for place, pid in list(self._places.items()):
            if (status := processes.exit_status(pid)) is None:
                continue
            del self._places[place]
            if status > 0 and not self._ready[place]:
                return False
            if not self._stopping:
                role = "worker" if place < self._count else "sidecar"
                logger.warning(f"A {role} ended with status {status}, and is being replaced")
                self._start(place)
        return True

    def _ask_to_stop(self, *_: object) -> None:
        self._stopping = True

    def run(self) -> int:
        """Returns the exit status."""
        # Until there are workers there is nothing to finish.
        for number in processes.STOP_SIGNALS:
            signal.signal(number, _exit_at_once)
        try:
            return self._run()
        finally:
            self._close_ports()
            workers = [pid for place, pid in self._places.items() if place < self._count]
            processes.end(workers, self._settings.shutdown_timeout + 1)
            processes.end(processes.children)

    def _run(self) -> int:
        settings = self._settings
        self._start_stand_in()
        if problem := check_device(settings, self._fork_without_port):
            print(f"rotiou: ROTIOU_DEVICE: {problem}", file=sys.stderr)
            return START_FAILED
        rotiou.set_threads(settings.threads)
        logger.info("Loading the kernels. The first start on a machine compiles them, which takes about a minute.")
        warm_up(self._fork_without_port)
        _tune_process()
        for number in processes.STOP_SIGNALS:
            signal.signal(number, self._ask_to_stop)
        for place in range(2 * self._count):
            self._start(place)
        logger.info(f"Serving on http://{settings.host}:{settings.port} with {self._count} worker(s)")
        while not self._stopping:
            if not self._replace_the_ended():
                return START_FAILED
            self._keep_answering()
            time.sleep(_TICK)
        return 0
