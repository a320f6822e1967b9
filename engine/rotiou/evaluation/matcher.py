"""Matches a run's detections to its truths, at all of a protocol's thresholds and sizes at once."""

from typing import NamedTuple

import numpy as np

from rotiou.cpu.ordering import rising
from rotiou.evaluation.protocols import BEST, DIFFICULT, FIRST_FREE, REGION
from rotiou.inputs.arrays import Floats, Ints
from rotiou.inputs.scoring import TOLERANCE
from rotiou.review.overlaps import share_inside
from rotiou.review.records import Records, Run, record
from rotiou.runtime.compiling import helper, kernel, stage

# What a detection is at the first threshold, if it is false. A higher type takes precedence.
BACKGROUND, BADLY_PLACED, WRONG_CLASS, DUPLICATE = range(4)
# Below this IoU a detection has nothing to do with a truth.
STRAY = 0.1
# For each shape. `sizes` has a bit for each range of sizes that it is in. A detection's `truth` is the one that it
# took, or that explains its `error`, as a place in the table, or else -1. A truth's `truth` is not used.
OUTCOME = record(truth=np.int64, iou=float, error=np.uint8, sizes=np.uint8)
# A detection's `marks` have, for each range of sizes, the thresholds at which it is a hit, and counts nowhere.
HIT, VOID = 0, 1
EVERY_THRESHOLD = 0xFFFF


class _Rule(NamedTuple):
    floors: Floats
    choice: int
    flagged: int
    sizes: Floats


@helper
def _overlap(run: Run, edge: Records, rule: _Rule) -> float:
    truth, detection = run.shapes[edge.u], run.shapes[edge.v]
    if truth.ignore and rule.flagged != DIFFICULT:
        return share_inside(edge.iou, detection.size, truth.size)
    return edge.iou  # type: ignore[no-any-return]


@helper
def _comes_first(run: Run, edge: Records, other: Records, rule: _Rule) -> bool:
    """Of a detection's truths. Of two equal ones, COCO's program takes the later and the others the earlier."""
    own, rival = _overlap(run, edge, rule), _overlap(run, other, rule)
    is_earlier: bool = run.shapes[edge.u].source < run.shapes[other.u].source
    if rule.choice == FIRST_FREE:
        return is_earlier
    return own > rival or (own == rival and is_earlier == (rule.choice == BEST))


@stage
def _candidates(run: Run, rule: _Rule, ranks: Ints, marks: np.ndarray) -> Ints:
    """The edges that can be matches: detection by detection in the order of their ranks, and each one's best first."""
    for edge in run.edges:
        is_in_region = rule.flagged == REGION and run.shapes[edge.u].ignore
        if is_in_region and _overlap(run, edge, rule) > 0.5 + TOLERANCE:
            marks[run.shapes[edge.v].source, 0, VOID] = 1
    edges, keys, count = np.empty(len(run.edges), np.int64), np.empty(len(run.edges), np.int64), 0
    for at, edge in enumerate(run.edges):
        truth, detection = run.shapes[edge.u], run.shapes[edge.v]
        is_open = marks[detection.source, 0, VOID] == 0 and not (truth.ignore and rule.flagged == REGION)
        if truth.label == detection.label and is_open and _overlap(run, edge, rule) > rule.floors[0]:
            edges[count], keys[count] = at, ranks[detection.source]
            count += 1
    order = rising(keys[:count])
    for at in range(count):
        order[at], to = edges[order[at]], at
        while to and run.edges[order[to - 1]].v == run.edges[order[to]].v:
            if not _comes_first(run, run.edges[order[to]], run.edges[order[to - 1]], rule):
                break
            order[to - 1], order[to], to = order[to], order[to - 1], to - 1
    return order


