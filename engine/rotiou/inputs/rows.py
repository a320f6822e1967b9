"""Boxes as users hold them, brought into the checked rows of their format."""

from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from rotiou.errors import InputError, Location
from rotiou.inputs.arrays import as_floats, as_rows, each_row, is_corners, offsets_of
from rotiou.inputs.conventions import resolve_format
from rotiou.inputs.geojson import read_geojson
from rotiou.inputs.outlines import Outlines


def checked_rows(boxes: Any, format: str, loc: Location = ("boxes",)) -> Any:
    """`boxes` as an (N, width) array of float64, or as `Outlines` for `polygon` and `geojson`.

    This checks the layout alone. The numbers are checked by each call, or by `find_faults`.
    """
    if width := resolve_format(format).width:
        return as_rows(boxes, width, loc)
    if not isinstance(boxes, Outlines):
        return _polygons(boxes, loc) if format == "polygon" else read_geojson(boxes, loc)
    if format == "polygon" and boxes.format != format and (several := np.diff(boxes.first_ring) != 1).any():
        message = "This shape has holes or parts, which the format polygon cannot hold; use geojson"
        raise InputError((*loc, int(np.argmax(several))), message, "box_type")
    return boxes if boxes.format == format else replace(boxes, format=format)


def _polygons(boxes: Any, loc: Location) -> Outlines:
    if isinstance(boxes, list | tuple) and set(map(type, boxes)) <= {list, tuple}:
        numbers, offsets = as_floats(list(chain.from_iterable(boxes))), offsets_of(list(map(len, boxes)))
        if numbers is not None and (numbers.ndim == 1 or is_corners(numbers.shape)):
            return Outlines.from_flat(numbers.ravel(), offsets if numbers.ndim == 1 else 2 * offsets, loc)
    elif (whole := as_floats(boxes)) is not None and (whole.ndim == 2 or is_corners(whole.shape[1:])):
        return Outlines.from_flat(whole.ravel(), np.arange(len(whole) + 1) * whole[:1].size, loc)
    rows = each_row(boxes, 0, loc)
    return Outlines.from_flat(np.concatenate([np.empty(0), *rows]), offsets_of(list(map(len, rows))), loc)
