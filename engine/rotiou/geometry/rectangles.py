"""Areas and distances for two rectangles, in the pair's unit.

No polygon is built. Its vertices jump when edges coincide, while these areas are continuous in the inputs.
"""

from typing import NamedTuple

from rotiou.geometry.scalars import Point, clamp, cross, greater, lesser, rounded_product, squared
from rotiou.geometry.shapes import SNAP, Bounds, Rectangle, displacement, pair_unit, settle
from rotiou.runtime.compiling import scalar

# Keeps the slopes of parallel boxes finite. It is an angle, so it does not depend on the scale.
_LEAST_TILT = 1e-60


class Pose(NamedTuple):
    """A is [-aw, aw] x [-ah, ah]. B has centre (x, y), axis (c, s) and half sides bw and bh.

    The plane is mirrored in y where that makes c and s both non-negative; `mirror` is then -1.
    """

    x: float
    y: float
    c: float
    s: float
    aw: float
    ah: float
    bw: float
    bh: float
    mirror: float


class Piece(NamedTuple):
    """The part of an edge that lies inside A, and twice the integral of clamp(x) d clamp(y) along the whole edge."""

    start: Point
    end: Point
    integral: float


@scalar
def pose(a: Rectangle, b: Rectangle) -> Pose:
    unit = pair_unit(a, b)
    dx, dy = displacement(a, b)
    c = rounded_product(b.cos, a.cos) + rounded_product(b.sin, a.sin)
    s = rounded_product(b.sin, a.cos) - rounded_product(b.cos, a.sin)
    mirror = -1.0 if c * s < 0.0 else 1.0
    x, y = dx * a.cos + dy * a.sin, (dy * a.cos - dx * a.sin) * mirror
    return Pose(x, y, abs(c), abs(s), a.half_w * unit, a.half_h * unit, b.half_w * unit, b.half_h * unit, mirror)


@scalar
def corners(p: Pose) -> tuple[Point, Point, Point, Point]:
    """B's corners: the one of least y, of greatest x, of greatest y and of least x."""
    ux, uy, vx, vy = p.bw * p.c, p.bw * p.s, p.bh * p.s, p.bh * p.c
    high_x, high_y, right_x, right_y = ux - vx, uy + vy, ux + vx, uy - vy
    return (
        (p.x - high_x, p.y - high_y),
        (p.x + right_x, p.y + right_y),
        (p.x + high_x, p.y + high_y),
        (p.x - right_x, p.y - right_y),
    )


@scalar
def _rising_edge(start: Point, end: Point, slope: float, run: float, w: float, h: float) -> Piece:
    """Clip an edge along which x and y both grow. `run` is 1 / slope."""
    x0, y0, x3, y3 = clamp(start[0], -w, w), clamp(start[1], -h, h), clamp(end[0], -w, w), clamp(end[1], -h, h)
    y_at_left, x_at_low = start[1] - (w + start[0]) * slope, start[0] - (h + start[1]) * run
    y1, y2 = clamp(y_at_left, y0, y3), clamp(y_at_left + 2.0 * w * slope, y0, y3)
    x1, x2 = clamp(x_at_low, x0, x3), clamp(x_at_low + 2.0 * h * run, x0, x3)
    return Piece((x1, y1), (x2, y2), (y2 - y1) * (x1 + x2) + 2.0 * w * ((y3 - y2) - (y1 - y0)))


@scalar
def _flipped(point: Point) -> Point:
    return -point[0], point[1]


@scalar
def pieces(p: Pose) -> tuple[Piece, Piece, Piece, Piece]:
    """B's edges on its -h, +h, +w and -w sides, clipped to A. The last two are mirrored in x, so that all rise."""
    low, right, high, left = corners(p)
    c, s = greater(p.c, _LEAST_TILT), greater(p.s, _LEAST_TILT)
    slope, run = s / c, c / s
    return (
        _rising_edge(low, right, slope, run, p.aw, p.ah),
        _rising_edge(left, high, slope, run, p.aw, p.ah),
        _rising_edge(_flipped(right), _flipped(high), run, slope, p.aw, p.ah),
        _rising_edge(_flipped(low), _flipped(left), run, slope, p.aw, p.ah),
    )


