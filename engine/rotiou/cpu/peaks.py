"""Hard NMS in the order of the tree, which streams through memory where the order of the scores would jump about.

A box that no better live box comes near is kept in any order, so the walk climbs to such a peak, keeps it, drops
what it covers, and steps back. It gives the boxes that the plain loop keeps, though not which of them dropped which.
"""

import math

import numpy as np

from rotiou.cpu.culling import GATHER_WORK
from rotiou.cpu.gathering import gather_found
from rotiou.cpu.intrinsics import NODE, on_stack, pointer
from rotiou.cpu.loops import RUN, RUN_SIZE, run_loop
from rotiou.cpu.measures import core_of, prefetch_row
from rotiou.cpu.polygon_work import found_edge_work
from rotiou.cpu.suppress import best_of_leaf
from rotiou.cpu.tree import Tree, is_live, remove, remove_if, search, tree_in
from rotiou.geometry.steps import covered_share
from rotiou.inputs.arrays import Floats, Ints
from rotiou.runtime.compiling import helper, kernel

# How many positions ahead of the walk the rows are fetched, and how many for each search. More at once are slower.
_AHEAD, _AT_A_TIME = 16 * NODE, 12
# So many numbers are in the level 2 cache already.
_IN_CACHE = 30_000


@helper
def _best_found(tree: Tree, scores: Floats, own: int, found: Ints, begin: int, end: int) -> int:
    """The position with the highest score, and then the lowest index, among `own` and found[begin:end]."""
    best, highest = own, scores[own]
    for at in range(begin, end):
        position = found[at]
        score = scores[position]
        if score >= highest and (score > highest or tree.order[position] < tree.order[best]):
            best, highest = position, score
    return best


@kernel
def keep_peaks(
    boxes: Floats, scores: Floats, groups: Ints, group_count: int, memory: Floats, overlap: int, flag: int,
    threshold: float, min_score: float, max_work: int,
) -> tuple[Ints, Floats, int]:  # fmt: skip
    """The kept indices, rising, their scores, and the work done. That is -1 if a score is not finite."""
    (count, fields), share = boxes.shape, covered_share(threshold, flag)
    tree = tree_in(memory, boxes, groups, group_count, True)
    # The half of its memory that the tree is done with is still in the cache, and holds over four numbers a box.
    spare = memory[len(memory) // 2 :]
    by_position, trail, found = (
        spare[:count],
        spare[count : 2 * count + 1].view(np.int64),
        spare[2 * count + 1 :].view(np.int64),
    )
    is_kept, finite = np.zeros(count, np.bool_), True
    for position in range(count):
        by_position[position] = scores[tree.order[position]]
        finite &= abs(by_position[position]) < math.inf
    run, values = on_stack(RUN_SIZE), on_stack(RUN)
    leaf, depth, fetched = 0, 0, count if boxes.size < _IN_CACHE else 0
    work = 0 if finite else -1
    while leaf < tree.levels[1] and 0 <= work <= max_work:
        if depth == 0:
            score, trail[0] = best_of_leaf(tree, by_position, leaf)
            if not tree.live[leaf] or score < min_score:
                if not tree.live[leaf]:
                    remove(tree, leaf * NODE)
                leaf, fetched = leaf + 1, max(fetched, leaf * NODE)
                continue
            depth = 1
        own = trail[depth - 1]
        if not is_live(tree, own):
            depth -= 1
            continue
        index = tree.order[own]
        group = groups[index] if len(groups) else 0
        begin, end = search(tree, core_of(boxes, index, share), tree.starts[group], tree.starts[group + 1], found)
        for _ in range(min(_AT_A_TIME, min(leaf * NODE + _AHEAD, count) - fetched)):
            prefetch_row(boxes, int(tree.order[fetched]))
            fetched += 1
        trail[depth] = _best_found(tree, by_position, own, found, begin, end)
        work += end
        if trail[depth] != own:
            depth += 1
            continue
        is_kept[index] = True
        remove(tree, own)
        work += (end - begin) * (GATHER_WORK - 1) + found_edge_work(boxes, index, boxes, tree.order, found, begin, end)
        alone = end - begin == 1 and found[begin] == own
        for start in range(begin, begin if alone or work > max_work else end, RUN):
            lanes = min(RUN, end - start)
            gather_found(boxes, tree.order, found, start, lanes, run)
            run_loop(overlap, pointer(boxes, index * fields), run, values, lanes, flag)
            for lane in range(lanes):
                remove_if(values[lane] > threshold, tree, found[start + lane])
    kept = 0
    for index in range(count):
        trail[kept], by_position[kept] = index, scores[index]
        kept += is_kept[index]
    return trail[:kept], by_position[:kept], work
