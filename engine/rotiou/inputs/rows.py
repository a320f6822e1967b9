"""Boxes as users hold them, brought into the checked rows of their format."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from rotiou.errors import InputError, Location
from rotiou.inputs.arrays import Floats, as_floats, is_list, is_on_gpu, offsets_of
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


def _described(value: Any) -> str:
    """What a refusal says that it got."""
    numbers = as_floats(value)
    if numbers is None:
        return "a list that is uneven or holds more than numbers" if is_list(value) else type(value).__name__
    return f"the shape {numbers.shape}" if numbers.ndim else "one number"


def _is_corners(shape: tuple[int, ...]) -> bool:
    """Whether this is the shape of a list of [x, y], or of OpenCV's contours, which is (n, 1, 2)."""
    return shape[1:] in ((2,), (1, 2))


def _one_row(box: Any, width: int) -> Floats | None:
    """A box's numbers in a row, if it is written in any known way. `width` is 0 for a polygon."""
    if width == 5 and hasattr(box, "center") and hasattr(box, "size") and hasattr(box, "angle"):
        box = box.center, box.size, box.angle
    if width == 5 and is_list(box) and len(box) == 3 and [is_list(part) and len(part) for part in box] == [2, 2, False]:
        centre, size, angle = box
        box = *centre, *size, angle
    row = as_floats(box)
    if row is not None and width in (0, 8) and _is_corners(row.shape):
        return row.ravel()
    return row if row is not None and row.ndim == 1 else None


def _each_row(boxes: Any, width: int, loc: Location) -> list[Floats]:
    """The slow way, for boxes that are not one array: it finds the first that is at fault."""
    numbers = f"{width} numbers" if width else "x and y of each corner"
    if is_on_gpu(boxes) and as_floats(boxes) is None:
        raise InputError(loc, "This call runs on the CPU; copy these boxes to the host", "box_type")
    if not is_list(boxes):
        raise InputError(
            loc, f"Expected a list of boxes, each a list of {numbers}, got {_described(boxes)}", "box_type"
        )
    rows = []
    for index, box in enumerate(np.asarray(boxes) if hasattr(boxes, "columns") else boxes):
        row = _one_row(box, width)
        if row is None:
            got = _described(box)
            if (whole := as_floats(boxes)) is not None:
                got += f" in boxes of shape {whole.shape}" + ("; put a single box in a list" if whole.ndim == 1 else "")
            elif isinstance(box, Mapping) or hasattr(box, "__geo_interface__"):
                got += "; a geometry needs the format geojson"
            raise InputError((*loc, index), f"A box must be a list of {numbers}, got {got}", "box_type")
        if width and len(row) != width:
            got = (
                f"{len(row) // 2} corners; use the format polygon" if width == 8 and np.ndim(box) > 1 else str(len(row))
            )
            raise InputError((*loc, index), f"This format has {width} numbers a box, got {got}", "row_length")
        rows.append(row)
    return rows


def as_rows(boxes: Any, width: int, loc: Location) -> Floats:
    """`boxes` as an (N, width) array."""
    rows = as_floats(boxes)
    if rows is not None and rows.ndim == 2 and rows.shape[1] == width:
        return rows
    if rows is not None and width == 8 and rows.shape[1:] in ((4, 2), (4, 1, 2)):
        return rows.reshape(-1, 8)
    return np.array(_each_row(boxes, width, loc)).reshape(-1, width)


def _polygons(boxes: Any, loc: Location) -> Outlines:
    if isinstance(boxes, list | tuple) and set(map(type, boxes)) <= {list, tuple}:
        numbers, offsets = as_floats(list(chain.from_iterable(boxes))), offsets_of(list(map(len, boxes)))
        if numbers is not None and (numbers.ndim == 1 or _is_corners(numbers.shape)):
            return Outlines.from_flat(numbers.ravel(), offsets if numbers.ndim == 1 else 2 * offsets, loc)
    elif (whole := as_floats(boxes)) is not None and (whole.ndim == 2 or _is_corners(whole.shape[1:])):
        return Outlines.from_flat(whole.ravel(), np.arange(len(whole) + 1) * whole[:1].size, loc)
    rows = _each_row(boxes, 0, loc)
    return Outlines.from_flat(np.concatenate([np.empty(0), *rows]), offsets_of(list(map(len, rows))), loc)
