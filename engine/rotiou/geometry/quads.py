"""Areas and distances for two simple quads, convex or not, in the pair's unit and about a's centre."""

from rotiou.geometry.edges import Edge, above, edge_of, in_order, slope_of
from rotiou.geometry.scalars import Point, greater, lesser, minus, rounded_product, squared
from rotiou.geometry.shapes import SNAP, Bounds, Quad, displacement, pair_unit, settle
from rotiou.runtime.compiling import scalar

Corners = tuple[Point, Point, Point, Point]

_ROUNDING = 2.0**-48


@scalar
def _placed(box: Quad, unit: float, x: float, y: float) -> Corners:
    return (
        (x + box.x0 * unit, y + box.y0 * unit),
        (x + box.x1 * unit, y + box.y1 * unit),
        (x + box.x2 * unit, y + box.y2 * unit),
        (x + box.x3 * unit, y + box.y3 * unit),
    )


@scalar
def _both(a: Quad, b: Quad) -> tuple[Corners, Corners]:
    x, y = displacement(a, b)
    # Adding -0.0 compiles to nothing, which adding 0.0 does not.
    return _placed(a, pair_unit(a, b), -0.0, -0.0), _placed(b, pair_unit(a, b), x, y)


@scalar
def signed_area(box: Quad, unit: float) -> float:
    """Half the cross product of the diagonals; 0 where the corners are in line to within rounding."""
    p = _placed(box, unit, -0.0, -0.0)
    first, second = minus(p[2], p[0]), minus(p[3], p[1])
    forward, backward = rounded_product(first[0], second[1]), rounded_product(first[1], second[0])
    return 0.5 * (forward - backward) if abs(forward - backward) > _ROUNDING * abs(forward) else 0.0


@scalar
def areas(a: Quad, b: Quad) -> Point:
    return abs(signed_area(a, pair_unit(a, b))), abs(signed_area(b, pair_unit(a, b)))


@scalar
def _edges(p: Corners, area: float, unit: float) -> tuple[Edge, Edge, Edge, Edge]:
    """The sign is 1 on edges that have the quad above them, whichever way it is wound."""
    turn = 1.0 if area > 0.0 else -1.0
    return (
        edge_of(p[0], p[1], turn, unit),
        edge_of(p[1], p[2], turn, unit),
        edge_of(p[2], p[3], turn, unit),
        edge_of(p[3], p[0], turn, unit),
    )


@scalar
def _above_all(e: Edge, f: tuple[Edge, Edge, Edge, Edge]) -> tuple[float, float, tuple[float, ...]]:
    """The signed area and the signed width between one edge and four, and the four widths."""
    p, q, r, s = above(e, f[0]), above(e, f[1]), above(e, f[2]), above(e, f[3])
    area = (p[0] * f[0].sign + q[0] * f[1].sign) + (r[0] * f[2].sign + s[0] * f[3].sign)
    return e.sign * area, e.sign * ((p[1] + q[1]) + (r[1] + s[1])), (p[1], q[1], r[1], s[1])


@scalar
def _same(p: Point, q: Point) -> bool:
    return (p[0] == q[0]) & (p[1] == q[1])


@scalar
def shared_area(a: Quad, b: Quad) -> float:
    """A signed sum over the 16 pairs of edges.

    The same sum gives the width of the shared part. For separate slivers the area cancels only to a rounding error
    that is large beside their own, but the width stays small beside their length, so the width decides.
    """
    p, q = _both(a, b)
    # In its own unit, what concerns `a` alone is worked out once for a whole row of a matrix.
    own = _placed(a, a.unit, -0.0, -0.0)
    e = _edges(own, signed_area(a, a.unit), pair_unit(a, b) * (1.0 / a.unit))
    f = _edges(q, signed_area(b, pair_unit(a, b)), 1.0)
    (a0, w0, v0), (a1, w1, v1) = _above_all(e[0], f), _above_all(e[1], f)
    (a2, w2, v2), (a3, w3, v3) = _above_all(e[2], f), _above_all(e[3], f)
    area, width = -0.5 * ((a0 + a1) + (a2 + a3)), (w0 + w1) + (w2 + w3)
    for k in range(4):
        width -= f[k].sign * ((v0[k] + v1[k]) + (v2[k] + v3[k]))
    meet = width > 4.0 * _ROUNDING * (abs(a.x0) + abs(a.x1) + abs(a.x2) + abs(a.x3)) * pair_unit(a, b)
    identical = _same(p[0], q[0]) & _same(p[1], q[1]) & _same(p[2], q[2]) & _same(p[3], q[3])
    area_a, area_b = areas(a, b)
    smaller = lesser(area_a, area_b)
    shared = settle(area if meet else 0.0, smaller, SNAP)
    return smaller if identical else shared


