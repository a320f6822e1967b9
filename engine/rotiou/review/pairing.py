"""Compares every two annotations of an image: which boxes match, and which others are still the same object."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rotiou.cpu.assignment import assign
from rotiou.cpu.backend import iou_loops
from rotiou.cpu.join import find_pairs, plan_join
from rotiou.cpu.pairs import Pairs
from rotiou.cpu.tree import group_by
from rotiou.inputs.arrays import Flags, Floats, Ints, select, stacked
from rotiou.matching import floor_for
from rotiou.review.annotations import Annotations
from rotiou.runtime.budget import Budget
from rotiou.runtime.compiling import kernel

UNPAIRED, MATCH, OTHER_LABEL, NEAR_MISS = 0, 1, 2, 3
# What each costs to hold and to report, in the budget's values of eight bytes.
_COMPARISON_VALUES, _EDGE_VALUES = 16, 3


def near_miss_threshold(threshold: float) -> float:
    return min(0.25, threshold / 2)


class Comparisons(NamedTuple):
    """The pairs of annotations that count. With gold, `first` is gold's."""

    first: Ints
    second: Ints
    starts: Ints  # For each annotation, the first comparison in which it is second.


class Edges(NamedTuple):
    """Overlaps between the two sides of each comparison. A slot is one box within one comparison."""

    comparison: Ints
    u: Ints
    v: Ints
    iou: Floats
    u_slot: Ints
    v_slot: Ints
    same_label: Flags
    counted: Flags  # Neither box is flagged `ignore`.


@dataclass(slots=True)
class Pairing:
    comparisons: Comparisons
    edges: Edges
    slot_count: int
    kind: np.ndarray  # For each edge: UNPAIRED, MATCH, OTHER_LABEL or NEAR_MISS.
    excused: Ints  # An edge for each unmatched box that lies on a box flagged `ignore`.
    own: Pairs  # Overlaps within one annotation.


def _comparisons(work: Annotations, budget: Budget) -> Comparisons:
    first_of_image = work.first_annotation[work.image]
    earlier = np.arange(len(work.image)) - first_of_image
    if work.gold >= 0:
        earlier = np.minimum(earlier, work.labeler[first_of_image] == work.gold)
    budget.spend(values=int(earlier.sum()) * _COMPARISON_VALUES)
    starts, second = np.cumsum(earlier) - earlier, np.repeat(np.arange(len(earlier)), earlier)
    return Comparisons(np.arange(len(second)) + (first_of_image - starts)[second], second, starts)


def _overlaps(work: Annotations, floor: float, budget: Budget) -> Pairs:
    """Within each annotation, and between those that are compared. The lower index stands first."""
    loops, image = iou_loops(work.shape), work.image[work.annotation]
    if work.gold < 0:
        return find_pairs(plan_join(work.boxes, None, loops, floor, (image, image)), budget, _EDGE_VALUES)
    is_gold = work.labeler[work.annotation] == work.gold
    gold, rest = np.flatnonzero(is_gold), np.flatnonzero(~is_gold)
    across = plan_join(work.boxes[rest], work.boxes[gold], loops, floor, (image[rest], image[gold]))
    within = plan_join(work.boxes, None, loops, floor, (work.annotation, work.annotation))
    rows, cols, values = find_pairs(across, budget, _EDGE_VALUES)
    return stacked([Pairs(gold[cols], rest[rows], values), find_pairs(within, budget, _EDGE_VALUES)])


@kernel
def _comparison_of(pairs: Pairs, annotation: Ints, first_of_image: Ints, starts: Ints, count: int) -> Ints:
    """`count` for a pair within one annotation."""
    comparison = np.empty(len(pairs.rows), np.int64)
    for at in range(len(comparison)):
        first, second = annotation[pairs.rows[at]], annotation[pairs.cols[at]]
        comparison[at] = count if first == second else starts[second] + first - first_of_image[first]
    return comparison


