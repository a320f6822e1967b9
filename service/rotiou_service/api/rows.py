"""Reads a parsed list of boxes straight into arrays, with no Python object for each number.

Each function also returns how many lists it took the boxes to be written with, and raises one of `IRREGULAR` for
anything else, which is then left to the schema.
"""

from itertools import chain
from typing import Any

import numpy as np

from rotiou import Floats, Outlines

IRREGULAR = TypeError, ValueError, KeyError, AttributeError
_FLOAT = np.dtype(np.float64)


def _check_corners(corners: Any) -> None:
    if set(map(len, corners)) != {2}:
        raise ValueError


def read_rows(node: Any, width: int) -> tuple[Floats | Outlines, int]:
    """Rows of numbers or of [x, y]. Unless `width` is 0, every item that is a list is known to have that length."""
    if width:
        # An item that is no list leaves the buffer too short.
        return np.ndarray((count := len(node), width), _FLOAT, node.as_buffer(of_type="d")), 1 + count
    numbers, lengths = np.frombuffer(node.as_buffer(of_type="d")), set(map(len, node))
    count, rectangular = len(node), len(lengths) == 1
    if rectangular and len(numbers) == count * (width := lengths.pop()):
        return numbers.reshape(count, width), 1 + count
    first = np.cumsum([0, *map(len, node)])
    if first[-1] == len(numbers):
        return Outlines.from_flat(numbers, first), 1 + count
    _check_corners(chain.from_iterable(node))
    rows = numbers.reshape(count, width, 2) if rectangular else Outlines.from_flat(numbers, 2 * first)
    return rows, 1 + count + int(first[-1])


def read_geometries(node: Any) -> tuple[Outlines, int]:
    """GeoJSON Polygons and MultiPolygons with no other members."""
    numbers, first_point, holes, first_ring, lists = bytearray(), [0], [], [0], 1
    for shape in node:
        kind, coordinates = shape["type"], shape["coordinates"]
        if len(shape) != 2 or kind not in ("Polygon", "MultiPolygon") or not coordinates:
            raise ValueError
        lists += kind == "MultiPolygon"
        for part in coordinates if kind == "MultiPolygon" else (coordinates,):
            if not part:
                raise ValueError
            lists += 1
            for at, ring in enumerate(part):
                _check_corners(ring)
                first_point.append(first_point[-1] + len(ring))
                holes.append(at > 0)
        first_ring.append(len(holes))
        numbers.extend(coordinates.as_buffer(of_type="d"))
    points = np.frombuffer(numbers).reshape(first_point[-1], 2)
    outlines = Outlines(points, np.array(first_point), np.array(holes), np.array(first_ring), "geojson")
    return outlines, lists + len(holes) + len(points)
