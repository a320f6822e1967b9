"""Orders boxes along a Hilbert curve, so that those that lie together follow each other.

Any order finds the same pairs, so a rough one will do, even from rows that have not been checked yet.
"""

import numpy as np

from rotiou.cpu.gathering import gather_fields
from rotiou.cpu.intrinsics import Pointer, moved, on_stack, pointer, use_whole_vectors
from rotiou.cpu.loops import RUN, RUN_SIZE
from rotiou.cpu.ordering import bucket_sort
from rotiou.geometry.reading import FOUR_CORNERS, TWO_CORNERS
from rotiou.geometry.scalars import clamp, greater, lesser, ratio, unit_for
from rotiou.geometry.shapes import UNIT
from rotiou.inputs.arrays import Floats, Ints
from rotiou.runtime.compiling import helper, stage

# In place of a format's layout.
PREPARED = -1.0
# Ordering so few boxes gains nothing.
_FEW = 96
_CURVE_BITS = 7
_SIDE = 1 << _CURVE_BITS
# A cell of more boxes is ordered inside too.
_CROWDED = 48
# So many cells are passed over at once where even together they are not crowded.
_STRIDE = 8
# Boxes this many times the mean size are kept apart, or each would swell a node of small ones.
_LARGE = 8.0
_DEEPEST = 12
_SAMPLES = 128
# The numbers of a row that tell its place, at most.
_READ_FIELDS = 6


def _hilbert_curve() -> np.ndarray:
    """The place along it of each cell, and then one more for large boxes."""
    curve = np.zeros((1, 1), np.uint16)
    for _ in range(_CURVE_BITS):
        n = curve.size
        curve = np.block([[curve.T, curve + n], [curve[::-1, ::-1].T + 3 * n, curve + 2 * n]])
    return np.append(curve, np.uint16(curve.size))


_CURVE = _hilbert_curve()


@helper
def _rough_place(row: Pointer, step: int, layout: float, width: int) -> tuple[float, float, float]:
    """A point of the box whose numbers lie `step` apart, and its size. It has no branch, so that it vectorises."""
    other = (4 if layout == FOUR_CORNERS else 2) * step
    x, y, u, v, unit = row[0], row[step], row[other], row[other + step], row[min(UNIT, width - 1) * step]
    has_corners = (layout == TWO_CORNERS) | (layout == FOUR_CORNERS)
    size = abs(u - x) + abs(v - y) if has_corners else abs(u) + abs(v)
    x, y = (x + u, y + v) if has_corners | (layout == PREPARED) else (x, y)
    return x, y, unit_for(unit) if layout == PREPARED else size


@helper
def _assign_cells(rows: Floats, layout: float, order: Ints, first: int, last: int, step: int, cells: Ints) -> int:
    """Give each box its cell, or one past the last if it is large. Returns the count of cells.

    The curve is laid over every `step`th box. Any other that lies outside it goes to the border.
    """
    left = top = np.inf
    right = bottom = -np.inf
    total, width = 0.0, rows.shape[1]
    for at in range(first, last, step):
        x, y, size = _rough_place(pointer(rows, order[at] * width), 1, layout, width)
        left, right, top, bottom = lesser(left, x), greater(right, x), lesser(top, y), greater(bottom, y)
        total += size
    bits = 1
    while bits < _CURVE_BITS and 4**bits < last - first:
        bits += 1
    scale = lesser(ratio(_SIDE - 0.5, greater(right - left, bottom - top)), 1e308)
    large = _LARGE * total * step / (last - first)
    run = on_stack(RUN_SIZE)
    for start in range(first, last, RUN):
        lanes = min(RUN, last - start)
        gather_fields(rows, order, None, start, lanes, run, 4, 4 if width < _READ_FIELDS else _READ_FIELDS)
        for lane in range(lanes):
            x, y, size = _rough_place(moved(run, lane), RUN, layout, width)
            column, row = clamp((x - left) * scale, 0.0, _SIDE - 1.0), clamp((y - top) * scale, 0.0, _SIDE - 1.0)
            cells[start + lane] = np.int32(column) * _SIDE + np.int32(row) if size <= large else _SIDE * _SIDE
        for at in range(start, start + lanes):
            cells[at] = np.int64(_CURVE[cells[at]]) >> 2 * (_CURVE_BITS - bits)
    return (1 << 2 * bits) + 1


@stage
def order_by_place(rows: Floats, layout: float, order: Ints, starts: Ints, scratch: Ints) -> None:
    """Sort each group by cell, then each crowded cell in turn, so that far-apart clusters are ordered inside too.

    A group's order depends on its own boxes alone. `scratch` has six numbers for each box and two more. Their 32 bits
    leave more of the cache to the rows.
    """
    use_whole_vectors()
    count = len(order)
    cells, by_cell, cell_starts = scratch[:count], scratch[count : 2 * count], scratch[2 * count :]
    pending = np.empty((count // _CROWDED + 1, 3), np.int64)
    for group in range(len(starts) - 1):
        pending[0, 0], pending[0, 1], pending[0, 2] = starts[group], starts[group + 1], 0
        waiting = 1 if starts[group + 1] - starts[group] > _FEW else 0
        while waiting:
            waiting -= 1
            first, last, depth = pending[waiting, 0], pending[waiting, 1], pending[waiting, 2]
            # A sample may mislead, so a cell that it leaves crowded is measured in full, even if it holds every box.
            step = 1 if depth else (last - first) // _SAMPLES | 1
            buckets = _assign_cells(rows, layout, order, first, last, step, cells)
            bucket_sort(cells, order, first, last, buckets, cell_starts, by_cell)
            for at in range(first, last):
                order[at] = by_cell[at]
            cell = 0 if depth < _DEEPEST else buckets
            while cell < buckets:
                if cell_starts[min(cell + _STRIDE, buckets)] - cell_starts[cell] <= _CROWDED:
                    cell += _STRIDE
                    continue
                begin, end = np.int64(cell_starts[cell]), np.int64(cell_starts[cell + 1])
                cell += 1
                if end - begin > _CROWDED and (step > 1 or end - begin < last - first):
                    pending[waiting, 0], pending[waiting, 1], pending[waiting, 2] = begin, end, depth + 1
                    waiting += 1
