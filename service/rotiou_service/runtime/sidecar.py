"""Processes beside the workers, for requests that would hold the GIL too long: parsing does, and large reports.

A worker makes a pipe for each request and leaves one end at a door, where the first idle sidecar takes it. So when
either dies, only the request that it was running is lost.
"""

import os
import signal
import socket
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection

from rotiou import collector_paused
from rotiou_service.api.answering import answer
from rotiou_service.api.calls import Call
from rotiou_service.api.routes import ROUTES
from rotiou_service.api.writing import Reply, in_bounded_pieces
from rotiou_service.runtime.logs import logger
from rotiou_service.settings import Settings


class SidecarLost(Exception):
    """The process has died, or has run out of memory in the middle of a reply."""


def _answer_one(pipe: Connection, settings: Settings) -> None:
    path, accept, content_type = pipe.recv()
    call = Call(ROUTES[path], pipe.recv_bytes(), settings, accept, content_type)
    try:
        reply = answer(call)
    except Exception:
        logger.exception("A request failed")
        pipe.send(None)
        return
    pipe.send((reply.status, reply.media_type, reply.headers))
    for piece in in_bounded_pieces(reply.pieces):
        pipe.send_bytes(piece)
    pipe.send_bytes(b"")


class Door:
    """Made before the workers and the sidecars are forked."""

    def __init__(self) -> None:
        self._outside, self._inside = socket.socketpair(type=socket.SOCK_DGRAM)
        self._inside.settimeout(0.5)

    def serve(self, settings: Settings, orphaned: Callable[[], bool]) -> None:
        """A sidecar's life. The supervisor ends it, once the workers have finished their requests."""
        for number in signal.SIGTERM, signal.SIGINT:
            signal.signal(number, signal.SIG_IGN)
        # On a busy machine, small requests come first.
        os.nice(5)
        while not orphaned():
            with suppress(EOFError, OSError, MemoryError):
                (descriptor,) = socket.recv_fds(self._inside, 1, 1)[1]
                with Connection(descriptor) as pipe, collector_paused():
                    _answer_one(pipe, settings)

    def answer(self, call: Call) -> Reply:
        """For a worker's thread. Blocks, without the GIL."""
        try:
            pipe, far_end = Pipe()
            with pipe:
                with far_end:
                    socket.send_fds(self._outside, [b"."], [far_end.fileno()])
                pipe.send((call.route.path, call.accept, call.content_type))
                pipe.send_bytes(call.body)
                if (head := pipe.recv()) is None:
                    raise RuntimeError("The request failed in the sidecar, which has logged why")
                pieces = list(iter(pipe.recv_bytes, b""))
        except (EOFError, OSError) as error:
            raise SidecarLost from error
        length = sum(map(len, pieces))
        return Reply(head[0], head[1], pieces, length, length, head[2])
