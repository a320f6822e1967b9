"""Writes boxes in another format."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import ArrayLike

from rotiou.errors import InputError
from rotiou.geometry.reading import CENTRE, PIVOT, TWO_CORNERS
from rotiou.inputs.arrays import Flags, Floats
from rotiou.inputs.conventions import Convention, ConventionFields, resolve, resolve_second
from rotiou.inputs.preparing import GivenRows, check_size_count, given_rows, prepare
from rotiou.inputs.scoring import TOLERANCE
from rotiou.runtime.budget import current_budget

# Pairs of corners. The smallest rectangle around a quad has a side along one of them.
_DIRECTIONS = ((0, 1), (1, 2), (2, 3), (3, 0), (0, 2), (1, 3))


class Rectangles(NamedTuple):
    """In pixels. Each field but the angle, which is in clockwise degrees, has two rows: x and y.

    The centre is kept as a point of the input and an offset, so that the point can be written back unrounded.
    """

    anchor: Floats
    offset: Floats
    size: Floats
    axis: Floats
    degrees: Floats

    @property
    def centre(self) -> Floats:
        return self.anchor + self.offset


def _scales(convention: Convention) -> Floats:
    """Pixels to one unit of the format, as rows for x and y."""
    scales: Floats = convention.image_sizes.T / convention.reading[1]
    return scales


def _by_field(rows: Floats) -> Floats:
    """NumPy is several times slower across the short rows of a mere transpose."""
    return np.ascontiguousarray(rows.T)


def rectangles_of(given: GivenRows) -> Rectangles:
    prepared, convention = _by_field(prepare(given, "rectangle")), given.convention
    angle = given.rows[:, 4] if convention.width == 5 else np.zeros(len(given.rows))
    if not convention.degrees:
        angle = np.degrees(np.where(np.abs(angle) > 1e3, np.arctan2(np.sin(angle), np.cos(angle)), angle))
    return Rectangles(
        prepared[0:2], prepared[2:4], 2 * prepared[6:8], prepared[8:10], angle if convention.clockwise else -angle
    )


def corners_of(given: GivenRows) -> Floats:
    """A (4, 2, N) array in pixels. A quad keeps its own order."""
    prepared = prepare(given, "quad")
    if given.convention.width == 8:
        corners: Floats = _by_field(given.rows).reshape(4, 2, -1) * _scales(given.convention)
    elif given.convention.format == "xyxy":
        corners = given.rows.T[[0, 1, 2, 1, 2, 3, 0, 3]].reshape(4, 2, -1)
    else:
        prepared = _by_field(prepared)
        corners = prepared[0:2] + (prepared[2:4] + prepared[6:14].reshape(4, 2, -1))
    return corners


def _slack(corners: Floats) -> Floats:
    """How far a corner may be from its place: a share of the box's size, and the rounding of its position."""
    slack: Floats = TOLERANCE * np.ptp(corners, axis=0).max(axis=0) + 4 * np.spacing(np.abs(corners).max(axis=(0, 1)))
    return slack


def _around(corners: Floats, direction: Floats) -> Rectangles:
    """The smallest rectangles that hold the corners and have a side along `direction`."""
    length = np.hypot(*direction)
    c, s = np.where(length > 0, direction / np.where(length > 0, length, 1), [[1.0], [0.0]])
    x, y = (corners - corners[0]).transpose(1, 0, 2)
    spans = np.array([x * c + y * s, y * c - x * s])
    low, high = spans.min(axis=1), spans.max(axis=1)
    along, across = (low + high) / 2
    offset = np.array([along * c - across * s, along * s + across * c])
    return Rectangles(corners[0], offset, high - low, np.array([c, s]), np.degrees(np.arctan2(s, c)))


def smallest_rectangles(corners: Floats) -> Rectangles:
    """Of equally small rectangles, the one along the earliest edge."""
    best = _around(corners, corners[1] - corners[0])
    unit = np.maximum(best.size.max(axis=0), np.finfo(float).tiny)
    for start, end in _DIRECTIONS[1:]:
        other = _around(corners, corners[end] - corners[start])
        smaller = (other.size / unit).prod(axis=0) < (best.size / unit).prod(axis=0) * (1 - TOLERANCE)
        if smaller.any():
            best = Rectangles(*(np.where(smaller, new, old) for new, old in zip(other, best, strict=True)))
    return best


