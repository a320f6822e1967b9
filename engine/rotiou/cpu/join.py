"""Finds the pairs that overlap, without visiting the rest."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rotiou.cpu.culling import GATHER_WORK, SEARCH_WORK
from rotiou.cpu.fetching import FAR_FROM_CACHE, fetch_row
from rotiou.cpu.gathering import gather
from rotiou.cpu.intrinsics import on_stack
from rotiou.cpu.loops import RUN, RUN_SIZE, WAITING, run_loop
from rotiou.cpu.measures import core_of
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
def _keep_scored(join: Join, out: Pairs, count: int, stop: int) -> int:
    """Score out[count:stop], whose columns are positions. Keep those above the floor, and return the new count."""
    overlap, penalty, flag = join.loops
    run_a, run_b, values, kept = on_stack(RUN_SIZE), on_stack(RUN_SIZE), on_stack(RUN), count
    for start in range(count, stop, RUN):
        lanes = min(RUN, stop - start)
        gather(join.a, None, out.rows, start, lanes, run_a)
        gather(join.b, None, out.cols, start, lanes, run_b)
        run_loop(overlap, run_a, run_b, values, lanes, flag)
        run_loop(penalty, run_a, run_b, values, lanes, flag)
        for lane in range(lanes):
            at = start + lane
            out.rows[kept], out.cols[kept] = out.rows[at], join.tree.order[out.cols[at]]
            out.values[kept] = values[lane]
            kept += values[lane] > join.floor
    return kept


@kernel
def _next_piece(join: Join, first: int, last: int, out: Pairs, max_work: int) -> tuple[int, int, int]:
    """Fill `out` from the searches that start at `first`. Returns the next search, the count and the work.

    A search whose pairs would take the work past `max_work` is counted but not scored.
    """
    tree, share = join.tree, covered_share(join.floor, join.loops[2])
    found = np.empty(search_space(tree), np.int64)
    count = waiting = work = 0
    while first < last and count < _PIECE and work < _PIECE_WORK:
        row = join.searches[first] if len(join.searches) else first
        if first + 4 < len(join.searches):
            fetch_row(join.a, join.searches[first + 4])
        group = join.groups[row] if len(join.groups) else 0
        begin, end = search(tree, core_of(join.a, row, share), tree.starts[group], tree.starts[group + 1], found)
        work += end * GATHER_WORK + found_edge_work(join.a, row, join.b, tree.order[:0], found, begin, end)
        if work > max_work:
            break
        for at in range(begin, end):
            out.rows[waiting], out.cols[waiting] = row, found[at]
            waiting += 1
        if waiting - count >= WAITING:
            waiting = count = _keep_scored(join, out, count, waiting)
        first += 1
    return first, _keep_scored(join, out, count, waiting), work


def plan_join(
    a: Floats, b: Floats, loops: tuple[int, int, int], floor: float, groups: tuple[Ints, Ints] | None = None
) -> Join:
    groups_a, groups_b = groups or (NO_INTS, NO_INTS)
    count = max(int(groups_a.max(initial=0)), int(groups_b.max(initial=0))) + 1 if groups else 1
    by_place, searches = len(a) >= MANY_SEARCHES, NO_INTS
    # Searches that follow each other in space then gain more than it costs to order them and to put their pairs back.
    if a is not b and min(len(a), len(b)) >= FAR_FROM_CACHE:
        searches = build_tree(a, groups_a, count).order
    tree = build_tree(b, groups_b, count, by_place)
    if a is b and len(a) >= FAR_FROM_CACHE:
        searches = tree.order
    return Join(a, b.take(tree.order, axis=0) if by_place or groups else b, groups_a, tree, loops, floor, searches)


def find_pairs(join: Join, budget: Budget, ordered: bool = False) -> Pairs:
    """All the pairs, in the order of their rows; and if `ordered`, of each row's columns too."""

    def pieces(first: int, last: int) -> Iterator[tuple[float, Pairs]]:
        start, out = first, empty_pairs(min(_PIECE + WAITING + len(join.b), (last - first) * len(join.b)))
        while start < last:
            start, count, work = _next_piece(join, start, last, out, budget.work)
            budget.spend(work, count)
            yield (start - first) / (last - first), select(out, slice(count))

    work = len(join.a) * SEARCH_WORK + rough_edge_work(join.a)
    parts = in_slices(lambda *span: collect(pieces(*span), budget, ordered), len(join.a), work)
    return in_row_order(parts, len(join.a)) if len(join.searches) else concatenate(parts)
