"""The metrics, built from a shape's areas and distances.

A score is made in two steps, each a function `(a, b, value so far, flag) -> value`. The overlap step can be
skipped for distant pairs. The penalty step, for GIoU, DIoU and CIoU, cannot.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

from rotiou.geometry.kinds import SHAPES, Shape
from rotiou.geometry.scalars import Point, greater, lesser, ratio, squared
from rotiou.geometry.shapes import SNAP, Bounds, Box, displacement, pair_unit
from rotiou.runtime.compiling import scalar

Step = Callable[[Any, Any, float, int], float]

# Bits of a step's flag.
OVER_A, WITH_ASPECT, KEEP_SIDE_ORDER, OVER_SMALLER = 1, 2, 4, 32
ASPECT_WEIGHT = 4 / math.pi**2


@scalar
def upright_size(a: Box, reach_a: Bounds, b: Box, reach_b: Bounds) -> Point:
    """The width and height of the upright rectangle around both boxes."""
    unit = pair_unit(a, b)
    x, y = displacement(a, b)
    return (
        greater(reach_a[2] * unit, x + reach_b[2] * unit) - lesser(reach_a[0] * unit, x + reach_b[0] * unit),
        greater(reach_a[3] * unit, y + reach_b[3] * unit) - lesser(reach_a[1] * unit, y + reach_b[1] * unit),
    )


@scalar
def empty_share(enclosed: float, union: float) -> float:
    """The part of the enclosure that neither box covers."""
    empty = enclosed - union
    return ratio(empty if empty > SNAP * enclosed else 0.0, enclosed)


@scalar
def aspect_gap(a: Box, b: Box, flag: int) -> float:
    gap = b.aspect - a.aspect if flag & KEEP_SIDE_ORDER else abs(b.aspect) - abs(a.aspect)
    return gap if flag & WITH_ASPECT else 0.0


@scalar
def overlap_ratio(shared: float, area_a: float, area_b: float, flag: int) -> float:
    """IoU; or IoF with the flag OVER_A, or IoS with OVER_SMALLER."""
    whole = area_a if flag & OVER_A else area_a + (area_b - shared)
    return ratio(shared, lesser(area_a, area_b) if flag & OVER_SMALLER else whole)


@scalar
def covered_share(floor: float, flag: int) -> float:
    """How much of `a` is surely covered where a score is above `floor`. A speck anywhere in it has an IoS of 1."""
    return 0.0 if flag & OVER_SMALLER else floor


@cache
def overlap_step(shape: Shape) -> Step:
    areas, shared_area = SHAPES[shape].formulas.areas, SHAPES[shape].formulas.shared_area

    def overlap(a: Box, b: Box, _: float, flag: int) -> float:
        area_a, area_b = areas(a, b)
        return overlap_ratio(shared_area(a, b), area_a, area_b, flag)

    return named(overlap, shape)


@cache
def enclosure_measures(shape: Shape, enclosure: str) -> tuple[Callable[[Any, Any], float], Callable[[Any, Any], float]]:
    """Functions for the enclosure's area and its squared span."""
    if enclosure == "hull":
        return SHAPES[shape].formulas.hull_area, SHAPES[shape].formulas.squared_diameter
    reach = SHAPES[shape].formulas.reach

    def area(a: Box, b: Box) -> float:
        width, height = upright_size(a, reach(a), b, reach(b))
        return width * height

    def span(a: Box, b: Box) -> float:
        return squared(upright_size(a, reach(a), b, reach(b)))

    return named(area, shape), named(span, shape)


@cache
def penalty_step(shape: Shape, penalty: str, enclosure: str) -> Step:
    """From IoU to GIoU for the penalty "area"; to DIoU, or CIoU with the flag WITH_ASPECT, for "distance"."""
    areas = SHAPES[shape].formulas.areas
    enclosed_area, squared_span = enclosure_measures(shape, enclosure)

    def area(a: Box, b: Box, iou: float, _: int) -> float:
        area_a, area_b = areas(a, b)
        return iou - empty_share(enclosed_area(a, b), (area_a + area_b) / (1.0 + iou))

    def distance(a: Box, b: Box, iou: float, flag: int) -> float:
        gap = aspect_gap(a, b, flag)
        v = ASPECT_WEIGHT * gap * gap
        return iou - lesser(ratio(squared(displacement(a, b)), squared_span(a, b)), 1.0) - ratio(v * v, 1.0 - iou + v)

    return named(area if penalty == "area" else distance, f"{shape}_{enclosure}")


def named(function: Callable[..., Any], variant: str) -> Callable[..., Any]:
    """Closures need names of their own: machine code from different runs is linked by name."""
    function.__name__ = function.__qualname__ = f"{function.__name__}_{variant}"
    return scalar(function)
