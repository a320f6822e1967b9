"""A packed R-tree over prepared boxes, with sixteen children a node, tested at once.

Boxes are ordered by group (a label, an image) and then along a Hilbert curve. A search covers a range of that
order, so one tree serves any number of groups.
"""

from typing import NamedTuple

import numpy as np

from rotiou.cpu.intrinsics import NODE, bit_count, lowest_bit, meeting_mask, pointer
from rotiou.cpu.measures import bounds_of
from rotiou.cpu.ordering import bucket_sort, group_by
from rotiou.geometry.scalars import greater, lesser, ratio
from rotiou.geometry.shapes import Bounds
from rotiou.inputs.arrays import Floats, Ints
from rotiou.runtime.compiling import helper, kernel, scalar, stage

# With fewer searches than this, ordering the tree costs more than it saves.
MANY_SEARCHES = 64
_NODE_BITS = 4
_CURVE_BITS = 7
# So few nodes are quicker to try one by one than from above, and ordering their boxes gains nothing.
_FEW_NODES = 6
# A cell of more boxes is ordered inside too.
_CROWDED = 48
# Boxes this many times the mean size are kept apart, or each would swell a node of small ones.
_LARGE = 8.0
_DEEPEST = 12
# Finds are written this many at a time, needed or not. A loop of just their number would end at a wrong guess of the
# processor's, and that costs more.
AT_ONCE = 4


def _hilbert_curve() -> np.ndarray:
    curve = np.zeros((1, 1), np.uint16)
    for _ in range(_CURVE_BITS):
        n = curve.size
        curve = np.block([[curve.T, curve + n], [curve[::-1, ::-1].T + 3 * n, curve + 2 * n]])
    return np.ascontiguousarray(curve).ravel()


_CURVE = _hilbert_curve()


class Tree(NamedTuple):
    order: Ints  # The box at each position.
    starts: Ints  # The first position of each group, and then the count.
    nodes: Floats  # Four rows of bounds for each node: the leaves first, then each level above.
    live: Ints  # For each node, a bit for each child that holds a box.
    levels: Ints  # The first node of each level, and then the count.


@helper
def _assign_cells(bounds: Floats, order: Ints, first: int, last: int, cells: Ints) -> int:
    """Give each box its cell on a Hilbert curve over these boxes, or one past the last if it is large."""
    left = top = np.inf
    right = bottom = -np.inf
    total = 0.0
    for at in range(first, last):
        box = pointer(bounds, 4 * order[at])
        x, y = box[0] + box[2], box[1] + box[3]
        left, right, top, bottom = lesser(left, x), greater(right, x), lesser(top, y), greater(bottom, y)
        total += (box[2] - box[0]) + (box[3] - box[1])
    bits = 1
    while bits < _CURVE_BITS and 4**bits < last - first:
        bits += 1
    side = 1 << _CURVE_BITS
    scale, large = (
        lesser(ratio(side - 0.5, greater(right - left, bottom - top)), 1e308),
        _LARGE * total / (last - first),
    )
    for at in range(first, last):
        box = pointer(bounds, 4 * order[at])
        column, row = int((box[0] + box[2] - left) * scale), int((box[1] + box[3] - top) * scale)
        cell = np.int64(_CURVE[column * side + row]) >> 2 * (_CURVE_BITS - bits)
        cells[at] = cell if (box[2] - box[0]) + (box[3] - box[1]) <= large else 1 << 2 * bits
    return (1 << 2 * bits) + 1


@helper
def _order_by_place(bounds: Floats, order: Ints, starts: Ints, scratch: Ints, pending: Ints) -> None:
    """Sort each group by cell, then each crowded cell in turn, so that far-apart clusters are ordered inside too."""
    count = len(order)
    cells, moved, cell_starts = scratch[:count], scratch[count : 2 * count], scratch[2 * count :]
    for group in range(len(starts) - 1):
        pending[0], pending[1], pending[2] = starts[group], starts[group + 1], 0
        top = 3 if starts[group + 1] - starts[group] > _FEW_NODES * NODE else 0
        while top:
            top -= 3
            first, last, depth = pending[top], pending[top + 1], pending[top + 2]
            buckets = _assign_cells(bounds, order, first, last, cells)
            bucket_sort(cells, order, first, last, buckets, cell_starts, moved)
            for at in range(first, last):
                order[at] = moved[at]
            for cell in range(buckets):
                if _CROWDED < cell_starts[cell + 1] - cell_starts[cell] < last - first and depth < _DEEPEST:
                    pending[top], pending[top + 1], pending[top + 2] = (
                        cell_starts[cell],
                        cell_starts[cell + 1],
                        depth + 1,
                    )
                    top += 3