@scalar
def areas(a: Rectangle, b: Rectangle) -> Point:
    p = pose(a, b)
    return 4.0 * (p.aw * p.ah), 4.0 * (p.bw * p.bh)


@scalar
def shared_area(a: Rectangle, b: Rectangle) -> float:
    """By Green's theorem: the integral of clamp(x) d clamp(y) around B."""
    p = pose(a, b)
    first, second, third, fourth = pieces(p)
    area = 0.5 * ((first.integral - second.integral) + (fourth.integral - third.integral))
    # The integrals of separate boxes cancel only to rounding, so a separating axis decides.
    meet = (
        (abs(p.x) < p.aw + (p.bw * p.c + p.bh * p.s))
        & (abs(p.y) < p.ah + (p.bw * p.s + p.bh * p.c))
        & (abs(p.x * p.c + p.y * p.s) < p.bw + (p.aw * p.c + p.ah * p.s))
        & (abs(p.y * p.c - p.x * p.s) < p.bh + (p.aw * p.s + p.ah * p.c))
    )
    return settle(area if meet else 0.0, 4.0 * lesser(p.aw * p.ah, p.bw * p.bh), SNAP)


@scalar
def quarter_turn(p: Pose) -> Pose:
    """The same pair, with the plane turned so that +y becomes +x."""
    return Pose(p.y, -p.x, p.c, p.s, p.ah, p.aw, p.bh, p.bw, p.mirror)


@scalar
def hull_owners(p: Pose) -> tuple[float, float, float, float]:
    """1 where B reaches further than A, else 0, toward (1, 0), (c, s) and (0, 1); and B's reach toward (c, s)."""
    _, right, high, _ = corners(p)
    reach = p.x * p.c + p.y * p.s + p.bw
    return (
        1.0 if right[0] > p.aw else 0.0,
        1.0 if reach > p.aw * p.c + p.ah * p.s else 0.0,
        1.0 if high[1] > p.ah else 0.0,
        reach,
    )


@scalar
def _hull_quarter(p: Pose) -> float:
    """The area swept from A's centre by the part of the hull that faces between (1, 0) and (0, 1).

    It holds each edge that lies further out than the other box, and a bridge wherever the owner changes.
    """
    _, right, high, _ = corners(p)
    first, second, third, reach = hull_owners(p)
    bridges = (second - first) * cross((p.aw, p.ah), right) + (third - second) * cross((p.aw, p.ah), high)
    return (1.0 - first) * (p.aw * p.ah) + second * (reach * p.bh) + 0.5 * bridges


@scalar
def hull_area(a: Rectangle, b: Rectangle) -> float:
    first = pose(a, b)
    second = quarter_turn(first)
    third = quarter_turn(second)
    fourth = quarter_turn(third)
    return (_hull_quarter(first) + _hull_quarter(second)) + (_hull_quarter(third) + _hull_quarter(fourth))


@scalar
def furthest(p: Pose, point: Point) -> float:
    """The squared distance from a point to the furthest corner of A."""
    return squared((abs(point[0]) + p.aw, abs(point[1]) + p.ah))


@scalar
def squared_diameter(a: Rectangle, b: Rectangle) -> float:
    p = pose(a, b)
    low, right, high, left = corners(p)
    between = greater(greater(furthest(p, low), furthest(p, right)), greater(furthest(p, high), furthest(p, left)))
    return greater(between, 4.0 * greater(squared((p.aw, p.ah)), squared((p.bw, p.bh))))


@scalar
def reach(box: Rectangle) -> Bounds:
    """The upright bounds about the centre, in the input's own unit."""
    x = box.half_w * abs(box.cos) + box.half_h * abs(box.sin)
    y = box.half_w * abs(box.sin) + box.half_h * abs(box.cos)
    return -x, -y, x, y
