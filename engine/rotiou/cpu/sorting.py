"""A sort for use inside kernels. Numba's own allocates, and takes seconds to compile."""

from rotiou.cpu.intrinsics import Pointer, moved, on_stack
from rotiou.runtime.compiling import helper

_WIDEST = 8


@helper
def _copy_record(source: Pointer, target: Pointer, width: int) -> None:
    for field in range(width):
        target[field] = source[field]


@helper
def sort_records(data: Pointer, count: int, width: int) -> None:
    """Shell's sort, in place, of `count` records of up to eight numbers, by their first."""
    held, gap = on_stack(_WIDEST), count
    while gap > 1:
        gap = (gap * 4 // 11) | 1 if gap > 12 else 1
        for at in range(gap, count):
            _copy_record(moved(data, at * width), held, width)
            to = at
            while to >= gap and data[(to - gap) * width] > held[0]:
                _copy_record(moved(data, (to - gap) * width), moved(data, to * width), width)
                to -= gap
            _copy_record(held, moved(data, to * width), width)
