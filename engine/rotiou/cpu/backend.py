"""Pairs and matrices on the CPU: which kernel to use, and on how many threads."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from rotiou.cpu.culling import CROWDED, GATHER_WORK, SEARCH_WORK, fill_meeting, fill_whole_matrix, meeting_share
from rotiou.cpu.dense import fill_matrix, fill_pairs, fill_prepared_pairs
from rotiou.cpu.join import find_pairs, plan_join
from rotiou.cpu.loops import pair_address, reader_address
from rotiou.cpu.pairs import Pairs, collect, concatenate
from rotiou.cpu.polygon_work import rough_edge_work, total_edge_work
from rotiou.cpu.tree import MANY_SEARCHES, build_tree
from rotiou.geometry.kinds import SHAPES, Shape
from rotiou.inputs import preparing
from rotiou.inputs.arrays import NO_INTS, Floats
from rotiou.inputs.preparing import (
    PREPARE_WORK,
    GivenRows,
    corner_count,
    first_fault,
    part_of,
    prepare,
    prepare_unchecked,
    raise_first_fault,
    reader_name,
)
from rotiou.inputs.scoring import Scoring, scoring_for
from rotiou.runtime.budget import Budget, current_budget
from rotiou.runtime.threads import get_threads, in_slices

# Up to this much work, scoring every pair is quicker than building a tree.
_SMALL = 4_000
# Up to this much, a dense matrix of boxes gains nothing from threads.
_ONE_CALL = 100_000
# Cells of a dense strip held at once, where a sparse result has to be filtered from one.
_STRIP = 1 << 18
# Zeros written in the time of one pair.
_ZEROS_FOR_A_PAIR = 10
# For pairs of polygons: the corners whose edges fill a level 2 cache, and the work for each corner.
_CORNERS_AT_ONCE, _CORNER_WORK = 40_000, 10
_NO_GRADIENT = np.empty((0, 0))

given_rows = preparing.given_rows


@cache
def loops_for(scoring: Scoring, broadcast: bool) -> tuple[int, int, int]:
    """The addresses of the overlap loop and of the penalty loop, or 0 for none, and their flag."""
    penalty = pair_address(scoring.shape, scoring.penalty, broadcast) if scoring.penalty else 0
    return pair_address(scoring.shape, scoring.overlap, broadcast), penalty, scoring.flag


def run_pairs(
    a: GivenRows, b: GivenRows, shape: Shape, loops: tuple[int, int, int], cost: int, gradient: Floats = _NO_GRADIENT
) -> Floats:
    count = len(a.rows)
    side_a = a.rows, a.convention.reading, reader_address(reader_name(a.convention.shape, shape))
    side_b = b.rows, b.convention.reading, reader_address(reader_name(b.convention.shape, shape))
    out = np.empty(count)
    if not all(
        in_slices(
            lambda *span: fill_pairs(side_a, side_b, loops, out, gradient, *span), count, count * (cost + PREPARE_WORK)
        )
    ):
        raise_first_fault(shape, a, b)
    return out


def _prepare_both(a: GivenRows, b: GivenRows, scoring: Scoring) -> tuple[Floats, Floats]:
    prepared = prepare(a, scoring.shape, scoring.penalty is not None)
    return prepared, prepared if b is a else prepare(b, scoring.shape, scoring.penalty is not None)


def _polygon_pairs(a: GivenRows, b: GivenRows, scoring: Scoring) -> Floats:
    """A few at a time, so that their edges are still in the cache when they are scored, and are never all held."""
    out, budget, loops = np.empty(len(a.rows)), current_budget(), loops_for(scoring, True)
    corners = corner_count(a) + corner_count(b)
    step = max(1, len(out) * _CORNERS_AT_ONCE // max(1, corners))

    def score(first: int, last: int) -> None:
        for start in range(first, last, step):
            span = slice(start, min(start + step, last))
            (rows, valid_a), (cols, valid_b) = (
                prepare_unchecked(part_of(side, span), "polygon", scoring.penalty is not None) for side in (a, b)
            )
            if not (valid_a and valid_b):
                raise first_fault(*((b, cols) if valid_a else (a, rows)), start)
            budget.spend(total_edge_work(rows, cols, True))
            fill_prepared_pairs(rows, cols, loops, out[span])

    in_slices(score, len(out), corners * _CORNER_WORK)
    return out


def pairs(a: GivenRows, b: GivenRows, scoring: Scoring) -> Floats:
    if scoring.shape == "polygon":
        return _polygon_pairs(a, b, scoring)
    return run_pairs(a, b, scoring.shape, loops_for(scoring, False), scoring.cost)


def _spend_on_all_edges(a: Floats, b: Floats, scoring: Scoring) -> int:
    if scoring.shape != "polygon":
        return 0
    current_budget().spend(work := total_edge_work(a, b, False))
    return work


def _fill_all(a: Floats, b: Floats, loops: tuple[int, int, int], out: Floats, work: int) -> None:
    in_slices(lambda first, last: fill_matrix(a[first:last], b, loops, out[first:last]), len(a), work)


def _overlap_loops(scoring: Scoring) -> tuple[int, int, int]:
    """For one row against a run, and for two runs; and their flag."""
    broadcast, aligned = (pair_address(scoring.shape, scoring.overlap, one) for one in (True, False))
    return broadcast, aligned, scoring.flag


def _fill_meeting(a: Floats, b: Floats, scoring: Scoring, share: float, out: Floats) -> None:
    """The overlap of the `share` of pairs whose bounds meet, and zeros. Boxes have paid for every cell already."""
    loops, tree = _overlap_loops(scoring), build_tree(b, NO_INTS, 1, len(a) >= MANY_SEARCHES)
    budget = current_budget() if scoring.shape == "polygon" else Budget()

    def fill(first: int, last: int) -> None:
        budget.spend(fill_meeting(a[first:last], b, tree, *loops, budget.work, out[first:last]))

    work = out.size * (share * GATHER_WORK + 1 / _ZEROS_FOR_A_PAIR) + len(a) * min(SEARCH_WORK, len(b))
    in_slices(fill, len(a), int(work) + rough_edge_work(a))


@cache
def _one_call_plan(scoring: Scoring, shape_a: Shape, shape_b: Shape) -> tuple[int, ...]:
    readers = (reader_address(reader_name(own, scoring.shape)) for own in (shape_a, shape_b))
    return *readers, SHAPES[scoring.shape].fields, *_overlap_loops(scoring), loops_for(scoring, True)[1]


def dense(a: GivenRows, b: GivenRows, scoring: Scoring) -> Floats:
    (rows, first, _), (cols, second, _) = a, b
    out = np.empty((len(rows), len(cols)))
    work = out.size * scoring.cost
    if (work <= _ONE_CALL or (get_threads() == 1 and min(out.shape) >= MANY_SEARCHES)) and scoring.shape != "polygon":
        plan = _one_call_plan(scoring, first.shape, second.shape)
        if not fill_whole_matrix(rows, first.reading, cols, second.reading, out, *plan):
            raise_first_fault(scoring.shape, a, b)
        return out
    (rows, cols), loops = _prepare_both(a, b, scoring), loops_for(scoring, True)
    if work <= _SMALL or (share := meeting_share(rows, cols)) > CROWDED:
        _fill_all(rows, cols, loops, out, work + _spend_on_all_edges(rows, cols, scoring))
        return out
    _fill_meeting(rows, cols, scoring, share, out)
    if scoring.penalty:
        _fill_all(rows, cols, (0, *loops[1:]), out, work // 2 + _spend_on_all_edges(rows, cols, scoring))
    return out


def _filter_strips(a: Floats, b: Floats, scoring: Scoring, floor: float, budget: Budget) -> Pairs:
    budget.spend(work := len(a) * len(b) * scoring.cost)
    work += _spend_on_all_edges(a, b, scoring)
    height = max(1, _STRIP // max(1, len(b)))

    def strips(first: int, last: int) -> Iterator[tuple[float, Pairs]]:
        strip = np.empty((min(height, last - first), len(b)))
        for start in range(first, last, height):
            cells = strip[: last - start]
            fill_matrix(a[start : start + len(cells)], b, loops_for(scoring, True), cells)
            above = np.flatnonzero(cells > floor)
            budget.spend(values=len(above))
            rows, cols = np.divmod(above, len(b))
            yield (start + len(cells) - first) / (last - first), Pairs(rows + start, cols, cells.ravel()[above])

    slices = in_slices(lambda *span: collect(strips(*span), budget), len(a), work)
    return concatenate(slices)


def sparse(a: GivenRows, b: GivenRows, scoring: Scoring, floor: float, budget: Budget) -> Pairs:
    """The cells above `floor`, in row order."""
    rows, cols = _prepare_both(a, b, scoring)
    # No metric is above the IoU, so only a negative floor can admit boxes that do not meet.
    if floor < 0 or len(rows) * len(cols) * scoring.cost <= _SMALL or meeting_share(rows, cols) > CROWDED:
        return _filter_strips(rows, cols, scoring, floor, budget)
    return find_pairs(plan_join(rows, cols, loops_for(scoring, False), floor), budget, ordered=True)


def iou_loops(shape: Shape, broadcast: bool = False) -> tuple[int, int, int]:
    return loops_for(scoring_for(shape), broadcast)
