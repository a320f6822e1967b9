"""A packed R-tree over prepared boxes, with sixteen children a node, tested at once.

Boxes are ordered by group (a label, an image) and then along a Hilbert curve. A search covers a range of that
order, so one tree serves any number of groups.
"""

from typing import NamedTuple

import numpy as np

from rotiou.cpu.gathering import gather
from rotiou.cpu.intrinsics import LANES, LINE, Pointer, moved, on_stack, pointer, to_next_line, use_whole_vectors
from rotiou.cpu.loops import RUN, RUN_SIZE, whole_vectors
from rotiou.cpu.measures import bounds_at
from rotiou.cpu.ordering import group_by
from rotiou.cpu.places import PREPARED, order_by_place
from rotiou.cpu.vectors import HALF_NODE, NODE, greatest_of, least_of, meeting_mask, spread_bits
from rotiou.geometry.shapes import RECTANGLE_FIELDS, Bounds, store
from rotiou.inputs.arrays import Floats, Ints
from rotiou.runtime.compiling import helper, kernel, scalar, stage

# With fewer searches than this, ordering the tree costs more than it saves.
MANY_SEARCHES = 64
# The boxes of a run that make whole leaves.
WHOLE_LEAVES = RUN & -NODE
_NODE_BITS = 4
# So few nodes are quicker to try one by one than from above.
_FEW_NODES = 6


class Tree(NamedTuple):
    order: Ints  # The box at each position.
    starts: Ints  # The first position of each group, and then the count.
    nodes: Floats  # Four rows of bounds for each node: the leaves first, then each level above.
    live: Ints  # For each node, a bit for each child that holds a box.
    levels: Ints  # The first node of each level, and then the count.


