"""A second process beside each worker, for requests that would hold the GIL too long: parsing does, and reports."""

import os
import signal
import socket
from collections.abc import Callable
from multiprocessing import Pipe
from multiprocessing.connection import Connection

from rotiou_service.api.answering import Call, answer
from rotiou_service.api.writing import Reply, in_bounded_pieces
from rotiou_service.collector import collector_paused
from rotiou_service.runtime.logs import logger
from rotiou_service.runtime.processes import fork
from rotiou_service.settings import Settings


class SidecarLost(Exception):
    """The process has died, most likely for want of memory."""


def _answer_one(pipe: Connection, settings: Settings) -> None:
    path, accept, content_type = pipe.recv()
    call = Call(path, pipe.recv_bytes(), accept, content_type)
    try:
        with collector_paused():
            reply = answer(call, settings)
    except Exception:
        logger.exception("A request failed")
        pipe.send(None)
        return
    pipe.send((reply.status, reply.media_type, reply.headers))
    for piece in in_bounded_pieces(reply.pieces):
        pipe.send_bytes(piece)
    pipe.send_bytes(b"")


class Sidecar:
    def __init__(self, settings: Settings, listener: socket.socket, start_device: Callable[[], object]) -> None:
        """Forks, so it must come before any thread and before CUDA is started."""
        self._pipe, far_end = Pipe()

        def serve() -> int:
            listener.close()
            self._pipe.close()
            # It finishes its request when the service is stopped, and ends when its worker does.
            for number in signal.SIGTERM, signal.SIGINT:
                signal.signal(number, signal.SIG_IGN)
            # On a busy machine, small requests come first.
            os.nice(5)
            start_device()
            far_end.send(True)
            try:
                while True:
                    _answer_one(far_end, settings)
            except (EOFError, OSError):
                return 0

        self._pid, self._ended = fork(serve), False
        far_end.close()

    def wait_until_ready(self) -> None:
        self._pipe.recv()

    def is_alive(self) -> bool:
        self._ended = self._ended or os.waitpid(self._pid, os.WNOHANG)[0] != 0
        return not self._ended

    def answer(self, call: Call) -> Reply:
        """Blocks, without the GIL. One thread at a time."""
        try:
            self._pipe.send((call.path, call.accept, call.content_type))
            self._pipe.send_bytes(call.body)
            if (head := self._pipe.recv()) is None:
                raise RuntimeError("The request failed in the sidecar, which has logged why")
            pieces = list(iter(self._pipe.recv_bytes, b""))
        except (EOFError, OSError) as error:
            raise SidecarLost from error
        length = sum(map(len, pieces))
        return Reply(head[0], head[1], pieces, length, length, head[2])

    def stop(self) -> None:
        if self.is_alive():
            os.kill(self._pid, signal.SIGKILL)
            os.waitpid(self._pid, 0)
