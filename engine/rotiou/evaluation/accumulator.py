"""From detections in order of score to average precision, its curve, and the best cut-off."""

import numpy as np

from rotiou.evaluation.matcher import EVERY_THRESHOLD, HIT, VOID
from rotiou.inputs.arrays import Flags, Floats, Ints
from rotiou.runtime.compiling import helper, kernel

CURVE_RECALLS = np.arange(101) / 100


@helper
def _envelope(marks: np.ndarray, weights: Ints, level: int, found: Ints, precision: Floats, places: Ints) -> int:
    """For each hit, the hits so far, the best precision from there on, and its place. Returns how many there are.

    `marks` has a row of HIT and VOID for each detection, which counts `weights` times.
    """
    count = hits = counted = 0
    for at in range(len(marks)):
        gained, to = weights[at] * (marks[at, HIT] >> level & 1), np.uint64(count)
        counted, hits = counted + weights[at] * (~marks[at, VOID] >> level & 1), hits + gained
        found[to], precision[to], places[to] = hits, counted, at
        count += gained > 0
    best = 0.0
    for at in range(count - 1, -1, -1):
        precision[at] = best = max(best, found[at] / precision[at])
    return count


@helper
def _shorten(marks: np.ndarray, weights: Ints, kept: np.ndarray, kept_weights: Ints) -> int:
    """Most detections are false at every threshold, or void at every one. Each stretch of those becomes one row."""
    count = false = 0
    for at in range(len(marks)):
        is_plain = (marks[at, HIT] == 0) & ((marks[at, VOID] == 0) | (marks[at, VOID] == EVERY_THRESHOLD))
        kept[count, HIT], kept[count, VOID], kept_weights[count] = 0, 0, false
        kept[count + 1, HIT], kept[count + 1, VOID], kept_weights[count + 1] = (
            marks[at, HIT],
            marks[at, VOID],
            weights[at],
        )
        count += 0 if is_plain else 2
        false = false + weights[at] * (marks[at, VOID] == 0) if is_plain else 0
    return count


@helper
def _first_to_reach(recall: float, truths: int, found: Ints, start: int, count: int) -> int:
    while start < count and found[start] / truths < recall:
        start += 1
    return start


@kernel
def average_precisions(
    marks: np.ndarray, weights: Ints, starts: Ints, truths: Ints, levels: int, recalls: Floats
) -> Floats:
    """By class and threshold; NaN for a class without truths. Detections lie class by class, from `starts`."""
    values, precision = np.zeros((len(truths), levels)), np.empty(len(marks) + 1)
    found, places = np.empty(len(marks) + 1, np.int64), np.empty(len(marks) + 1, np.int64)
    for label, count in enumerate(truths):
        first, last = starts[label], starts[label + 1]
        kept, kept_weights = np.empty((2 * (last - first), 2), np.uint16), np.empty(2 * (last - first), np.int64)
        rows = _shorten(marks[first:last], weights[first:last], kept, kept_weights)
        for level in range(levels):
            hits, total, at = _envelope(kept[:rows], kept_weights, level, found, precision, places), 0.0, 0
            for recall in recalls:
                at = _first_to_reach(recall, count, found, at, hits)
                total += precision[at] / len(recalls) if at < hits else 0.0
            for at in range(0 if len(recalls) else hits):
                total += precision[at] * (found[at] - (found[at - 1] if at else 0)) / count
            values[label, level] = total if count else np.nan
    return values


@kernel
def curve_points(marks: np.ndarray, weights: Ints, truths: int) -> tuple[Floats, Ints]:
    """At the first threshold, for each of CURVE_RECALLS that is reached: its precision and its detection."""
    precision, found, places = (
        np.empty(len(marks) + 1),
        np.empty(len(marks) + 1, np.int64),
        np.empty(len(marks) + 1, np.int64),
    )
    heights, detections = np.empty(len(CURVE_RECALLS)), np.empty(len(CURVE_RECALLS), np.int64)
    hits, at, count = _envelope(marks, weights, 0, found, precision, places), 0, 0
    for recall in CURVE_RECALLS:
        at = _first_to_reach(recall, truths, found, at, hits)
        if at < hits:
            heights[count], detections[count] = precision[at], places[at]
            count += 1
    return heights[:count], detections[:count]


@kernel
def best_cut(is_hit: Flags, scores: Floats, truths: int) -> tuple[float, float]:
    """The best F1 of the detections down to some score, and the highest such score. Scores fall, and all count."""
    best, cut, hits = 0.0, np.nan, 0
    for at in range(len(scores)):
        hits += is_hit[at]
        if (at + 1 == len(scores) or scores[at + 1] < scores[at]) and 2 * hits > best * (truths + at + 1) * (1 + 1e-15):
            best, cut = 2 * hits / (truths + at + 1), scores[at]
    return best, cut
