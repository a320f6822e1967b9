"""Fuses the boxes of each object into one, by medians, so that one wild box of three or more moves nothing far."""

import numpy as np

from rotiou.geometry.shapes import UNIT
from rotiou.inputs.arrays import Floats, Ints
from rotiou.inputs.preparing import GivenRows, prepare_unchecked
from rotiou.reshaping.forms import Rectangles, corners_of, rectangles_of, write_corners, write_rectangles
from rotiou.review.annotations import Annotations
from rotiou.review.columns import totals
from rotiou.review.objects import Links, Objects
from rotiou.runtime.compiling import kernel

# The eight ways to write one quad.
_CORNER_ORDERS = np.array([(start + way * np.arange(4)) % 4 for way in (1, -1) for start in range(4)])
_WEISZFELD_STEPS = 8


@kernel
def _medians(objects: Objects, values: Floats) -> Floats:
    """For each row of values by box, a row of medians by object."""
    out, ordered = np.empty((len(values), len(objects.starts) - 1)), np.empty(values.shape[1])
    for row in range(len(values)):
        for index in range(out.shape[1]):
            count = objects.starts[index + 1] - objects.starts[index]
            # An insertion sort: pairing the object's boxes was already quadratic in their number.
            for at in range(count):
                value, to = values[row, objects.members[objects.starts[index] + at]], at
                while to and ordered[to - 1] > value:
                    ordered[to] = ordered[to - 1]
                    to -= 1
                ordered[to] = value
            out[row, index] = (ordered[(count - 1) // 2] + ordered[count // 2]) / 2
    return out


def _most_central(objects: Objects, links: Links) -> Ints:
    """For each object, the box that overlaps the others most."""
    inside, count = links.iou * (objects.of_box[links.u] == objects.of_box[links.v]), len(objects.of_box)
    closeness = (totals(links.u, count, inside) + totals(links.v, count, inside))[objects.members]
    best = np.flatnonzero(closeness == np.repeat(np.maximum.reduceat(closeness, objects.starts[:-1]), objects.sizes))
    return objects.members[best[np.searchsorted(best, objects.starts[:-1])]]


def _fuse_rectangles(boxes: Rectangles, objects: Objects, central: Ints) -> Rectangles:
    """Each box is first written with the quarter turn that is nearest the central one's. Then the median angle,
    and the median of each of the four edges."""
    own, degrees = objects.of_box, np.fmod(boxes.degrees, 360)
    turn = degrees - degrees[central][own]
    quarters = np.rint(turn / 90)
    half = np.where(quarters % 2, boxes.size[::-1], boxes.size) / 2
    angle = degrees[central] + _medians(objects, (turn - 90 * quarters)[None])[0]
    c, s = np.cos(np.radians(angle)), np.sin(np.radians(angle))
    x, y = boxes.centre - boxes.centre[:, central][:, own]
    place = np.array([x * c[own] + y * s[own], y * c[own] - x * s[own]])
    low, high = (_medians(objects, np.ascontiguousarray(edge)) for edge in (place - half, place + half))
    along, across = (low + high) / 2
    offset = boxes.offset[:, central] + [along * c - across * s, along * s + across * c]
    return Rectangles(boxes.anchor[:, central], offset, high - low, np.array([c, s]), angle)


def _fuse_corners(corners: Floats, unit: Floats, objects: Objects, central: Ints) -> Floats:
    """Corners are first put in the order nearest the central box's. Then the geometric median of the quads, which
    is a weighted mean of them: unlike a median of each coordinate, it does not shear rectangles."""
    own, origin = objects.of_box, corners[0][:, central]
    scaled = (corners - origin[:, own]) * unit[central][own]
    reference = scaled[:, :, central][:, :, own]
    nearest = np.argmin([np.square(scaled[order] - reference).sum(axis=(0, 1)) for order in _CORNER_ORDERS], axis=0)
    points = np.ascontiguousarray(np.take_along_axis(scaled, _CORNER_ORDERS[nearest].T[:, None], axis=0).reshape(8, -1))
    fused = _medians(objects, points)
    for _ in range(_WEISZFELD_STEPS):
        weight = 1 / np.maximum(np.sqrt(np.square(points - fused[:, own]).sum(axis=0)), 1e-15)
        weight /= totals(own, len(central), weight)[own]
        fused = np.array([totals(own, len(central), row * weight) for row in points])
    placed: Floats = origin + fused.reshape(4, 2, -1) / unit[central]
    return placed


def fuse(work: Annotations, objects: Objects, links: Links) -> Floats:
    """One row for each object, in the format of the input."""
    central = _most_central(objects, links)
    given, target = (
        work.given_rows(work.rows, np.arange(len(work.rows))),
        work.given_rows(work.rows, central).convention,
    )
    if work.shape == "rectangle":
        rows = write_rectangles(_fuse_rectangles(rectangles_of(given), objects, central), target)
    else:
        rows = write_corners(_fuse_corners(corners_of(given), work.boxes[:, UNIT], objects, central), target)
    # A box alone stays as it was drawn. So does the central one, where a mean of concave quads would cross itself.
    as_drawn = (objects.sizes == 1) | (prepare_unchecked(GivenRows(rows, target, ()), work.shape)[0][:, UNIT] < 0)
    rows[as_drawn] = work.rows[central[as_drawn]]
    return rows
