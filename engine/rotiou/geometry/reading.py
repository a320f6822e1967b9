"""From one row of a format to a prepared box.

A reader takes `(raw, at, step, rule, in_pixels)`. The row's numbers lie at `at`, `at + step` and so on, in eight
places, and the image's width and height follow them. `rule` holds the four numbers of `Rule`. `in_pixels` only saves
time: it may be set where the width, the height and `whole` are all 1.
"""

import math
from typing import Any, NamedTuple

from rotiou.geometry.scalars import (
    Point,
    aspect_angle,
    cos_sin,
    cross,
    exact_product,
    greater,
    minus,
    squared,
    unit_for,
)
from rotiou.geometry.shapes import Quad, Rectangle
from rotiou.runtime.compiling import scalar

# What a row's first numbers are: the centre, two opposite corners, the top left corner before a turn about the
# centre, the corner that the box turns about, all four corners, or any number of them.
CENTRE, TWO_CORNERS, TOP_LEFT, PIVOT, FOUR_CORNERS, RINGS = 0.0, 1.0, 2.0, 3.0, 4.0, 5.0
OUT_OF_RANGE, NEGATIVE_SIZE, CROSSED = -1.0, -2.0, -3.0
# Faults that only polygons have.
TOO_FEW_CORNERS, TOO_INTRICATE, TOO_TANGLED = -4.0, -5.0, -6.0
ANGLE, IMAGE_SIZE, RAW_FIELDS = 4, 8, 10
LARGEST = 1e300
# A crossing this small beside the quad's size squared is rounding in corners that lie in line.
_LEAST_CROSSING = 1e-12


class Rule(NamedTuple):
    layout: float
    whole: float  # The number that stands for the whole image: 1, or 100 for percent.
    degrees: float
    sign: float  # 1 for clockwise.


@scalar
def _image_size(raw: Any, at: int, step: int) -> Point:
    return raw[at + IMAGE_SIZE * step], raw[at + (IMAGE_SIZE + 1) * step]


@scalar
def _scaled(value: float, size: float, whole: float) -> Point:
    """value * size / whole as a rounded number and the rest."""
    product, rest = exact_product(value, size)
    rounded = product / whole
    back, back_rest = exact_product(rounded, whole)
    return rounded, ((product - back) + (rest - back_rest)) / whole


@scalar
def _in_range(x: float, y: float) -> bool:
    return (abs(x) <= LARGEST) & (abs(y) <= LARGEST)


@scalar
def read_rectangle(raw: Any, at: int, step: int, rule: Any, in_pixels: bool) -> Rectangle:
    layout, whole, degrees, sign = rule[0], 1.0 if in_pixels else rule[1], rule[2], rule[3]
    x, y, w, h, angle = raw[at], raw[at + step], raw[at + 2 * step], raw[at + 3 * step], raw[at + 4 * step]
    width, height = (1.0, 1.0) if in_pixels else _image_size(raw, at, step)
    w, h = (w - x, h - y) if layout == TWO_CORNERS else (w, h)
    negative = ((w < 0.0) | (h < 0.0)) & (layout != PIVOT)
    w, h = w * width * (0.5 / whole), h * height * (0.5 / whole)
    c, s = cos_sin(angle * sign, degrees != 0.0)
    x, x_rest = (x, 0.0) if in_pixels else _scaled(x, width, whole)
    y, y_rest = (y, 0.0) if in_pixels else _scaled(y, height, whole)
    to_x, to_y = (w * c - h * s, w * s + h * c) if layout == PIVOT else (w, h)
    to_x, to_y = (0.0, 0.0) if layout == CENTRE else (to_x, to_y)
    valid = _in_range(x, y) & _in_range(w, h) & (abs(angle) < math.inf)
    w, h = abs(w), abs(h)
    unit = NEGATIVE_SIZE if negative else unit_for(greater(w, h))
    return Rectangle(
        x, y, x_rest + to_x, y_rest + to_y, unit if valid else OUT_OF_RANGE, aspect_angle(w, h), w, h, c, s
    )


