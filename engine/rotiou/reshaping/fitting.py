"""The smallest shape of a narrower kind around a shape, and whether it differs from the shape."""

import numpy as np

from rotiou.cpu.enclosing import MOST_SIDES, enclose
from rotiou.cpu.hulls import convex_hulls
from rotiou.geometry.reading import CROSSED
from rotiou.geometry.shapes import UNIT
from rotiou.inputs.arrays import Flags, Floats, ranges_of
from rotiou.inputs.conventions import Convention, resolve
from rotiou.inputs.outlines import Outlines
from rotiou.inputs.polygon_rows import AREA
from rotiou.inputs.preparing import GivenRows, prepare_unchecked
from rotiou.inputs.scoring import TOLERANCE
from rotiou.inputs.untangling import Frames
from rotiou.reshaping.forms import Rectangles, write_corners, write_rectangles
from rotiou.runtime.budget import current_budget

# Pairs of corners. The smallest rectangle around a quad has a side along one of them.
_DIRECTIONS = ((0, 1), (1, 2), (2, 3), (3, 0), (0, 2), (1, 3))
# In pairs of a dense matrix: for a corner, and for a step of the search for a quad.
_HULL_CORNER_WORK, _SEARCH_WORK = 30, 3


def _slack(corners: Floats) -> Floats:
    """How far a corner may be from its place: a share of the box's size, and the rounding of its position."""
    slack: Floats = TOLERANCE * np.ptp(corners, axis=0).max(axis=0) + 4 * np.spacing(np.abs(corners).max(axis=(0, 1)))
    return slack


def _extents(x: Floats, y: Floats, direction: Floats) -> tuple[Floats, Floats, Floats]:
    """The unit vector along `direction`, and how far the corners reach back and forth, along it and across it."""
    length = np.hypot(*direction)
    axis = c, s = np.where(length > 0, direction / np.where(length > 0, length, 1), [[1.0], [0.0]])
    spans = x * c + y * s, y * c - x * s
    return axis, np.array([span.min(axis=0) for span in spans]), np.array([span.max(axis=0) for span in spans])


def _around(corners: Floats, direction: Floats) -> Rectangles:
    """The smallest rectangles that hold the corners and have a side along `direction`."""
    x, y = (corners - corners[0]).transpose(1, 0, 2)
    axis, low, high = _extents(x, y, direction)
    (c, s), (along, across) = axis, (low + high) / 2
    offset = np.array([along * c - across * s, along * s + across * c])
    return Rectangles(corners[0], offset, high - low, axis, np.degrees(np.arctan2(s, c)))


def smallest_rectangles(corners: Floats) -> Rectangles:
    """Of equally small rectangles, the one along the earliest edge."""
    x, y = np.ascontiguousarray((corners - corners[0]).transpose(1, 0, 2))
    unit = np.maximum(np.maximum(np.abs(x), np.abs(y)).max(axis=0), np.finfo(float).tiny)
    best, least = corners[1] - corners[0], np.full(len(unit), np.inf)
    for start, end in _DIRECTIONS:
        direction = corners[end] - corners[start]
        _, low, high = _extents(x, y, direction)
        width, height = (high - low) / unit
        if (smaller := width * height < least * (1 - TOLERANCE)).any():
            best, least = np.where(smaller, direction, best), np.where(smaller, width * height, least)
    return _around(corners, best)


def is_changed(corners: Floats, fitted: Rectangles) -> Flags:
    """Whether a corner of the rectangle is missing among the shape's."""
    x, y = (corners - fitted.anchor - fitted.offset).transpose(1, 0, 2)
    (c, s), (half_w, half_h) = fitted.axis, fitted.size / 2
    along, across, slack = x * c + y * s, y * c - x * s, _slack(corners)
    changed = np.zeros(corners.shape[2], bool)
    for side_w, side_h in (1, 1), (1, -1), (-1, 1), (-1, -1):
        changed |= np.maximum(np.abs(along - side_w * half_w), np.abs(across - side_h * half_h)).min(axis=0) > slack
    return changed


def fitted_rectangles(corners: Floats, target: Convention) -> Rectangles:
    return smallest_rectangles(corners) if target.width == 5 else _around(corners, np.zeros_like(corners[0]))


def write_fitted(corners: Floats, target: Convention) -> Floats:
    """Rows for corners that already have the target's kind of shape."""
    if target.shape == "quad":
        return write_corners(corners, target)
    first, second = corners[1] - corners[0], corners[2] - corners[1]
    # The longer side tells the direction better.
    direction = np.where(np.hypot(*first) >= np.hypot(*second), first, [second[1], -second[0]])
    return write_rectangles(_around(corners, direction), target)


def corners_around(outlines: Outlines, target: Convention) -> Floats:
    """A (4, 2, N) array: the smallest shape that the target can hold around all the points of each outline."""
    if target.width == 4:
        (left, top), (right, bottom) = (side.T for side in outlines.bounds())
        return np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
    frames, first, any_quad = Frames.of(outlines), outlines.shape_starts[:-1], target.shape == "quad"
    local = frames.entered(outlines)
    hulls, starts = convex_hulls(local.points, local.shape_starts)
    search = (np.diff(starts) * np.minimum(np.diff(starts), MOST_SIDES) ** 2).sum() if any_quad else 0
    current_budget().spend(len(local.points) * _HULL_CORNER_WORK + int(search) * _SEARCH_WORK)
    corners = enclose(hulls, starts, local.points[first + 1] - local.points[first], any_quad)
    placed: Floats = corners.transpose(1, 2, 0) * frames.sizes + frames.origins.T
    return placed


def covers_more(corners: Floats, polygons: Floats) -> Flags:
    """Whether convex corners cover more than the prepared polygon inside them."""
    unit = np.asarray(polygons)[:, UNIT]
    first, second = (corners[2] - corners[0]) * unit, (corners[3] - corners[1]) * unit
    spare = np.abs(first[0] * second[1] - first[1] * second[0]) / 2 - np.asarray(polygons)[:, AREA]
    more: Flags = spare > _slack(corners) * unit * np.hypot(*first)
    return more


def drawn_quads(outlines: Outlines) -> tuple[Floats, Flags]:
    """The first four corners of each outline, and whether they are all of it and a valid quad."""
    first, last = outlines.shape_starts[:-1], outlines.shape_starts[1:] - 1
    last = last - (outlines.points[first] == outlines.points[last]).all(axis=1)
    corners = outlines.points[np.minimum(first[:, None] + np.arange(4), last[:, None])]
    faults = prepare_unchecked(GivenRows(corners.reshape(-1, 8), resolve({"format": "quad"}), ()), "quad")[0][:, UNIT]
    return corners.transpose(1, 2, 0), (last - first < 4) & (faults != CROSSED)


def single_rings(outlines: Outlines) -> Outlines:
    """One ring around each shape: its shell without the holes or, around several parts, their convex hull."""
    shells = outlines.with_rings(~outlines.holes)
    if len(several := np.flatnonzero(np.diff(shells.first_ring) > 1)):
        frames = Frames.of(shells[several])
        points, starts = convex_hulls(frames.entered(shells[several]).points, shells[several].shape_starts)
        # The hull of parts on one line has too few points for an outline, so its last is repeated.
        places, padded = ranges_of(starts[:-1], np.maximum(starts[1:], starts[:-1] + 3))
        hulls = Outlines.of_rings(points[np.minimum(places, np.repeat(starts[1:] - 1, np.diff(padded)))], padded)
        shells = shells.replaced(several, frames.left(hulls))
    return Outlines.of_rings(shells.points, shells.shape_starts).opened()
