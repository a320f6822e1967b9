"""Fuses each group of outlines: the rings of its central one that half of the group have, moved to their medians."""

from dataclasses import replace

import numpy as np

from rotiou.cpu.tracing import MOST_POINTS, Ballots, Paths, trace
from rotiou.geometry.shapes import UNIT
from rotiou.inputs.arrays import Flags, Floats, Ints, offsets_of, ranges_of
from rotiou.inputs.outlines import Outlines
from rotiou.inputs.polygon_rows import AREA, rows_as_drawn
from rotiou.inputs.untangling import Frames, too_tangled, untangled
from rotiou.reshaping.voters import Voters
from rotiou.runtime.budget import current_budget
from rotiou.runtime.compiling import kernel

# Among several holes or parts, two stand for the same thing only if their bounds have this IoU.
_LEAST_OVERLAP = 0.1
# In pairs of a dense matrix: comparing the bounds of two rings.
_RING_WORK = 2


def _ring_areas(outlines: Outlines) -> Floats:
    """Signed."""
    first, ring = outlines.first_point, np.repeat(np.arange(len(outlines.holes)), np.diff(outlines.first_point))
    # About each ring's first point, an edge to the next ring's first point adds nothing, and nor would the closing one.
    x, y = (outlines.points - outlines.points[first[ring]]).T
    return np.add.reduceat(x * np.roll(y, -1) - y * np.roll(x, -1), first[:-1]) / 2


def _paths(local: Outlines, backward: Flags) -> Paths:
    first, sizes = local.first_point[:-1], np.diff(local.first_point)
    places, starts = ranges_of(np.zeros_like(sizes), sizes + 1)
    ring = np.repeat(np.arange(len(sizes)), sizes + 1)
    points = local.points[first[ring] + np.where(backward[ring], -places, places) % sizes[ring]]
    lengths = np.where(places > 0, np.hypot(*(points - np.roll(points, 1, axis=0)).T), 0.0)
    kept = (lengths > 0) | (places == 0)
    first_point = offsets_of(kept)[starts]
    return Paths(points[kept], first_point, _running_sums(lengths[kept], first_point))


@kernel
def _running_sums(values: Floats, starts: Ints) -> Floats:
    """Started anew in each group, so that a ring's last bits do not depend on the rings before it."""
    for group in range(len(starts) - 1):
        for at in range(starts[group] + 1, starts[group + 1]):
            values[at] += values[at - 1]
    return values


@kernel
def _counterparts(low: Floats, high: Floats, kinds: Ints, rings: Ints, firsts: Ints, stops: Ints) -> Ints:
    """For each of `rings`, the one of its kind in range(first, stop) whose bounds overlap its own most, or -1."""
    out = np.empty(len(rings), np.int64)
    for at, ring in enumerate(rings):
        out[at], best = -1, _LEAST_OVERLAP
        area = (high[ring, 0] - low[ring, 0]) * (high[ring, 1] - low[ring, 1])
        for other in range(firsts[at], stops[at]):
            width = min(high[ring, 0], high[other, 0]) - max(low[ring, 0], low[other, 0])
            height = min(high[ring, 1], high[other, 1]) - max(low[ring, 1], low[other, 1])
            shared = max(width, 0.0) * max(height, 0.0)
            overlap = shared / (area + (high[other, 0] - low[other, 0]) * (high[other, 1] - low[other, 1]) - shared)
            if kinds[other] == kinds[ring] and overlap > best:
                out[at], best = other, overlap
    return out


