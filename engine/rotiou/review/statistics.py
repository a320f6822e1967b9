"""Intervals and Krippendorff's alpha."""

import numpy as np

from rotiou.inputs.arrays import Floats, Ints
from rotiou.review.columns import totals
from rotiou.review.objects import Objects, plurality
from rotiou.review.report import Interval, Verdict


def t_quantile(samples: Ints) -> Floats:
    """The half width of a 95% interval of a mean, in standard errors."""
    from scipy.special import stdtrit

    degrees, inverse = np.unique(np.maximum(samples - 1, 1), return_inverse=True)
    return np.asarray(stdtrit(degrees, 0.975), np.float64)[inverse]


def f1_intervals(group: Ints, count: int, matches: Ints, boxes: Ints) -> list[Interval | None]:
    """A 95% interval of each group's pooled F1, from one entry for each of its images.

    The jackknife variance over images gives an effective sample size, and that goes into Wilson's interval,
    which stays inside 0 to 1 and does not collapse when every image agrees.
    """
    images, all_boxes = totals(group, count, boxes > 0), np.maximum(totals(group, count, boxes), 1)
    f1 = 2 * totals(group, count, matches) / all_boxes
    # The square of how far F1 moves when one image is left out.
    moves = ((2 * matches - f1[group] * boxes) / np.maximum(all_boxes[group] - boxes, 1)) ** 2
    moved = totals(group, count, moves)
    variance = moved * (images - 1) / np.maximum(images, 1)
    # A few images that hold most boxes, or most of the variance, are a small sample however many others there are.
    by_boxes = all_boxes.astype(float) ** 2 / np.maximum(totals(group, count, boxes.astype(float) ** 2), 1)
    by_variance = 1 + 3 * moved**2 / np.maximum(totals(group, count, moves**2), 1e-300)
    samples = np.minimum(by_boxes, np.where(moved > 1e-24, by_variance, np.inf)).astype(np.int64)
    # At 0 or 1 the data show no spread at all, so each image counts as one trial.
    size = np.where((f1 > 0) & (f1 < 1), f1 * (1 - f1) / np.maximum(variance, 1e-300), images)
    pull = t_quantile(samples) ** 2 / np.clip(size, 1, all_boxes)
    middle, half = (f1 + pull / 2) / (1 + pull), np.sqrt(pull * f1 * (1 - f1) + pull**2 / 4) / (1 + pull)
    lows, highs = np.clip(middle - half, 0, f1).tolist(), np.clip(middle + half, f1, 1).tolist()
    return [(low, high) if seen > 1 else None for low, high, seen in zip(lows, highs, images.tolist(), strict=True)]


def verdict(interval: Interval | None, target: float) -> Verdict:
    if interval is None or interval[0] < target <= interval[1]:
        return "undecided"
    return "pass" if interval[0] >= target else "fail"


def nominal_alpha(objects: Objects, label: Ints, label_count: int) -> float | None:
    """1 - observed / expected disagreement, over objects with two or more boxes. None if only one class occurs."""
    sizes = objects.sizes
    shared = sizes > 1
    by_label = totals(label, label_count, shared[objects.of_box]).astype(float)
    total = by_label.sum()
    expected = total**2 - (by_label**2).sum()
    agreeing = (plurality(objects, label, label_count)[3][shared] / (sizes[shared] - 1)).sum()
    return float(1 - (total - 1) * (total - agreeing) / expected) if expected else None
