"""Packs rings of points small."""

from base64 import b64encode
from typing import Any

import numpy as np

from rotiou import Floats, Ints, Outlines

# Coordinates are packed in 16 bits unless that would leave a shape fewer steps across than this.
_FEWEST_STEPS = 64


def _bounds(points: Floats, first: Ints) -> tuple[Floats, Floats]:
    """The low corner and the size of each run of points; zeros for an empty one."""
    used = np.diff(first) > 0
    low, size = np.zeros((2, len(used), 2))
    low[used] = np.minimum.reduceat(points, first[:-1][used])
    size[used] = np.maximum.reduceat(points, first[:-1][used]) - low[used]
    return low, size


def packed_rings(rings: Outlines, first_shape: Ints) -> dict[str, Any]:
    """Points as whole steps across the bounds of their image's shapes, so that scale and offset cost no precision.

    `first_shape` is by image. Offsets that say only "one ring of four points a shape" are null.
    """
    by_shape = rings.first_point[rings.first_ring]
    by_image = by_shape[first_shape]
    low, size = _bounds(rings.points, by_image)
    shares = rings.points - np.repeat(low, np.diff(by_image), axis=0)
    shares /= np.repeat(np.where(size > 0, size, 1), np.diff(by_image), axis=0)
    shape_size = _bounds(shares, by_shape)[1]
    width = 4 if np.any((shape_size > 0) & (shape_size < _FEWEST_STEPS / 2**16)) else 2
    return {
        "bounds": np.hstack((low, size)).tolist(),
        "coordinate_bytes": width,
        "points": b64encode(np.rint(shares * (256**width - 1)).astype(f"<u{width}").tobytes()).decode(),
        "first_point": None if (np.diff(rings.first_point) == 4).all() else rings.first_point.tolist(),
        "first_ring": None if (np.diff(rings.first_ring) == 1).all() else rings.first_ring.tolist(),
    }
