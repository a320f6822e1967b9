"""Compares two annotations at a time: which shapes match, and which others are still the same object."""

from typing import NamedTuple

import numpy as np

from rotiou.cpu.assignment import best_matching
from rotiou.inputs.arrays import Flags, Floats, Ints
from rotiou.inputs.scoring import TOLERANCE
from rotiou.review.records import EDGE, EXCUSED, MATCH, NEAR_MISS, OTHER_LABEL, UNPAIRED, Records, Run
from rotiou.runtime.compiling import helper, scalar, stage

THRESHOLDS = tuple(percent / 100 for percent in range(50, 100, 5))
_FLOORS = np.array(THRESHOLDS) - TOLERANCE


class Comparisons(NamedTuple):
    """Edges by comparison. After the last comparison's come those within one annotation."""

    edges: Records
    starts: Ints  # Of each comparison, and then of the rest.
    slot_count: int


@scalar
def floor_for(threshold: float) -> float:
    """The IoU that a pair must exceed to reach a threshold. Shapes that do not overlap never do."""
    return max(threshold - TOLERANCE, 0.0)


@scalar
def near_miss_floor(threshold: float) -> float:
    return floor_for(min(0.25, threshold / 2))


@helper
def link_kind(run: Run, edge: Records, thresholds: Floats) -> int:
    """What an edge between two labelers is, if it is taken. Of two classes' thresholds, the lower holds."""
    u, v = run.shapes[edge.u], run.shapes[edge.v]
    threshold = min(thresholds[u.label], thresholds[v.label])
    if u.ignore or v.ignore:
        return EXCUSED if edge.covers else UNPAIRED
    if edge.close or edge.iou > floor_for(threshold):
        return MATCH if u.label == v.label else OTHER_LABEL
    return NEAR_MISS if u.label == v.label and edge.iou > near_miss_floor(threshold) else UNPAIRED


@stage
def by_comparison(run: Run, thresholds: Floats) -> Comparisons:
    """Each edge gets its slots, and the kind that it would be."""
    count = run.annotations[-1].first_comparison
    places, starts = np.empty(len(run.edges), np.int64), np.zeros(count + 2, np.int64)
    for at, edge in enumerate(run.edges):
        first, second = run.shapes[edge.u].annotation, run.shapes[edge.v].annotation
        later = run.annotations[second]
        place = later.first_comparison + first - run.images[later.image].first_annotation
        places[at] = count if first == second else place
        starts[places[at] + 1] += 1
    total = 0
    for at in range(1, len(starts)):
        starts[at], total = total, total + starts[at]
    edges = np.empty(len(run.edges), EDGE)
    for at, edge in enumerate(run.edges):
        edges[starts[places[at] + 1]] = edge
        starts[places[at] + 1] += 1
    slot, slot_count = np.full(len(run.shapes), -1), 0
    for comparison in range(count):
        first_slot = slot_count
        for at in range(starts[comparison], starts[comparison + 1]):
            edge = edges[at]
            for shape in edge.u, edge.v:
                is_new = slot[shape] < first_slot
                slot[shape] = slot_count if is_new else slot[shape]
                slot_count += is_new
            edge.u_slot, edge.v_slot, edge.kind = slot[edge.u], slot[edge.v], link_kind(run, edge, thresholds)
    return Comparisons(edges, starts[: count + 1], slot_count)


@stage
def _best_of(compared: Comparisons, candidates: Ints, max_work: int) -> tuple[Flags, int]:
    count = len(candidates)
    left, right, weights = np.empty(count, np.int64), np.empty(count, np.int64), np.empty(count)
    for at in range(count):
        edge = compared.edges[candidates[at]]
        left[at], right[at], weights[at] = edge.u_slot, edge.v_slot, edge.iou
    return best_matching(left, right, weights, compared.slot_count, max_work)


