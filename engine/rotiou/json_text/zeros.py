"""Writes a matrix of mostly zeros, as that of a scene is, byte for byte as orjson would and several times faster."""

import numpy as np
import orjson

from rotiou.cpu.fetching import fetch_lines
from rotiou.cpu.intrinsics import BLOCK, LINE, copy_block, equal_bytes, lowest_bit
from rotiou.cpu.ordering import write_places
from rotiou.inputs.arrays import Floats, Ints, Text
from rotiou.runtime.compiling import helper, kernel

_ZERO_BYTES = len(b"0.0,")
_ZEROS = np.frombuffer(b"0.0," * (BLOCK // _ZERO_BYTES), np.uint8)
_OPEN, _CLOSE, _COMMA = b"[],"
# A value that is written costs as much as some ten zeros do in orjson.
_CELLS_FOR_A_VALUE = 12
# The cells that one mask stands for, and how far ahead they are fetched.
_STEP, _AHEAD = 64, 512


@helper
def _not_zero(bits: Ints, start: int, count: int) -> int:
    mask = 0
    for step in range(count):
        mask |= (bits[start + step] != 0) << step
    return mask


@kernel
def _find_cells(values: Floats, cells: Ints) -> int:
    """Fill `cells` with the places that are not zero. Their count, or -1 if there may be no room."""
    # By their bits, so that -0.0 is written too.
    bits, count = values.view(np.int64), 0
    for start in range(0, len(bits), _STEP):
        if count + _STEP > len(cells):
            return -1
        left = len(bits) - start
        fetch_lines(values, start + _AHEAD, _STEP // LINE, len(values))
        mask = _not_zero(bits, start, _STEP) if left >= _STEP else _not_zero(bits, start, left)
        count = write_places(mask, start, cells, count)
    return count


@helper
def _add_zeros(zeros: Text, out: Text, to: int, count: int) -> int:
    for done in range(0, _ZERO_BYTES * count, BLOCK):
        copy_block(zeros, 0, out, to + done)
    return to + _ZERO_BYTES * count


@kernel
def _write_rows(rows: int, width: int, cells: Ints, values: Text, zeros: Text, out: Text) -> int:
    """Each row after a comma. `values` has each of the `cells` and a comma, then a block more. Returns the length."""
    to = found = read = 0
    for start in range(0, rows * width, width):
        out[to], out[to + 1], to, written = _COMMA, _OPEN, to + 2, start
        while found < len(cells) and cells[found] < start + width:
            to = _add_zeros(zeros, out, to, cells[found] - written)
            # No number is as long as a block.
            copy_block(values, read, out, to)
            length = lowest_bit(equal_bytes(values, read, _COMMA)) + 1
            to, read, written, found = to + length, read + length, cells[found] + 1, found + 1
        to = _add_zeros(zeros, out, to, start + width - written)
        out[to - 1] = _CLOSE
    return to


def mostly_zero_rows(matrix: np.ndarray, is_first: bool) -> memoryview | None:
    """The rows as they stand in a JSON list, after its bracket or a comma. None if orjson would be as quick."""
    if matrix.ndim != 2 or matrix.dtype != np.float64 or matrix.shape[1] < _CELLS_FOR_A_VALUE:
        return None
    flat, cells = matrix.ravel(), np.empty(matrix.size // _CELLS_FOR_A_VALUE + _STEP, np.int64)
    if (count := _find_cells(flat, cells)) < 0:
        return None
    values = orjson.dumps(flat.take(cells[:count]), option=orjson.OPT_SERIALIZE_NUMPY)[1:-1] + b"," * BLOCK
    out = np.empty(_ZERO_BYTES * matrix.size + 2 * len(matrix) + len(values), np.uint8)
    length = _write_rows(len(matrix), matrix.shape[1], cells[:count], np.frombuffer(values, np.uint8), _ZEROS, out)
    out[0] = _OPEN if is_first else _COMMA
    return out[:length].data
