"""Holds back Python's cycle collector while a large result is built."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """Reports are many small containers and no cycles. Python's collector would walk the whole heap again and
    again while they are built, which takes longer than building them."""
    running = gc.isenabled()
    # Only the call that finds it running may touch it, or two threads could leave it off for good.
    if running:
        gc.disable()
    try:
        yield
    finally:
        if running:
            gc.enable()
