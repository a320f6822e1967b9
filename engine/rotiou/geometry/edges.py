"""The area between two edges. Summed with signs over all pairs of edges, it is the area that two outlines share."""

from typing import NamedTuple

from rotiou.geometry.scalars import Point, greater, lesser
from rotiou.runtime.compiling import scalar

# An edge narrower than this, in the pair's unit, is upright: it has no area under it.
_LEAST_WIDTH = 1e-100


class Edge(NamedTuple):
    """An edge read from left to right, and its y at the left. `sign` is 1 if its shape is above it, else -1."""

    left: float
    right: float
    y: float
    slope: float
    sign: float


@scalar
def in_order(p: Point, q: Point) -> tuple[Point, Point]:
    return (p, q) if p[0] < q[0] else (q, p)


@scalar
def slope_of(left: Point, right: Point) -> float:
    return (right[1] - left[1]) / greater(right[0] - left[0], _LEAST_WIDTH)


@scalar
def edge_of(start: Point, end: Point, winding: float, unit: float) -> Edge:
    left, right = in_order(start, end)
    sign = winding if start[0] < end[0] else -winding
    return Edge(left[0] * unit, right[0] * unit, left[1] * unit, slope_of(left, right), sign)


@scalar
def above(e: Edge, f: Edge) -> Point:
    """Where `f` is above `e`: twice the area between them, and the width."""
    width, lead = lesser(e.right, f.right) - greater(e.left, f.left), e.left - f.left
    start = (f.y - e.y) + lead * (f.slope if lead > 0.0 else e.slope)
    rise = (f.slope - e.slope) * width
    heights = greater(start, 0.0) + greater(start + rise, 0.0)
    # This one `greater` turns both a negative width and 0 / 0 into 0.
    width = greater(width * (heights / greater(heights, abs(rise))), 0.0)
    return width * heights, width
