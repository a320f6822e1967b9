"""Hands outlines to shapely: near the origin, at a moderate scale, and only if it will be done in seconds."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rotiou.cpu.crossings import MOST_UNTANGLING, SEGMENT, untangling_work
from rotiou.inputs.arrays import Flags, Floats, Ints
from rotiou.inputs.geojson import from_shapely, to_shapely
from rotiou.inputs.outlines import Outlines
from rotiou.runtime.budget import current_budget


class Frames(NamedTuple):
    """For each shape, a point of it and a power of two near its size."""

    origins: Floats
    sizes: Floats

    @classmethod
    def of(cls, outlines: Outlines) -> Frames:
        low, high = outlines.bounds()
        return cls(outlines.points[outlines.shape_starts[:-1]], np.ldexp(1.0, np.frexp((high - low).max(axis=1))[1]))

    def of_members(self, shapes: Ints) -> Frames:
        """The frames of some shapes, by their indices."""
        return Frames(self.origins[shapes], self.sizes[shapes])

    def entered(self, outlines: Outlines) -> Outlines:
        own = outlines.shape_of_points()
        return replace(outlines, points=(outlines.points - self.origins[own]) / self.sizes[own, None])

    def left(self, outlines: Outlines) -> Outlines:
        own = outlines.shape_of_points()
        return replace(outlines, points=outlines.points * self.sizes[own, None] + self.origins[own])


def too_tangled(local: Outlines, peeled: bool = True) -> Flags:
    """Which shapes, each in its own frame, shapely must not be given. The work on the others is spent here.

    Crossings between rings are `peeled` by `make_valid`, and not by a union.
    """
    budget, work = current_budget(), np.empty(len(local), np.int64)
    untangling_work(local.arrays, peeled, budget.work, np.empty(SEGMENT * len(local.points)), work)
    refused = work > MOST_UNTANGLING
    budget.spend(int(work[~refused].sum()))
    return refused


def untangled(local: Outlines) -> Outlines:
    """What `shapely.make_valid` covers. A shape of which only lines remain has no rings."""
    import shapely

    return from_shapely(shapely.make_valid(to_shapely(local)))
