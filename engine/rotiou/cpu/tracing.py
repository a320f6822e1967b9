"""The median of several rings: points along one of them move to the median of their nearest points on all."""

import math
from typing import NamedTuple

import numpy as np

from rotiou.cpu.intrinsics import pointer
from rotiou.cpu.medians import weighted_median
from rotiou.geometry.scalars import Point, clamp, cross, dot, greater, lesser, minus, ratio, squared
from rotiou.inputs.arrays import Floats, Ints
from rotiou.runtime.compiling import helper, kernel, routine

# A right angle follows another ring's corner that is within this share of its shorter edge, so that it stays sharp.
# A gentle bend reaches less far: the mean of two clicks on a curve lies inside the curve.
_SNAP = 0.3
# Points are tried this many times as densely as the most detailed ring has corners, up to MOST_POINTS for a corner.
_DENSITY, MOST_POINTS = 2, 8
# In pairs of a dense matrix: looking at one edge, and one vote.
_EDGE_WORK, _VOTE_WORK = 12, 20
# A ring that would take longer than a few seconds stays as it was drawn.
_MOST_WORK = 500_000_000


class Paths(NamedTuple):
    """Closed rings that all turn the same way, with no edge of length 0."""

    points: Floats
    first_point: Ints
    walked: Floats  # The length of the ring up to each point.


class Ballots(NamedTuple):
    """For each ring to be made, the rings that vote on it. The first of them is the one that is traced."""

    rings: Ints
    weights: Floats
    starts: Ints


@helper
def _at(paths: Paths, index: int) -> Point:
    return paths.points[index, 0], paths.points[index, 1]


@helper
def _unit(vector: Point) -> Point:
    length = math.sqrt(squared(vector))
    return (vector[0] / length, vector[1] / length) if length > 0.0 else (1.0, 0.0)


@helper
def _last_within(walked: Floats, low: int, high: int, length: float) -> int:
    """The last index in range(low, high) that is at most `length` along, or else `low`. It is mostly near."""
    step = 1
    while low + step < high and walked[low + step] <= length:
        low, step = low + step, 2 * step
    high = min(high, low + step)
    while high - low > 1:
        middle = (low + high) >> 1
        low, high = (middle, high) if walked[middle] <= length else (low, middle)
    return low


@routine
def _nearest(paths: Paths, ring: int, point: Point, heading: Point, snap: float, edge: int) -> tuple[Point, int, int]:
    """The way to the nearest point of a ring, its edge, and the edges looked at. The search starts at `edge`.

    Edges that run against `heading` are the far side of a thin shape, and do not count. From a corner at a
    distance d, nothing within d - best along the ring can be nearer than the best, so that stretch is skipped.
    """
    first, last = paths.first_point[ring], paths.first_point[ring + 1] - 1
    way, best, at, looked = (0.0, 0.0), math.inf, edge, 0
    while at < last:
        start, end = minus(_at(paths, at), point), minus(_at(paths, at + 1), point)
        step = minus(end, start)
        share = clamp(ratio(-dot(start, step), squared(step)), 0.0, 1.0)
        foot = start[0] + share * step[0], start[1] + share * step[1]
        if squared(foot) < best * best and dot(_unit(step), heading) > -0.5:
            corner = start if share < 0.5 else end
            way, best, edge = corner if squared(corner) < snap * snap else foot, math.sqrt(squared(foot)), at
        clear = paths.walked[at + 1] + math.sqrt(squared(end)) - best
        at = _last_within(paths.walked, at + 1, last + 1, clear) if looked else first
        looked += 1
    return way, edge, looked


@routine
def _place(paths: Paths, ring: int, edge: int, share: float) -> tuple[Point, Point, float]:
    """The point a `share` along an edge, the ring's heading there, and how far it may snap."""
    start, step = _at(paths, edge), minus(_at(paths, edge + 1), _at(paths, edge))
    if share > 0.0:
        return (start[0] + share * step[0], start[1] + share * step[1]), _unit(step), 0.0
    before = minus(start, _at(paths, edge - 1 if edge > paths.first_point[ring] else paths.first_point[ring + 1] - 2))
    heading = _unit((_unit(before)[0] + _unit(step)[0], _unit(before)[1] + _unit(step)[1]))
    sharpness = lesser(1.0 - dot(_unit(before), _unit(step)), 1.0)
    return start, heading, _SNAP * sharpness * math.sqrt(lesser(squared(before), squared(step)))