@scalar
def tree_room(count: int) -> int:
    """The length of a tree's memory, which is also enough to order its boxes in first."""
    return (count // (NODE - 1) + 64 // _NODE_BITS) * 4 * NODE + LINE


@stage
def in_groups(count: int, groups: Ints, group_count: int) -> tuple[Ints, Ints]:
    """The `order` and the `starts` of a tree, before any ordering by place. `groups` is empty for one group."""
    if len(groups) or group_count > 1:
        return group_by(groups, group_count)
    return np.arange(count), np.arange(2) * count


@stage
def empty_tree(order: Ints, starts: Ints, memory: Floats) -> Tree:
    """For `fill_leaves`, and then `fill_branches`."""
    count, height = len(order), 1
    while NODE**height < count:
        height += 1
    levels = np.empty(height + 1, np.int64)
    levels[0] = 0
    for level in range(height):
        levels[level + 1] = levels[level] + ((count - 1) >> _NODE_BITS * (level + 1)) + 1
    return Tree(order, starts, memory[to_next_line(memory) :], np.empty(levels[height], np.int64), levels)


@helper
def _fill_leaf(leaf: Pointer, size: int, lanes: Pointer, fields: int) -> None:
    for slot in range(whole_vectors(size, LANES)):
        store(bounds_at(moved(lanes, slot), RUN, fields), leaf, slot, NODE)


@helper
def fill_leaves(tree: Tree, start: int, lanes: int, run: Pointer, fields: int) -> None:
    """From a run of the boxes at the positions from `start` on, which is the first of a leaf."""
    for first in range(0, lanes, NODE):
        leaf, size = pointer(tree.nodes, (start + first) * 4), min(NODE, lanes - first)
        tree.live[(start + first) >> _NODE_BITS] = (1 << size) - 1
        # Where the kind of shape is a constant, the other kinds' bounds are left out of the vector loop.
        if fields == RECTANGLE_FIELDS:
            _fill_leaf(leaf, size, moved(run, first), RECTANGLE_FIELDS)
        else:
            _fill_leaf(leaf, size, moved(run, first), fields)


@helper
def fill_branches(tree: Tree) -> None:
    for level in range(len(tree.levels) - 2):
        for child in range(tree.levels[level + 1] - tree.levels[level]):
            node = tree.levels[level] + child
            own, live = pointer(tree.nodes, node * 4 * NODE), tree.live[node]
            parent, slot = tree.levels[level + 1] + (child >> _NODE_BITS), child & (NODE - 1)
            above = pointer(tree.nodes, parent * 4 * NODE + slot)
            for side in range(0, 2 * NODE, NODE):
                above[side] = least_of(moved(own, side), live)
                above[2 * NODE + side] = greatest_of(moved(own, 2 * NODE + side), live)
            tree.live[parent] = (2 << slot) - 1


@stage
def _build(boxes: Floats, order: Ints, starts: Ints, by_place: bool, memory: Floats) -> Tree:
    use_whole_vectors()
    if by_place:
        order_by_place(boxes, PREPARED, order, starts, memory.view(np.uint32))
    tree, run = empty_tree(order, starts, memory), on_stack(RUN_SIZE)
    for start in range(0, len(boxes), WHOLE_LEAVES):
        lanes = min(WHOLE_LEAVES, len(boxes) - start)
        gather(boxes, order, None, start, lanes, run)
        fill_leaves(tree, start, lanes, run, boxes.shape[1])
    fill_branches(tree)
    return tree


@stage
def tree_over(boxes: Floats, starts: Ints) -> Tree:
    """For use in a kernel, over boxes that lie group by group."""
    return _build(boxes, np.arange(len(boxes)), starts, True, np.empty(tree_room(len(boxes))))


@kernel
def _tree_in(memory: Floats, boxes: Floats, groups: Ints, group_count: int, by_place: bool) -> Tree:
    order, starts = in_groups(len(boxes), groups, group_count)
    return _build(boxes, order, starts, by_place, memory)


def build_tree(boxes: Floats, groups: Ints, group_count: int, by_place: bool = True) -> Tree:
    """A few searches are quicker over boxes left in their own order."""
    # NumPy asks for huge pages, where Numba does not.
    return _tree_in(np.empty(tree_room(len(boxes))), boxes, groups, group_count, by_place)


@helper
def search_space(tree: Tree) -> int:
    """The length of the array that `search` needs."""
    return len(tree.order) + len(tree.live) + NODE


@helper
def search(tree: Tree, bounds: Bounds, start: int, stop: int, found: Ints) -> tuple[int, int]:
    """Find the live positions in range(start, stop) whose bounds meet `bounds`.

    They are found[first:last] for the (first, last) returned. The nodes visited stand before them.
    """
    if start >= stop:
        return 0, 0
    level = 0
    while ((stop - 1) >> _NODE_BITS * (level + 1)) - (start >> _NODE_BITS * (level + 1)) > _FEW_NODES:
        level += 1
    first = last = 0
    is_part = stop - start < len(tree.order)
    for node in range(start >> _NODE_BITS * (level + 1), ((stop - 1) >> _NODE_BITS * (level + 1)) + 1):
        found[last] = node
        last += 1
    while level >= 0:
        low, high, base = start >> _NODE_BITS * level, (stop - 1) >> _NODE_BITS * level, tree.levels[level]
        end = last
        for at in range(first, last):
            node = found[at]
            child = node * NODE
            sides, wanted = pointer(tree.nodes, (base + node) * 4 * NODE), tree.live[base + node]
            if is_part:
                wanted &= (-1 << max(low - child, 0)) & ((2 << min(high - child, NODE)) - 1)
            for half in range(0, NODE, HALF_NODE):
                end = spread_bits(meeting_mask(moved(sides, half), bounds) & (wanted >> half), child + half, found, end)
        first, last = last, end
        level -= 1
    return first, last


@helper
def meeting_in_leaf(tree: Tree, leaf: int, bounds: Bounds) -> int:
    """A bit for each of its live boxes whose bounds meet `bounds`."""
    sides = pointer(tree.nodes, leaf * 4 * NODE)
    mask: int = meeting_mask(sides, bounds) | meeting_mask(moved(sides, HALF_NODE), bounds) << HALF_NODE
    return mask & int(tree.live[leaf])


@helper
def is_live(tree: Tree, position: int) -> bool:
    return bool((tree.live[position >> _NODE_BITS] >> (position & (NODE - 1))) & 1)


@helper
def remove(tree: Tree, position: int) -> None:
    """Hide a box from searches, and with it each node that it leaves empty."""
    for level in range(len(tree.levels) - 1):
        node = tree.levels[level] + (position >> _NODE_BITS)
        tree.live[node] &= ~(1 << (position & (NODE - 1)))
        if tree.live[node]:
            break
        position >>= _NODE_BITS


@helper
def remove_if(condition: bool, tree: Tree, position: int) -> None:
    """Without a branch. A leaf that this leaves empty is still visited, until `remove` is called for a box of it."""
    tree.live[position >> _NODE_BITS] &= ~(condition << (position & (NODE - 1)))
