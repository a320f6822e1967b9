"""Loads everything that a request can need, so that none waits for a compile or an import."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing import Pipe

import orjson

import rotiou
from rotiou_service.api.answering import answer
from rotiou_service.api.calls import Call
from rotiou_service.api.routes import EXAMPLES, ROUTES
from rotiou_service.runtime.processes import exit_status, fork
from rotiou_service.settings import Settings

_MOST_COMPILERS = 4


def check_device(settings: Settings, fork: Callable[[Callable[[], None]], int]) -> str | None:
    """Why the device cannot be used, if it cannot. Asked in a child, because CUDA does not survive a fork."""
    if settings.device == "cpu":
        return None
    answers, asker = Pipe(duplex=False)

    def ask() -> None:
        try:
            rotiou.start_device(settings.device, warm=False)
            asker.send(None)
        except rotiou.DeviceError as error:
            asker.send(str(error))

    exit_status(fork(ask), wait=True)
    return answers.recv() if answers.poll() else "CUDA could not be started; the log says why"


def _compile_share(share: int, shares: int) -> None:
    for step in rotiou.warm_up_steps()[share::shares]:
        step()


def load_kernels() -> None:
    _compile_share(0, 1)
    for path, example in EXAMPLES.items():
        answer(Call(ROUTES[path], orjson.dumps(example), Settings()))


def warm_up(fork: Callable[[Callable[[], None]], int] = fork) -> None:
    """The same, but with an empty cache the cores share the compiling first."""
    shares, complete = min(rotiou.available_cores(), _MOST_COMPILERS), rotiou.warm_marker()
    if complete and not complete.exists():
        for pid in [fork(partial(_compile_share, share, shares)) for share in range(shares)]:
            exit_status(pid, wait=True)
    load_kernels()
    if complete:
        with suppress(OSError):
            complete.touch()