@helper
def _vote(
    paths: Paths, rings: Ints, weights: Floats, place: tuple[Point, Point, float], hints: Ints, votes: Floats
) -> tuple[Point, float, int]:
    """Where a point moves to, how far from there the rings typically pass, and the work."""
    (point, heading, snap), count, work = place, len(rings), 0
    for voter in range(count):
        way = 0.0, 0.0
        if voter:
            way, hints[voter], looked = _nearest(paths, rings[voter], point, heading, snap, hints[voter])
            work += looked * _EDGE_WORK + _VOTE_WORK
        votes[0, voter, 0], votes[1, voter, 0] = dot(heading, way), cross(heading, way)
        votes[0, voter, 1] = votes[1, voter, 1] = weights[voter]
    sideways = pointer(votes, 2 * votes.shape[1])
    along, across = weighted_median(pointer(votes, 0), count), weighted_median(sideways, count)
    for voter in range(count):
        sideways[2 * voter] = abs(sideways[2 * voter] - across)
    (c, s), spread = heading, weighted_median(sideways, count)
    return (point[0] + (along * c - across * s), point[1] + (along * s + across * c)), spread, work


@helper
def _is_agreed(paths: Paths, rings: Ints, weights: Floats, edge: int, hints: Ints) -> bool:
    """Whether most rings drew this same edge: then it is a straight side, and gets no points between its corners."""
    start, end, (middle, heading, _) = _at(paths, edge), _at(paths, edge + 1), _place(paths, rings[0], edge, 0.5)
    following = edge + 1 if edge + 2 < paths.first_point[rings[0] + 1] else paths.first_point[rings[0]]
    snap, lead = lesser(_place(paths, rings[0], edge, 0.0)[2], _place(paths, rings[0], following, 0.0)[2]), weights[0]
    for voter in range(1, len(rings)):
        other = _nearest(paths, rings[voter], middle, heading, 0.0, hints[voter])[1]
        same = greater(squared(minus(_at(paths, other), start)), squared(minus(_at(paths, other + 1), end))) < snap**2
        lead += weights[voter] if same else -weights[voter]
    return bool(lead > 0.0)


@helper
def _thin(out: Floats, stop: int, tolerance: float) -> int:
    """Drop the added points of out[:stop] that lie within `tolerance` of a straight way to the next corner."""
    kept = corner = 1
    for at in range(1, stop):
        corner = max(corner, at)
        while corner < stop and not out[corner, 2]:
            corner += 1
        last, goal = (out[kept - 1, 0], out[kept - 1, 1]), corner if corner < stop else 0
        chord = _unit(minus((out[goal, 0], out[goal, 1]), last))
        if at == corner or abs(cross(chord, minus((out[at, 0], out[at, 1]), last))) > tolerance:
            out[kept, 0], out[kept, 1] = out[at, 0], out[at, 1]
            kept += 1
    return kept


@routine
def _trace_ring(
    paths: Paths, rings: Ints, weights: Floats, hints: Ints, votes: Floats, out: Floats, max_work: int
) -> tuple[int, int]:
    """Returns the number of points written and the work, and stops once that is past its limit."""
    most = 0
    for voter in range(len(rings)):
        hints[voter] = paths.first_point[rings[voter]]
        most = max(most, paths.first_point[rings[voter] + 1] - hints[voter] - 1)
    first, last = paths.first_point[rings[0]], paths.first_point[rings[0] + 1] - 1
    density = min(_DENSITY * most, (MOST_POINTS - 2) * (last - first)) / paths.walked[last]
    used, spreads, work = 0, 0.0, 0
    for edge in range(first, last):
        pieces = 1 + int(density * (paths.walked[edge + 1] - paths.walked[edge]))
        pieces = 1 if pieces == 1 or _is_agreed(paths, rings, weights, edge, hints) else pieces
        for piece in range(pieces):
            place = _place(paths, rings[0], edge, piece / pieces)
            (out[used, 0], out[used, 1]), spread, cost = _vote(paths, rings, weights, place, hints, votes)
            out[used, 2] = piece == 0
            used, spreads, work = used + 1, spreads + spread, work + cost
            if work > max_work:
                return used, work
    # Detail is kept if it is at least half as large as the rings' typical disagreement.
    return _thin(out, used, 1e-9 + spreads / used / 2), work


@kernel
def trace(paths: Paths, ballots: Ballots, max_work: int, votes: Floats, out: Floats, out_starts: Ints) -> int:
    """Fill `out` with x, y and whether it was a corner, for each ballot's ring. Returns the work, up to its limit."""
    hints, total = np.empty(votes.shape[1], np.int64), 0
    for index in range(len(ballots.starts) - 1):
        first, stop, room = ballots.starts[index], ballots.starts[index + 1], out[out_starts[index] :]
        rings, weights = ballots.rings[first:stop], ballots.weights[first:stop]
        used, work = _trace_ring(paths, rings, weights, hints, votes, room, min(max_work - total, _MOST_WORK))
        if work > _MOST_WORK:
            used, _ = _trace_ring(paths, rings[:1], weights[:1], hints, votes, room, _MOST_WORK)
        out_starts[index + 1], total = out_starts[index] + used, total + work
        if total > max_work:
            break
    return total
