"""Weighted medians."""

import numpy as np

from rotiou.cpu.intrinsics import Pointer, pointer
from rotiou.cpu.sorting import sort_records
from rotiou.inputs.arrays import Floats, Ints
from rotiou.runtime.compiling import kernel, routine


@routine
def weighted_median(votes: Pointer, count: int) -> float:
    """Of pairs of a value and a weight above 0, which it sorts. Each value stands at the middle of its weight, with
    straight lines between: equal weights give the plain median, and two values their weighted mean."""
    sort_records(votes, count, 2)
    half = 0.0
    for at in range(count):
        half += votes[2 * at + 1] / 2
    at, reached = 0, votes[1] / 2
    while reached < half and at + 1 < count:
        at += 1
        reached += (votes[2 * at - 1] + votes[2 * at + 1]) / 2
    if at == 0:
        return float(votes[0])
    back = (reached - half) / ((votes[2 * at - 1] + votes[2 * at + 1]) / 2)
    return float(votes[2 * at] - back * (votes[2 * at] - votes[2 * at - 2]))


@kernel
def _fill_medians(values: Floats, weights: Floats, starts: Ints, votes: Floats, out: Floats) -> None:
    for row in range(len(values)):
        for group in range(out.shape[1]):
            first, count = starts[group], starts[group + 1] - starts[group]
            for at in range(count):
                votes[at, 0], votes[at, 1] = values[row, first + at], weights[first + at]
            out[row, group] = weighted_median(pointer(votes, 0), count)


def medians(values: Floats, weights: Floats, starts: Ints) -> Floats:
    """For each row of values that lie group by group, a row of medians by group."""
    out = np.empty((len(values), len(starts) - 1))
    _fill_medians(np.ascontiguousarray(values), weights, starts, np.empty((len(weights), 2)), out)
    return out
