"""Writes merged tallies out as the sections of the report, with names in place of codes."""

import math
from itertools import pairwise
from operator import itemgetter
from typing import get_args

from rotiou.inputs.arrays import Ints
from rotiou.review.comparisons import THRESHOLDS
from rotiou.review.conflicts import CONFLICT_TYPES
from rotiou.review.habits import labeler_figures
from rotiou.review.intervals import part_score, part_scores
from rotiou.review.listing import TYPE_COUNT
from rotiou.review.merging import Tallies
from rotiou.review.report import (
    Bias,
    ConfusionRow,
    LabelCount,
    LabelerScore,
    LabelScore,
    Mixup,
    PairScore,
    SizeScore,
    Tendency,
    ThresholdScore,
)
from rotiou.review.runs import Scope
from rotiou.review.tallies import SIZES
from rotiou.table import Table

LabelRow = tuple[int, complex, int, int, int, int, int, complex]  # The fields of BY_LABEL.

_TENDENCIES: tuple[Tendency, ...] = get_args(Tendency)
_SIZE_RANGES = list(pairwise((*SIZES, None)))
_MIXUPS_SHOWN = 5
_COUNT = itemgetter(1)


def threshold_scores(sweep: Ints, boxes: int) -> list[ThresholdScore]:
    return [
        ThresholdScore(threshold, 2 * matches / (boxes + more) if boxes + more else None, matches, boxes + more)
        for threshold, (matches, more) in zip(THRESHOLDS, sweep.tolist(), strict=True)
    ]


def size_scores(sizes: Ints) -> list[SizeScore]:
    return [
        SizeScore(low or 0, high, 2 * matches / boxes, matches, boxes)
        for (low, high), (matches, boxes) in zip(_SIZE_RANGES, sizes.tolist(), strict=True)
        if boxes
    ]


def label_scores(table: Table, rows: list[LabelRow]) -> list[LabelScore]:
    return [
        LabelScore(
            name, 2 * matches / boxes if boxes else None, (iou.real + iou.imag) / matches if matches else None,
            matches, boxes,
        )
        for name, (matches, iou, boxes, _, _, _, _, _) in zip(table.label_names, rows, strict=False)
    ]  # fmt: skip


def confusion_rows(table: Table, rows: list[LabelRow], confusions: Ints) -> list[ConfusionRow]:
    names, count = table.label_names, len(rows)
    matrix = [ConfusionRow(name, [], row[4], row[5]) for name, row in zip(names, rows, strict=False)]
    diagonal = [[label * (count + 1), row[3]] for label, row in enumerate(rows) if row[3]]
    for key, times in sorted(confusions.tolist() + diagonal):
        matrix[key // count].drawn_as.append(LabelCount(names[key % count], times))
    return matrix


def pair_scores(table: Table, tallies: Tallies) -> list[PairScore]:
    names, count = table.labeler_names, len(table.labeler_names)
    return [
        PairScore(
            (names[key // count], names[key % count]),
            2 * matches / (lower + higher) if lower + higher else None,
            (iou.real + iou.imag) / matches if matches else None,
            matches,
            lower + higher,
            images,
        )
        for key, (matches, iou, lower, higher, images) in zip(
            tallies.keyed.pair_keys.tolist(), tallies.keyed.pairs.tolist(), strict=True
        )
    ]


def _add_blame(scores: list[LabelerScore], table: Table, tallies: Tallies) -> None:
    names, count = table.label_names, len(table.label_names)
    for key, times in sorted(tallies.keyed.blame.tolist(), key=_COUNT, reverse=True):
        scores[key // TYPE_COUNT].conflicts[CONFLICT_TYPES[key % TYPE_COUNT]] = times
    for key, times in sorted(tallies.keyed.mixups.tolist(), key=_COUNT, reverse=True):
        if len(own := scores[key // count // count].confusions) < _MIXUPS_SHOWN:
            own.append(Mixup(names[key // count % count], names[key % count], times))


def labeler_scores(table: Table, tallies: Tallies, scope: Scope) -> tuple[list[LabelerScore], list[int]]:
    """Without verdicts. Also the labelers whose angles should be checked."""
    keyed, annotations = tallies.keyed, tallies.lists.annotations
    samples, habits = labeler_figures(
        tallies.sums.labelers, keyed.pair_keys, keyed.pairs, keyed.differences, annotations
    )
    scores, suspects = [], []
    for at, (sample, habit) in enumerate(zip(samples.tolist(), habits.tolist(), strict=True)):
        own, other, iou, images, drawn, size, angle, x, y, pairs, bits, odd_angles = habit
        whole, bias = part_score(*sample), None
        if pairs and at != scope.gold:
            tendencies = [word for bit, word in enumerate(_TENDENCIES) if bits >> bit & 1] if bits else []
            bias = Bias(size, None if math.isnan(angle) else angle, x, y, pairs, tendencies)
        if odd_angles and at != scope.gold:
            suspects.append(at)
        matches, part = whole.matches, whole if whole.boxes and at != scope.gold else None
        scores.append(
            LabelerScore(
                table.labeler_names[at], whole.f1, whole.f1_interval, None, matches / own if own else None,
                matches / other if other else None, iou / matches if matches else None, matches, whole.boxes, images,
                drawn, bias, None, None if scope.between_peers else part, None if scope.against_gold else part, None,
                {}, [],
            )
        )  # fmt: skip
    if scope.against_gold and scope.between_peers:
        parts = part_scores(2 * annotations["labeler"] + annotations["has_gold"], 2 * len(scores), annotations)
        for at, (score, peers, gold) in enumerate(zip(scores, parts[::2], parts[1::2], strict=True)):
            score.between_peers = peers if peers.boxes else None
            score.against_gold = gold if gold.boxes and at != scope.gold else None
    _add_blame(scores, table, tallies)
    return scores, suspects
