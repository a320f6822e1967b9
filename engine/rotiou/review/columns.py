"""From columns of numbers to the plain lists that a report holds."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from rotiou.inputs.arrays import Floats, Ints


def totals(keys: Ints, count: int, weights: Any = None) -> Any:
    """The sum of the weights, or the number of keys, for each key in range(count). Whole numbers stay whole."""
    if weights is None or weights.dtype == np.bool_:
        return np.bincount(keys if weights is None else keys[weights], minlength=count)
    sums = np.bincount(keys, weights, count)
    return sums.astype(np.float64 if weights.dtype.kind == "f" else np.int64, copy=False)


def shares(parts: Ints | Floats, wholes: Ints) -> list[float | None]:
    """None where there is nothing to divide by."""
    values: list[float | None] = (parts / np.maximum(wholes, 1)).tolist()
    for at in np.flatnonzero(wholes == 0).tolist():
        values[at] = None
    return values


def named(names: Sequence[Any], codes: Ints) -> list[Any]:
    """The name of each code, and None for -1."""
    values: list[Any] = np.array([*names, None], dtype=object)[codes].tolist()
    return values


def split(values: list[Any], starts: Ints) -> list[list[Any]]:
    return [values[start:stop] for start, stop in pairwise(starts.tolist())]
