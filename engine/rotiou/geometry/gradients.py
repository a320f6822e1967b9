"""Derivatives of the metrics of two rectangles by the second one's centre, half sides and angle.

They reuse the forward geometry's clipped edges and hull owners. Where a metric has a kink, as when edges
coincide, the result is a finite slope from one side or between the two.
"""

import math
from collections.abc import Callable
from functools import cache

from rotiou.geometry import rectangles
from rotiou.geometry.rectangles import Piece, Pose, corners, furthest, hull_owners, pose, quarter_turn
from rotiou.geometry.scalars import Point, clamp, greater, squared
from rotiou.geometry.shapes import Rectangle, displacement, pair_unit
from rotiou.geometry.steps import (
    ASPECT_WEIGHT,
    aspect_gap,
    enclosure_measures,
    named,
    overlap_step,
    penalty_step,
    upright_size,
)
from rotiou.runtime.compiling import scalar

# By x, y, half width, half height and radians.
Slope = tuple[float, float, float, float, float]

# Bits of the flag, after those of the metrics.
IN_DEGREES, COUNTER_CLOCKWISE = 8, 16
_FLAT = (0.0, 0.0, 0.0, 0.0, 0.0)
_STEEPEST = 1e300


@scalar
def _plus(g: Slope, weight: float, h: Slope) -> Slope:
    return g[0] + weight * h[0], g[1] + weight * h[1], g[2] + weight * h[2], g[3] + weight * h[3], g[4] + weight * h[4]


@scalar
def _inverse(value: float) -> float:
    """0 for what has no size: nothing can be learnt from it."""
    return 1.0 / greater(value, 1e-200) if value > 1e-200 else 0.0


@scalar
def _sign(value: float) -> float:
    return 1.0 if value > 0.0 else -1.0 if value < 0.0 else 0.0


@scalar
def _to_world(g: Slope, p: Pose, a: Rectangle) -> Slope:
    x, y = g[0], g[1] * p.mirror
    return x * a.cos - y * a.sin, x * a.sin + y * a.cos, g[2], g[3], g[4] * p.mirror


@scalar
def _inside(piece: Piece, x: float, y: float, c: float, s: float) -> Point:
    """A piece's length along (c, s), and its moment about B's centre (x, y)."""
    length = (piece.end[0] - piece.start[0]) * c + (piece.end[1] - piece.start[1]) * s
    middle = (0.5 * (piece.start[0] + piece.end[0]) - x) * c + (0.5 * (piece.start[1] + piece.end[1]) - y) * s
    return length, length * middle


@scalar
def shared_slope(a: Rectangle, b: Rectangle) -> Slope:
    """The shared area grows as fast as B's outline moves outward inside A."""
    p = pose(a, b)
    first, second, third, fourth = rectangles.pieces(p)
    low, high = _inside(first, p.x, p.y, p.c, p.s), _inside(second, p.x, p.y, p.c, p.s)
    right, left = _inside(third, -p.x, p.y, p.s, p.c), _inside(fourth, -p.x, p.y, p.s, p.c)
    along, across, turn = right[0] - left[0], high[0] - low[0], (high[1] - low[1]) - (right[1] - left[1])
    g = along * p.c - across * p.s, along * p.s + across * p.c, right[0] + left[0], high[0] + low[0], turn
    return _to_world(g, p, a)


@scalar
def _corner_slope(p: Pose, side_w: float, side_h: float, x: float, y: float) -> Slope:
    """Of the dot product of (x, y) with B's corner on the given sides, each 1 or -1."""
    along, across = x * p.c + y * p.s, y * p.c - x * p.s
    return x, y, side_w * along, side_h * across, side_w * p.bw * across - side_h * p.bh * along


