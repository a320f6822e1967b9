"""Foretells how long shapely would take to untangle an outline, since that cannot be interrupted."""

import math

from rotiou.cpu.blocks import Rings
from rotiou.cpu.intrinsics import Pointer, moved, pointer
from rotiou.cpu.sorting import sort_records
from rotiou.geometry.edges import in_order
from rotiou.geometry.scalars import Point, cross, greater, lesser, minus
from rotiou.geometry.shapes import store
from rotiou.inputs.arrays import Floats, Ints
from rotiou.runtime.compiling import helper, kernel

# In pairs of a dense matrix, from timing GEOS 3.14 on scribbles, stars and spirals: for a shape, for a corner, for
# two edges whose bounds meet, and for a crossing. It then peels the tangle in layers, up to the root of the number of
# crossings, and in each it pays again for every corner and every crossing.
_SHAPE_WORK, _CORNER_WORK, _NEAR_WORK, _CROSSING_WORK = 50_000, 3_000, 160, 500
_LAYER_CORNER_WORK, _LAYER_CROSSING_WORK = 400, 4_000
# A union of outlines that do not cross themselves pays less for a shape and a corner, and more for a crossing.
_UNION_WORK, _UNION_CORNER_WORK, _UNION_CROSSING_WORK = 8_000, 400, 4_000
# About five seconds.
MOST_UNTANGLING = 2_000_000_000
# The numbers kept for each edge.
SEGMENT = 7


@helper
def _write_segments(rings: Rings, index: int, segments: Pointer) -> int:
    """Returns the count of the edges that have any length.

    Each gets its left and right ends, its number, its ring, and the count of that ring's other edges.
    """
    points, first_point, _, first_ring = rings
    count = 0
    for ring in range(first_ring[index], first_ring[index + 1]):
        p = points[first_point[ring + 1] - 1, 0], points[first_point[ring + 1] - 1, 1]
        first = count
        for at in range(first_point[ring], first_point[ring + 1]):
            q = points[at, 0], points[at, 1]
            left, right = in_order(p, q)
            store((left[0], left[1], right[0], right[1], float(count), float(ring)), segments, SEGMENT * count, 1)
            count += p != q
            p = q
        for edge in range(first, count):
            segments[SEGMENT * edge + 6] = count - 1 - first
    return count


@helper
def _straddles(start: Point, end: Point, p: Point, q: Point) -> bool:
    return cross(minus(end, start), minus(p, start)) * cross(minus(end, start), minus(q, start)) <= 0.0


@helper
def _work_of(segments: Pointer, count: int, peeled: bool, limit: int) -> int:
    work, crossings, untangling = 0 if peeled else _UNION_WORK + count * _UNION_CORNER_WORK, 0, 0
    for i in range(count):
        e = moved(segments, SEGMENT * i)
        for j in range(i + 1, count):
            f = moved(segments, SEGMENT * j)
            if f[0] > e[2]:
                break
            work += 1
            if lesser(e[1], e[3]) <= greater(f[1], f[3]) and lesser(f[1], f[3]) <= greater(e[1], e[3]):
                p, q, r, s = (e[0], e[1]), (e[2], e[3]), (f[0], f[1]), (f[2], f[3])
                work += _NEAR_WORK
                if abs(e[4] - f[4]) > 1 and _straddles(p, q, r, s) and _straddles(r, s, p, q):
                    # Where a ring closes counts too if it is peeled, which thus pays for each of its rings.
                    closes = e[5] == f[5] and abs(e[4] - f[4]) == e[6]
                    crossings += peeled or (e[5] == f[5] and not closes)
                    work += _CROSSING_WORK if peeled else 0 if closes else _UNION_CROSSING_WORK
        if peeled or crossings:
            peeling = math.sqrt(crossings) * (count * _LAYER_CORNER_WORK + crossings * _LAYER_CROSSING_WORK)
            untangling = _SHAPE_WORK + count * _CORNER_WORK + int(peeling)
        if work + untangling > limit:
            break
    return work + untangling


@kernel
def untangling_work(rings: Rings, peeled: bool, max_work: int, segments: Floats, out: Ints) -> None:
    """The work for each shape, whose points must be of moderate size. It stops counting past either limit."""
    for index in range(len(out)):
        count = _write_segments(rings, index, pointer(segments, 0))
        sort_records(pointer(segments, 0), count, SEGMENT)
        out[index] = _work_of(pointer(segments, 0), count, peeled, min(max_work, MOST_UNTANGLING))
        max_work -= out[index] if out[index] <= MOST_UNTANGLING else 0
