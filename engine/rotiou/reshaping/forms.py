"""Rectangles, corners and outlines in pixels: the forms between any format and any other."""

from typing import NamedTuple

import numpy as np

from rotiou.geometry.reading import CENTRE, PIVOT, TWO_CORNERS
from rotiou.inputs.arrays import Floats
from rotiou.inputs.conventions import Convention
from rotiou.inputs.outlines import Outlines
from rotiou.inputs.preparing import GivenRows, prepare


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


def scales_of(convention: Convention) -> Floats:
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
        corners: Floats = _by_field(given.rows).reshape(4, 2, -1) * scales_of(given.convention)
    elif given.convention.format == "xyxy":
        corners = given.rows.T[[0, 1, 2, 1, 2, 3, 0, 3]].reshape(4, 2, -1)
    else:
        prepared = _by_field(prepared)
        corners = prepared[0:2] + (prepared[2:4] + prepared[6:14].reshape(4, 2, -1))
    return corners


def outlines_of(corners: Floats, format: str = "polygon") -> Outlines:
    """From corners as `corners_of` gives them."""
    points = np.ascontiguousarray(corners.transpose(2, 0, 1)).reshape(-1, 2) + 0.0
    return Outlines.of_rings(points, np.arange(0, len(points) + 1, 4), format)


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
    columns = [*(first / scales_of(target)), *(second / scales_of(target))]
    if target.width == 5:
        degrees = _wrapped(boxes.degrees if target.clockwise else -boxes.degrees, target)
        columns.append(degrees if target.degrees else np.radians(degrees))
    return np.asarray(np.stack(columns, axis=1) + 0.0)


def write_corners(corners: Floats, target: Convention) -> Floats:
    return np.ascontiguousarray((corners / scales_of(target)).reshape(8, -1).T) + 0.0
