"""Hard NMS in the order of the tree, which streams through memory where the order of the scores would jump about.

A box that no better live box comes near is kept in any order, so the walk climbs to such a peak, keeps it, drops
what it covers, and steps back. It gives the boxes that the plain loop keeps, though not which of them dropped which.
"""

import math

import numpy as np

from rotiou.cpu.culling import GATHER_WORK
from rotiou.cpu.dense import read_run
from rotiou.cpu.fetching import FAR_FROM_CACHE, fetch_lines, fetch_row
from rotiou.cpu.gathering import gather, scatter
from rotiou.cpu.intrinsics import LINE, on_stack, pointer, use_whole_vectors
from rotiou.cpu.loops import RUN, RUN_SIZE, run_loop
from rotiou.cpu.measures import core_of
from rotiou.cpu.ordering import sort_span, write_places
from rotiou.cpu.places import PREPARED, order_by_place
from rotiou.cpu.polygon_work import found_edge_work
from rotiou.cpu.ranking import falling_key
from rotiou.cpu.suppress import best_of_leaf
from rotiou.cpu.tree import (
    WHOLE_LEAVES,
    Tree,
    empty_tree,
    fill_branches,
    fill_leaves,
    in_groups,
    is_live,
    meeting_in_leaf,
    remove,
    remove_if,
    search,
    tree_room,
)
from rotiou.cpu.vectors import NODE
from rotiou.geometry.steps import covered_share
from rotiou.inputs.arrays import Floats, Ints
from rotiou.runtime.compiling import helper, kernel, stage

# Up to this many kept boxes are quicker to sort here than with NumPy.
SORTED_UP_TO = 256
# Far from the cache, so many boxes are read while the next are fetched.
_SHORT_RUN = 2 * NODE
# The walk fetches boxes up to so many leaves ahead, and so many lines before each search and each run.
_LEAVES_AHEAD, _LINES_AT_A_STEP = 6, 13


def peak_memory(count: int, fields: int) -> Floats:
    """For the prepared rows, their scores, the trail, what a search finds, and the tree."""
    return np.empty(count * (fields + 4) + 4 * NODE + tree_room(count))


