"""Fuses each group of shapes into one, by medians, so that one wild shape of three or more moves nothing far."""

from typing import Any

import numpy as np

from rotiou.cpu.medians import medians
from rotiou.geometry.shapes import UNIT
from rotiou.inputs.arrays import Floats, Ints
from rotiou.inputs.preparing import GivenRows, part_of, prepare_unchecked
from rotiou.reshaping.forms import Rectangles, corners_of, rectangles_of, write_corners, write_rectangles
from rotiou.reshaping.outline_fusion import fuse_outlines
from rotiou.reshaping.voters import Voters

# The eight ways to write one quad: at 2 * f and 2 * f + 1 are the two whose first edge faces as edge f does.
_CORNER_ORDERS = np.array([(side + way) % 4 for side in range(4) for way in (np.arange(4), 3 - np.arange(4))])
_WEISZFELD_STEPS = 8
# A member of no weight still decides between others that have none.
_LEAST_WEIGHT = 1e-12


def _fuse_rectangles(boxes: Rectangles, voters: Voters) -> Rectangles:
    """Each box is first written with the quarter turn that most of its group have. Then the median angle, and the
    median of each of the four edges."""
    own, central, degrees = voters.group, voters.central, np.fmod(boxes.degrees, 360)
    turn = degrees - degrees[central][own]
    quarters = np.rint(turn / 90).astype(np.int64)
    in_majority = quarters % 4 == voters.plurality(quarters % 4, 4, voters.weights)[own]
    # The angle is kept in the range in which the central box, or else one of the majority, wrote it.
    facing = np.maximum.reduceat(np.where(in_majority, quarters, quarters.min()), voters.starts[:-1])
    facing[in_majority[central]] = 0
    half = np.where((quarters - facing[own]) % 2, boxes.size[::-1], boxes.size) / 2
    angle = degrees[central] + 90 * facing + medians((turn - 90 * quarters)[None], voters.weights, voters.starts)[0]
    c, s = np.cos(np.radians(angle)), np.sin(np.radians(angle))
    x, y = boxes.centre - boxes.centre[:, central][:, own]
    place = np.array([x * c[own] + y * s[own], y * c[own] - x * s[own]])
    low, high = (medians(edge, voters.weights, voters.starts) for edge in (place - half, place + half))
    along, across = (low + high) / 2
    offset = boxes.offset[:, central] + [along * c - across * s, along * s + across * c]
    return Rectangles(boxes.anchor[:, central], offset, np.maximum(high - low, 0), np.array([c, s]), angle)


def _nearest_orders(corners: Floats, reference: Floats) -> Ints:
    return np.argmin([np.square(corners[order] - reference).sum(axis=(0, 1)) for order in _CORNER_ORDERS], axis=0)


def _in_order(corners: Floats, orders: Ints) -> Floats:
    return np.take_along_axis(corners, _CORNER_ORDERS[orders].T[:, None], axis=0)


def _fuse_corners(corners: Floats, voters: Voters) -> Floats:
    """Corners are first put in the order that most of their group have. Then the geometric median of the quads, which
    is a weighted mean of them: unlike a median of each coordinate, it does not shear rectangles."""
    own, central, weights = voters.group, voters.central, voters.weights
    origin = corners[0][:, central]
    size = np.ldexp(1.0, np.frexp(np.ptp(corners[:, :, central], axis=0).max(axis=0))[1])
    scaled = (corners - origin[:, own]) / size[own]
    # The way of writing the central quad that is nearest each member's.
    orders = _nearest_orders(scaled[:, :, central][:, :, own], scaled)
    facing = voters.plurality(orders // 2, 4, weights)
    chosen = 2 * facing + voters.plurality(orders % 2, 2, weights * (orders // 2 == facing[own]))
    reference = _in_order(scaled[:, :, central], chosen)[:, :, own]
    points = _in_order(scaled, _nearest_orders(scaled, reference)).reshape(8, -1)
    start = fused = medians(points, weights, voters.starts)
    for _ in range(_WEISZFELD_STEPS):
        pull = weights / np.maximum(np.sqrt(np.square(points - fused[:, own]).sum(axis=0)), 1e-15)
        fused = voters.totals(points * (pull / voters.totals(pull)[own]))
    # Two quads start at their weighted mean, from which the steps would drift to the heavier.
    placed: Floats = origin + np.where(np.diff(voters.starts) > 2, fused, start).reshape(4, 2, -1) * size
    return placed


def _voters(members: Ints, starts: Ints, central: Ints, weights: Floats | None) -> Voters:
    group = np.repeat(np.arange(len(central)), np.diff(starts))
    shares = np.ones(len(members))
    if weights is not None:
        heaviest = np.maximum(np.maximum.reduceat(weights[members], starts[:-1]), np.finfo(float).tiny)
        shares = np.maximum(weights[members] / heaviest[group], _LEAST_WEIGHT)
    return Voters(starts, group, shares, np.flatnonzero(members == central[group]))


def fuse(given: GivenRows, members: Ints, starts: Ints, central: Ints, weights: Floats | None = None) -> Any:
    """One checked row for each group, in the format of `given`, whose rows must be valid.

    Group g is the rows members[starts[g] : starts[g + 1]], of which central[g] is the most typical. `weights` has
    one that is not negative for each row. A fused box faces the way that most of its group's weight does.
    """
    drawn = part_of(given, central)
    if len(members) == len(central):
        return drawn.rows
    voters, grouped, shape = _voters(members, starts, central, weights), part_of(given, members), given.convention.shape
    if shape == "polygon":
        return fuse_outlines(grouped.rows, voters)
    if shape == "rectangle":
        rows = write_rectangles(_fuse_rectangles(rectangles_of(grouped), voters), drawn.convention)
    else:
        rows = write_corners(_fuse_corners(corners_of(grouped), voters), drawn.convention)
    # A box alone stays as it was drawn. So does the central one, where a mean of concave quads would cross itself.
    as_drawn = (np.diff(starts) == 1) | (prepare_unchecked(drawn._replace(rows=rows), shape)[0][:, UNIT] < 0)
    rows[as_drawn] = drawn.rows[as_drawn]
    return rows
