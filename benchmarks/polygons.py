"""Polygons beside shapely's vectorised intersection, on one thread; and the longest outlines, whatever their shape."""

from contextlib import suppress
from functools import partial

import numpy as np
import shapely

import rotiou
from benchmarks.timing import duration, heading, in_turns, require, row, seconds_of, versus

PAIRS, SIDE = 2500, 50
# By the number of corners: for pairs, and for a matrix.
TARGETS = {8: (20, 60), 30: (10, 25), 200: (6, 15)}
LONGEST = 100_000


def on_circle(angles, radii):
    return np.stack([np.cos(angles), np.sin(angles)], axis=-1) * np.asarray(radii)[..., None]


def blobs(count, corners, seed):
    """Simple, concave outlines that all overlap, as (count, corners, 2): circles with three waves and some noise."""
    rng = np.random.default_rng(seed)
    angles = (np.arange(corners) + 0.9 * rng.random((count, corners))) * (2 * np.pi / corners)
    swell = np.ones_like(angles)
    for waves in 2, 3, 5:
        swell += 0.3 / waves * np.sin(waves * angles + 7 * rng.random((count, 1)))
    radii = swell * rng.uniform(20, 50, (count, 1)) + rng.normal(0, 0.3, angles.shape)
    return on_circle(angles, radii) + 15 * rng.random((count, 1, 2))


def by_shapely(a, b):
    first, second = shapely.polygons(a), shapely.polygons(b)
    shared = shapely.area(shapely.intersection(first, second))
    return shared / (shapely.area(first) + shapely.area(second) - shared)


def compare(name, ours, theirs, target):
    require(np.abs(ours() - theirs()).max() < 1e-9, name)
    versus(name, *in_turns(ours, theirs), target)


def long_outlines():
    rng, turn = np.random.default_rng(0), np.linspace(0, 2 * np.pi, LONGEST, endpoint=False)
    coast = on_circle(turn, 1 + sum(np.sin(3**k * turn + k) / 2**k for k in range(2, 10)))
    winding = turn[::2] * 200
    yield "A coastline", coast
    yield "The same with one loop", np.vstack([coast[:50], coast[60:49:-1], coast[61:]])
    yield "A spiral of 200 turns", np.vstack([on_circle(winding, 9 + winding), on_circle(winding, 6 + winding)[::-1]])
    yield "A star of 15,000 rays", on_circle(turn[:30_000] * LONGEST / 30_000, np.tile([1, 0.01], 15_000))
    yield "A star of 50,000 rays", on_circle(turn, np.tile([1, 0.01], LONGEST // 2))
    yield "A scribble", rng.random((LONGEST, 2))


def long_row(name, outline):
    values = []

    def score():
        with suppress(rotiou.InputError):
            values.extend(rotiou.giou([outline], [outline[:, ::-1]], format="polygon"))

    row(name, f"{len(outline):,}", duration(seconds_of(score)), "scored" if values else "refused")


def main():
    rotiou.set_threads(1)
    heading("Polygons, 1 thread", "Call", "rotiou", "shapely", "Ratio", "Target")
    for corners, (for_pairs, for_matrix) in TARGETS.items():
        a, b = blobs(PAIRS, corners, 1), blobs(PAIRS, corners, 2)
        ours, theirs = partial(rotiou.iou, a, b, format="polygon"), partial(by_shapely, a, b)
        compare(f"IoU of {PAIRS:,} pairs of {corners} corners", ours, theirs, for_pairs)
        a, b = a[:SIDE], b[:SIDE]
        ours, theirs = partial(rotiou.matrix, a, b, format="polygon"), partial(by_shapely, a[:, None], b)
        compare(f"IoU matrix, {SIDE} x {SIDE}, {corners} corners", ours, theirs, for_matrix)
    bow_tie = [[0, 0, 1, 1, 1, 0, 0, 1]]
    rotiou.giou(bow_tie, bow_tie, format="polygon")
    heading("GIoU of a long outline and its mirror image", "Outline", "Corners", "Time", "Outcome")
    for name, outline in long_outlines():
        long_row(name, outline)
    rotiou.set_threads(None)
