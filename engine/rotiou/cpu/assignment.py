"""Optimal one-to-one matching on a sparse graph: the most matches, and among those the most weight.

SciPy's solvers cannot be called from a kernel, and its sparse one passes over every column for each row: 11 s for a
chain of 100,000 boxes. This search touches only what it reaches.
"""

import heapq

import numpy as np

from rotiou.cpu.ordering import group_by
from rotiou.inputs.arrays import Flags, Floats, Ints
from rotiou.runtime.compiling import helper, kernel, stage

# In pairs of a dense matrix: setting up one group of rivals, and one edge of a search.
_GROUP_WORK, _EDGE_WORK = 300, 2


@helper
def _find_root(parent: Ints, node: int) -> int:
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


@stage
def _rival_groups(contested: Ints, left: Ints, right: Ints, node_count: int) -> tuple[Ints, Ints, Ints, Ints]:
    """For each contested edge its connected group, and its row and column there; and each group's height and width."""
    parent, group_of_root, place = np.empty((3, node_count), np.int64)
    for edge in contested:
        for node in left[edge], right[edge]:
            parent[node], group_of_root[node], place[node] = node, -1, -1
    for edge in contested:
        parent[_find_root(parent, left[edge])] = _find_root(parent, right[edge])
    group, rows, cols = np.empty((3, len(contested)), np.int64)
    sides, count = np.zeros((len(contested) // 2, 2), np.int64), 0
    for at, edge in enumerate(contested):
        root = _find_root(parent, left[edge])
        if group_of_root[root] < 0:
            group_of_root[root] = count
            count += 1
        group[at] = group_of_root[root]
        for side, node in enumerate((left[edge], right[edge])):
            if place[node] < 0:
                place[node] = sides[group[at], side]
                sides[group[at], side] += 1
        rows[at], cols[at] = place[left[edge]], place[right[edge]]
    return group, rows, cols, sides[:count]


@stage
def _augment(starts: Ints, targets: Ints, costs: Floats, width: int, max_work: int) -> tuple[Ints, int]:
    """The edge of each row in the cheapest set that matches every row, and the work done.

    Rows join one at a time, each by Dijkstra's search for the nearest free column. Between searches:
    - `taken` (row to edge) and `owner` (column to row) are the cheapest matching of the rows so far.
    - Of a matched row's edges, the taken one has the least cost less its column's `price`. So no step of a search is
      negative, and a column's distance is final when it leaves the heap.
    - A free column's price is 0 and no price is higher, so the nearest free column ends the cheapest path.
    """
    height = len(starts) - 1
    taken, owner = np.full(height, -1), np.full(width, -1)
    # `seen` is twice the search that reached a column, plus 1 once its distance is final.
    seen, by_row, by_edge, finished = np.full((4, width), -1)
    price, distance = np.zeros((2, width))
    work = 0
    for source in range(height):
        heap, row, col, base, done, nearest_free = [(0.0, 0, 0) for _ in range(0)], source, -1, 0.0, 0, np.inf
        while row >= 0 and work <= max_work:
            for edge in range(starts[row], starts[row + 1]):
                # Unsigned, so that Numba does not allow for negative indices.
                at = targets[edge]
                length = base + costs[edge] - price[at]
                is_nearer = (seen[at] < 2 * source) | ((seen[at] == 2 * source) & (length < distance[at]))
                if (length < nearest_free) & is_nearer:
                    target = targets[edge]
                    seen[target], distance[target], by_row[target], by_edge[target] = 2 * source, length, row, edge
                    heapq.heappush(heap, (length, owner[target], target))
                    nearest_free = length if owner[target] < 0 else nearest_free
            work += (starts[row + 1] - starts[row]) * _EDGE_WORK
            while col < 0 or seen[col] > 2 * source:
                col = heapq.heappop(heap)[2]
            seen[col], finished[done], row = 2 * source + 1, col, owner[col]
            done += 1
            if row >= 0:
                base = distance[col] - costs[taken[row]] + price[col]
        if work > max_work:
            break
        for reached in finished[:done]:
            price[reached] += distance[reached] - distance[col]
        while row != source:
            row = owner[col] = by_row[col]
            taken[row], col = by_edge[col], targets[taken[row]] if row != source else -1
    return taken, work


@helper
def _shuffle(values: Ints) -> None:
    """The same way each time. In their own order, each of a row of parked cars would search back through the rest."""
    state = np.uint64(1)
    for at in range(len(values)):
        state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        other = np.int64(state >> np.uint64(33)) % (at + 1)
        values[at], values[other] = values[other], values[at]


@stage
def _solve_group(
    members: Ints, rows: Ints, cols: Ints, weights: Floats, sides: Ints, chosen: Flags, max_work: int
) -> int:
    """Choose among one group's edges. Returns the work done."""
    height, width, count = sides[0], sides[1], len(members)
    if min(height, width) == 1:
        best = members[0]
        for edge in members:
            best = edge if weights[edge] > weights[best] else best
        chosen[best] = True
        return count
    turn, keys = np.arange(height), np.arange(-count, height)
    _shuffle(turn)
    for at, edge in enumerate(members):
        keys[at] = turn[rows[edge]]
    # After the edges, each row has one more to a column of its own, which stands for no match and gains nothing.
    order, starts = group_by(keys, height)
    targets, costs = np.empty(len(order), np.int64), np.zeros(len(order))
    for to, at in enumerate(order):
        targets[to] = cols[members[at]] if at < count else width + at - count
        if at < count:
            # One more match outweighs any weight that the others could gain.
            costs[to] = -(min(height, width) + weights[members[at]])
    taken, work = _augment(starts, targets, costs, width + height, max_work)
    for to in taken:
        if to >= 0 and order[to] < count:
            chosen[members[order[to]]] = True
    return work + _GROUP_WORK


@stage
def _settle_rivals(chosen: Flags, left: Ints, right: Ints, weights: Floats, node_count: int, max_work: int) -> int:
    """Choose among the edges that are not chosen yet. Returns the work done."""
    contested = np.empty(len(chosen), np.int64)
    own_weights, count, work = np.empty(len(chosen)), 0, 0
    for edge in range(len(chosen)):
        contested[count], own_weights[count] = edge, weights[edge]
        count += not chosen[edge]
    group, rows, cols, sides = _rival_groups(contested[:count], left, right, node_count)
    (order, starts), won = group_by(group, len(sides)), np.zeros(count, np.bool_)
    for at in range(len(sides)):
        if work <= max_work:
            members = order[starts[at] : starts[at + 1]]
            work += _solve_group(members, rows, cols, own_weights, sides[at], won, max_work - work)
    for at in range(count):
        chosen[contested[at]] = won[at]
    return work


@kernel
def best_matching(left: Ints, right: Ints, weights: Floats, node_count: int, max_work: int) -> tuple[Flags, int]:
    """Which edges to take, and the work done. Weights lie from 0 to 1, and no node is on both sides.

    Between equally good matchings, the choice depends only on the order of each connected group's own edges.
    """
    degree, chosen, has_rivals = np.zeros(node_count, np.uint8), np.empty(len(left), np.bool_), False
    for edge in range(len(left)):
        for node in left[edge], right[edge]:
            degree[node] += degree[node] < 2
    for edge in range(len(left)):
        chosen[edge] = degree[left[edge]] + degree[right[edge]] == 2
        has_rivals |= not chosen[edge]
    work = _settle_rivals(chosen, left, right, weights, node_count, max_work) if has_rivals else 0
    return chosen, work + len(left)