@helper
def _read_in_order(rows: Floats, reading: Floats, reader: int, tree: Tree, boxes: Floats) -> bool:
    """Fill the tree, and `boxes` in its order. False if a row is refused."""
    raw, run, valid = on_stack(RUN_SIZE), on_stack(RUN_SIZE), True
    count, fields = boxes.shape
    step = WHOLE_LEAVES if count < FAR_FROM_CACHE else _SHORT_RUN
    for start in range(0, count, step):
        lanes, following = min(step, count - start), start + step
        ahead = _SHORT_RUN if step == _SHORT_RUN and following + step <= count else 0
        for at in range(following, following + ahead // 2):
            fetch_row(rows, tree.order[at])
        if reader:
            valid &= read_run(rows, tree.order, reading, reader, start, lanes, False, raw, run)
        else:
            gather(rows, tree.order, None, start, lanes, run)
        fetch_lines(boxes, following * fields, ahead * fields // LINE, boxes.size)
        scatter(run, start, lanes, boxes)
        for at in range(following + ahead // 2, following + ahead):
            fetch_row(rows, tree.order[at])
        fetch_lines(tree.nodes, following * 4, ahead * 4 // LINE, len(tree.nodes))
        fill_leaves(tree, start, lanes, run, fields)
    fill_branches(tree)
    return valid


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


@stage
def _kept(is_kept: Ints, scores: Floats, rising: Ints, order: Ints) -> tuple[Ints, Floats]:
    """The indices whose bits are set, and their scores. `rising` and `order` are scratch."""
    count = 0
    for word in range(len(is_kept)):
        count = write_places(is_kept[word], word << 6, rising, count)
    keep, final = np.empty(count, np.int64), np.empty(count)
    keys = final.view(np.int64)
    for at in range(count):
        order[at], keys[at] = at, falling_key(scores[rising[at]])
    if count <= SORTED_UP_TO:
        sort_span(keys, 0, count, order, keep)
    for at in range(count):
        keep[at] = rising[order[at]]
        final[at] = scores[keep[at]]
    return keep, final


@kernel
def keep_peaks(
    rows: Floats, reading: Floats, reader: int, fields: int, scores: Floats, groups: Ints, group_count: int,
    memory: Floats, overlap: int, flag: int, threshold: float, min_score: float, max_work: int,
) -> tuple[Ints, Floats, int]:  # fmt: skip
    """The kept indices, their scores, and the work done. That is -1 if a row or a score is refused.

    Up to SORTED_UP_TO come best first, and more by rising index. The rows are put in the tree's order first and then
    prepared, so that the walk reads memory in turn. Without a `reader`, they are prepared already.
    """
    use_whole_vectors()
    count, share = len(rows), covered_share(threshold, flag)
    boxes, spare = memory[: count * fields].reshape(count, fields), memory[count * fields :]
    by_position, spare = spare[: count + NODE], spare[count + NODE :]
    trail, found = spare[: count + 1].view(np.int64), spare[count + 1 : 3 * (count + NODE)].view(np.int64)
    nodes = spare[3 * (count + NODE) :]
    order, starts = in_groups(count, groups, group_count)
    order_by_place(rows, reading[0] if reader else PREPARED, order, starts, nodes.view(np.uint32))
    tree = empty_tree(order, starts, nodes)
    is_kept, valid = np.zeros((count + 63) >> 6, np.int64), _read_in_order(rows, reading, reader, tree, boxes)
    faults = 0
    for index in range(count):
        faults += not abs(scores[index]) < math.inf
    for position in range(count):
        by_position[position] = scores[order[position]]
    run, values = on_stack(RUN_SIZE), on_stack(RUN)
    fetched, leaf, depth, work = 0, 0, 0, 0 if valid and not faults else -1
    while leaf < tree.levels[1] and 0 <= work <= max_work:
        if depth == 0:
            if not tree.live[leaf]:
                remove(tree, leaf * NODE)
                leaf += 1
                continue
            score, trail[0] = best_of_leaf(tree, by_position, leaf, tree.live[leaf])
            if score < min_score:
                leaf += 1
                continue
            depth = 1
        own = trail[depth - 1]
        if not is_live(tree, own):
            depth -= 1
            continue
        index = tree.order[own]
        group = groups[index] if len(groups) else 0
        core, following = core_of(boxes, own, share), own // NODE + 1
        # A cluster often runs on into the next leaf, where a better box is found without a search.
        if depth == 1 and following < tree.levels[1]:
            near = meeting_in_leaf(tree, following, core)
            score, trail[depth] = best_of_leaf(tree, by_position, following, near)
            if score > by_position[own]:
                depth += 1
                continue
        limit = 0 if count < FAR_FROM_CACHE else min((leaf + _LEAVES_AHEAD) * NODE, count) * fields
        fetched = fetch_lines(boxes, max(fetched, (leaf + 1) * NODE * fields), _LINES_AT_A_STEP, limit)
        begin, end = search(tree, core, tree.starts[group], tree.starts[group + 1], found)
        trail[depth] = _best_found(tree, by_position, own, found, begin, end)
        work += end
        if trail[depth] != own:
            depth += 1
            continue
        is_kept[index >> 6] |= 1 << (index & 63)
        remove(tree, own)
        work += (end - begin) * (GATHER_WORK - 1) + found_edge_work(boxes, own, boxes, order[:0], found, begin, end)
        alone = end - begin == 1 and found[begin] == own
        for start in range(begin, begin if alone or work > max_work else end, RUN):
            lanes = min(RUN, end - start)
            gather(boxes, None, found, start, lanes, run)
            fetched = fetch_lines(boxes, fetched, _LINES_AT_A_STEP, limit)
            run_loop(overlap, pointer(boxes, own * fields), run, values, lanes, flag)
            for lane in range(lanes):
                remove_if(values[lane] > threshold, tree, found[start + lane])
    keep, final = _kept(is_kept, scores, found, trail)
    return keep, final, work
