"""The smallest rectangle, and the smallest quad, around a convex hull."""

import math

import numpy as np

from rotiou.cpu.hulls import point_at
from rotiou.cpu.intrinsics import Pointer, moved, on_stack, pointer
from rotiou.geometry.scalars import Point, cross, dot, greater, lesser, minus, squared
from rotiou.geometry.shapes import store
from rotiou.inputs.arrays import Floats, Ints
from rotiou.runtime.compiling import helper, kernel, routine

# The search for a quad is cubic, so of a hull with more edges than this it follows only some.
MOST_SIDES = 64
# Lines that turn by less than this meet too far away to be placed.
_LEAST_TURN = 1e-7


@routine
def _direction(ring: Pointer, count: int, at: int) -> Point:
    x, y = minus(point_at(ring, (at + 1) % count), point_at(ring, at % count))
    length = math.sqrt(squared((x, y)))
    return (x / length, y / length) if length > 0.0 else (1.0, 0.0)


@helper
def _best_direction(hull: Pointer, count: int) -> Point:
    """Rotating calipers: the smallest rectangle has a side along an edge of the hull."""
    best, least = (1.0, 0.0), math.inf
    ahead = across = behind = 0
    for at in range(count):
        axis, ahead = _direction(hull, count, at), max(ahead, at + 1)
        while ahead < at + count and dot(axis, _direction(hull, count, ahead)) > 0.0:
            ahead += 1
        across = max(across, ahead)
        while across < at + count and cross(axis, _direction(hull, count, across)) > 0.0:
            across += 1
        behind = max(behind, across)
        while behind < at + count and dot(axis, _direction(hull, count, behind)) < 0.0:
            behind += 1
        length = dot(axis, minus(point_at(hull, ahead % count), point_at(hull, behind % count)))
        area = length * cross(axis, minus(point_at(hull, across % count), point_at(hull, at)))
        if area < least:
            best, least = axis, area
    return best


@helper
def _write_rectangle(hull: Pointer, count: int, corners: Pointer) -> float:
    """Returns twice its area."""
    c, s = axis = _best_direction(hull, count)
    left = top = math.inf
    right = bottom = -math.inf
    for at in range(count):
        x, y = dot(axis, point_at(hull, at)), cross(axis, point_at(hull, at))
        left, top, right, bottom = lesser(left, x), lesser(top, y), greater(right, x), greater(bottom, y)
    for at, (x, y) in enumerate(((left, top), (right, top), (right, bottom), (left, bottom))):
        store((x * c - y * s, x * s + y * c), corners, 2 * at, 1)
    return 2.0 * (right - left) * (bottom - top)


@helper
def _meeting(p: Point, along_p: Point, q: Point, along_q: Point) -> Point:
    reach = cross(minus(q, p), along_q) / cross(along_p, along_q)
    return p[0] + reach * along_p[0], p[1] + reach * along_p[1]


@routine
def _closing_side(hull: Pointer, count: int, i: int, j: int, ends: Pointer) -> float:
    """The best single side from the line of edge i to that of edge j: along an edge, or halved by a corner.

    Writes its ends, and returns twice the area swept from the start of edge i to the start of edge j.
    """
    p, q, along_p, along_q = (
        point_at(hull, i),
        point_at(hull, j),
        _direction(hull, count, i),
        _direction(hull, count, j),
    )
    least, turn, before = math.inf, cross(along_p, along_q), along_p
    for step in range(1, (j - i) % count + 1):
        corner, after = point_at(hull, (i + step) % count), _direction(hull, count, i + step)
        # The side that this corner halves is of use only if it does not cut the hull.
        u, v = cross(minus(corner, q), along_q), cross(minus(corner, p), along_p)
        halved = u * along_p[0] + v * along_q[0], u * along_p[1] + v * along_q[1]
        touches = turn < -_LEAST_TURN and cross(before, halved) > 0.0 and cross(halved, after) > 0.0
        for attempt in range(1 + touches):
            side = halved if attempt else after
            start, end = _meeting(p, along_p, corner, side), _meeting(q, along_q, corner, side)
            turns = lesser(cross(along_p, side), cross(side, along_q)) > _LEAST_TURN * math.sqrt(squared(side))
            swept = cross(p, start) + cross(start, end) + cross(end, q)
            if turns and swept < least:
                least = swept
                store((start[0], start[1], end[0], end[1]), ends, 0, 1)
        before = after
    return least


@routine
def _corner(hull: Pointer, count: int, i: int, j: int, corner: Pointer) -> float:
    """The same as `_closing_side` with no side between: writes where the two lines meet."""
    p, q, along_p, along_q = (
        point_at(hull, i),
        point_at(hull, j),
        _direction(hull, count, i),
        _direction(hull, count, j),
    )
    if cross(along_p, along_q) <= _LEAST_TURN:
        return math.inf
    store(_meeting(p, along_p, q, along_q), corner, 0, 1)
    return cross(p, point_at(corner, 0)) + cross(point_at(corner, 0), q)


@helper
def _improve_to_quad(hull: Pointer, count: int, least: float, swept: Floats, corners: Pointer) -> None:
    """Three sides of the smallest quad lie along edges of the hull (Aggarwal, Chang and Yap, 1985)."""
    sides, trial = min(count, MOST_SIDES), on_stack(4)
    for i in range(sides):
        for j in range(sides):
            swept[i, j] = _corner(hull, count, i * count // sides, j * count // sides, trial)
    for i in range(sides):
        for k in range(sides):
            middle, two_corners = 0, math.inf
            for step in range(1, (k - i) % sides):
                j = i + step - sides * (i + step >= sides)
                if swept[i, j] + swept[j, k] < two_corners:
                    middle, two_corners = j, swept[i, j] + swept[j, k]
            if two_corners == math.inf:
                continue
            first, second, third = i * count // sides, middle * count // sides, k * count // sides
            area = two_corners + _closing_side(hull, count, third, first, trial)
            if area < least * (1 - 1e-9):
                least = area
                _corner(hull, count, first, second, corners)
                _corner(hull, count, second, third, moved(corners, 2))
                store((trial[0], trial[1], trial[2], trial[3]), corners, 4, 1)


@helper
def _side_facing(corners: Pointer, facing: Point) -> int:
    best, nearest = 0, -math.inf
    for side in range(4):
        alike = dot(facing, _direction(corners, 4, side))
        if alike > nearest:
            best, nearest = side, alike
    return best


@kernel
def enclose(hulls: Floats, starts: Ints, facings: Floats, any_quad: bool) -> Floats:
    """Four corners around each hull, as (N, 4, 2). The first side is the one that points most like its facing."""
    out, swept, corners = np.empty((len(starts) - 1, 4, 2)), np.empty((MOST_SIDES, MOST_SIDES)), on_stack(8)
    for index in range(len(out)):
        count, hull = starts[index + 1] - starts[index], pointer(hulls, 2 * starts[index])
        twice_area = _write_rectangle(hull, count, corners)
        if any_quad and count > 4:
            _improve_to_quad(hull, count, twice_area, swept, corners)
        for at in range(4 if any_quad and count <= 4 else 0):
            store(point_at(hull, min(at, count - 1)), corners, 2 * at, 1)
        first = _side_facing(corners, (facings[index, 0], facings[index, 1]))
        for at in range(4):
            out[index, at, 0], out[index, at, 1] = point_at(corners, (first + at) % 4)
    return out
