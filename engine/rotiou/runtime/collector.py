"""Holds back Python's cycle collector while a large result is built."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_to_sweep = ContextVar("to_sweep", default=False)


@contextmanager
def collector_paused(outlived: bool = False) -> Iterator[None]:
    """Reports are many small containers and no cycles. The collector walks the host's whole heap again and again
    while they are built: that took 28% of an agreement of 200 images, and 56% of one of 100,000.

    `outlived` says that the objects will still be there when the pause ends."""
    # Only the call that finds it running may touch it, or two threads could leave it off for good.
    if not gc.isenabled():
        yield
        return
    gc.disable()
    token = _to_sweep.set(outlived)
    try:
        yield
    finally:
        _to_sweep.reset(token)
        gc.enable()


def sweep_new_objects() -> None:
    """Do now what the collector would do when this call's pause ends. While the objects are in the processor's cache
    that takes half the time, and other threads can be in kernels."""
    if _to_sweep.get():
        gc.collect(0)