@scalar
def _hull_quarter_slope(p: Pose, later: Slope) -> Slope:
    """Of one quarter of the hull, plus the later quarters, which come in the next quarter's frame."""
    first, second, third, reach = hull_owners(p)
    g = _plus((-later[1], later[0], later[3], later[2], later[4]), second, _edge_slope(p, reach))
    g = _plus(g, 0.5 * (second - first), _corner_slope(p, 1.0, -1.0, -p.ah, p.aw))
    return _plus(g, 0.5 * (third - second), _corner_slope(p, 1.0, 1.0, -p.ah, p.aw))


@scalar
def _edge_slope(p: Pose, reach: float) -> Slope:
    return p.c * p.bh, p.s * p.bh, p.bh, reach, (p.y * p.c - p.x * p.s) * p.bh


@scalar
def hull_slope(a: Rectangle, b: Rectangle) -> Slope:
    first = pose(a, b)
    second = quarter_turn(first)
    third = quarter_turn(second)
    later = _hull_quarter_slope(third, _hull_quarter_slope(quarter_turn(third), _FLAT))
    return _to_world(_hull_quarter_slope(first, _hull_quarter_slope(second, later)), first, a)


@scalar
def _if_furthest(g: Slope, p: Pose, corner: Point, side_w: float, side_h: float, span: float) -> Slope:
    x, y = corner[0] + math.copysign(p.aw, corner[0]), corner[1] + math.copysign(p.ah, corner[1])
    own = _corner_slope(p, side_w, side_h, 2.0 * x, 2.0 * y)
    return own if furthest(p, corner) == span else g


@scalar
def diameter_slope(a: Rectangle, b: Rectangle) -> Slope:
    p, span = pose(a, b), rectangles.squared_diameter(a, b)
    low, right, high, left = corners(p)
    g = _if_furthest(_if_furthest(_FLAT, p, low, -1.0, -1.0, span), p, right, 1.0, -1.0, span)
    g = _if_furthest(_if_furthest(g, p, high, 1.0, 1.0, span), p, left, -1.0, 1.0, span)
    g = (0.0, 0.0, 8.0 * p.bw, 8.0 * p.bh, 0.0) if 4.0 * squared((p.bw, p.bh)) == span else g
    return _to_world(g, p, a)


@scalar
def _ends(offset: float, reach_a: float, reach_b: float) -> Point:
    """How the extent of both boxes along an axis changes with B's offset, and with B's reach."""
    high, low = 0.5 + 0.5 * _sign(offset + reach_b - reach_a), 0.5 + 0.5 * _sign(reach_b - offset - reach_a)
    return high - low, high + low


@scalar
def _upright_slope(a: Rectangle, b: Rectangle, by_width: float, by_height: float) -> Slope:
    """Of by_width * width + by_height * height, for the upright rectangle around both."""
    unit, (x, y), reach_a, reach_b = pair_unit(a, b), displacement(a, b), rectangles.reach(a), rectangles.reach(b)
    shift_x, grow_x = _ends(x, reach_a[2] * unit, reach_b[2] * unit)
    shift_y, grow_y = _ends(y, reach_a[3] * unit, reach_b[3] * unit)
    c, s, w, h = abs(b.cos), abs(b.sin), b.half_w * unit, b.half_h * unit
    turn_c, turn_s = -_sign(b.cos) * b.sin, _sign(b.sin) * b.cos
    g = _plus(
        (by_width * shift_x, by_height * shift_y, 0.0, 0.0, 0.0),
        by_width * grow_x,
        (0.0, 0.0, c, s, w * turn_c + h * turn_s),
    )
    return _plus(g, by_height * grow_y, (0.0, 0.0, s, c, w * turn_s + h * turn_c))


@scalar
def upright_area_slope(a: Rectangle, b: Rectangle) -> Slope:
    width, height = upright_size(a, rectangles.reach(a), b, rectangles.reach(b))
    return _upright_slope(a, b, height, width)


@scalar
def upright_span_slope(a: Rectangle, b: Rectangle) -> Slope:
    width, height = upright_size(a, rectangles.reach(a), b, rectangles.reach(b))
    return _upright_slope(a, b, 2.0 * width, 2.0 * height)


