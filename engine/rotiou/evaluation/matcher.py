"""Matches a run's detections to its truths, at all of a protocol's thresholds and sizes at once."""

from typing import NamedTuple

import numpy as np

from rotiou.cpu.ordering import rising_by_digits
from rotiou.evaluation.protocols import BEST, DIFFICULT, FIRST_FREE, REGION
from rotiou.geometry.scalars import greater
from rotiou.inputs.arrays import Flags, Floats, Ints
from rotiou.inputs.scoring import TOLERANCE
from rotiou.review.overlaps import share_inside
from rotiou.review.records import Found, Records, Run, record
from rotiou.runtime.compiling import helper, kernel, stage

# What a detection is at the first threshold, if it is false. A higher type takes precedence. One bit says that a
# truth is of its class, and one that it reaches the truth.
BACKGROUND, BADLY_PLACED, WRONG_CLASS, DUPLICATE = range(4)
# Below this IoU a detection has nothing to do with a truth.
STRAY = 0.1
# Below this IoU, two shapes are taken for different objects.
APART = 0.25
# For each shape. `hit` and `void` have a bit for each threshold at which a detection is a hit, and counts nowhere, in
# a lane for each range of sizes. `sizes` has a bit for each range that the shape is in. `truth` is the number of the
# truth that a detection took, or that explains its `error`, or else -1. It is `near` if it is taken for that object.
OUTCOME = record(hit=np.int64, void=np.int64, truth=np.int64, error=np.uint8, sizes=np.uint8, near=bool)
LANE_BITS, EVERY_THRESHOLD = 16, 0x7FFF
_EACH_LANE = 0x0001_0001_0001_0001
# By the bits of `sizes`, the whole of their lanes.
_LANES = np.array([sum((bits >> at & 1) * EVERY_THRESHOLD << LANE_BITS * at for at in range(4)) for bits in range(16)])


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
def _candidates(run: Run, rule: _Rule, ranks: Ints, outcomes: Records) -> Ints:
    """The edges that can be matches: detection by detection in the order of their ranks, and each one's best first."""
    for edge in run.edges[: len(run.edges) if rule.flagged == REGION else 0]:
        if run.shapes[edge.u].ignore and _overlap(run, edge, rule) > 0.5 + TOLERANCE:
            outcomes[run.shapes[edge.v].source].void = -1
    edges, keys, count = np.empty(len(run.edges), np.int64), np.empty(len(run.edges), np.int64), 0
    for at, edge in enumerate(run.edges):
        truth, detection = run.shapes[edge.u], run.shapes[edge.v]
        is_open = (outcomes[detection.source].void == 0) & (not (truth.ignore and rule.flagged == REGION))
        edges[count], keys[count] = at, ranks[detection.source]
        count += (truth.label == detection.label) & is_open & (_overlap(run, edge, rule) > rule.floors[0])
    order = rising_by_digits(keys[:count])
    for at in range(count):
        order[at], to = edges[order[at]], at
        while to and run.edges[order[to - 1]].v == run.edges[order[to]].v:
            if not _comes_first(run, run.edges[order[to]], run.edges[order[to - 1]], rule):
                break
            order[to - 1], order[to], to = order[to], order[to - 1], to - 1
    return order


@helper
def _reached(run: Run, edge: Records, rule: _Rule) -> int:
    """In every lane, the thresholds that an edge reaches."""
    overlap, levels = _overlap(run, edge, rule), 0
    for floor in rule.floors:
        levels += overlap > floor
    return ((1 << levels) - 1) * _EACH_LANE


@helper
def _match(run: Run, rule: _Rule, edges: Ints, taken: Ints, offsets: Ints, numbers: Ints, outcomes: Records) -> None:
    """Each detection in turn, at each threshold, takes a free truth that counts if it can, and else one that does
    not."""
    start = 0
    for stop in range(1, len(edges) + 1):
        first = run.edges[edges[start]]
        if stop < len(edges) and run.edges[edges[stop]].v == first.v:
            continue
        own, offset = outcomes[run.shapes[first.v].source], offsets[run.shapes[first.v].annotation]
        hit = settled = 0
        for must_count in True, False:
            for at in range(start, start + 1 if rule.choice == BEST else stop):
                edge = run.edges[edges[at]]
                truth, row = run.shapes[edge.u], offset + edge.u
                counts = 0 if truth.ignore else _LANES[outcomes[truth.source].sizes]
                won = _reached(run, edge, rule) & ~(settled | taken[row]) & (counts if must_count else ~counts)
                taken[row] |= 0 if truth.ignore else won
                hit, settled = hit | won & counts, settled | won
                own.truth = numbers[truth.source] if won & counts & 1 else own.truth
        own.hit, own.void, start = hit, settled & ~hit, stop


@stage
def _explain(run: Run, rule: _Rule, numbers: Ints, outcomes: Records) -> None:
    """By the error of the highest type, and then of the highest IoU. `weights` holds both."""
    weights, causes = np.zeros(len(run.shapes)), np.full(len(run.shapes), -1)
    for edge in run.edges:
        truth, is_same = run.shapes[edge.u], run.shapes[edge.u].label == run.shapes[edge.v].label
        error = is_same * BADLY_PLACED + (edge.iou > rule.floors[0]) * WRONG_CLASS
        weight = (2 * error + edge.iou) * ((edge.iou > STRAY) & (not truth.ignore))
        is_cause = weight > weights[edge.v]
        causes[edge.v] += (numbers[truth.source] - causes[edge.v]) * is_cause
        weights[edge.v] = greater(weights[edge.v], weight)
    for at, shape in enumerate(run.shapes):
        own, error = outcomes[shape.source], int(weights[at]) >> 1
        own.error, own.near = error, weights[at] - 2 * error >= APART
        own.truth += (causes[at] - own.truth) & (own.hit & 1) - 1
        own.void |= ~(_LANES[own.sizes] | own.hit)


@kernel
def match_run(
    found: Found,
    settings: tuple[Floats, int, int, Floats],
    ranks: Ints,
    numbers: Ints,
    left_out: Flags,
    outcomes: Records,
) -> None:
    """Fill the run's part of `outcomes`. By shape, `ranks` order a model's detections and `numbers` name the truths."""
    run, rule = Run(*found), _Rule(*settings)
    for shape in run.shapes:
        own, sizes = outcomes[shape.source], 0
        for size in range(len(rule.sizes)):
            least, most = rule.sizes[size, 0] * (1 - 1e-12), rule.sizes[size, 1] * (1 + 1e-12)
            sizes |= ((least <= shape.size) & (shape.size <= most)) << size
        own.hit, own.void, own.truth, own.sizes = 0, -np.int64(left_out[shape.source]), -1, sizes
    # Each model has its own rows for which of an image's truths are taken, at these offsets from the truths' places.
    offsets, rows = np.empty(len(run.annotations) - 1, np.int64), 0
    for at in range(len(offsets)):
        gold = run.images[run.annotations[at].image].first_annotation
        offsets[at] = rows - run.annotations[gold].first_shape
        rows += np.int64(run.annotations[gold + 1].first_shape) - run.annotations[gold].first_shape
    _match(run, rule, _candidates(run, rule, ranks, outcomes), np.zeros(rows, np.int64), offsets, numbers, outcomes)
    _explain(run, rule, numbers, outcomes)