def _changed(corners: Floats, fitted: Rectangles) -> Flags:
    """Whether a corner of the rectangle is missing among the shape's."""
    x, y = (corners - fitted.anchor - fitted.offset).transpose(1, 0, 2)
    (c, s), (half_w, half_h) = fitted.axis, fitted.size / 2
    along, across, slack = x * c + y * s, y * c - x * s, _slack(corners)
    changed = np.zeros(corners.shape[2], bool)
    for side_w, side_h in (1, 1), (1, -1), (-1, 1), (-1, -1):
        changed |= np.maximum(np.abs(along - side_w * half_w), np.abs(across - side_h * half_h)).min(axis=0) > slack
    return changed


def _wrapped(degrees: Floats, target: Convention) -> Floats:
    """Annotation tools take 0 to 360. Other formats keep any angle of up to one turn."""
    if target.layout == CENTRE:
        return np.where(np.abs(degrees) > 360, np.fmod(degrees, 360), degrees)
    wrapped = degrees % 360
    return np.where(wrapped == 360, 0.0, wrapped)


def write_rectangles(boxes: Rectangles, target: Convention) -> Floats:
    (c, s), half = boxes.axis, boxes.size / 2
    if target.layout == CENTRE:
        first = boxes.centre
    elif target.layout == PIVOT:
        first = boxes.anchor + (boxes.offset - [half[0] * c - half[1] * s, half[0] * s + half[1] * c])
    else:
        first = boxes.anchor + (boxes.offset - half)
    second = boxes.anchor + (boxes.offset + half) if target.layout == TWO_CORNERS else boxes.size
    columns = [*(first / _scales(target)), *(second / _scales(target))]
    if target.width == 5:
        degrees = _wrapped(boxes.degrees if target.clockwise else -boxes.degrees, target)
        columns.append(degrees if target.degrees else np.radians(degrees))
    return np.asarray(np.stack(columns, axis=1) + 0.0)


def write_corners(corners: Floats, target: Convention) -> Floats:
    return np.ascontiguousarray((corners / _scales(target)).reshape(8, -1).T) + 0.0


def _as_given_where_unchanged(rows: Floats, given: GivenRows, target: Convention) -> Floats:
    """Numbers that mean the same in both conventions are copied: 0.3 does not come back as 0.30000000000000004."""
    old = given.convention
    if old.layout == target.layout and np.array_equal(_scales(old), _scales(target)):
        # A negative size about a pivot is valid, but is written as the positive one that tools expect.
        plain = (given.rows[:, 2:4] >= 0).all(axis=1) | (old.layout != PIVOT)
        rows[plain, :4] = given.rows[plain, :4]
    if old.width == 5 and not (old.degrees or target.degrees):
        angle = given.rows[:, 4] if old.clockwise == target.clockwise else 0.0 - given.rows[:, 4]
        rows[:, 4] = np.where(np.abs(angle) <= 2 * np.pi, angle, rows[:, 4])
    return rows


def _rewrite(given: GivenRows, target: Convention, fit: bool) -> Floats:
    if target.width == 8:
        return write_corners(corners_of(given), target)
    if given.convention.width <= target.width:
        return _as_given_where_unchanged(write_rectangles(rectangles_of(given), target), given, target)
    corners = corners_of(given)
    fitted = smallest_rectangles(corners) if target.width == 5 else _around(corners, np.zeros_like(corners[0]))
    if not fit and (changed := _changed(corners, fitted)).any():
        kind = "a rectangle" if target.width == 5 else "an upright rectangle"
        message = (
            f"This box is not {kind}, so {target.format} would change it; set fit to take the smallest one around it"
        )
        raise InputError(("boxes", int(np.argmax(changed))), message, "shape_change")
    return write_rectangles(fitted, target)


def convert(
    boxes: ArrayLike, to: Mapping[str, Any], *, fit: bool = False, **convention: Unpack[ConventionFields]
) -> Floats:
    """The same boxes as rows of the convention `to`, such as {"format": "quad"}.

    A box that the target cannot hold is refused, unless `fit` allows the smallest one around it.
    """
    given, target = given_rows(boxes, resolve(convention), "boxes"), resolve_second(to, convention, "to")
    if not isinstance(fit, bool | np.bool_):
        raise InputError(("fit",), "Expected true or false")
    check_size_count(target, len(given.rows))
    current_budget().spend(values=len(given.rows) * target.width)
    with np.errstate(over="ignore", divide="ignore", invalid="ignore", under="ignore"):
        rows = _rewrite(given, target, fit)
    if not np.isfinite(rows).all():
        index = int(np.argmin(np.isfinite(rows).all(axis=1)))
        raise InputError(("boxes", index), "This box is too large to write against so small an image", "finite_number")
    return rows
