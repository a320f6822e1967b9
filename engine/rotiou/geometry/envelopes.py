"""The convex hull of two polygons together, from their own hulls, in one walk that needs no memory.

A polygon's hull is two chains: its upper side from left to right, and the same of the polygon turned half round.
They are stored as their two lengths and then their points, about the centre and in the polygon's own unit.
"""

from typing import NamedTuple

from rotiou.cpu.intrinsics import Pointer, moved, recalled
from rotiou.geometry.scalars import Point, cross, greater, minus, squared
from rotiou.geometry.shapes import Polygon, displacement, pair_unit
from rotiou.runtime.compiling import helper, routine


class Chain(NamedTuple):
    """One side of a hull, to be scaled and then shifted."""

    points: Pointer
    last: int
    scale: float
    x: float
    y: float


@helper
def _chains(polygon: Polygon, unit: float, shift: Point) -> tuple[Chain, Chain]:
    hull, scale = recalled(polygon.hull), unit / polygon.unit
    upper, turned = int(hull[0]), int(hull[1])
    return (
        Chain(moved(hull, 2), upper - 1, scale, shift[0], shift[1]),
        Chain(moved(hull, 2 + 2 * upper), turned - 1, scale, -shift[0], -shift[1]),
    )


@helper
def _point(chain: Chain, at: int) -> Point:
    return chain.x + chain.points[2 * at] * chain.scale, chain.y + chain.points[2 * at + 1] * chain.scale


@helper
def _step(chain: Chain, at: int) -> Point:
    return chain.points[2 * at + 2] - chain.points[2 * at], chain.points[2 * at + 3] - chain.points[2 * at + 1]


@helper
def _first_is_steeper(p: Chain, i: int, q: Chain, j: int) -> bool:
    """Whether the next edge of `p` comes before that of `q`, in order of falling slope."""
    return j == q.last or (i < p.last and cross(_step(q, j), _step(p, i)) >= 0.0)


@helper
def _trapezoid(start: Point, end: Point) -> float:
    return 0.5 * (end[0] - start[0]) * (start[1] + end[1])


@routine
def _area_under(p: Chain, q: Chain) -> float:
    """Under the hull of two chains. Toward each edge's normal in turn, the chain that reaches further is on it."""
    i, j, area = 0, 0, 0.0
    here = _point(p, 0) if _point(p, 0)[0] < _point(q, 0)[0] else _point(q, 0)
    while i < p.last or j < q.last:
        on_p = _first_is_steeper(p, i, q, j)
        step, from_p, from_q = _step(p, i) if on_p else _step(q, j), _point(p, i), _point(q, j)
        i, j = i + on_p, j + (not on_p)
        start, end = (from_p, _point(p, i)) if cross(step, minus(from_p, from_q)) >= 0.0 else (from_q, _point(q, j))
        area += _trapezoid(here, start) + _trapezoid(start, end)
        here = end
    return area + _trapezoid(here, _point(p, i) if _point(p, i)[0] > _point(q, j)[0] else _point(q, j))


@routine
def _longest_sum(p: Chain, q: Chain) -> float:
    """The greatest squared length among the corners of the chains' Minkowski sum."""
    i, j, longest = 0, 0, 0.0
    while True:
        first, second = _point(p, i), _point(q, j)
        longest = greater(longest, squared((first[0] + second[0], first[1] + second[1])))
        if i == p.last and j == q.last:
            return longest
        on_p = _first_is_steeper(p, i, q, j)
        i, j = i + on_p, j + (not on_p)


@helper
def _both(a: Polygon, b: Polygon) -> tuple[tuple[Chain, Chain], tuple[Chain, Chain]]:
    return _chains(a, pair_unit(a, b), (0.0, 0.0)), _chains(b, pair_unit(a, b), displacement(a, b))


@helper
def hull_area(a: Polygon, b: Polygon) -> float:
    p, q = _both(a, b)
    area = _area_under(p[0], q[0]) + _area_under(p[1], q[1])
    # Very far away, b's corners round to one point. The hull still holds a triangle from a's width to b's centre.
    (x, y), larger = displacement(a, b), a if a.unit <= b.unit else b
    return greater(area, greater(abs(x), abs(y)) * larger.area / 32.0)


@helper
def squared_diameter(a: Polygon, b: Polygon) -> float:
    """A sum with a chain that is turned half round holds the differences of their points."""
    p, q = _both(a, b)
    between = greater(_longest_sum(p[0], q[1]), _longest_sum(p[1], q[0]))
    return greater(between, greater(_longest_sum(p[0], p[1]), _longest_sum(q[0], q[1])))