@helper
def _pack(bounds: Floats, order: Ints, nodes: Floats, live: Ints, levels: Ints) -> None:
    children = len(order)
    for level in range(len(levels) - 1):
        for node in range(levels[level], levels[level + 1]):
            first = (node - levels[level]) * NODE
            size = min(NODE, children - first)
            live[node] = (1 << size) - 1
            target = pointer(nodes, node * 4 * NODE)
            left = top = np.inf
            right = bottom = -np.inf
            for slot in range(size):
                box = pointer(
                    bounds, 4 * (order[first + slot] if level == 0 else len(order) + levels[level - 1] + first + slot)
                )
                for side in range(4):
                    target[side * NODE + slot] = box[side]
                left, top = lesser(left, box[0]), lesser(top, box[1])
                right, bottom = greater(right, box[2]), greater(bottom, box[3])
            own = pointer(bounds, 4 * (len(order) + node))
            own[0], own[1], own[2], own[3] = left, top, right, bottom
        children = levels[level + 1] - levels[level]


@kernel
def _build(boxes: Floats, order: Ints, starts: Ints, by_place: bool, memory: Floats) -> Tree:
    """The first half of `memory` serves the sort, and then holds the nodes."""
    count, height = len(boxes), 1
    while NODE**height < count:
        height += 1
    levels = np.empty(height + 1, np.int64)
    levels[0] = 0
    for level in range(height):
        levels[level + 1] = levels[level] + ((count - 1) >> _NODE_BITS * (level + 1)) + 1
    # The bounds of the boxes, and after them those of the nodes.
    bounds = memory[len(memory) // 2 :]
    for index in range(count):
        box = pointer(bounds, 4 * index)
        box[0], box[1], box[2], box[3] = bounds_of(boxes, index)
    if by_place:
        scratch = memory[: len(memory) // 2].view(np.int64)
        _order_by_place(bounds, order, starts, scratch, np.empty(3 * (count // _CROWDED + 1), np.int64))
    live = np.empty(levels[height], np.int64)
    _pack(bounds, order, memory, live, levels)
    return Tree(order, starts, memory, live, levels)


@scalar
def _room(count: int) -> int:
    most_nodes = count // (NODE - 1) + 64 // _NODE_BITS
    return 2 * max(most_nodes * 4 * NODE, 2 * count + min(4 * count, 1 << 2 * _CURVE_BITS) + 2)


def tree_memory(count: int) -> Floats:
    """From NumPy, which asks for huge pages where Numba does not."""
    return np.empty(_room(count))


@stage
def tree_over(boxes: Floats, starts: Ints) -> Tree:
    """For use in a kernel, over boxes that lie group by group. A group's order depends on its own boxes alone."""
    return _build(boxes, np.arange(len(boxes)), starts, True, np.empty(_room(len(boxes))))


@kernel
def tree_in(memory: Floats, boxes: Floats, groups: Ints, group_count: int, by_place: bool) -> Tree:
    """`groups` is empty for one group. A few searches are quicker over boxes left in their own order."""
    if len(groups) or group_count > 1:
        order, starts = group_by(groups, group_count)
    else:
        order, starts = np.arange(len(boxes)), np.arange(2) * len(boxes)
    return _build(boxes, order, starts, by_place, memory)


def build_tree(boxes: Floats, groups: Ints, group_count: int, by_place: bool = True) -> Tree:
    return tree_in(tree_memory(len(boxes)), boxes, groups, group_count, by_place)


@helper
def search_space(tree: Tree) -> int:
    """The length of the array that `search` needs."""
    return len(tree.order) + len(tree.live) + AT_ONCE


@helper
def write_places(mask: int, first: int, out: Ints, to: int) -> int:
    """Write `first` plus the place of each bit that is set, from out[to] on. Returns where they end."""
    end: int = to + bit_count(mask)
    while True:
        for step in range(AT_ONCE):
            out[to + step] = first + lowest_bit(mask)
            mask &= mask - 1
        to += AT_ONCE
        if not mask:
            return end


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
            mask = meeting_mask(pointer(tree.nodes, (base + node) * 4 * NODE), bounds) & tree.live[base + node]
            if is_part:
                mask &= (-1 << max(low - child, 0)) & ((2 << min(high - child, NODE)) - 1)
            end = write_places(mask, child, found, end)
        first, last = last, end
        level -= 1
    return first, last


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
