"""The prepared form of each kind of shape, and what any two shapes have in common.

A centre is kept as an anchor from the input plus an offset, never as their rounded sum, so that a small box far
from the origin loses nothing. `unit` is a power of two near 1 / size: pairs are measured in the larger box's unit,
so that no area overflows or vanishes. A box that is refused carries its fault there instead, as a negative number.
"""

from typing import Any, NamedTuple

from rotiou.geometry.scalars import Point, clamp, lesser
from rotiou.runtime.compiling import scalar


class Rectangle(NamedTuple):
    x: float
    y: float
    x_offset: float
    y_offset: float
    unit: float
    aspect: float
    half_w: float
    half_h: float
    cos: float
    sin: float


class Quad(NamedTuple):
    """The corners are relative to the centre, which is their mean."""

    x: float
    y: float
    x_offset: float
    y_offset: float
    unit: float
    aspect: float
    x0: float
    y0: float
    x1: float
    y1: float
    x2: float
    y2: float
    x3: float
    y3: float


class Polygon(NamedTuple):
    """The centre is the centroid, and the bounds are about it. `area` is in the polygon's own unit."""

    x: float
    y: float
    x_offset: float
    y_offset: float
    unit: float
    aspect: float
    left: float
    top: float
    right: float
    bottom: float
    area: float
    blocks: float
    depth: float  # The most blocks of edges over any one x.
    edges: float  # Addresses. `hull` is 0 unless it was asked for.
    hull: float


Box = Rectangle | Quad | Polygon
Bounds = tuple[float, float, float, float]

# Kernels tell the kind of a prepared row by its width, so these must differ.
RECTANGLE_FIELDS, QUAD_FIELDS, POLYGON_FIELDS = len(Rectangle._fields), len(Quad._fields), len(Polygon._fields)
UNIT, ASPECT = Rectangle._fields.index("unit"), Rectangle._fields.index("aspect")

# No metric changes once boxes are this many times their size apart.
_FAR = 1e60
# A shared area this close to none or to all of the smaller box differs from it by rounding alone.
SNAP = 2.0**-40


@scalar
def load_rectangle(data: Any, at: int, step: int) -> Rectangle:
    """The box whose fields lie in flat memory at `at`, `at + step` and so on."""
    return Rectangle(
        data[at], data[at + step], data[at + 2 * step], data[at + 3 * step], data[at + 4 * step],
        data[at + 5 * step], data[at + 6 * step], data[at + 7 * step], data[at + 8 * step], data[at + 9 * step],
    )  # fmt: skip


@scalar
def load_quad(data: Any, at: int, step: int) -> Quad:
    return Quad(
        data[at], data[at + step], data[at + 2 * step], data[at + 3 * step], data[at + 4 * step],
        data[at + 5 * step], data[at + 6 * step], data[at + 7 * step], data[at + 8 * step], data[at + 9 * step],
        data[at + 10 * step], data[at + 11 * step], data[at + 12 * step], data[at + 13 * step],
    )  # fmt: skip


@scalar
def load_polygon(data: Any, at: int, step: int) -> Polygon:
    return Polygon(
        data[at], data[at + step], data[at + 2 * step], data[at + 3 * step], data[at + 4 * step],
        data[at + 5 * step], data[at + 6 * step], data[at + 7 * step], data[at + 8 * step], data[at + 9 * step],
        data[at + 10 * step], data[at + 11 * step], data[at + 12 * step], data[at + 13 * step], data[at + 14 * step],
    )  # fmt: skip


@scalar
def store(values: tuple[float, ...], data: Any, at: int, step: int) -> None:
    for field in range(len(values)):
        data[at + field * step] = values[field]


@scalar
def pair_unit(a: Box, b: Box) -> float:
    return lesser(a.unit, b.unit)


@scalar
def displacement(a: Box, b: Box) -> Point:
    """From a's centre to b's, in the pair's unit."""
    unit = pair_unit(a, b)
    x = ((b.x - a.x) + (b.x_offset - a.x_offset)) * unit
    y = ((b.y - a.y) + (b.y_offset - a.y_offset)) * unit
    return clamp(x, -_FAR, _FAR), clamp(y, -_FAR, _FAR)


@scalar
def settle(shared: float, smaller: float, snap: float) -> float:
    """Remove rounding from the areas of boxes that only touch, or of which one holds the other."""
    shared = shared if shared > snap * smaller else 0.0
    return shared if shared < (1.0 - snap) * smaller else smaller


@scalar
def world_bounds(box: Box, reach: Bounds) -> Bounds:
    """Upright bounds, a little wide: boxes whose bounds do not meet would score exactly 0 if they were compared."""
    left, top, right, bottom = reach
    margin = 1e-9 * ((right - left) + (bottom - top))
    return (
        box.x + (box.x_offset + left - margin),
        box.y + (box.y_offset + top - margin),
        box.x + (box.x_offset + right + margin),
        box.y + (box.y_offset + bottom + margin),
    )