@scalar
def _sorted_four(p: Corners) -> Corners:
    (a, b), (c, d) = in_order(p[0], p[1]), in_order(p[2], p[3])
    (a, c), (b, d) = in_order(a, c), in_order(b, d)
    b, c = in_order(b, c)
    return a, b, c, d


@scalar
def _hull_height(before: tuple[Point, ...], point: Point, after: tuple[Point, ...]) -> float:
    """The hull's height at a point's x: the spread of all chords that pass over or under it."""
    low = high = point[1]
    for left in before:
        for right in after:
            y = left[1] + slope_of(left, right) * (point[0] - left[0])
            low, high = lesser(low, y), greater(high, y)
    return high - low


@scalar
def hull_area(a: Quad, b: Quad) -> float:
    """Trapezoids between the eight corners in order of x."""
    p, q = _both(a, b)
    (p0, p1, p2, p3), (p4, p5, p6, p7) = _sorted_four(p), _sorted_four(q)
    # Batcher's odd-even merge.
    (p0, p4), (p1, p5), (p2, p6), (p3, p7) = in_order(p0, p4), in_order(p1, p5), in_order(p2, p6), in_order(p3, p7)
    (p2, p4), (p3, p5) = in_order(p2, p4), in_order(p3, p5)
    (p1, p2), (p3, p4), (p5, p6) = in_order(p1, p2), in_order(p3, p4), in_order(p5, p6)
    area = 0.5 * (
        _hull_height((p0,), p1, (p2, p3, p4, p5, p6, p7)) * (p2[0] - p0[0])
        + _hull_height((p0, p1), p2, (p3, p4, p5, p6, p7)) * (p3[0] - p1[0])
        + _hull_height((p0, p1, p2), p3, (p4, p5, p6, p7)) * (p4[0] - p2[0])
        + _hull_height((p0, p1, p2, p3), p4, (p5, p6, p7)) * (p5[0] - p3[0])
        + _hull_height((p0, p1, p2, p3, p4), p5, (p6, p7)) * (p6[0] - p4[0])
        + _hull_height((p0, p1, p2, p3, p4, p5), p6, (p7,)) * (p7[0] - p5[0])
    )
    # Very far away, b's corners round to one point. The hull still holds a triangle from a's width to b's centre.
    x, y = displacement(a, b)
    area_a, area_b = areas(a, b)
    return greater(area, greater(abs(x), abs(y)) * greater(area_a, area_b) / 32.0)


@scalar
def _furthest(point: Point, p: Corners) -> float:
    return greater(
        greater(squared(minus(point, p[0])), squared(minus(point, p[1]))),
        greater(squared(minus(point, p[2])), squared(minus(point, p[3]))),
    )


@scalar
def _widest(p: Corners, q: Corners) -> float:
    return greater(greater(_furthest(p[0], q), _furthest(p[1], q)), greater(_furthest(p[2], q), _furthest(p[3], q)))


@scalar
def squared_diameter(a: Quad, b: Quad) -> float:
    p, q = _both(a, b)
    return greater(_widest(p, q), greater(_widest(p, p), _widest(q, q)))


@scalar
def reach(box: Quad) -> Bounds:
    """The upright bounds about the centre, in the input's own unit."""
    return (
        lesser(lesser(box.x0, box.x1), lesser(box.x2, box.x3)),
        lesser(lesser(box.y0, box.y1), lesser(box.y2, box.y3)),
        greater(greater(box.x0, box.x1), greater(box.x2, box.x3)),
        greater(greater(box.y0, box.y1), greater(box.y2, box.y3)),
    )
