"""95% intervals of F1, with the image as the sampling unit."""

import math

import numpy as np

from rotiou.inputs.arrays import Ints
from rotiou.review.records import EXACT, Records, exact, record, rounded
from rotiou.review.report import PartScore
from rotiou.runtime.compiling import helper, kernel, scalar

# `images` are those with boxes to compare. Below two there is no interval.
SAMPLE = record(matches=np.int64, boxes=np.int64, images=np.int64, low=float, high=float)
_SPREAD = record(matching=np.int64, boxes_squared=float, moved=EXACT, moved_squared=EXACT)
# Student's t at 97.5%, for up to ten degrees of freedom. From there on, Fisher's series is within 1e-5.
_T = np.array([12.706205, 4.302653, 3.182446, 2.776445, 2.570582, 2.446912, 2.364624, 2.306004, 2.262157, 2.228139])
# How much further down an interval reaches as its images grow uneven. Most samples lack their share of the largest
# images, and if those are also the hardest, 7% of plain intervals miss.
_UNEVEN = 0.12
_Z = 1.959963984540054
_T_SERIES = (
    (_Z**3 + _Z) / 4,
    (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96,
    (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3 - 15 * _Z) / 384,
    (79 * _Z**9 + 776 * _Z**7 + 1482 * _Z**5 - 1920 * _Z**3 - 945 * _Z) / 92160,
)


@scalar
def t_quantile(samples: int) -> float:
    """The half width of a 95% interval of a mean, in standard errors."""
    freedom = max(samples - 1, 1)
    if freedom <= len(_T):
        return float(_T[freedom - 1])
    step = 1.0 / freedom
    return _Z + step * (_T_SERIES[0] + step * (_T_SERIES[1] + step * (_T_SERIES[2] + step * _T_SERIES[3])))


@scalar
def wilson_bound(share: float, trials: float, quantile: float) -> float:
    """The upper one, or the lower for a negative quantile."""
    pull = quantile**2 / trials
    return (share + pull / 2 + math.copysign(math.sqrt(pull * share * (1 - share) + pull**2 / 4), quantile)) / (
        1 + pull
    )


@helper
def _unseen_loss(images: int) -> float:
    """What F1 may hide: a share of images that a sample of this size misses one time in 40, each half wrong."""
    return 0.5 * (1.0 - 0.025 ** (1.0 / max(images, 1)))  # type: ignore[no-any-return]


@helper
def _set_interval(sample: Records, spread: Records) -> None:
    """The jackknife variance over images gives an effective sample size, and that goes into Wilson's interval."""
    f1, moved = 2 * sample.matches / sample.boxes, rounded(spread.moved)
    variance = moved / float(sample.boxes) ** 2 * (sample.images - 1) / sample.images
    # A few images that hold most boxes, or most of the variance, are a small sample however many others there are.
    samples = float(sample.boxes) ** 2 / spread.boxes_squared
    widening = 1.0 + _UNEVEN * (1.0 - samples / sample.images)
    if moved > 0.0:
        samples = min(samples, 1 + 3 * moved**2 / max(rounded(spread.moved_squared), 1e-300))
    # Where every image has the same F1 nothing shows a spread, so each box counts as one trial; at 0, each image.
    size = f1 * (1 - f1) / variance if moved > 0.0 else float(sample.boxes if f1 > 0 else sample.images)
    size, quantile = min(max(size, 1.0), sample.boxes), t_quantile(int(samples + 1e-9))
    # No sample claims more than a flawless one of as many images would.
    flawless = 1.0 - _unseen_loss(spread.matching)
    sample.low = flawless if f1 == 1.0 else max(min(wilson_bound(f1, size, -widening * quantile), f1, flawless), 0.0)
    sample.high = min(max(wilson_bound(f1, size, quantile), f1), 1.0)


@kernel
def f1_samples(group: Ints, count: int, matches: Ints, boxes: Ints) -> Records:
    """Each group's pooled counts and interval, from one entry for each of its images."""
    samples, spreads = np.zeros(count, SAMPLE), np.zeros(count, _SPREAD)
    for at in range(len(group)):
        sample, spread = samples[group[at]], spreads[group[at]]
        sample.matches, sample.boxes = sample.matches + matches[at], sample.boxes + boxes[at]
        sample.images, spread.matching = sample.images + (boxes[at] > 0), spread.matching + (matches[at] > 0)
        spread.boxes_squared += float(boxes[at]) ** 2
    for at in range(len(group)):
        sample, spread = samples[group[at]], spreads[group[at]]
        # How far F1 moves when this image is left out, times all the boxes.
        move = 2.0 * (matches[at] * sample.boxes - sample.matches * boxes[at]) / max(sample.boxes - boxes[at], 1)
        spread.moved, spread.moved_squared = spread.moved + exact(move**2), spread.moved_squared + exact(move**4)
    for at in range(count):
        if samples[at].images > 1:
            _set_interval(samples[at], spreads[at])
    return samples


def part_score(matches: int, boxes: int, images: int, low: float, high: float) -> PartScore:
    """From the fields of a sample."""
    return PartScore(
        2 * matches / boxes if boxes else None, (low, high) if images > 1 else None, matches, boxes, images
    )


def part_scores(group: Ints, count: int, rows: Records) -> list[PartScore]:
    """`rows` have `matches` and `boxes`."""
    matches, boxes = np.array(rows["matches"], np.int64), np.array(rows["boxes"], np.int64)
    return [part_score(*sample) for sample in f1_samples(np.array(group, np.int64), count, matches, boxes).tolist()]