@scalar
def _overlap_slopes(a: Rectangle, b: Rectangle, iou: float) -> tuple[Slope, float, Slope]:
    """The slope of the IoU, the union, and the slope of the union."""
    p, shared, (area_a, area_b) = pose(a, b), shared_slope(a, b), rectangles.areas(a, b)
    union, of_union = (area_a + area_b) / (1.0 + iou), _plus((0.0, 0.0, 4.0 * p.bh, 4.0 * p.bw, 0.0), -1.0, shared)
    return _plus(_FLAT, _inverse(union), _plus(shared, -iou, of_union)), union, of_union


@scalar
def _as_loss(value: float, g: Slope, unit: float, flag: int) -> tuple[float, ...]:
    """1 - value, and its slope by the row's own numbers. A perfect box is a minimum, so nothing should move it."""
    sign = 0.0 if value == 1.0 else -1.0
    turn = (math.pi / 180 if flag & IN_DEGREES else 1.0) * (-sign if flag & COUNTER_CLOCKWISE else sign)
    return (
        1.0 - value,
        _finite(g[0] * sign * unit),
        _finite(g[1] * sign * unit),
        _finite(g[2] * (0.5 * sign) * unit),
        _finite(g[3] * (0.5 * sign) * unit),
        _finite(g[4] * turn),
    )


@scalar
def _finite(slope: float) -> float:
    # Adding 0 turns -0 into 0.
    return clamp(slope, -_STEEPEST, _STEEPEST) + 0.0


@cache
def loss_step(penalty: str | None, enclosure: str) -> Callable[[Rectangle, Rectangle, int], tuple[float, ...]]:
    """From a target, a prediction and a flag to the loss and its five derivatives."""
    overlap, penalised = overlap_step("rectangle"), penalty_step("rectangle", penalty or "area", enclosure)
    enclosed_area, squared_span = enclosure_measures("rectangle", enclosure)
    area_slope, span_slope = (
        (hull_slope, diameter_slope) if enclosure == "hull" else (upright_area_slope, upright_span_slope)
    )

    def plain_loss(a: Rectangle, b: Rectangle, flag: int) -> tuple[float, ...]:
        iou = overlap(a, b, 0.0, flag)
        return _as_loss(iou, _overlap_slopes(a, b, iou)[0], pair_unit(a, b), flag)

    def area_loss(a: Rectangle, b: Rectangle, flag: int) -> tuple[float, ...]:
        iou = overlap(a, b, 0.0, flag)
        (g, union, of_union), share = _overlap_slopes(a, b, iou), _inverse(enclosed_area(a, b))
        g = _plus(g, share, _plus(of_union, -union * share, area_slope(a, b)))
        return _as_loss(penalised(a, b, iou, flag), g, pair_unit(a, b), flag)

    def distance_loss(a: Rectangle, b: Rectangle, flag: int) -> tuple[float, ...]:
        iou, gap, p, (x, y) = overlap(a, b, 0.0, flag), aspect_gap(a, b, flag), pose(a, b), displacement(a, b)
        v, share = ASPECT_WEIGHT * gap * gap, _inverse(squared_span(a, b))
        # CIoU's weight, alpha, is differentiated like the rest.
        alpha = v * _inverse(1.0 - iou + v)
        by_aspect = (
            alpha * (2.0 - alpha) * 2.0 * ASPECT_WEIGHT * gap * _sign(b.aspect) * _inverse(squared((p.bw, p.bh)))
        )
        g = _plus(
            (0.0, 0.0, -by_aspect * p.bh, by_aspect * p.bw, 0.0), 1.0 - alpha * alpha, _overlap_slopes(a, b, iou)[0]
        )
        g = _plus(g, -share, _plus((2.0 * x, 2.0 * y, 0.0, 0.0, 0.0), -squared((x, y)) * share, span_slope(a, b)))
        return _as_loss(penalised(a, b, iou, flag), g, pair_unit(a, b), flag)

    return named({None: plain_loss, "area": area_loss, "distance": distance_loss}[penalty], enclosure)
