"""Moves large arrays in tiles through pinned buffers, so that the GPU works on one while the host copies another."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
from numba import cuda

from rotiou.cuda.placement import current_gpu
from rotiou.inputs.arrays import Floats
from rotiou.runtime.threads import in_slices

TILE = 1 << 19
# A few threads fill the link; more would only pin more memory.
_MOST_THREADS = 4


class _Buffer(NamedTuple):
    stream: Any
    pinned: Floats
    device: Any


# Pinning costs far more than a transfer, so buffers are kept for the next call on the same GPU.
_idle: dict[int, list[tuple[_Buffer, _Buffer]]] = {}


@contextmanager
def _two_buffers() -> Iterator[tuple[_Buffer, _Buffer]]:
    idle = _idle.setdefault(current_gpu(), [])
    try:
        buffers = idle.pop()
    except IndexError:
        first, second = (_Buffer(cuda.stream(), cuda.pinned_array(TILE), cuda.device_array(TILE)) for _ in range(2))
        buffers = first, second
    yield buffers
    for buffer in buffers:
        buffer.stream.synchronize()
    idle.append(buffers)


def _on_threads(task: Callable[[range], None], count: int) -> None:
    """Share the starts of the tiles among threads: copying to fresh host memory is the slowest step."""
    starts = range(0, count, TILE)
    shares, gpu = min(len(starts), _MOST_THREADS), current_gpu()

    def share(first: int, last: int) -> None:
        with cuda.gpus[gpu]:
            task(starts[len(starts) * first // shares : len(starts) * last // shares])

    in_slices(share, shares, count)


def upload(rows: Floats) -> Any:
    if rows.size <= TILE:
        return cuda.to_device(rows)
    source, target = rows.ravel(), cuda.device_array(rows.size)

    def send(starts: range) -> None:
        with _two_buffers() as buffers:
            for start, (stream, pinned, _) in zip(starts, cycle(buffers), strict=False):
                size = min(TILE, rows.size - start)
                stream.synchronize()
                pinned[:size] = source[start : start + size]
                target[start : start + size].copy_to_device(pinned[:size], stream)

    _on_threads(send, rows.size)
    return target.reshape(rows.shape)


def download(fill: Callable[[int, Any, Any], None], count: int) -> Floats:
    """`count` values on the host. `fill(start, out, stream)` queues the work that makes one tile of them."""
    out = np.empty(count)

    def collect(start: int, buffer: _Buffer) -> None:
        buffer.stream.synchronize()
        out[start : start + TILE] = buffer.pinned[: count - start]

    def fetch(starts: range) -> None:
        with _two_buffers() as buffers:
            pending = None
            for start, buffer in zip(starts, cycle(buffers), strict=False):
                tile = buffer.device if count - start >= TILE else buffer.device[: count - start]
                fill(start, tile, buffer.stream)
                tile.copy_to_host(buffer.pinned[: count - start], buffer.stream)
                if pending:
                    collect(*pending)
                pending = start, buffer
            if pending:
                collect(*pending)

    if count:
        _on_threads(fetch, count)
    return out
