"""Convex hulls: as the two chains that `geometry.envelopes` reads, or as rings."""

import numpy as np

from rotiou.cpu.blocks import extent, placed
from rotiou.cpu.intrinsics import Pointer, moved, pointer, remembered
from rotiou.cpu.sorting import sort_records
from rotiou.geometry.scalars import Point, cross, minus
from rotiou.geometry.shapes import POLYGON_FIELDS, Polygon, load_polygon, store
from rotiou.inputs.arrays import Floats, Ints
from rotiou.runtime.compiling import helper, kernel, routine

_LEFT, _HULL = Polygon._fields.index("left"), Polygon._fields.index("hull")


@helper
def point_at(points: Pointer, at: int) -> Point:
    return points[2 * at], points[2 * at + 1]


@routine
def _upper_chain(ordered: Pointer, count: int, turned: bool, chain: Pointer) -> int:
    """Andrew's monotone chain over points sorted by x, or over those points `turned` half round. Returns its length."""
    length = 0
    for at in range(count):
        point = minus((0.0, 0.0), point_at(ordered, count - 1 - at)) if turned else point_at(ordered, at)
        if length and point[0] == chain[2 * length - 2]:
            if point[1] <= chain[2 * length - 1]:
                continue
            length -= 1
        while length > 1:
            before = point_at(chain, length - 2)
            if cross(minus(point_at(chain, length - 1), before), minus(point, before)) < 0.0:
                break
            length -= 1
        store(point, chain, 2 * length, 1)
        length += 1
    return length


def hull_room(points: int, shapes: int) -> int:
    """Both chains may hold a hull's ends, and either may grow to all the points before it shrinks."""
    return 4 * points + 2 * shapes


@kernel
def add_hulls(points: Floats, starts: Ints, ordered: Floats, memory: Floats, polygons: Floats) -> None:
    """Give each prepared polygon the hull and the bounds of its points as they were drawn, before any repair."""
    used = 0
    for index in range(len(polygons)):
        row, count = pointer(polygons, index * POLYGON_FIELDS), starts[index + 1] - starts[index]
        own = load_polygon(row, 0, 1)
        x, y = own.x_offset, own.y_offset
        for at in range(count):
            point = placed(points, starts[index] + at, (own.x, own.y), own.unit)
            store(minus(point, (x * own.unit, y * own.unit)), pointer(ordered, 0), 2 * at, 1)
        sort_records(pointer(ordered, 0), count, 2)
        hull = pointer(memory, used)
        upper = _upper_chain(pointer(ordered, 0), count, False, moved(hull, 2))
        turned = _upper_chain(pointer(ordered, 0), count, True, moved(hull, 2 + 2 * upper))
        hull[0], hull[1], row[_HULL] = upper, turned, remembered(hull)
        used += 2 * (1 + upper + turned)
        (left, top, right, bottom), _ = extent(points, starts[index], starts[index + 1], (own.x, own.y))
        store((left - x, top - y, right - x, bottom - y), row, _LEFT, 1)


@helper
def _make_ring(ordered: Pointer, count: int, chains: Pointer) -> int:
    """Replace points that are sorted by x with their hull, in positive order, and return its length."""
    upper = _upper_chain(ordered, count, False, chains)
    total, length = upper + _upper_chain(ordered, count, True, moved(chains, 2 * upper)), 0
    for at in range(total - 1, -1, -1):
        point = point_at(chains, at) if at < upper else minus((0.0, 0.0), point_at(chains, at))
        if not length or (point != point_at(ordered, length - 1) and point != point_at(ordered, 0)):
            store(point, ordered, 2 * length, 1)
            length += 1
    return length


@kernel
def _write_rings(points: Floats, starts: Ints, chains: Floats, rings: Floats, ring_starts: Ints) -> None:
    for index in range(len(starts) - 1):
        count, ring = starts[index + 1] - starts[index], pointer(rings, 2 * ring_starts[index])
        for at in range(2 * count):
            ring[at] = pointer(points, 2 * starts[index])[at]
        sort_records(ring, count, 2)
        ring_starts[index + 1] = ring_starts[index] + _make_ring(ring, count, pointer(chains, 0))


def convex_hulls(points: Floats, starts: Ints) -> tuple[Floats, Ints]:
    """The hull of each group of points of moderate size, in the same form. That of a line has two points."""
    rings, ring_starts = np.empty_like(points), np.zeros_like(starts)
    _write_rings(points, starts, np.empty(2 * points.size), rings, ring_starts)
    return rings[: ring_starts[-1]], ring_starts
