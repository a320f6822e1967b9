"""Dense matrices in which most pairs are far apart: zeros, and a score only where bounds meet."""

import numpy as np

from rotiou.cpu.dense import fill_matrix, prepare_rows
from rotiou.cpu.fetching import fetch_lines
from rotiou.cpu.gathering import gather
from rotiou.cpu.intrinsics import on_stack, pointer
from rotiou.cpu.loops import RUN, RUN_SIZE, run_loop
from rotiou.cpu.measures import bounds_of
from rotiou.cpu.polygon_work import found_edge_work
from rotiou.cpu.tree import Tree, search, search_space, tree_over
from rotiou.inputs.arrays import Floats, Ints
from rotiou.runtime.budget import UNLIMITED
from rotiou.runtime.compiling import helper, kernel

# In pairs of a dense matrix: the cost of a search, and of a pair that has to be found and gathered.
SEARCH_WORK, GATHER_WORK = 30, 4
# Above this share of meeting bounds, scoring every pair is quicker.
CROWDED = 1 / GATHER_WORK
# The same up to this many cells, and with rows of up to this length.
_FEW_CELLS, _SHORT_ROW = 200, 8
_MOST_SAMPLES = 256
# A row with so few pairs would leave most lanes empty. They wait for those of other rows, up to this many.
_FEW_PAIRS, _WAITING = 4, 32
# The lines of the cache that are fetched at a time.
_AT_A_STEP, _AT_A_PAIR = 20, 2


@kernel
def meeting_share(a: Floats, b: Floats) -> float:
    """An estimate of the share of pairs whose bounds meet."""
    met, samples = 0, min(_MOST_SAMPLES, 8 + len(a) * len(b) // 128)
    for sample in range(samples):
        # Two irrational strides spread the samples evenly over the matrix.
        p = bounds_of(a, ((sample * 49471) & 0xFFFF) * len(a) >> 16)
        q = bounds_of(b, ((sample * 37345 + 30000) & 0xFFFF) * len(b) >> 16)
        met += (p[0] <= q[2]) & (q[0] <= p[2]) & (p[1] <= q[3]) & (q[1] <= p[3])
    return met / samples


@helper
def _score_waiting(a: Floats, b: Floats, waiting: Ints, count: int, aligned: int, flag: int, out: Floats) -> None:
    """`waiting` holds the rows of `count` cells, and in its second half their columns."""
    run_a, run_b, values = on_stack(RUN_SIZE), on_stack(RUN_SIZE), on_stack(RUN)
    gather(a, None, waiting, 0, count, run_a)
    gather(b, None, waiting, _WAITING, count, run_b)
    run_loop(aligned, run_a, run_b, values, count, flag)
    for lane in range(count):
        out[waiting[lane], waiting[_WAITING + lane]] = values[lane]


@kernel
def fill_meeting(
    a: Floats, b: Floats, tree: Tree, overlap: int, aligned: int, flag: int, max_work: int, out: Floats
) -> int:
    """Returns the work, and stops before that passes `max_work`.

    `overlap` is the loop for one row against a run, and `aligned` the same for two runs.
    The next row is fetched between this row's steps.
    """
    found, run, values = np.empty(search_space(tree), np.int64), on_stack(RUN_SIZE), on_stack(RUN)
    waiting, count = np.empty(2 * _WAITING, np.int64), 0
    width, work, fetched = len(b), 0, 0
    for row in range(len(a)):
        own = pointer(out, row * width)
        for column in range(width):
            own[column] = 0.0
        limit = min((row + 3) * width, out.size)
        fetched = fetch_lines(out, max(fetched, (row + 1) * width), _AT_A_STEP, limit)
        begin, end = search(tree, bounds_of(a, row), 0, width, found)
        work += end * GATHER_WORK + found_edge_work(a, row, b, tree.order, found, begin, end)
        if work > max_work:
            break
        if end - begin <= _FEW_PAIRS:
            for at in range(begin, end):
                waiting[count], waiting[_WAITING + count] = row, tree.order[found[at]]
                count += 1
            begin = end
        if count + _FEW_PAIRS > _WAITING or (count and row == len(a) - 1):
            _score_waiting(a, b, waiting, count, aligned, flag, out)
            count = 0
        for start in range(begin, end, RUN):
            lanes = min(RUN, end - start)
            fetched = fetch_lines(out, fetched, _AT_A_STEP, limit)
            gather(b, tree.order, found, start, lanes, run)
            fetched = fetch_lines(out, fetched, _AT_A_STEP, limit)
            run_loop(overlap, pointer(a, row * a.shape[1]), run, values, lanes, flag)
            for lane in range(lanes):
                own[tree.order[found[start + lane]]] = values[lane]
                fetched = fetch_lines(out, fetched, _AT_A_PAIR, limit)
    return work


@kernel
def fill_whole_matrix(
    a: Floats, reading_a: Floats, b: Floats, reading_b: Floats, out: Floats,
    reader_a: int, reader_b: int, fields: int, overlap: int, aligned: int, flag: int, penalty: int,
) -> bool:  # fmt: skip
    """From raw boxes to their matrix in one call: each call from Python costs as much as 200 pairs.

    False if any box is refused. The arguments are flat, since Numba is slow to check the types of tuples.
    """
    prepared = np.empty((len(a) + len(b), fields))
    rows, cols = prepared[: len(a)], prepared[len(a) :]
    if not prepare_rows(a, reading_a, reader_a, rows, 0, len(a), penalty != 0):
        return False
    if not prepare_rows(b, reading_b, reader_b, cols, 0, len(b), penalty != 0):
        return False
    if out.size <= _FEW_CELLS or min(len(a), len(b)) <= _SHORT_ROW or meeting_share(rows, cols) > CROWDED:
        fill_matrix(rows, cols, (overlap, penalty, flag), out)
        return True
    fill_meeting(rows, cols, tree_over(cols, np.arange(2) * len(b)), overlap, aligned, flag, UNLIMITED, out)
    if penalty:
        fill_matrix(rows, cols, (0, penalty, flag), out)
    return True
