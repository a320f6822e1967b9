"""Orders scores, best first."""

import numpy as np

from rotiou.inputs.arrays import Floats, Ints
from rotiou.runtime.compiling import kernel

_FEW = 100


@kernel
def _sort_keys(scores: Floats, index_mask: int) -> Ints:
    """Integers that rise as scores fall, with the index in place of the last bits."""
    keys = np.empty(len(scores), np.int64)
    for index in range(len(scores)):
        bits = np.float64(0.0 - scores[index]).view(np.int64)
        keys[index] = ((bits ^ ((bits >> 63) & 0x7FFFFFFFFFFFFFFF)) & ~index_mask) | index
    return keys


@kernel
def _finish_order(keys: Ints, scores: Floats, index_mask: int) -> bool:
    """Turn sorted keys into indices, mending scores that differed only in the lost bits. False if too many did."""
    moves, previous = 0, -1
    for at in range(len(keys)):
        index, leading = keys[at] & index_mask, keys[at] & ~index_mask
        to = at
        while leading == previous and to > 0 and scores[keys[to - 1]] < scores[index]:
            keys[to] = keys[to - 1]
            to -= 1
        keys[to], previous = index, leading
        moves += at - to
        if moves > 8 * len(keys):
            return False
    return True


def best_first(scores: Floats) -> Ints:
    """A stable descending argsort. NumPy sorts plain integers with vector instructions, many times faster."""
    if len(scores) < _FEW:
        return (-scores).argsort(kind="stable")
    index_mask = (2 << len(scores).bit_length()) - 1
    keys = _sort_keys(scores, index_mask)
    keys.sort()
    return keys if _finish_order(keys, scores, index_mask) else np.argsort(-scores, kind="stable")
