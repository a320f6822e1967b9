"""Optimal one-to-one matching on a sparse graph: the most matches, and among those the most weight."""

import heapq

import numpy as np

from rotiou.cpu.tree import group_by
from rotiou.inputs.arrays import Flags, Floats, Ints
from rotiou.runtime.budget import Budget
from rotiou.runtime.compiling import helper, kernel

# A group gets a dense table only while that stays in proportion to its edges.
_CELLS_FOR_AN_EDGE = 32
# In pairs of a dense matrix: one call to SciPy's solver, and one edge of a search.
_CALL_WORK, _EDGE_WORK = 1500, 10


@helper
def find_root(parent: Ints, node: int) -> int:
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


@kernel
def _split(left: Ints, right: Ints, allowed: Flags, node_count: int) -> tuple[Flags, Ints, Ints]:
    """Choose each edge that has no rival.

    Also returns a table of (edge, group, row, column) for the others, and (rows, columns, edges) for each group.
    """
    degree = np.zeros(node_count, np.uint8)
    for edge in range(len(left)):
        for node in np.uint64(left[edge]), np.uint64(right[edge]):
            degree[node] += allowed[edge] & (degree[node] < 2)
    chosen, contested = np.empty(len(left), np.bool_), 0
    for edge in range(len(left)):
        chosen[edge] = allowed[edge] & (degree[np.uint64(left[edge])] + degree[np.uint64(right[edge])] == 2)
        contested += allowed[edge] & ~chosen[edge]
    table, sizes = np.empty((4, contested), np.int64), np.zeros((3, contested // 2), np.int64)
    parent, group, place = np.empty((3, node_count if contested else 0), np.int64)
    count = groups = 0
    for edge in range(len(left) if contested else 0):
        if allowed[edge] & ~chosen[edge]:
            table[0, count] = edge
            count += 1
            for node in left[edge], right[edge]:
                parent[node], group[node], place[node] = node, -1, -1
    for edge in table[0]:
        parent[find_root(parent, left[edge])] = find_root(parent, right[edge])
    for at in range(contested):
        root = find_root(parent, left[table[0, at]])
        if group[root] < 0:
            group[root] = groups
            groups += 1
        table[1, at] = group[root]
        sizes[2, group[root]] += 1
        for side in range(2):
            end = right[table[0, at]] if side else left[table[0, at]]
            if place[end] < 0:
                place[end] = sizes[side, group[root]]
                sizes[side, group[root]] += 1
            table[2 + side, at] = place[end]
    return chosen, table, sizes[:, :groups]


def _solve_dense(groups: Ints, rows: Ints, cols: Ints, gains: Floats, heights: Ints, widths: Ints) -> Flags:
    """Groups of height 0 are skipped."""
    from scipy.optimize import linear_sum_assignment

    ends = np.cumsum(heights * widths)
    cells = (ends - heights * widths)[groups] + rows * widths[groups] + cols
    costs, picked = np.zeros(ends[-1]), np.zeros(ends[-1], np.bool_)
    costs[cells] = -gains
    for end, height, width in zip(ends.tolist(), heights.tolist(), widths.tolist(), strict=True):
        if height:
            span = slice(end - height * width, end)
            picked[span].reshape(height, width)[linear_sum_assignment(costs[span].reshape(height, width))] = True
    chosen: Flags = picked[cells]
    return chosen


@kernel
def _augment(starts: Ints, targets: Ints, costs: Floats, node_count: int, max_work: int) -> tuple[Ints, int]:
    """The cheapest edge set that matches every row, by shortest augmenting paths; and the work done.

    SciPy's sparse solver passes over every column for each row: 11 s for a chain of 100,000 boxes. This search
    touches only what it reaches.
    """
    height = len(starts) - 1
    taken, owner = np.full(height, -1), np.full(node_count, -1)
    seen, by_row, by_edge, done = np.full((4, node_count), -1)
    price, distance = np.zeros((2, node_count))
    work = 0
    for source in range(height):
        heap, row, node, base, finished = [(0.0, 0, 0) for _ in range(0)], source, -1, 0.0, 0
        while row >= 0 and work <= max_work:
            for edge in range(starts[row], starts[row + 1]):
                target, length = targets[edge], base + costs[edge] - price[targets[edge]]
                # `seen` is twice the search that reached a node, plus 1 once its distance is final.
                if seen[target] < 2 * source or (seen[target] == 2 * source and length < distance[target]):
                    seen[target], distance[target], by_row[target], by_edge[target] = 2 * source, length, row, edge
                    heapq.heappush(heap, (length, owner[target], target))
            work += (starts[row + 1] - starts[row]) * _EDGE_WORK
            while node < 0 or seen[node] > 2 * source:
                node = heapq.heappop(heap)[2]
            seen[node], done[finished], row = 2 * source + 1, node, owner[node]
            finished += 1
            base = distance[node] - costs[taken[row]] + price[node]
        if work > max_work:
            break
        for reached in done[:finished]:
            price[reached] += distance[reached] - distance[node]
        while row != source:
            row = owner[node] = by_row[node]
            taken[row], node = by_edge[node], targets[taken[row]]
    return taken, work


def _solve_sparse(left: Ints, right: Ints, gains: Floats, node_count: int, budget: Budget) -> Flags:
    names, rows = np.unique(left, return_inverse=True)
    # In their own order, each box of a row of parked cars would search back through all the earlier ones.
    shuffled = np.random.default_rng(0).permutation(len(names))
    names, rows = names[np.argsort(shuffled)], shuffled[rows]
    # A row's own node serves as a column that stands for no match, and gains nothing.
    order, starts = group_by(np.r_[rows, np.arange(len(names))], len(names))
    targets, costs = np.r_[right, names][order], np.r_[-gains, np.zeros(len(names))][order]
    taken, work = _augment(starts, targets, costs, node_count, budget.work)
    budget.spend(work)
    return np.bincount(order[taken], minlength=len(order))[: len(left)] > 0


def assign(left: Ints, right: Ints, weights: Floats, allowed: Flags, node_count: int, budget: Budget) -> Flags:
    """Which of the allowed edges to take. Weights lie from 0 to 1, and no node is on both sides."""
    chosen, (edges, groups, rows, cols), (heights, widths, counts) = _split(left, right, allowed, node_count)
    budget.spend(len(left))
    if not len(edges):
        return chosen
    most = np.minimum(heights, widths)
    # One more match outweighs any weight that the others could gain.
    gains = most[groups] + weights[edges]
    dense = heights * widths <= _CELLS_FOR_AN_EDGE * counts
    budget.spend(int((_CALL_WORK + heights * widths * np.sqrt(most))[dense].sum()))
    small = dense[groups]
    chosen[edges[small]] = _solve_dense(groups[small], rows[small], cols[small], gains[small], heights * dense, widths)
    if not dense.all():
        rest = edges[~small]
        chosen[rest] = _solve_sparse(left[rest], right[rest], gains[~small], node_count, budget)
    return chosen