@helper
def excused_side(run: Run, edge: Records) -> tuple[int, int]:
    """The shape that a flagged one covers, and its slot."""
    return (edge.v, edge.v_slot) if run.shapes[edge.u].ignore else (edge.u, edge.u_slot)


@stage
def pair_up(run: Run, compared: Comparisons, max_work: int) -> int:
    """Leave its kind on each edge that is taken, and return the work done.

    Matches come first. A shape that is left is excused if it can be, then paired with another class, then nearly.
    """
    edges, taken = compared.edges[: compared.starts[-1]], np.zeros(compared.slot_count, np.bool_)
    candidates, work = np.empty(len(edges) + 1, np.int64), 0
    for kind in MATCH, EXCUSED, OTHER_LABEL, NEAR_MISS:
        count = 0
        for at, edge in enumerate(edges):
            if edge.kind != kind:
                continue
            if kind == EXCUSED:
                slot = excused_side(run, edge)[1]
                edge.kind, taken[slot] = UNPAIRED if taken[slot] else EXCUSED, True
            else:
                candidates[count], edge.kind = at, UNPAIRED
                count += not (taken[edge.u_slot] | taken[edge.v_slot])
        if count:
            chosen, done = _best_of(compared, candidates[:count], max_work - work)
            work += done
            for at in range(count):
                edge = edges[candidates[at]]
                if chosen[at]:
                    edge.kind, taken[edge.u_slot], taken[edge.v_slot] = kind, True, True
    return work


@stage
def match_at_each_threshold(run: Run, compared: Comparisons, max_work: int) -> tuple[Ints, int]:
    """For each of THRESHOLDS, the matches and the excused shapes; and the work done.

    An edge with no rival at the lowest threshold has none at any, so only the others are matched anew.
    """
    edges, counts = compared.edges[: compared.starts[-1]], np.zeros((len(_FLOORS), 2), np.int64)
    degree, covered = np.zeros(compared.slot_count, np.uint8), np.zeros(compared.slot_count, np.uint8)
    candidates, count = np.empty(len(edges) + 1, np.int64), 0
    covered_count = work = contested = 0
    for at, edge in enumerate(edges):
        u, v = run.shapes[edge.u], run.shapes[edge.v]
        if edge.covers:
            slot = excused_side(run, edge)[1]
            covered_count, covered[slot] = covered_count + 1 - covered[slot], 1
        eligible = (u.label == v.label) & (edge.close | (edge.iou > _FLOORS[0])) & (not (u.ignore | v.ignore))
        candidates[count], count = at, count + eligible
        for slot in edge.u_slot, edge.v_slot:
            degree[slot] += eligible & (degree[slot] < 2)
    # First by the highest threshold that each reaches, and then summed downward.
    for at in range(count):
        edge = edges[candidates[at]]
        if degree[edge.u_slot] + degree[edge.v_slot] > 2:
            candidates[contested], contested = candidates[at], contested + 1
            continue
        highest = -1
        for floor in _FLOORS:
            highest += edge.close | (edge.iou > floor)
        counts[highest, 0] += 1
        counts[highest, 1] -= covered[edge.u_slot] + covered[edge.v_slot]
    counts[-1, 1] += covered_count
    for level in range(len(_FLOORS) - 2, -1, -1):
        counts[level, 0] += counts[level + 1, 0]
        counts[level, 1] += counts[level + 1, 1]
    for level, floor in enumerate(_FLOORS):
        count, contested = contested, 0
        for at in range(count):
            candidates[contested] = candidates[at]
            contested += edges[candidates[at]].close | (edges[candidates[at]].iou > floor)
        if contested:
            chosen, done = _best_of(compared, candidates[:contested], max_work - work)
            work += done
            for at in range(contested):
                edge = edges[candidates[at]]
                counts[level, 0] += chosen[at]
                counts[level, 1] -= chosen[at] * (covered[edge.u_slot] + covered[edge.v_slot])
    return counts, work
