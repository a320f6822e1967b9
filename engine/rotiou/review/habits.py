"""Each labeler's figures over all their partners, and how their shapes differ in size, angle and position."""

import math

import numpy as np

from rotiou.inputs.arrays import Floats, Ints
from rotiou.review.intervals import f1_samples, t_quantile
from rotiou.review.records import Records, record, rounded
from rotiou.review.tallies import DIFFERENCES, LOG_SIZE, PAIRED, SQUARES, TURN, TURNED, X, Y
from rotiou.runtime.compiling import helper, kernel, stage

# `tendencies` has a bit for each `Tendency`. `odd_angles` says that the check of their angles is worth its time.
HABITS = record(
    own=np.int64, other=np.int64, iou=float, images=np.int64, drawn=np.int64, size=float, angle=float, x=float,
    y=float, pairs=np.int64, tendencies=np.int64, odd_angles=bool,
)  # fmt: skip
# The least that is worth a word: 3% in size, 2 degrees, and 3% of the box's size across and down.
_NOTABLE = (math.log(1.03), 2.0, 0.03, 0.03)
_FEWEST_PAIRS = 5


@helper
def _mean(sums: Floats, column: int, judged: int) -> float:
    """Of a column of differences that belongs to one of the four that are judged."""
    return sums[column] / max(sums[TURNED if LOG_SIZE + judged == TURN else PAIRED], 1.0)  # type: ignore[no-any-return]


@stage
def _pooled(keys: Ints, differences: np.ndarray, count: int) -> Floats:
    totals, sums = np.zeros((count, DIFFERENCES), np.complex128), np.empty((count, DIFFERENCES))
    for at, key in enumerate(keys):
        for column in range(DIFFERENCES):
            value = differences[at, column]
            totals[key // count, column] += value
            totals[key % count, column] += -value if LOG_SIZE <= column <= Y else value
    for labeler in range(count):
        for column in range(DIFFERENCES):
            sums[labeler, column] = rounded(totals[labeler, column])
    return sums


@stage
def _leanings(keys: Ints, differences: np.ndarray, sums: Floats) -> Ints:
    """By labeler and judged difference: the partners against whom they lean the way of their mean, less the others.

    One biased labeler shifts everyone's mean. Only theirs is shifted against most partners.
    """
    balance = np.zeros((len(sums), len(_NOTABLE)), np.int64)
    for at, key in enumerate(keys):
        for judged, notable in enumerate(_NOTABLE):
            met = rounded(differences[at, TURNED if LOG_SIZE + judged == TURN else PAIRED])
            for labeler, sign in (key // len(sums), 1.0), (key % len(sums), -1.0):
                along = sign * rounded(differences[at, LOG_SIZE + judged]) * np.sign(sums[labeler, LOG_SIZE + judged])
                balance[labeler, judged] += (1 if along > notable / 2 * met else -1) if met else 0
    return balance


@helper
def _has_odd_angles(tally: Records, sums: Floats) -> bool:
    """With a wrong sign or unit, turned shapes either find no partner, or differ from it by as much as they turn."""
    tilt, paired_tilt = rounded(tally.tilt), rounded(tally.paired_tilt)
    is_sound = 2 * paired_tilt >= tilt and 4 * _mean(sums, SQUARES + 1, 1) * tally.paired < paired_tilt
    return tilt > 0.0 and not (is_sound and sums[TURNED] > 0)


@kernel
def labeler_figures(
    tallies: Records, keys: Ints, pairs: Records, differences: np.ndarray, annotations: Records
) -> tuple[Records, Records]:
    """By labeler: their sample, and their habits."""
    count = len(tallies)
    habits, sums = np.zeros(count, HABITS), _pooled(keys, differences, count)
    for at, key in enumerate(keys):
        pair, lower, higher = pairs[at], habits[key // count], habits[key % count]
        lower.own, lower.other = lower.own + pair.lower_boxes, lower.other + pair.higher_boxes
        higher.own, higher.other = higher.own + pair.higher_boxes, higher.other + pair.lower_boxes
    ious = np.zeros(count, np.complex128)
    for at, key in enumerate(keys):
        ious[key // count] += pairs[at].iou
        ious[key % count] += pairs[at].iou
    balance = _leanings(keys, differences, sums)
    for labeler, own in enumerate(habits):
        tally, row = tallies[labeler], sums[labeler]
        own.iou, own.images, own.drawn, own.pairs = rounded(ious[labeler]), tally.images, tally.drawn, row[PAIRED]
        own.size, own.angle = math.exp(_mean(row, LOG_SIZE, 0)), _mean(row, TURN, 1) if row[TURNED] else math.nan
        own.x, own.y, own.odd_angles = _mean(row, X, 0), _mean(row, Y, 0), _has_odd_angles(tally, row)
        for judged, notable in enumerate(_NOTABLE):
            mean = _mean(row, LOG_SIZE + judged, judged)
            # A shape that is paired with many labelers is still one observation.
            shapes = min(tally.paired, int(row[TURNED if LOG_SIZE + judged == TURN else PAIRED]))
            error = math.sqrt(max(_mean(row, SQUARES + judged, judged) - mean**2, 0.0) / max(shapes - 1, 1))
            is_steady = abs(mean) > max(notable, t_quantile(shapes) * error) and shapes >= _FEWEST_PAIRS
            if is_steady and balance[labeler, judged] > 0:
                own.tendencies |= 1 << 2 * judged + (mean < 0)
    group, matches, boxes = np.empty((3, len(annotations)), np.int64)
    for at, annotation in enumerate(annotations):
        group[at], matches[at], boxes[at] = annotation.labeler, annotation.matches, annotation.boxes
    return f1_samples(group, count, matches, boxes), habits
