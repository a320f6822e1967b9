"""Brings memory into the cache ahead of its use, so that the memory works while the processor does."""

from rotiou.cpu.intrinsics import LINE, pointer, prefetch
from rotiou.inputs.arrays import Floats
from rotiou.runtime.compiling import helper

# From this many boxes on, they and their tree outgrow the cache.
FAR_FROM_CACHE = 30_000


@helper
def fetch_row(rows: Floats, index: int) -> None:
    prefetch(pointer(rows, index * rows.shape[1]))
    prefetch(pointer(rows, (index + 1) * rows.shape[1] - 1))


@helper
def fetch_lines(array: Floats, first: int, lines: int, limit: int) -> int:
    """From the number at `first` on, unless they would pass `limit`. Returns where it ended.

    More than some twenty at a time would stall the processor.
    """
    if first + lines * LINE > limit:
        return first
    for line in range(lines):
        prefetch(pointer(array, first + line * LINE))
    return first + lines * LINE
