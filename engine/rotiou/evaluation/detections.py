"""One pass over a model's matched detections, best first, for all that its figures and its suspects need."""

import math
from typing import NamedTuple

import numpy as np

from rotiou.evaluation.matcher import DUPLICATE
from rotiou.evaluation.outcomes import Matched
from rotiou.inputs.arrays import Floats, Ints
from rotiou.review.records import Records, record
from rotiou.runtime.compiling import helper, kernel

# A detection is of a type of error, or else a match.
MATCHED = DUPLICATE + 1
# `best_score` is the highest score down to which F1 is best.
_TALLY = record(
    truths=np.int64, detections=np.int64, matches=np.int64, last_score=float, best_f1=float, best_score=float
)
HIT, VOID = 0, 1


class Detections(NamedTuple):
    """The first three hold all of a model's, class by class and best first. The rest are at the first threshold, and
    of those that count there."""

    shapes: Ints
    marks: Ints  # A row of HIT and VOID for each.
    starts: Ints
    tallies: Records  # By class, and then for all.
    types: Ints  # Counts, by class and type.
    firsts: Ints  # By truth and type, the rank of the best that points to it, or else the number of ranks.
    strays: Ints  # The false ones that no truth is near, best first.
    ranked: Ints  # The shape of each rank.
    has_scores: bool


@helper
def _try_cut(tally: Records) -> None:
    boxes = tally.truths + tally.detections
    if 2 * tally.matches > tally.best_f1 * boxes * (1 + 1e-15):
        tally.best_f1, tally.best_score = 2 * tally.matches / boxes, tally.last_score


@helper
def _count(tally: Records, score: float, is_hit: int) -> None:
    if score < tally.last_score:
        _try_cut(tally)
    tally.last_score, tally.detections, tally.matches = score, tally.detections + 1, tally.matches + is_hit


@kernel
def _sum_up(ranked: Ints, label: Ints, scores: Floats, outcomes: Records, truths: Ints) -> Detections:
    """All by rank, but for the number of `truths` in each class."""
    label_count, truth_count = len(truths), 0
    count, has_scores = len(ranked), len(scores) > 0
    tallies, starts = np.zeros(label_count + 1, _TALLY), np.zeros(label_count + 2, np.int64)
    for at in range(label_count):
        tallies[at].truths, truth_count = truths[at], truth_count + truths[at]
    tallies[-1].truths = truth_count
    for own_label in label:
        starts[own_label + 2] += 1
    for at in range(2, len(starts)):
        starts[at] += starts[at - 1]
    shapes, marks, strays = np.empty(count, np.int64), np.empty((count, 2), np.int64), np.empty(count, np.int64)
    # The first row is for detections that point to no truth.
    types, firsts = np.zeros((label_count, MATCHED + 1), np.int64), np.full((truth_count + 1, MATCHED + 1), count)
    places, stray_count = starts[1:], 0
    for rank in range(count):
        shape, own, row = ranked[rank], outcomes[rank], label[rank]
        to = places[row]
        places[row] += 1
        shapes[to], marks[to, HIT], marks[to, VOID] = shape, own.hit, own.void
        if own.void & 1:
            continue
        is_hit, score = own.hit & 1, scores[rank] if len(scores) else math.nan
        has_scores &= not math.isnan(score)
        _count(tallies[row], score, is_hit)
        _count(tallies[label_count], score, is_hit)
        type, truth = max(own.error, MATCHED * is_hit), own.truth + 1
        types[row, type] += 1
        firsts[truth, type] = min(firsts[truth, type], rank)
        strays[stray_count] = shape
        stray_count += (is_hit | own.near) ^ 1
    for tally in tallies:
        _try_cut(tally)
    return Detections(shapes, marks, starts[:-1], tallies, types, firsts[1:], strays[:stray_count], ranked, has_scores)


def detections_of(matched: Matched, model: int) -> Detections:
    table, ranked = matched.table, matched.by_model[model]
    scores = np.empty(0) if table.scores is None else table.scores.take(ranked)
    truths = np.bincount(table.label[matched.truths], minlength=len(table.label_names))
    # Gathered beforehand, the reads from far apart in memory overlap.
    return _sum_up(ranked, table.label.take(ranked), scores, matched.outcomes.take(ranked), truths)


def pointed_to(found: Detections, *types: int) -> np.ndarray:
    """By truth, whether a detection of one of these types points to it."""
    return np.logical_or.reduce([found.firsts[:, type] < len(found.ranked) for type in types])  # type: ignore[no-any-return]
