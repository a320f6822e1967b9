"""Finds the pairs that overlap, without visiting the rest."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rotiou.cpu.culling import GATHER_WORK, SEARCH_WORK
from rotiou.cpu.intrinsics import Pointer, on_stack, pointer
from rotiou.cpu.loops import RUN, RUN_SIZE, copy_box, run_loop
from rotiou.cpu.measures import core_of, prefetch_row
from rotiou.cpu.pairs import Pairs, collect, concatenate, empty_pairs, in_row_order
from rotiou.cpu.polygon_work import found_edge_work, rough_edge_work
from rotiou.cpu.tree import MANY_SEARCHES, Tree, build_tree, search, search_space
from rotiou.geometry.steps import covered_share
from rotiou.inputs.arrays import NO_INTS, Floats, Ints, select
from rotiou.runtime.budget import Budget
from rotiou.runtime.compiling import helper, kernel
from rotiou.runtime.threads import in_slices

# Pairs held, and work done, between two looks at the budget.
_PIECE = 32_768
_PIECE_WORK = 2_000_000
# From this many boxes on each side, the tree outgrows the cache, and searches that follow each other in space gain
# more than it costs to order them and to put their pairs back.
FAR_FROM_CACHE = 30_000


class Join(NamedTuple):
    """Pairs of `a` and `b` in one group whose score is above `floor`."""

    a: Floats
    b: Floats  # In the tree's order, so that what a search finds lies together in memory.
    groups: Ints
    tree: Tree
    loops: tuple[int, int, int]
    floor: float
    searches: Ints  # The rows of `a` in the order in which they are searched for; empty for their own.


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
    tree, fields, share = join.tree, join.a.shape[1], covered_share(join.floor, join.loops[2])
    found, run_a, run_b = np.empty(search_space(tree), np.int64), on_stack(RUN_SIZE), on_stack(RUN_SIZE)
    count = lanes = work = 0
    while first < last and count < _PIECE and work < _PIECE_WORK:
        row = join.searches[first] if len(join.searches) else first
        if first + 4 < len(join.searches):
            prefetch_row(join.a, join.searches[first + 4])
        group = join.groups[row] if len(join.groups) else 0
        begin, end = search(tree, core_of(join.a, row, share), tree.starts[group], tree.starts[group + 1], found)
        work += end * GATHER_WORK + found_edge_work(join.a, row, join.b, tree.order[:0], found, begin, end)
        if work > max_work:
            break
        for at in range(begin, end):
            position = found[np.uint64(at)]
            out.rows[np.uint64(count + lanes)], out.cols[np.uint64(count + lanes)] = (
                row,
                tree.order[np.uint64(position)],
            )
            copy_box(pointer(join.a, 0), row * fields, 1, run_a, lanes, RUN, fields)
            copy_box(pointer(join.b, 0), position * fields, 1, run_b, lanes, RUN, fields)
            lanes += 1
            if lanes == RUN:
                count, lanes = _score_run(join, run_a, run_b, lanes, out, count), 0
        first += 1
    return first, _score_run(join, run_a, run_b, lanes, out, count), work


def plan_join(
    a: Floats, b: Floats, loops: tuple[int, int, int], floor: float, groups: tuple[Ints, Ints] | None = None
) -> Join:
    groups_a, groups_b = groups or (NO_INTS, NO_INTS)
    count = max(int(groups_a.max(initial=0)), int(groups_b.max(initial=0))) + 1 if groups else 1
    by_place, searches = len(a) >= MANY_SEARCHES, NO_INTS
    if a is not b and min(len(a), len(b)) >= FAR_FROM_CACHE:
        searches = build_tree(a, groups_a, count).order
    tree = build_tree(b, groups_b, count, by_place)
    if a is b and len(a) >= FAR_FROM_CACHE:
        searches = tree.order
    return Join(a, b.take(tree.order, axis=0) if by_place or groups else b, groups_a, tree, loops, floor, searches)


def find_pairs(join: Join, budget: Budget, ordered: bool = False) -> Pairs:
    """All the pairs, in the order of their rows; and if `ordered`, of each row's columns too."""

    def pieces(first: int, last: int) -> Iterator[tuple[float, Pairs]]:
        start, out = first, empty_pairs(min(_PIECE + RUN + len(join.b), (last - first) * len(join.b)))
        while start < last:
            start, count, work = _next_piece(join, start, last, out, budget.work)
            budget.spend(work, count)
            yield (start - first) / (last - first), select(out, slice(count))

    work = len(join.a) * SEARCH_WORK + rough_edge_work(join.a)
    parts = in_slices(lambda *span: collect(pieces(*span), budget, ordered), len(join.a), work)
    return in_row_order(parts, len(join.a)) if len(join.searches) else concatenate(parts)