@helper
def _take(
    run: Run, rule: _Rule, edge: Records, mark: int, taken: np.ndarray, outcomes: Records, marks: np.ndarray
) -> int:
    """Give an edge's truth to its detection at each threshold where both are free, for the sizes in which that makes
    the `mark`. `taken` is the truth's own. Returns the thresholds won in the first range of sizes."""
    truth, detection = run.shapes[edge.u], run.shapes[edge.v].source
    counts = 0 if truth.ignore else outcomes[truth.source].sizes
    overlap, reached, won = _overlap(run, edge, rule), 0, 0
    for level in range(len(rule.floors)):
        reached |= (overlap > rule.floors[level]) << level
    for size in range(len(rule.sizes) - 1, -1, -1):
        is_free = ~(marks[detection, size, HIT] | marks[detection, size, VOID] | taken[size])
        won = reached & is_free if (counts >> size & 1) == (mark == HIT) else 0
        marks[detection, size, mark] |= won
        taken[size] |= 0 if truth.ignore else won
    return won


@helper
def _match(
    run: Run, rule: _Rule, edges: Ints, taken: tuple[np.ndarray, Ints], outcomes: Records, marks: np.ndarray
) -> None:
    """Each detection in turn takes a truth that counts if it can, and else one that does not."""
    start = 0
    for stop in range(1, len(edges) + 1):
        if stop < len(edges) and run.edges[edges[stop]].v == run.edges[edges[start]].v:
            continue
        detection = run.shapes[run.edges[edges[start]].v]
        for mark in range(2):
            for at in range(start, start + 1 if rule.choice == BEST else stop):
                edge = run.edges[edges[at]]
                own = taken[0][taken[1][detection.annotation] + edge.u]
                if _take(run, rule, edge, mark, own, outcomes, marks) & 1 and mark == HIT:
                    outcomes[detection.source].truth = run.shapes[edge.u].source
        start = stop


@helper
def _explain(run: Run, rule: _Rule, outcomes: Records, marks: np.ndarray) -> None:
    for edge in run.edges:
        truth, detection = run.shapes[edge.u], run.shapes[edge.v]
        own, is_same = outcomes[detection.source], truth.label == detection.label
        if marks[detection.source, 0, HIT] & 1 or edge.iou <= STRAY or truth.ignore:
            continue
        error = BADLY_PLACED if is_same else BACKGROUND
        error = (DUPLICATE if is_same else WRONG_CLASS) if edge.iou > rule.floors[0] else error
        if error > own.error or (error == own.error and edge.iou > own.iou):
            own.error, own.truth, own.iou = error, truth.source, edge.iou


@kernel
def match_run(
    found: tuple[Records, Records, Records, Records],
    settings: tuple[Floats, int, int, Floats],
    first_shape: int,
    ranks: Ints,
    outcomes: Records,
    marks: np.ndarray,
) -> None:
    """Fill the run's part of `outcomes` and `marks`. A detection whose marks are void already is left out."""
    run, rule = Run(*found), _Rule(*settings)
    for shape in run.shapes:
        own, sizes = outcomes[shape.source], 0
        for size in range(len(rule.sizes)):
            is_in = (rule.sizes[size, 0] * (1 - 1e-12) <= shape.size) & (
                shape.size <= rule.sizes[size, 1] * (1 + 1e-12)
            )
            sizes |= is_in << size
        own.truth, own.iou, own.error, own.sizes = -1, 0.0, BACKGROUND, sizes
    # Each model has its own rows for which of an image's truths are taken, at these offsets from the truths' places.
    offsets, rows = np.empty(len(run.annotations) - 1, np.int64), 0
    for at in range(len(offsets)):
        gold = run.images[run.annotations[at].image].first_annotation
        offsets[at] = rows - run.annotations[gold].first_shape
        rows += np.int64(run.annotations[gold + 1].first_shape) - run.annotations[gold].first_shape
    taken = np.zeros((rows, len(rule.sizes)), np.uint16)
    _match(run, rule, _candidates(run, rule, ranks, marks), (taken, offsets), outcomes, marks)
    _explain(run, rule, outcomes, marks)
    for at, own in enumerate(outcomes):
        own.truth += first_shape if own.truth >= 0 else 0
        for size in range(len(rule.sizes)):
            marks[at, size, VOID] |= 0 if own.sizes >> size & 1 else EVERY_THRESHOLD - np.int64(marks[at, size, HIT])
