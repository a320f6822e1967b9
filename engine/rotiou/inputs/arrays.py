"""Array types, and the checks that turn a caller's values into arrays that the kernels accept."""

import math
import struct
from collections.abc import Iterable, Mapping, Sequence, Set
from functools import reduce
from itertools import accumulate
from numbers import Integral, Real
from operator import iadd
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rotiou.errors import InputError, Location
from rotiou.inputs.python_lists import plain_rows

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
Text = NDArray[np.uint8]
Name = str | int
Boxes = Any
"""Rows of a format: lists, an array, a tensor, `Outlines`, or any other form that `checked_rows` takes."""

NO_INTS: Ints = np.empty(0, np.int64)
_FLOAT64 = np.dtype(np.float64)

# Until a process has freed one large block, glibc returns the memory of each call to the system, and the next call
# faults it in again. Any program's first large array ends that; this one is never touched. Without it, in a fresh
# process, NMS of 10,000 boxes took 0.96 ms for 0.45, and a sparse matrix of as many 8.4 ms for 5.4.
np.empty(16 << 20, np.uint8)


def select[Columns: tuple[Any, ...]](table: Columns, rows: Any) -> Columns:
    """Some rows of a named tuple of columns."""
    return type(table)(*(column[rows] for column in table))


def stacked[Columns: tuple[Any, ...]](tables: Sequence[Columns]) -> Columns:
    """The rows of several named tuples of columns, one after another."""
    return tables[0] if len(tables) == 1 else type(tables[0])(*map(np.concatenate, zip(*tables, strict=True)))


def offsets_of(counts: Sequence[int] | Ints | Flags) -> Ints:
    """Where each of several groups starts, and then the total."""
    if isinstance(counts, np.ndarray):
        return np.concatenate(([0], np.cumsum(counts, dtype=np.int64)))
    return np.fromiter(accumulate(counts, initial=0), np.int64, len(counts) + 1)


def ranges_of(starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    """The indices of several ranges, one after another, and their offsets."""
    offsets = offsets_of(stops - starts)
    return np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], stops - starts), offsets


def is_on_gpu(values: Any) -> bool:
    # PyTorch raises an error of its own when a tensor with a gradient is asked for its interface.
    return getattr(values, "is_cuda", False) is True or hasattr(values, "__cuda_array_interface__")


def from_tensor(values: Any, to_host: bool = False) -> Any:
    """A PyTorch tensor without its gradient, in a type that NumPy and Numba have. Anything else is left as it is."""
    if not (hasattr(values, "requires_grad") and hasattr(values, "detach")):
        return values
    tensor = values.detach().cpu() if to_host else values.detach()
    return tensor.float() if tensor.is_floating_point() and tensor.element_size() < 4 else tensor


def all_are(values: list[Any], kind: type) -> bool:
    """Of exactly that type."""
    return list(map(type, values)).count(kind) == len(values)


def packed(numbers: list[Any], code: str) -> np.ndarray | None:
    """A flat list as an array of a type of `struct`, which reads it several times as fast as NumPy does."""
    try:
        return np.frombuffer(bytearray(struct.Struct(f"{len(numbers)}{code}").pack(*numbers)), code)
    except struct.error, TypeError, ValueError, OverflowError:
        return None


def _plain_numbers(values: list[Any]) -> Floats | None:
    """A list of numbers, or of equally long lists of them."""
    if type(values[0]) is list:
        return plain_rows(values)
    return packed(values, "d") if type(values[0]) in (float, int) else None


def flattened(lists: Iterable[list[Any]]) -> list[Any]:
    return reduce(iadd, lists, [])


def as_floats(values: Any) -> Floats | None:
    """`values` as the one kind of array that kernels are compiled for, or None unless all are numbers."""
    if type(values) is np.ndarray and values.dtype is _FLOAT64 and values.flags.carray:
        return values
    if type(values) is list and values and (plain := _plain_numbers(values)) is not None:
        return plain
    if isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(np.float64), np.nan)
    try:
        given = np.asarray(from_tensor(values, to_host=True))
        if given.dtype.kind in "fiu" or (given.dtype.kind == "O" and all(isinstance(v, Real) for v in given.flat)):
            return np.require(given, np.float64, ["C", "A", "W"])
    except ValueError, OverflowError, TypeError, RuntimeError:
        # The last two are how other libraries decline to become NumPy's arrays.
        pass
    return None


def is_list(value: Any) -> bool:
    """Whether it holds entries in an order: a list, a tuple, an array, a tensor, a column or the like."""
    if type(value) is list or (type(value) is np.ndarray and value.ndim):
        return True
    sized = hasattr(value, "__len__") and getattr(value, "ndim", 1) != 0
    return sized and not isinstance(value, str | bytes | Set | Mapping)


def as_scores(scores: Any, count: int) -> Floats:
    """One finite number for each of `count` boxes."""
    values = as_floats(scores)
    if values is None or values.ndim != 1:
        raise InputError(("scores",), "Expected a flat list of numbers")
    check_length(values, count, ("scores",))
    return values


def check_length(values: Any, count: int, loc: Location) -> None:
    if not is_list(values):
        raise InputError(loc, "Expected a list, with one entry for each box")
    if len(values) != count:
        raise InputError(loc, f"Expected one entry for each of the {count} boxes, got {len(values)}", "length")


def as_number(value: Any, name: str, low: float = -math.inf, high: float = math.inf) -> float:
    """An option that must be a finite number from `low` to `high`."""
    if type(value) is not float and getattr(value, "ndim", None) == 0:
        value = float(value) if isinstance(value, np.floating) else value.item()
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
    try:
        distinct = sorted(set(names))
    except TypeError:
        distinct = sorted(set(names), key=name_order)
    codes = dict(zip(distinct, range(len(distinct)), strict=True))
    return np.fromiter(map(codes.__getitem__, names), np.int64, len(names)), distinct


def named(names: Sequence[Any], codes: np.ndarray) -> list[Any]:
    """The reverse of `encode`."""
    if len(codes) < 60 or len(codes) < len(names):
        return [names[code] for code in codes.tolist()]
    return np.array(names, object).take(codes).tolist()  # type: ignore[no-any-return]


def as_groups(labels: Any, loc: Location) -> Ints:
    """Small non-negative codes that are equal where the labels are."""
    if isinstance(labels, np.ndarray) and labels.ndim == 1 and labels.dtype.kind in "iu" and len(labels):
        if labels.min() >= 0 and labels.max() <= len(labels):
            return labels.astype(np.int64)
        return np.unique(labels, return_inverse=True)[1].astype(np.int64)
    return encode(as_names(labels, loc))[0]
