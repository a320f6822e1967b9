"""Non-maximum suppression in the order of the scores."""

import math

import numpy as np

from rotiou.cpu.culling import GATHER_WORK
from rotiou.cpu.fetching import FAR_FROM_CACHE, fetch_lines, fetch_row
from rotiou.cpu.gathering import gather
from rotiou.cpu.intrinsics import LINE, lowest_bit, on_stack, pointer
from rotiou.cpu.loops import RUN, RUN_SIZE, run_loop
from rotiou.cpu.measures import core_of
from rotiou.cpu.polygon_work import found_edge_work
from rotiou.cpu.tree import Tree, is_live, remove, search, search_space
from rotiou.cpu.vectors import NODE, equal_mask, greatest_of
from rotiou.geometry.steps import covered_share
from rotiou.inputs.arrays import Flags, Floats, Ints
from rotiou.runtime.compiling import helper, kernel

HARD, LINEAR, GAUSSIAN = 0, 1, 2
# In pairs of a dense matrix: lowering one score, and moving one leaf down the heap.
_DECAY_WORK, _SINK_WORK = 3, 40


@helper
def _sink(heap: Ints, keys: Floats, size: int) -> None:
    """Move the top of the heap down to its place. Higher keys come first, then lower indices."""
    index, key, at = heap[0], keys[0], 0
    while 2 * at + 1 < size:
        child = 2 * at + 1
        if child + 1 < size:
            child += (keys[child + 1] > keys[child]) | (
                (keys[child + 1] == keys[child]) & (heap[child + 1] < heap[child])
            )
        if key > keys[child] or (key == keys[child] and index < heap[child]):
            break
        heap[at], keys[at], at = heap[child], keys[child], child
    heap[at], keys[at] = index, key


@helper
def best_of_leaf(tree: Tree, scores: Floats, leaf: int, among: int) -> tuple[float, int]:
    """The score and the position of the best box in a mask. `scores` is by position, and as long as whole leaves."""
    highest = greatest_of(pointer(scores, leaf * NODE), among)
    tied = equal_mask(pointer(scores, leaf * NODE), highest) & among
    best = leaf * NODE + (lowest_bit(tied) & (NODE - 1))
    tied &= tied - 1
    while tied:
        position = leaf * NODE + lowest_bit(tied)
        best = position if tree.order[position] < tree.order[best] else best
        tied &= tied - 1
    return highest, best


@helper
def _start_heap(queue: Ints, positions: Ints, scores: Floats, keys: Floats, entered: Flags) -> None:
    """Keep only the first box of each leaf in the queue. A sorted list is a heap already."""
    size = 0
    for index in queue:
        if not entered[positions[index] // NODE]:
            entered[positions[index] // NODE] = True
            queue[size], keys[size] = index, scores[positions[index]]
            size += 1


@helper
def _fetch_leaves(tree: Tree, scores: Floats, leaf: int) -> None:
    """What a search from this leaf reads first."""
    fetch_lines(scores, leaf * NODE, NODE // LINE, len(scores))
    fetch_lines(tree.nodes, max(leaf - 1, 0) * 4 * NODE, 3 * 4 * NODE // LINE, len(tree.nodes))


@kernel
def suppress(
    boxes: Floats,
    scores: Floats,
    queue: Ints,
    groups: Ints,
    tree: Tree,
    loops: tuple[int, int, int],
    method: int,
    options: tuple[float, float, float],
    max_keep: int,
    max_work: int,
    keepers: Ints,
) -> tuple[Ints, Floats, int]:
    """The kept indices, best first, their scores, and the work done.

    `queue` starts best first. Hard NMS just walks it. For soft NMS it becomes a heap with an entry for each leaf of
    the tree, in which lowered scores are noticed only when their leaf comes to the top. Unless `keepers` is empty, it
    gets the kept box that dropped each other one.

    Soft NMS reads each box once for every neighbour, so it takes `boxes` in the tree's order.
    """
    threshold, sigma, min_score = options
    (count, fields), (overlap, _, flag) = boxes.shape, loops
    share = covered_share(threshold, flag)
    keep, final, found = np.empty(max_keep, np.int64), np.empty(max_keep), np.empty(search_space(tree), np.int64)
    positions = np.empty(count, np.int64)
    for position in range(count):
        positions[tree.order[position]] = position
    lowered, keys = np.empty(0 if method == HARD else count + NODE), np.empty(tree.levels[1])
    for position in range(0 if method == HARD else count):
        lowered[position] = scores[tree.order[position]]
    rows = tree.order if method == HARD else np.arange(count)
    if method != HARD:
        _start_heap(queue, positions, lowered, keys, np.zeros(len(keys), np.bool_))
    run, values = on_stack(RUN_SIZE), on_stack(RUN)
    kept = taken = work = 0
    is_far = method != HARD and count >= FAR_FROM_CACHE
    while taken < count and kept < max_keep and work <= max_work:
        index = queue[taken]
        own = positions[index]
        if method == HARD:
            taken += 1
            if not is_live(tree, own):
                continue
            score = scores[index]
        else:
            score = keys[0]
            if not is_live(tree, own) or score != lowered[own]:
                keys[0], best = best_of_leaf(tree, lowered, own // NODE, tree.live[own // NODE])
                queue[0] = tree.order[best]
                _sink(queue, keys, len(keys))
                work += _SINK_WORK
                continue
        if score < min_score:
            break
        keep[kept], final[kept] = index, score
        kept += 1
        remove(tree, own)
        group, row = groups[index] if len(groups) else 0, rows[own]
        # The next box most likely lies in the leaf that is second in the heap.
        following = positions[queue[1 + (keys[2] > keys[1])]] // NODE if is_far else 0
        begin, end = search(tree, core_of(boxes, row, share), tree.starts[group], tree.starts[group + 1], found)
        work += end * (GATHER_WORK if method == HARD else GATHER_WORK + _DECAY_WORK)
        work += found_edge_work(boxes, row, boxes, rows, found, begin, end)
        if is_far:
            for at in range(begin, end):
                fetch_row(boxes, found[at])
                fetch_lines(lowered, found[at], 1, len(lowered))
        for start in range(begin, end if work <= max_work else 0, RUN):
            lanes = min(RUN, end - start)
            gather(boxes, rows, found, start, lanes, run)
            if is_far:
                _fetch_leaves(tree, lowered, following)
            run_loop(overlap, pointer(boxes, row * fields), run, values, lanes, flag)
            if is_far:
                fetch_lines(boxes, following * NODE * fields, NODE * fields // LINE, boxes.size)
            for lane in range(lanes):
                iou, position = values[lane], found[start + lane]
                if iou <= threshold:
                    continue
                if method == HARD:
                    remove(tree, position)
                    if len(keepers):
                        keepers[tree.order[position]] = index
                else:
                    lowered[position] *= 1.0 - iou if method == LINEAR else math.exp(-iou * iou / sigma)
    return keep[:kept].copy(), final[:kept].copy(), work
