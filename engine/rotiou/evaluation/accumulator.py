"""From detections in order of score to average precision and its curve."""

import numpy as np

from rotiou.evaluation.detections import HIT, VOID
from rotiou.evaluation.matcher import EVERY_THRESHOLD, LANE_BITS
from rotiou.geometry.scalars import greater
from rotiou.inputs.arrays import Floats, Ints
from rotiou.review.records import Records, record
from rotiou.runtime.compiling import helper, kernel, stage

CURVE_RECALLS = np.arange(101) / 100
# A detection at `place`, which counts `weight` times, and the false ones that come before it and are no steps.
_STEP = record(hit=np.uint16, void=np.uint16, weight=np.int32, false=np.int64, place=np.int64)
# After a hit at `place`: the hits so far, and the best precision from there on.
_POINT = record(found=np.int64, precision=float, place=np.int64)


@helper
def _find_steps(marks: Ints, weights: Ints, size: int, steps: Records) -> int:
    """Most detections are false at every threshold, or void at every one. The others are steps. Returns how many."""
    count = false = 0
    for at in range(len(marks)):
        hit = marks[at, HIT] >> size * LANE_BITS & EVERY_THRESHOLD
        void = marks[at, VOID] >> size * LANE_BITS & EVERY_THRESHOLD
        step, weight = steps[count], weights[at] if len(weights) else 1
        step.hit, step.void, step.weight, step.false, step.place = hit, void, weight, false, at
        count += (hit | void != 0) & (void != EVERY_THRESHOLD) & (weight > 0)
        false += weight * (hit | void == 0)
    return count


@helper
def _envelope(steps: Records, level: int, points: Records) -> int:
    """Fills a point for each hit at one threshold, and returns how many."""
    count = hits = counted = 0
    for step in steps:
        is_hit, point = step.hit >> level & 1, points[count]
        hits, counted = hits + step.weight * is_hit, counted + step.weight * (step.void >> level & 1 ^ 1)
        point.found, point.precision, point.place = hits, counted + step.false, step.place
        count += is_hit
    best = 0.0
    for at in range(count - 1, -1, -1):
        point = points[at]
        point.precision = best = greater(best, point.found / point.precision)
    return count


@helper
def _first_to_reach(recall: float, truths: int, points: Records, start: int) -> int:
    # No point before this can reach it, unless detections count several times.
    guess = min(int(recall * truths) - 2, len(points) - 1)
    at = guess if guess > start and points[guess].found / truths < recall else start
    while at < len(points) and points[at].found / truths < recall:
        at += 1
    return at


@stage
def _room(starts: Ints) -> tuple[Records, Records]:
    most = 1
    for at in range(len(starts) - 1):
        most = max(most, starts[at + 1] - starts[at])
    return np.empty(most, _STEP), np.empty(most, _POINT)


@kernel
def average_precisions(
    marks: Ints, weights: Ints, starts: Ints, truths: Ints, size: int, levels: int, recalls: Floats
) -> tuple[Floats, Floats, Ints]:
    """For one range of sizes: AP by class and threshold, NaN for a class without truths. Then by class, at the first
    threshold, the precision at each of CURVE_RECALLS and the detection that reaches it, or -1.

    Detections lie class by class, from `starts`. Each counts once, or `weights` times.
    """
    values, heights = np.zeros((len(truths), levels)), np.empty((len(truths), len(CURVE_RECALLS)))
    (steps, room), places = _room(starts), np.full(heights.shape, -1)
    for label, count in enumerate(truths):
        first, last = starts[label], starts[label + 1] if count else starts[label]
        step_count = _find_steps(marks[first:last], weights[first:last], size, steps)
        for level in range(levels):
            points, total, at = room[: _envelope(steps[:step_count], level, room)], 0.0, 0
            for recall in recalls:
                at = _first_to_reach(recall, count, points, at)
                total += points[at].precision / len(recalls) if at < len(points) else 0.0
            for at in range(0 if len(recalls) else len(points)):
                total += points[at].precision * (points[at].found - (points[at - 1].found if at else 0)) / count
            values[label, level], at = total if count else np.nan, 0
            for column in range(0 if level else len(CURVE_RECALLS)):
                at = _first_to_reach(CURVE_RECALLS[column], count, points, at)
                if at < len(points):
                    heights[label, column], places[label, column] = points[at].precision, first + points[at].place
    return values, heights, places
