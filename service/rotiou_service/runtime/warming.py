"""Loads everything that a request can need, so that none waits for a compile or an import."""

import os
from functools import partial
from multiprocessing import Pipe

import orjson

import rotiou
from rotiou.runtime.threads import available_cores
from rotiou.runtime.warmup import start_device, warm_up_steps
from rotiou_service.api.answering import Call, answer
from rotiou_service.api.examples import EXAMPLES
from rotiou_service.runtime.processes import fork
from rotiou_service.settings import Settings

_MOST_COMPILERS = 4


def check_device(settings: Settings) -> str | None:
    """Why the device cannot be used, if it cannot. Asked in a child, because CUDA does not survive a fork."""
    if settings.device == "cpu":
        return None
    answers, asker = Pipe(duplex=False)

    def ask() -> int:
        try:
            start_device(settings.device, warm=False)
            asker.send(None)
        except rotiou.DeviceError as error:
            asker.send(str(error))
        return 0

    os.waitpid(fork(ask), 0)
    return answers.recv() if answers.poll() else "CUDA could not be started; the log says why"


def _compile_share(share: int, shares: int) -> int:
    for step in warm_up_steps()[share::shares]:
        step()
    return 0


def warm_up() -> None:
    """With an empty cache, the cores share the compiling first."""
    shares, complete = min(available_cores(), _MOST_COMPILERS), rotiou.warm_marker()
    if complete and not complete.exists():
        for pid in [fork(partial(_compile_share, share, shares)) for share in range(shares)]:
            os.waitpid(pid, 0)
    _compile_share(0, 1)
    if complete:
        complete.touch()
    for path, example in EXAMPLES.items():
        answer(Call(path, orjson.dumps(example)), Settings())
