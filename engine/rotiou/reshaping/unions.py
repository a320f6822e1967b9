"""The smallest shape of a format around each group of shapes."""

from dataclasses import replace
from typing import Any

import numpy as np

from rotiou.errors import InputError
from rotiou.inputs.arrays import Ints, ranges_of
from rotiou.inputs.geojson import from_shapely, to_shapely
from rotiou.inputs.outlines import Outlines
from rotiou.inputs.preparing import GivenRows, part_of
from rotiou.inputs.untangling import Frames, too_tangled, untangled
from rotiou.reshaping.fitting import corners_around, single_rings, write_fitted
from rotiou.reshaping.forms import corners_of, outlines_of


def _as_one(outlines: Outlines, starts: Ints) -> Outlines:
    """Each group as one shape with all of its rings."""
    return replace(outlines, first_ring=outlines.first_ring[starts], format="geojson")


def _unite_outlines(given: GivenRows, members: Ints, starts: Ints) -> Outlines:
    """Two at a time and round by round, so that each union's cost is foretold from the outlines that it will get."""
    import shapely

    outlines: Outlines = given.rows[members]
    frames, leaders = Frames.of(_as_one(outlines, starts)), members[starts[:-1]]
    group = np.repeat(np.arange(len(leaders)), np.diff(starts))
    local, geometries = frames.of_members(group).entered(outlines), None
    unions = np.empty(len(leaders), object)
    while len(group):
        firsts = np.flatnonzero((np.arange(len(group)) - np.searchsorted(group, group)) % 2 == 0)
        refused = too_tangled(_as_one(local, np.append(firsts, len(group))), peeled=False)
        if refused.any():
            loc = *given.loc, int(leaders[group[firsts[np.argmax(refused)]]])
            raise InputError(loc, "The outlines of this group are too intricate to unite", "too_intricate")
        if geometries is None:
            geometries = to_shapely(untangled(local))
        is_pair = np.diff(firsts, append=len(group)) == 2
        geometries[firsts[is_pair]] = shapely.union(geometries[firsts[is_pair]], geometries[firsts[is_pair] + 1])
        geometries, group = geometries[firsts], group[firsts]
        is_done = np.bincount(group)[group] == 1
        unions[group[is_done]] = geometries[is_done]
        geometries, group = geometries[~is_done], group[~is_done]
        local = from_shapely(geometries)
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
