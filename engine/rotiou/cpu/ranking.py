"""Orders scores, best first."""

import numpy as np

from rotiou.inputs.arrays import Floats, Ints
from rotiou.runtime.compiling import helper, kernel

_FEW = 100


@helper
def falling_key(score: float) -> int:
    """An integer that rises as the score falls."""
    bits = np.float64(0.0 - score).view(np.int64)
    return bits ^ ((bits >> 63) & 0x7FFFFFFFFFFFFFFF)  # type: ignore[return-value]


@kernel
def _sort_keys(scores: Floats, index_mask: int) -> Ints:
    """Falling keys, with the index in place of the last bits."""
    keys = np.empty(len(scores), np.int64)
    for index in range(len(scores)):
        keys[index] = (falling_key(scores[index]) & ~index_mask) | index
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
