"""Finds the pairs that overlap, without visiting the rest."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rotiou.cpu.intrinsics import Pointer, on_stack, pointer
from rotiou.cpu.loops import RUN, RUN_SIZE, copy_box, run_loop
from rotiou.cpu.measures import bounds_of, core_of
from rotiou.cpu.pairs import Pairs, collect, concatenate, empty_pairs
from rotiou.cpu.polygon_work import found_edge_work, rough_edge_work
from rotiou.cpu.tree import Tree, build_tree, search, search_space
from rotiou.geometry.steps import covered_share
from rotiou.inputs.arrays import NO_INTS, Floats, Ints, select
from rotiou.runtime.budget import Budget
from rotiou.runtime.compiling import helper, kernel, scalar
from rotiou.runtime.threads import in_slices

# Pairs held, and work done, between two looks at the budget.
_PIECE = 32_768
_PIECE_WORK = 2_000_000
# With fewer searches than this, ordering the tree costs more than it saves.
_MANY_SEARCHES = 64
# In pairs of a dense matrix: the cost of a search, and of a pair that has to be found and gathered.
SEARCH_WORK, GATHER_WORK = 30, 4
_SAMPLES = 256


class Join(NamedTuple):
    """Pairs of `a` and `b` in one group whose score is above `floor`. `within` takes each pair of `b` once."""

    a: Floats
    b: Floats  # In the tree's order, so that what a search finds lies together in memory.
    groups: Ints
    tree: Tree
    loops: tuple[int, int, int]
    floor: float
    within: bool


@kernel
def meeting_share(a: Floats, b: Floats) -> float:
    """An estimate of the share of pairs whose bounds meet."""
    met = 0
    for sample in range(_SAMPLES):
        # Two irrational strides spread the samples evenly over the matrix.
        p = bounds_of(a, ((sample * 49471) & 0xFFFF) * len(a) >> 16)
        q = bounds_of(b, ((sample * 37345 + 30000) & 0xFFFF) * len(b) >> 16)
        met += (p[0] <= q[2]) & (q[0] <= p[2]) & (p[1] <= q[3]) & (q[1] <= p[3])
    return met / _SAMPLES


@helper
def _score_run(join: Join, run_a: Pointer, run_b: Pointer, lanes: int, out: Pairs, count: int) -> int:
    """Score the pairs that wait after out[:count], keep those above the floor, and return the new count."""
    overlap, penalty, flag = join.loops
    values = on_stack(RUN)
    run_loop(overlap, run_a, run_b, values, lanes, flag)
    run_loop(penalty, run_a, run_b, values, lanes, flag)
    kept = np.uint64(count)
    for lane in range(lanes):
        at = np.uint64(count + lane)
        out.rows[kept], out.cols[kept], out.values[kept] = out.rows[at], out.cols[at], values[lane]
        kept += np.uint64(values[lane] > join.floor)
    return np.int64(kept)  # type: ignore[return-value]


@kernel
def _next_piece(join: Join, first: int, last: int, out: Pairs, max_work: int) -> tuple[int, int, int]:
    """Fill `out` from the searches that start at `first`. Returns the next search, the count and the work.

    A search whose pairs would take the work past `max_work` is counted but not scored.
    """
    tree, fields = join.tree, join.a.shape[1]
    found = np.empty(search_space(tree), np.int64)
    run_a, run_b = on_stack(RUN_SIZE), on_stack(RUN_SIZE)
    count = lanes = work = 0
    share = covered_share(join.floor, join.loops[2])
    while first < last and count < _PIECE and work < _PIECE_WORK:
        index = tree.order[first] if join.within else first
        group = join.groups[index] if len(join.groups) else 0
        start = first + 1 if join.within else tree.starts[group]
        begin, end = search(tree, core_of(join.a, first, share), start, tree.starts[group + 1], found)
        work += end * GATHER_WORK + found_edge_work(join.a, first, join.b, tree.order[:0], found, begin, end)
        if work > max_work:
            break
        for at in range(begin, end):
            position = found[np.uint64(at)]
            other = tree.order[np.uint64(position)]
            row, col, p, q = (
                (other, index, position, first) if join.within and other < index else (index, other, first, position)
            )
            out.rows[np.uint64(count + lanes)], out.cols[np.uint64(count + lanes)] = row, col
            copy_box(pointer(join.a, 0), p * fields, 1, run_a, lanes, RUN, fields)
            copy_box(pointer(join.b, 0), q * fields, 1, run_b, lanes, RUN, fields)
            lanes += 1
            if lanes == RUN:
                count, lanes = _score_run(join, run_a, run_b, lanes, out, count), 0
        first += 1
    return first, _score_run(join, run_a, run_b, lanes, out, count), work


def plan_join(
    a: Floats, b: Floats | None, loops: tuple[int, int, int], floor: float, groups: tuple[Ints, Ints] | None = None
) -> Join:
    """Without `b`, the pairs within `a`, each with its lower index first."""
    groups_a, groups_b = groups or (NO_INTS, NO_INTS)
    count = max(int(groups_a.max(initial=0)), int(groups_b.max(initial=0))) + 1 if groups else 1
    other, by_place = a if b is None else b, len(a) >= _MANY_SEARCHES
    tree = build_tree(other, groups_b, count, by_place)
    placed = other.take(tree.order, axis=0) if by_place or groups else other
    return Join(placed if b is None else a, placed, groups_a, tree, loops, floor, b is None)


@scalar
def _piece_room(height: int, width: int) -> int:
    return min(_PIECE + RUN + width, height * width)


def find_pairs(join: Join, budget: Budget, values_for_a_pair: int = 1, ordered: bool = False) -> Pairs:
    """All the pairs. Unless they are `within` one set, rows come in order; and if `ordered`, so do a row's columns."""

    def pieces(first: int, last: int) -> Iterator[tuple[float, Pairs]]:
        start, out = first, empty_pairs(_piece_room(last - first, len(join.b)))
        while start < last:
            start, count, work = _next_piece(join, start, last, out, budget.work)
            budget.spend(work, count * values_for_a_pair)
            yield (start - first) / (last - first), select(out, slice(count))

    work = len(join.a) * SEARCH_WORK + rough_edge_work(join.a)
    slices = in_slices(lambda *span: collect(pieces(*span), budget, ordered), len(join.a), work)
    return concatenate(slices)


@kernel
def fill_rows(join: Join, out: Floats, max_work: int, first: int, last: int) -> int:
    """Write rows `first` to `last` of a dense matrix from their pairs, each row while it is in the cache.

    Returns the work, and stops once that is past `max_work`.
    """
    width, total = out.shape[1], 0
    room = _piece_room(last - first, width)
    pairs = Pairs(np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room))
    while first < last and total <= max_work:
        (stop, count, work), at = _next_piece(join, first, last, pairs, max_work - total), 0
        for row in range(first, stop):
            cells = pointer(out, row * width)
            for col in range(width):
                cells[col] = 0.0
            while at < count and pairs.rows[at] == row:
                cells[pairs.cols[at]] = pairs.values[at]
                at += 1
        first, total = stop, total + work
    return total
