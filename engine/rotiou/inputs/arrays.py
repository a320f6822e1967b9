"""Array types, and the checks that turn a caller's values into arrays that the kernels accept."""

import math
from collections.abc import Mapping, Sequence, Set
from numbers import Integral, Real
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from rotiou.errors import InputError, Location

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
Name = str | int
Columns = TypeVar("Columns", bound=tuple[Any, ...])

NO_INTS: Ints = np.empty(0, np.int64)
_FLOAT64 = np.dtype(np.float64)


def select(table: Columns, rows: Any) -> Columns:
    """Some rows of a named tuple of columns."""
    return type(table)(*(column[rows] for column in table))


def stacked(tables: Sequence[Columns]) -> Columns:
    """The rows of several named tuples of columns, one after another."""
    return tables[0] if len(tables) == 1 else type(tables[0])(*map(np.concatenate, zip(*tables, strict=True)))


def _as_floats(values: Any) -> Floats | None:
    """`values` as the one kind of array that kernels are compiled for, or None unless all are numbers."""
    if type(values) is np.ndarray and values.dtype is _FLOAT64 and values.flags.carray:
        return values
    if isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(np.float64), np.nan)
    try:
        array = np.asarray(values)
        if array.dtype.kind in "fiu" or (array.dtype.kind == "O" and all(isinstance(v, Real) for v in array.flat)):
            return np.require(array, np.float64, ["C", "A", "W"])
    except (ValueError, OverflowError):
        pass
    return None


def as_rows(boxes: Any, width: int, loc: Location) -> Floats:
    """`boxes` as an (N, width) array."""
    rows = _as_floats(boxes)
    if rows is not None and rows.ndim == 2 and rows.shape[1] == width:
        return rows
    if rows is not None and rows.ndim in (1, 2) and len(rows) == 0:
        return np.empty((0, width))
    if isinstance(boxes, list | tuple) or np.ndim(boxes) > 0:
        for index, box in enumerate(boxes):
            row = _as_floats(box)
            if row is None or row.ndim != 1:
                message = f"A box must be a list of {width} numbers; a single box is written [[...]]"
                raise InputError((*loc, index), message, "box_type")
            if len(row) != width:
                raise InputError((*loc, index), f"This format has {width} numbers a box, got {len(row)}", "row_length")
    raise InputError(loc, f"Expected a list of boxes, each of {width} numbers", "box_type")


def as_scores(scores: Any, count: int) -> Floats:
    """One finite number for each of `count` boxes."""
    values = _as_floats(scores)
    if values is None or values.ndim != 1:
        raise InputError(("scores",), "Expected a flat list of numbers")
    check_length(values, count, ("scores",))
    return values


def check_length(values: Any, count: int, loc: Location) -> None:
    if (
        isinstance(values, str | bytes | Set | Mapping)
        or not hasattr(values, "__len__")
        or getattr(values, "ndim", 1) == 0
    ):
        raise InputError(loc, "Expected a list, with one entry for each box")
    if len(values) != count:
        raise InputError(loc, f"Expected one entry for each of the {count} boxes, got {len(values)}", "length")


def as_number(value: Any, name: str, low: float = -math.inf, high: float = math.inf) -> float:
    """An option that must be a finite number from `low` to `high`."""
    is_number = type(value) is float or (isinstance(value, Real) and not isinstance(value, bool))
    if not (is_number and low <= value <= high and abs(value) <= 1.7e308):
        raise InputError(
            (name,), f"Expected a number from {low:g} to {high:g}" if low > -math.inf else "Expected a finite number"
        )
    return float(value)


def as_count(value: Any, name: str, low: int) -> int:
    """An option that must be a whole number of at least `low`."""
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < low:
        raise InputError((name,), f"Expected a whole number of at least {low}")
    return int(value)


def as_name(value: Any, loc: Location) -> Name:
    """A label or an id. Whole floats pass, because detectors return classes in float arrays."""
    if isinstance(value, str):
        return str(value)
    if not isinstance(value, bool) and (
        isinstance(value, Integral) or (isinstance(value, float | np.floating) and float(value).is_integer())
    ):
        return int(value)
    raise InputError(loc, "Expected a string or an integer")


def as_names(values: Any, loc: Location) -> list[Name]:
    names: list[Any] = values.tolist() if hasattr(values, "tolist") else list(values)
    if set(map(type, names)) <= {str, int}:
        return names
    return [as_name(value, (*loc, index)) for index, value in enumerate(names)]


def name_order(name: Name) -> tuple[bool, Name]:
    """A sort key for names of both types: integers first."""
    return isinstance(name, str), name


def encode(names: Sequence[Name]) -> tuple[Ints, list[Name]]:
    """A code for each name, and the sorted distinct names that the codes index. 1 and "1" differ."""
    distinct = sorted(set(names), key=name_order)
    codes = dict(zip(distinct, range(len(distinct)), strict=True))
    return np.fromiter(map(codes.__getitem__, names), np.int64, len(names)), distinct


def as_groups(labels: Any, loc: Location) -> Ints:
    """Small non-negative codes that are equal where the labels are."""
    if isinstance(labels, np.ndarray) and labels.ndim == 1 and labels.dtype.kind in "iu" and len(labels):
        if labels.min() >= 0 and labels.max() <= len(labels):
            return labels.astype(np.int64)
        return np.unique(labels, return_inverse=True)[1].astype(np.int64)
    return encode(as_names(labels, loc))[0]
