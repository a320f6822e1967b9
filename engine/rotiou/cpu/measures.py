"""The bounds and the size of one prepared row, of any kind of shape."""

import math

from rotiou.cpu.intrinsics import Pointer, pointer
from rotiou.geometry import polygons, quads, rectangles
from rotiou.geometry.scalars import greater, lesser, ratio
from rotiou.geometry.shapes import (
    QUAD_FIELDS,
    RECTANGLE_FIELDS,
    UNIT,
    Bounds,
    load_polygon,
    load_quad,
    load_rectangle,
    world_bounds,
)
from rotiou.inputs.arrays import Floats
from rotiou.runtime.compiling import helper


@helper
def _reach_and_area(data: Pointer, step: int, fields: int) -> tuple[Bounds, float]:
    """The bounds about the centre, and the area in the shape's own unit."""
    if fields == RECTANGLE_FIELDS:
        box = load_rectangle(data, 0, step)
        return rectangles.reach(box), 4.0 * (box.half_w * box.unit) * (box.half_h * box.unit)
    if fields == QUAD_FIELDS:
        quad = load_quad(data, 0, step)
        return quads.reach(quad), abs(quads.signed_area(quad, quad.unit))
    polygon = load_polygon(data, 0, step)
    return polygons.reach(polygon), polygon.area


@helper
def bounds_at(data: Pointer, step: int, fields: int) -> Bounds:
    """Of the shape whose fields lie `step` apart."""
    # Every kind of row starts as a rectangle's does.
    return world_bounds(load_rectangle(data, 0, step), _reach_and_area(data, step, fields)[0])


@helper
def bounds_of(boxes: Floats, index: int) -> Bounds:
    return bounds_at(pointer(boxes, index * boxes.shape[1]), 1, boxes.shape[1])


@helper
def root_area(boxes: Floats, index: int) -> float:
    """The side of a square of the same area, in the input's own unit."""
    row = pointer(boxes, index * boxes.shape[1])
    return float(math.sqrt(_reach_and_area(row, 1, boxes.shape[1])[1]) / row[UNIT])


@helper
def core_of(boxes: Floats, index: int, share: float) -> Bounds:
    """Narrower bounds, which any box meets that covers more than `share` of this one.

    A strip along one side of the bounds holds no more than its own area. Of a rectangle, which is thickest in the
    middle, it holds no more than its share of the bounds, up to a half.
    """
    row = pointer(boxes, index * boxes.shape[1])
    (left, top, right, bottom), area = _reach_and_area(row, 1, boxes.shape[1])
    depth = greater(0.999 * share - 1e-8, 0.0)
    if boxes.shape[1] != RECTANGLE_FIELDS:
        depth *= ratio(area, ((right - left) * row[UNIT]) * ((bottom - top) * row[UNIT]))
    x, y = lesser(depth, 0.499) * (right - left), lesser(depth, 0.499) * (bottom - top)
    return world_bounds(load_rectangle(row, 0, 1), (left + x, top + y, right - x, bottom - y))
