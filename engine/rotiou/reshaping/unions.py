"""The smallest shape of a format around each group of shapes."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from rotiou.errors import InputError
from rotiou.inputs.arrays import Ints, ranges_of
from rotiou.inputs.geojson import from_shapely
from rotiou.inputs.outlines import Outlines
from rotiou.inputs.preparing import GivenRows, part_of
from rotiou.inputs.untangling import Frames, too_tangled, valid_geometries
from rotiou.reshaping.fitting import corners_around, single_rings, write_fitted
from rotiou.reshaping.forms import corners_of, outlines_of


def _as_one(outlines: Outlines, starts: Ints) -> Outlines:
    """Each group as one shape with all of its rings."""
    return replace(outlines, first_ring=outlines.first_ring[starts], format="geojson")


def _unite_outlines(given: GivenRows, members: Ints, starts: Ints) -> Outlines:
    import shapely

    outlines: Outlines = given.rows[members]
    frames = Frames.of(_as_one(outlines, starts))
    local = frames.of_members(np.repeat(np.arange(len(starts) - 1), np.diff(starts))).entered(outlines)
    refused = too_tangled(_as_one(local, starts), peeled=False)
    if refused.any():
        index = int(members[starts[np.argmax(refused)]])
        raise InputError((*given.loc, index), "The outlines of this group are too intricate to unite", "too_intricate")
    geometries = valid_geometries(local)
    unions = np.array([shapely.union_all(geometries[first:stop]) for first, stop in pairwise(starts.tolist())])
    united = frames.left(from_shapely(unions))
    return single_rings(united) if outlines.format == "polygon" else united


def unite(given: GivenRows, members: Ints, starts: Ints) -> Any:
    """One checked row for each group, which faces as its first member does. A shape alone stays as it was drawn.

    Group g is the rows members[starts[g] : starts[g + 1]], which must be valid and, if several, have an area.
    """
    rows, several = given.rows[members[starts[:-1]]], np.flatnonzero(np.diff(starts) > 1)
    if not len(several):
        return rows
    places, starts = ranges_of(starts[several], starts[several + 1])
    members = members[places]
    if given.convention.shape == "polygon":
        return rows.replaced(several, _unite_outlines(given, members, starts))
    points = _as_one(outlines_of(corners_of(part_of(given, members))), starts)
    target = part_of(given, members[starts[:-1]]).convention
    rows[several] = write_fitted(corners_around(points, target), target)
    return rows
