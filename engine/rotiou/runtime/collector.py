"""Holds back Python's cycle collector while a large result is built."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """Reports are many small containers and no cycles. The collector walks the host's whole heap again and again
    while they are built: that took 28% of an agreement of 200 images, and 56% of one of 100,000."""
    running = gc.isenabled()
    # Only the call that finds it running may touch it, or two threads could leave it off for good.
    if running:
        gc.disable()
    try:
        yield
    finally:
        if running:
            gc.enable()
