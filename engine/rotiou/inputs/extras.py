"""Checks of the optional columns of a table. Each error's `loc` starts with the index of the shape at fault."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from rotiou.errors import InputError
from rotiou.inputs.arrays import Flags, Floats
from rotiou.runtime.budget import current_budget

# Each is a column as long as the table, so names that are made up box by box would square its size.
_MOST_ATTRIBUTES = 1000
_PLAIN = frozenset({str, int, bool})


def as_flags(values: Sequence[Any]) -> Flags:
    if not set(map(type, values)) <= {bool}:
        for index, flag in enumerate(values):
            if not (isinstance(flag, int | np.bool_ | np.integer) and flag in (0, 1)):
                raise InputError((index,), "Expected true or false")
    return np.array(values, np.bool_)


def as_optional_scores(values: Any) -> Floats:
    """NaN for None."""
    if not (isinstance(values, np.ndarray) and values.dtype.kind in "fiu" and values.ndim == 1):
        for index, score in enumerate(() if set(map(type, values)) <= {float, type(None)} else values):
            is_number = isinstance(score, Real) and not isinstance(score, bool) and not abs(score) > 1e308  # type: ignore[operator]
            if not (score is None or is_number):
                raise InputError((index,), "Expected a finite number, or null", "finite_number")
    scores = np.array(values, np.float64)
    if np.isinf(scores).any():
        raise InputError((int(np.argmax(np.isinf(scores))),), "Expected a finite number, or null", "finite_number")
    return scores


def _as_value(value: Any, index: int, name: str) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and not math.isinf(value):
        return None if math.isnan(value) else value
    if value is None or isinstance(value, str | int):
        return value
    raise InputError((index, name), "Expected a string, a finite number, true, false or null")


def as_attribute_columns(maps: Sequence[Any]) -> dict[str, list[Any]]:
    """From a map of names to values, or None, for each shape."""
    columns: dict[str, list[Any]] = {}
    for index, values in enumerate(maps):
        if values is None:
            continue
        if type(values) is not dict and not isinstance(values, Mapping):
            raise InputError((index,), "Expected an object of names and values, or null")
        for name, value in values.items():
            if name not in columns:
                if not isinstance(name, str):
                    raise InputError((index,), "An attribute's name must be a string")
                if len(columns) == _MOST_ATTRIBUTES:
                    raise InputError((index, name), f"There are more than {_MOST_ATTRIBUTES:,} names of attributes")
                current_budget().hold(
                    len(maps) * (len(columns) + 1), "send fewer attributes, or fewer images at a time"
                )
                columns[name] = [None] * len(maps)
            columns[name][index] = value if type(value) in _PLAIN else _as_value(value, index, name)
    return columns
