"""Processes beside the workers, for requests that would hold the GIL too long: parsing does, and large reports.

A worker makes a pipe for each request and leaves one end at a door, where the first idle sidecar takes it. So when
either dies, only the request that it was running is lost.
"""

import os
import pickle
import signal
import socket
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from io import BufferedRWPair
from typing import Any

from rotiou import collector_paused
from rotiou_service.api.answering import answer
from rotiou_service.api.calls import Call
from rotiou_service.api.routes import ROUTES
from rotiou_service.api.writing import Reply, in_bounded_pieces
from rotiou_service.runtime.logs import logger
from rotiou_service.settings import MIB, Settings

_BROKEN = EOFError, OSError, pickle.UnpicklingError


class SidecarLost(Exception):
    """The process has died, or has run out of memory in the middle of a reply."""


def _send(pipe: BufferedRWPair, message: Any) -> None:
    """Pickle moves large bytes with no copy on the way, as the pipes of `multiprocessing` do not."""
    pickle.dump(message, pipe)
    pipe.flush()


def _answer_one(pipe: BufferedRWPair, settings: Settings) -> None:
    path, body, accept, content_type = pickle.load(pipe)
    try:
        reply = answer(Call(ROUTES[path], body, settings, accept, content_type))
    except Exception:
        logger.exception("A request failed")
        _send(pipe, None)
        return
    _send(pipe, (reply.status, reply.media_type, reply.headers))
    for piece in in_bounded_pieces(reply.pieces):
        _send(pipe, bytes(piece))
    _send(pipe, None)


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
            with suppress(*_BROKEN, MemoryError):
                (descriptor,) = socket.recv_fds(self._inside, 1, 1)[1]
                with socket.socket(fileno=descriptor) as end, end.makefile("rwb") as pipe, collector_paused():
                    _answer_one(pipe, settings)

    def answer(self, call: Call) -> Reply:
        """For a worker's thread. Blocks, without the GIL."""
        try:
            end, far_end = socket.socketpair()
            with end, end.makefile("rwb") as pipe:
                with far_end:
                    for one in end, far_end:
                        # Each time that a buffer is full, the two processes must wake each other.
                        one.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 2 * MIB)
                    socket.send_fds(self._outside, [b"."], [far_end.fileno()])
                _send(pipe, (call.route.path, call.body, call.accept, call.content_type))
                if (head := pickle.load(pipe)) is None:
                    raise RuntimeError("The request failed in the sidecar, which has logged why")
                pieces = list(iter(partial(pickle.load, pipe), None))
        except _BROKEN as error:
            raise SidecarLost from error
        length = sum(map(len, pieces))
        return Reply(head[0], head[1], pieces, length, length, head[2])