@kernel
def _lay_out(pairs: Pairs, comparison: Ints, order: Ints, label: Ints, ignore: Flags) -> tuple[Edges, int]:
    """The edges in the given order, which groups them by comparison, and the number of slots."""
    columns, flags = np.empty((5, len(order)), np.int64), np.empty((2, len(order)), np.bool_)
    edges = Edges(columns[0], columns[1], columns[2], np.empty(len(order)), columns[3], columns[4], flags[0], flags[1])
    slot, count, first_slot = np.full(len(label), -1), 0, 0
    for edge, at in enumerate(order):
        u, v = pairs.rows[at], pairs.cols[at]
        edges.comparison[edge], edges.u[edge], edges.v[edge], edges.iou[edge] = comparison[at], u, v, pairs.values[at]
        if edge and comparison[at] != edges.comparison[edge - 1]:
            first_slot = count
        for box in u, v:
            if slot[box] < first_slot:
                slot[box] = count
                count += 1
        edges.u_slot[edge], edges.v_slot[edge] = slot[u], slot[v]
        edges.same_label[edge], edges.counted[edge] = label[u] == label[v], not (ignore[u] or ignore[v])
    return edges, count


def _fill(taken: Flags, edges: Edges, at: Ints) -> None:
    taken[edges.u_slot[at]] = taken[edges.v_slot[at]] = True


def match_at(work: Annotations, edges: Edges, slot_count: int, threshold: float, budget: Budget) -> tuple[Flags, Ints]:
    """Which edges are matches at a threshold, and an edge for each box that a box flagged `ignore` excuses."""
    reached = edges.iou > floor_for(threshold)
    matched = assign(
        edges.u_slot, edges.v_slot, edges.iou, reached & edges.same_label & edges.counted, slot_count, budget
    )
    near = np.flatnonzero(reached & ~edges.counted)
    if not len(near):
        return matched, near
    near = near[work.ignore[edges.u[near]] != work.ignore[edges.v[near]]]
    slots, first = np.unique(
        np.where(work.ignore[edges.u[near]], edges.v_slot[near], edges.u_slot[near]), return_index=True
    )
    taken = np.zeros(slot_count, np.bool_)
    _fill(taken, edges, np.flatnonzero(matched))
    return matched, near[first[~taken[slots]]]


def excused_boxes(work: Annotations, pairing: Pairing) -> tuple[Ints, Ints]:
    """Each excused box, once for each comparison that excuses it, and the flagged box that does."""
    u, v = pairing.edges.u[pairing.excused], pairing.edges.v[pairing.excused]
    return np.where(work.ignore[u], v, u), np.where(work.ignore[u], u, v)


def pair_up(work: Annotations, threshold: float, budget: Budget) -> Pairing:
    """Matches first; then, among the boxes left, pairs with unequal labels; then near misses."""
    comparisons = _comparisons(work, budget)
    pairs, count = _overlaps(work, floor_for(near_miss_threshold(threshold)), budget), len(comparisons.first)
    comparison = _comparison_of(pairs, work.annotation, work.first_annotation[work.image], comparisons.starts, count)
    order, starts = group_by(comparison, count + 1)
    edges, slot_count = _lay_out(pairs, comparison, order[: starts[count]], work.label, work.ignore)
    own = select(pairs, order[starts[count] :])

    matched, excused = match_at(work, edges, slot_count, threshold, budget)
    kind, taken = matched.astype(np.int8) * MATCH, np.zeros(slot_count, np.bool_)
    _fill(taken, edges, excused)
    chosen, left = np.flatnonzero(matched), np.flatnonzero(edges.counted & ~matched)
    for name, eligible in (OTHER_LABEL, edges.iou > floor_for(threshold)), (NEAR_MISS, edges.same_label):
        _fill(taken, edges, chosen)
        u, v = edges.u_slot[left], edges.v_slot[left]
        chosen = left[assign(u, v, edges.iou[left], eligible[left] & ~(taken[u] | taken[v]), slot_count, budget)]
        kind[chosen] = name
    return Pairing(comparisons, edges, slot_count, kind, excused, own)
