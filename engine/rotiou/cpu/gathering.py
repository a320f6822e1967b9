"""Lays out prepared rows as the runs that the vector loops work on."""

from rotiou.cpu.intrinsics import LANES, Pointer, pointer
from rotiou.cpu.loops import RUN
from rotiou.geometry.shapes import POLYGON_FIELDS, QUAD_FIELDS, RECTANGLE_FIELDS
from rotiou.inputs.arrays import Floats, Ints
from rotiou.runtime.compiling import helper


@helper
def copy_box(source: Pointer, at: int, step: int, target: Pointer, to: int, target_step: int, fields: int) -> None:
    """Between a prepared row, whose step is 1, and a lane of a run. Constant counts let the copies unroll."""
    for field in range(RECTANGLE_FIELDS):
        target[to + field * target_step] = source[at + field * step]
    if fields > RECTANGLE_FIELDS:
        for field in range(RECTANGLE_FIELDS, QUAD_FIELDS):
            target[to + field * target_step] = source[at + field * step]
    if fields == POLYGON_FIELDS:
        for field in range(QUAD_FIELDS, POLYGON_FIELDS):
            target[to + field * target_step] = source[at + field * step]


@helper
def clear_last_vector(run: Pointer, lanes: int, fields: int) -> None:
    """Before a run is filled, since loops work on the lanes that it leaves over too.

    Stray bits there are often subnormal numbers, on which Intel's processors take twenty times as long.
    """
    first = (lanes - 1) & -LANES
    for field in range(fields):
        for lane in range(LANES):
            run[field * RUN + first + lane] = 0.0


@helper
def gather_range(boxes: Floats, start: int, lanes: int, run: Pointer) -> None:
    """Lay out boxes[start : start + lanes], of which there is at least one."""
    fields = boxes.shape[1]
    clear_last_vector(run, lanes, fields)
    for lane in range(lanes):
        copy_box(pointer(boxes, 0), (start + lane) * fields, 1, run, lane, RUN, fields)


@helper
def gather_listed(boxes: Floats, rows: Ints, start: int, lanes: int, run: Pointer) -> None:
    """The same for the boxes rows[start : start + lanes]."""
    fields = boxes.shape[1]
    clear_last_vector(run, lanes, fields)
    for lane in range(lanes):
        copy_box(pointer(boxes, 0), rows[start + lane] * fields, 1, run, lane, RUN, fields)


@helper
def gather_found(boxes: Floats, order: Ints, found: Ints, start: int, lanes: int, run: Pointer) -> None:
    """The same for the boxes at the positions found[start : start + lanes] of a tree's order."""
    fields = boxes.shape[1]
    clear_last_vector(run, lanes, fields)
    for lane in range(lanes):
        copy_box(pointer(boxes, 0), order[found[start + lane]] * fields, 1, run, lane, RUN, fields)