@scalar
def read_rectangle_as_quad(raw: Any, at: int, step: int, rule: Any, in_pixels: bool) -> Quad:
    """The corners run clockwise from the one that is top left before the turn."""
    box = read_rectangle(raw, at, step, rule, in_pixels)
    ux, uy, vx, vy = box.half_w * box.cos, box.half_w * box.sin, -box.half_h * box.sin, box.half_h * box.cos
    return Quad(
        box.x, box.y, box.x_offset, box.y_offset, box.unit, box.aspect,
        -ux - vx, -uy - vy, ux - vx, uy - vy, ux + vx, uy + vy, vx - ux, vy - uy,
    )  # fmt: skip


@scalar
def _before(p: Point, q: Point) -> bool:
    return (p[0] < q[0]) | ((p[0] == q[0]) & (p[1] < q[1]))


@scalar
def _canonical(p0: Point, p1: Point, p2: Point, p3: Point) -> tuple[Point, Point, Point, Point]:
    """One order for all eight ways to write a quad, so that they score alike to the last bit."""
    p0, p2 = (p2, p0) if _before(p2, p0) else (p0, p2)
    p1, p3 = (p3, p1) if _before(p3, p1) else (p1, p3)
    return (p1, p0, p3, p2) if _before(p1, p0) else (p0, p1, p2, p3)


@scalar
def _times(p: Point, x: float, y: float) -> Point:
    return p[0] * x, p[1] * y


@scalar
def _opposite(p: float, q: float) -> bool:
    return ((p > _LEAST_CROSSING) & (q < -_LEAST_CROSSING)) | ((q > _LEAST_CROSSING) & (p < -_LEAST_CROSSING))


@scalar
def _crosses_itself(q1: Point, q2: Point, q3: Point) -> bool:
    """With a corner at the origin. A simple quad has a diagonal with one of the other corners on each side."""
    return _opposite(cross(q1, q2), cross(q2, q3)) & _opposite(cross(q1, q3), cross(minus(q2, q1), minus(q3, q1)))


@scalar
def _length(p: Point) -> float:
    return math.sqrt(squared(p))


@scalar
def read_quad(raw: Any, at: int, step: int, rule: Any, in_pixels: bool) -> Quad:
    width, height = (1.0, 1.0) if in_pixels else _image_size(raw, at, step)
    p0, p1, p2, p3 = _canonical(
        (raw[at], raw[at + step]),
        (raw[at + 2 * step], raw[at + 3 * step]),
        (raw[at + 4 * step], raw[at + 5 * step]),
        (raw[at + 6 * step], raw[at + 7 * step]),
    )
    (x, x_rest), (y, y_rest) = exact_product(p0[0], width), exact_product(p0[1], height)
    x1, y1 = _times(minus(p1, p0), width, height)
    x2, y2 = _times(minus(p2, p0), width, height)
    x3, y3 = _times(minus(p3, p0), width, height)
    valid = _in_range(x, y) & _in_range(x1, y1) & _in_range(x2, y2) & _in_range(x3, y3)
    size = greater(greater(greater(abs(x1), abs(y1)), greater(abs(x2), abs(y2))), greater(abs(x3), abs(y3)))
    unit = unit_for(0.5 * size)
    q1, q2, q3 = _times((x1, y1), unit, unit), _times((x2, y2), unit, unit), _times((x3, y3), unit, unit)
    aspect = aspect_angle(_length(q1) + _length(minus(q3, q2)), _length(q3) + _length(minus(q2, q1)))
    unit = CROSSED if _crosses_itself(q1, q2, q3) else unit
    mx, my = 0.25 * (x1 + x2 + x3), 0.25 * (y1 + y2 + y3)
    return Quad(
        x, y, x_rest + mx, y_rest + my, unit if valid else OUT_OF_RANGE, aspect,
        -mx, -my, x1 - mx, y1 - my, x2 - mx, y2 - my, x3 - mx, y3 - my,
    )  # fmt: skip


READERS = {reader.__name__: reader for reader in (read_rectangle, read_rectangle_as_quad, read_quad)}
