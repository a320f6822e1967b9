"""Moves prepared boxes between their rows and the runs that the vector loops work on."""

from rotiou.cpu.intrinsics import LANES, Pointer, moved, pointer
from rotiou.cpu.loops import RUN
from rotiou.cpu.vectors import lanes_to_rows, rows_to_lanes
from rotiou.geometry.shapes import RECTANGLE_FIELDS
from rotiou.inputs.arrays import Floats, Ints
from rotiou.runtime.compiling import helper


@helper
def listed(indices: Ints | None, at: int) -> int:
    """None stands for every index in turn, and costs nothing."""
    return at if indices is None else indices[at]


@helper
def clear_last_vector(run: Pointer, lanes: int, first_field: int, fields: int) -> None:
    """Before a run is filled, since loops work on the lanes that it leaves over too.

    Stray bits there are often subnormal numbers, which are slow on Intel's processors.
    """
    first = (lanes - 1) & -LANES
    for field in range(first_field, fields):
        for lane in range(LANES):
            run[field * RUN + first + lane] = 0.0


@helper
def _four_rows(
    boxes: Floats, order: Ints | None, places: Ints | None, at: int, last: int
) -> tuple[Pointer, Pointer, Pointer, Pointer]:
    """The row at `last` stands in for any after it."""
    first, fields = pointer(boxes, 0), boxes.shape[1]
    a, b, c, d = at, at + 1, at + 2, at + 3
    if d > last:
        b, c, d = min(b, last), min(c, last), last
    return (
        moved(first, fields * listed(order, listed(places, a))),
        moved(first, fields * listed(order, listed(places, b))),
        moved(first, fields * listed(order, listed(places, c))),
        moved(first, fields * listed(order, listed(places, d))),
    )


@helper
def gather_fields(
    rows: Floats, order: Ints | None, places: Ints | None, start: int, lanes: int, run: Pointer, least: int, fields: int
) -> None:
    """The first `fields` numbers of any rows. `least` is an even constant up to that, so that its loops unroll."""
    clear_last_vector(run, lanes, 0, least)
    clear_last_vector(run, lanes, least, fields)
    for lane in range(0, lanes, 4):
        four = _four_rows(rows, order, places, start + lane, start + lanes - 1)
        for field in range(0, least, 2):
            rows_to_lanes(four, field, moved(run, lane), RUN)
        for field in range(fields - 2, least - 2, -2):
            rows_to_lanes(four, field, moved(run, lane), RUN)


@helper
def gather(boxes: Floats, order: Ints | None, places: Ints | None, start: int, lanes: int, run: Pointer) -> None:
    """Lay out boxes[order[places[start : start + lanes]]], of which there is at least one. Either list may be None."""
    gather_fields(boxes, order, places, start, lanes, run, RECTANGLE_FIELDS, boxes.shape[1])


@helper
def scatter(run: Pointer, start: int, lanes: int, boxes: Floats) -> None:
    """Fill boxes[start : start + lanes]."""
    for lane in range(0, lanes, 4):
        rows = _four_rows(boxes, None, None, start + lane, start + lanes - 1)
        for field in range(0, RECTANGLE_FIELDS, 2):
            lanes_to_rows(rows, field, moved(run, lane), RUN)
        for field in range(boxes.shape[1] - 2, RECTANGLE_FIELDS - 2, -2):
            lanes_to_rows(rows, field, moved(run, lane), RUN)