def _ballots(local: Outlines, voters: Voters, flat: Flags) -> tuple[Ballots, Flags]:
    """A ballot for each ring that is kept, and which rings of the central outlines those are."""
    rings, ring_starts = ranges_of(local.first_ring[voters.central], local.first_ring[voters.central + 1])
    group = np.repeat(np.arange(len(voters.central)), np.diff(ring_starts))
    current_budget().spend(_RING_WORK * int(np.diff(ring_starts) @ np.diff(local.first_ring[voters.starts])))
    members, starts = ranges_of(voters.starts[group], voters.starts[group + 1])
    ballot = np.repeat(np.arange(len(rings)), np.diff(starts))
    is_central = members == voters.central[group[ballot]]
    low, high = Outlines.of_rings(local.points, local.first_point).bounds()
    first, stop = local.first_ring[members], local.first_ring[members + 1]
    found = _counterparts(low, high, local.holes.astype(np.int64), rings[ballot], first, stop)
    # Shapes of one part stand for the same thing wherever they are.
    one_part = np.add.reduceat(~local.holes, local.first_ring[:-1]) == 1
    found = np.where((one_part[voters.central[group]] & ~local.holes[rings])[ballot] & one_part[members], first, found)
    found = np.where(is_central, rings[ballot], found)
    votes = (found >= 0) & ~flat[found]
    support = np.add.reduceat(voters.weights[members] * votes, starts[:-1])
    kept = (2 * support >= voters.totals(voters.weights)[group]) & ~flat[rings]
    shell_of = np.maximum.accumulate(np.where(local.holes[rings], 0, np.arange(len(rings))))
    kept &= kept[shell_of]
    order = np.lexsort((~is_central, ballot))
    order = order[(votes & kept[ballot])[order]]
    counts = np.bincount(ballot[order], minlength=len(rings))[kept]
    return Ballots(found[order], voters.weights[members[order]], offsets_of(counts)), kept


def _traced(paths: Paths, ballots: Ballots, backward: Flags) -> tuple[Floats, Ints]:
    """The points and starts of the fused rings, each wound as the one that it traces."""
    budget, traced = current_budget(), ballots.rings[ballots.starts[:-1]]
    out = np.empty((MOST_POINTS * int(np.diff(paths.first_point)[traced].sum()), 3))
    votes, starts = np.empty((2, np.diff(ballots.starts).max(initial=0), 2)), np.zeros_like(ballots.starts)
    budget.spend(trace(paths, ballots, budget.work, votes, out, starts))
    ring = np.repeat(np.arange(len(traced)), np.diff(starts))
    places = np.arange(starts[-1]) - starts[ring]
    return out[starts[ring] + np.where(backward[traced][ring], -places, places) % np.diff(starts)[ring], :2], starts


def _largest_shells(outlines: Outlines) -> Outlines:
    """The outer ring of each shape's largest part, as a polygon. A shape without rings stays so."""
    shape = np.repeat(np.arange(len(outlines)), np.diff(outlines.first_ring))
    by_area = np.lexsort((-np.abs(_ring_areas(outlines)), shape))
    largest = np.zeros(len(shape), np.bool_)
    largest[by_area[outlines.first_ring[:-1][np.diff(outlines.first_ring) > 0]]] = True
    return replace(outlines.with_rings(largest).opened(), format="polygon")


def _without_loops(local: Outlines) -> tuple[Outlines, Flags]:
    """Points that moved past each other leave small loops. Also returns which shapes are fit for use."""
    rows = np.asarray(rows_as_drawn(local))
    usable, faulty = (
        (rows[:, UNIT] > 0) & (rows[:, AREA] > 0),
        np.flatnonzero((rows[:, UNIT] < 0) & (rows[:, AREA] > 0)),
    )
    if len(faulty) and len(faulty := faulty[~too_tangled(local[faulty])]):
        mended = untangled(local[faulty])
        usable[faulty] = np.diff(mended.first_ring) > 0
        local = local.replaced(faulty, _largest_shells(mended) if local.format == "polygon" else mended)
    return local, usable


def fuse_outlines(outlines: Outlines, voters: Voters) -> Outlines:
    """An outline alone stays as it was drawn. So does the central one, where its group agrees on no ring."""
    drawn = outlines[voters.central]
    frames = Frames.of(drawn)
    local = frames.of_members(voters.group).entered(outlines)
    areas = _ring_areas(local)
    paths = _paths(local, areas < 0)
    alone = np.repeat(np.diff(voters.starts)[voters.group] == 1, np.diff(local.first_ring))
    ballots, kept = _ballots(local, voters, ~(np.abs(areas) > 1e-12) | alone)
    points, first_point = _traced(paths, ballots, areas < 0)
    fused, usable = _without_loops(replace(drawn.with_rings(kept), points=points, first_point=first_point))
    return drawn.replaced(np.flatnonzero(usable), frames.left(fused)[usable])
