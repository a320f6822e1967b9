"""Reads rows of Python's own numbers through its C API, several times as fast as NumPy or `struct` can."""

from typing import Any

import numpy as np
from numba import types
from numpy.typing import NDArray

from rotiou.runtime.compiling import helper, kernel_with_gil

# An object is its address, which `id` gives.
_OBJECT = types.intp
_type_of = types.ExternalFunction("PyObject_Type", _OBJECT(_OBJECT))
_release = types.ExternalFunction("Py_DecRef", types.void(_OBJECT))
_length = types.ExternalFunction("PyList_Size", types.intp(_OBJECT))
_item = types.ExternalFunction("PyList_GetItem", _OBJECT(_OBJECT, types.intp))
_as_float = types.ExternalFunction("PyFloat_AsDouble", types.float64(_OBJECT))
_as_int = types.ExternalFunction("PyLong_AsLongLongAndOverflow", types.int64(_OBJECT, types.intp))
_LIST, _FLOAT, _INT = id(list), id(float), id(int)
_WIDEST_BOX = 8


@helper
def _has_type(value: int, kind: int) -> bool:
    found = _type_of(value)
    if found != kind:
        _release(found)  # The built-in types are immortal, and need none.
    return bool(found == kind)


@kernel_with_gil
def _fill(rows: int, a_list: int, a_float: int, an_int: int, out: NDArray[np.float64]) -> bool:
    """Only exact types are read, so no Python code runs that could change a list meanwhile."""
    overflow = np.zeros(1, np.int32)
    if _length(rows) != len(out):
        return False
    for index in range(len(out)):
        row = _item(rows, index)
        if not _has_type(row, a_list) or _length(row) != out.shape[1]:
            return False
        for field in range(out.shape[1]):
            number = _item(row, field)
            if _has_type(number, a_float):
                out[index, field] = _as_float(number)
            elif _has_type(number, an_int):
                out[index, field] = _as_int(number, np.intp(overflow.ctypes.data))
                if overflow[0]:
                    return False
            else:
                return False
    return True


def plain_rows(rows: list[Any]) -> NDArray[np.float64] | None:
    """Of a list that starts with a list. None unless all are equally long lists of floats and 64-bit ints."""
    # One long row among many short ones is not to ask for the memory of many long ones.
    if len(rows[0]) > _WIDEST_BOX and any(type(row) is not list or len(row) != len(rows[0]) for row in rows):
        return None
    out = np.empty((len(rows), len(rows[0])))
    return out if _fill(id(rows), _LIST, _FLOAT, _INT, out) else None
