"""The kernels. Prepared boxes lie field by field in one flat array, so that neighbouring threads load together."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba import config, cuda

from rotiou.geometry.kinds import SHAPES, Shape
from rotiou.geometry.reading import ANGLE, IMAGE_SIZE, RAW_FIELDS, READERS
from rotiou.geometry.scalars import rounded_product, tame_angle
from rotiou.geometry.shapes import store
from rotiou.geometry.steps import Step
from rotiou.runtime.cache import with_cache

# Cells that one thread compacts.
SEGMENT = 128

if not config.ENABLE_CUDASIM:
    from numba.cuda import libdevice
    from numba.cuda.dispatcher import CUDACache
    from numba.cuda.extending import overload

    @overload(rounded_product, target="cuda")  # type: ignore[untyped-decorator]
    def _never_fused(p: Any, q: Any) -> Callable[..., Any]:
        def product(p: Any, q: Any) -> Any:
            return libdevice.dmul_rn(p, q)

        return product


def _kernel(function: Callable[..., None], variant: str = "") -> Any:
    function.__qualname__ = f"{function.__name__}_{variant}"
    if config.ENABLE_CUDASIM:
        return cuda.jit(function)
    return with_cache(cuda.jit(function), function, CUDACache)


@cache
def prepare_kernel(reader: str) -> Any:
    read = READERS[reader]

    def prepare(rows: Any, reading: Any, out: Any, first_fault: Any) -> None:
        """`rows` may have any strides and any real type. `reading` is as `Convention.reading`."""
        index, (count, width) = cuda.grid(1), rows.shape
        if index >= count:
            return
        raw = cuda.local.array(RAW_FIELDS, np.float64)
        for field in range(IMAGE_SIZE):
            raw[field] = rows[index, field] if field < width else 0.0
        if width == ANGLE + 1:
            raw[ANGLE] = tame_angle(raw[ANGLE], reading[2] != 0.0)
        at = 4 + 2 * index if len(reading) > 6 else 4
        raw[IMAGE_SIZE], raw[IMAGE_SIZE + 1] = reading[at], reading[at + 1]
        box = read(raw, 0, 1, reading, False)
        store(box, out, index, count)
        if box.unit < 0.0:
            # The first box at fault, with its fault in the last two bits.
            cuda.atomic.min(first_fault, 0, 4 * index + np.int64(-box.unit))

    return _kernel(prepare, reader)


@cache
def score_kernel(shape: Shape, overlap: Step, penalty: Step | None) -> Any:
    load, last_step, has_penalty = SHAPES[shape].load, penalty or overlap, penalty is not None

    def score(a: Any, rows: int, b: Any, cols: int, aligned: bool, flag: int, first: int, out: Any) -> None:
        """Cells `first` onward of the flattened matrix, or those aligned pairs. One kernel gives both one value."""
        thread = cuda.grid(1)
        if thread >= len(out):
            return
        cell = first + thread
        row = cell if aligned else cell // cols
        p, q = load(a, row, rows), load(b, cell if aligned else cell - row * cols, cols)
        value = overlap(p, q, 0.0, flag)
        out[thread] = last_step(p, q, value, flag) if has_penalty else value

    return _kernel(score, f"{overlap.__name__}_{last_step.__name__}")


@_kernel
def count_above(values: Any, floor: float, counts: Any) -> None:
    segment, count = cuda.grid(1), 0
    if segment < len(counts):
        for at in range(segment * SEGMENT, min((segment + 1) * SEGMENT, len(values))):
            count += values[at] > floor
        counts[segment] = count


@_kernel
def gather_above(
    values: Any, floor: float, starts: Any, first: int, width: int, rows: Any, cols: Any, kept: Any
) -> None:
    """Each segment writes from its own start, so the cells stay in row order."""
    segment = cuda.grid(1)
    if segment < len(starts):
        to = starts[segment]
        for at in range(segment * SEGMENT, min((segment + 1) * SEGMENT, len(values))):
            if values[at] > floor:
                rows[to], cols[to], kept[to] = (first + at) // width, (first + at) % width, values[at]
                to += 1
