"""The protocols, as rows of settings."""

from typing import Literal, NamedTuple

import numpy as np

from rotiou.inputs.arrays import Floats
from rotiou.inputs.scoring import TOLERANCE

Protocol = Literal["dota", "voc", "coco", "icdar"]

# Which truth a detection takes: its best, even if that is taken; its best free one; or the first free one.
BEST, BEST_FREE, FIRST_FREE = range(3)
# What a flagged truth is: one like any other, on which a hit counts nowhere; a crowd, which is measured by the
# detection's area and can be hit again; or a region, in which detections are dropped before any matching.
DIFFICULT, CROWD, REGION = range(3)


class Settings(NamedTuple):
    floors: Floats  # The IoUs that a match must exceed, rising. The first gives all figures but the averaged ones.
    choice: int
    flagged: int
    sizes: Floats  # Rows of the least and the greatest root of an area. The first takes all.
    recalls: Floats | None  # At which precision is averaged: empty for every point, and None for no AP at all.


_ABOVE_HALF = np.array([0.5 + TOLERANCE])
_ALL_SIZES = np.array([[0, np.inf]])
_COCO_SIZES = np.array([[0, np.inf], [0, 32], [32, 96], [96, np.inf]])

# Recall points are written as their reference programs write them. A recall of 3 in 10 does not reach
# 0.30000000000000004 there, and published figures rest on that.
PROTOCOLS: dict[Protocol, Settings] = {
    "dota": Settings(_ABOVE_HALF, BEST, DIFFICULT, _ALL_SIZES, np.arange(0.0, 1.1, 0.1)),
    "voc": Settings(_ABOVE_HALF, BEST, DIFFICULT, _ALL_SIZES, np.empty(0)),
    "coco": Settings(np.linspace(0.5, 0.95, 10) - TOLERANCE, BEST_FREE, CROWD, _COCO_SIZES, np.linspace(0, 1, 101)),
    "icdar": Settings(_ABOVE_HALF, FIRST_FREE, REGION, _ALL_SIZES, None),
}
