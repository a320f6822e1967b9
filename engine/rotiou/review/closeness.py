"""The rule of `tolerance`: two shapes match if every corner of each is within it of the other's outline."""

from rotiou.geometry.scalars import clamp, minus, ratio, squared
from rotiou.inputs.arrays import Floats, Ints
from rotiou.review.records import Records
from rotiou.runtime.compiling import helper, routine

Rings = tuple[Floats, Ints, Ints]  # Points, the first of each ring, and the first ring of each shape.


@helper
def _steps_to_reach(rings: Rings, corner: int, shape: int, tolerance: float) -> int:
    """How many of a shape's edges were tried to find one near a corner; negative if none is."""
    (points, first_point, first_ring), steps = rings, 0
    x, y = points[corner, 0], points[corner, 1]
    for ring in range(first_ring[shape], first_ring[shape + 1]):
        before = first_point[ring + 1] - 1
        for at in range(first_point[ring], first_point[ring + 1]):
            # About the corner, and in units of the tolerance.
            start = (points[before, 0] - x) / tolerance, (points[before, 1] - y) / tolerance
            along = minus(((points[at, 0] - x) / tolerance, (points[at, 1] - y) / tolerance), start)
            share = clamp(ratio(-(start[0] * along[0] + start[1] * along[1]), squared(along)), 0.0, 1.0)
            before, steps = at, steps + 1
            if squared((start[0] + share * along[0], start[1] + share * along[1])) <= 1.0 + 1e-9:
                return steps
    return -1 - steps


@routine
def confirm_closeness(edges: Records, shapes: Records, rings: Rings, tolerance: float, max_work: int) -> int:
    """The search marked edges as `close` by their bounds alone. This clears the mark where the outlines are not, and
    returns the work done."""
    (_, first_point, first_ring), work = rings, 0
    for edge in edges:
        u, v = shapes[edge.u].source, shapes[edge.v].source
        for own, other in (u, v), (v, u):
            corner = first_point[first_ring[own]]
            while edge.close and corner < first_point[first_ring[own + 1]] and work <= max_work:
                steps = _steps_to_reach(rings, corner, other, tolerance)
                edge.close, corner, work = steps > 0, corner + 1, work + abs(steps)
    return work
