"""Counts matches and boxes, and pools them by labeler, pair, class, image and threshold."""

from typing import Any, NamedTuple

import numpy as np

from rotiou.inputs.arrays import Floats, Ints, select
from rotiou.matching import floor_for, share
from rotiou.review.annotations import Annotations
from rotiou.review.columns import named, shares, split, totals
from rotiou.review.pairing import MATCH, OTHER_LABEL, Pairing, excused_boxes, match_at
from rotiou.review.report import ConfusionRow, LabelCount, LabelScore, PairScore, ThresholdScore
from rotiou.runtime.budget import Budget

THRESHOLDS = [percent / 100 for percent in range(50, 100, 5)]


class Tally(NamedTuple):
    """`own` and `other` are the boxes of the two sides."""

    matches: Ints
    iou: Floats
    own: Ints
    other: Ints

    @property
    def boxes(self) -> Ints:
        return self.own + self.other

    def pooled(self, keys: Ints, count: int) -> "Tally":
        return Tally(*(totals(keys, count, column) for column in self))

    def figures(self) -> list[list[Any]]:
        """Columns of F1, mean IoU, matches and boxes."""
        boxes = self.boxes
        return [shares(2 * self.matches, boxes), shares(self.iou, self.matches), self.matches.tolist(), boxes.tolist()]


class PairsOfLabelers(NamedTuple):
    first: Ints
    second: Ints
    of_comparison: Ints


def drawn_by_annotation(work: Annotations) -> Ints:
    drawn: Ints = totals(work.annotation[~work.ignore], len(work.image))
    return drawn


def by_comparison(work: Annotations, pairing: Pairing) -> Tally:
    (first, second, _), edges, drawn = pairing.comparisons, pairing.edges, drawn_by_annotation(work)
    matched = np.flatnonzero(pairing.kind == MATCH)
    where, excused = edges.comparison[matched], edges.comparison[pairing.excused]
    second_excused = work.ignore[edges.u[pairing.excused]]
    return Tally(
        totals(where, len(first)),
        totals(where, len(first), edges.iou[matched]),
        drawn[first] - totals(excused[~second_excused], len(first)),
        drawn[second] - totals(excused[second_excused], len(first)),
    )


def by_annotation(work: Annotations, pairing: Pairing, tally: Tally) -> Tally:
    as_first = tally.pooled(pairing.comparisons.first, len(work.image))
    as_second = Tally(tally.matches, tally.iou, tally.other, tally.own).pooled(
        pairing.comparisons.second, len(work.image)
    )
    return Tally._make(map(np.add, as_first, as_second))


def pairs_of_labelers(work: Annotations, pairing: Pairing) -> PairsOfLabelers:
    one, other = work.labeler[pairing.comparisons.first], work.labeler[pairing.comparisons.second]
    count = max(1, len(work.labeler_names))
    keys, of_comparison = np.unique(np.minimum(one, other) * count + np.maximum(one, other), return_inverse=True)
    return PairsOfLabelers(keys // count, keys % count, of_comparison)


def pair_scores(work: Annotations, pairs: PairsOfLabelers, tally: Tally) -> list[PairScore]:
    names = zip(named(work.labeler_names, pairs.first), named(work.labeler_names, pairs.second), strict=True)
    figures = tally.pooled(pairs.of_comparison, len(pairs.first)).figures()
    return list(map(PairScore, names, *figures, totals(pairs.of_comparison, len(pairs.first)).tolist()))


def label_scores(work: Annotations, pairing: Pairing) -> tuple[list[LabelScore], list[ConfusionRow]]:
    """The figures of each class, and the confusion matrix."""
    (first, second, _), edges, count = pairing.comparisons, pairing.edges, len(work.label_names)
    excused = excused_boxes(work, pairing)[0]
    is_first = excused == edges.u[pairing.excused]
    own, other = (
        totals(work.label, count, totals(side, len(work.image))[work.annotation] * ~work.ignore)
        - totals(work.label[gone], count)
        for side, gone in ((first, excused[is_first]), (second, excused[~is_first]))
    )
    matched, confused = np.flatnonzero(pairing.kind == MATCH), np.flatnonzero(pairing.kind == OTHER_LABEL)
    label = work.label[edges.u[matched]]
    tally = Tally(totals(label, count), totals(label, count, edges.iou[matched]), own, other)

    reference, answer, agreed = work.label[edges.u[confused]], work.label[edges.v[confused]], tally.matches
    if work.gold < 0:
        reference, answer = np.concatenate((reference, answer)), np.concatenate((answer, reference))
        agreed, own, other = 2 * agreed, own + other, own + other
    cells, counts = np.unique(reference * count + answer, return_counts=True)
    diagonal = np.flatnonzero(agreed)
    cells, counts = np.concatenate((cells, diagonal * (count + 1))), np.concatenate((counts, agreed[diagonal]))
    order = np.argsort(cells)
    entries = list(map(LabelCount, named(work.label_names, cells[order] % count), counts[order].tolist()))
    rows = split(entries, np.searchsorted(cells[order], np.arange(count + 1) * count))
    missed, extra = own - agreed - totals(reference, count), other - agreed - totals(answer, count)
    if not len(work.label):
        return [], []
    return (
        list(map(LabelScore, work.label_names, *tally.figures())),
        list(map(ConfusionRow, work.label_names, rows, missed.tolist(), extra.tolist())),
    )


def threshold_scores(work: Annotations, pairing: Pairing, tally: Tally, budget: Budget) -> list[ThresholdScore]:
    """A pair with no rival at the lowest threshold has none at any, so only the rest are matched anew at each."""
    edges, boxes = pairing.edges, int(tally.boxes.sum()) + len(pairing.excused)
    relevant = (edges.iou > floor_for(THRESHOLDS[0])) & (edges.same_label | ~edges.counted)
    degree = np.bincount(np.concatenate((edges.u_slot[relevant], edges.v_slot[relevant])), minlength=pairing.slot_count)
    alone = relevant & edges.counted & (degree[edges.u_slot] + degree[edges.v_slot] == 2)
    sure, contested = edges.iou[alone], np.flatnonzero(relevant & ~alone)
    rest = select(edges, contested)
    scores = []
    for threshold in THRESHOLDS:
        matched, excused = match_at(work, rest, pairing.slot_count, threshold, budget)
        matches = int(np.count_nonzero(sure > floor_for(threshold)) + np.count_nonzero(matched))
        scores.append(
            ThresholdScore(threshold, share(2 * matches, boxes - len(excused)), matches, boxes - len(excused))
        )
    return scores
