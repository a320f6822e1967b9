"""Notices a labeler whose angles were exported with the wrong sign or unit."""

import math
from typing import NamedTuple

import numpy as np

from rotiou.cpu.backend import iou_loops
from rotiou.cpu.join import find_pairs, plan_join
from rotiou.inputs.arrays import Ints
from rotiou.inputs.preparing import prepare
from rotiou.review.annotations import Annotations
from rotiou.review.columns import totals
from rotiou.review.report import ExportMistake
from rotiou.runtime.budget import Budget

# Images and boxes tried for each labeler: enough to tell a gain of this size from chance.
_IMAGES, _SAMPLE, _FEWEST, _FAR_BETTER = 20, 64, 3, 0.1
_CHANGES: dict[ExportMistake, str] = {
    "angle_sign": "the sign of their angles reversed",
    "angle_unit": "their angles read as {unit}",
    "angle_sign_and_unit": "their angles read as {unit} and the sign reversed",
}


class Suspicion(NamedTuple):
    mistake: ExportMistake
    warning: str


def _thinned(boxes: Ints, labeler: Ints, fingerprint: Ints, most: int) -> Ints:
    """About `most` of each labeler's boxes, picked by their content."""
    own = labeler[boxes]
    return boxes[(fingerprint[boxes] & 0xFFFF) * np.bincount(own)[own] < most << 16]


def suspect_angles(work: Annotations, budget: Budget) -> dict[int, Suspicion]:
    """Scores a sample of each labeler's boxes against the others' under each other reading of the angle."""
    if work.convention.width != 5:
        return {}
    count, labeler, image = len(work.labeler_names), work.labeler[work.annotation], work.image[work.annotation]
    partners = np.diff(work.first_annotation) - 1
    reference = ~work.ignore
    if work.gold >= 0:
        reference &= labeler == work.gold
        partners = totals(work.image, len(partners), work.labeler == work.gold)
    eligible = (
        ~work.ignore
        & (work.rows[:, 4] != 0)
        & ((work.labeler != work.gold) & (partners[work.image] > 0))[work.annotation]
    )
    candidates = np.flatnonzero(eligible)
    # First a few images of each labeler, then boxes within them, so that most of the project is left alone.
    firsts = candidates[np.flatnonzero(np.diff(work.annotation[candidates], prepend=-1))]
    chosen = np.zeros(len(work.image), np.bool_)
    chosen[work.annotation[_thinned(firsts, labeler, work.fingerprint >> 16, _IMAGES)]] = True
    sample = _thinned(np.flatnonzero(eligible & chosen[work.annotation]), labeler, work.fingerprint, _SAMPLE)
    if not len(sample):
        return {}

    unit = 180 / math.pi if work.convention.degrees else math.pi / 180
    factors, tried = (1.0, -1.0, unit, -unit), np.tile(sample, 4)
    rows = work.rows[tried]
    rows[:, 4] = np.clip(rows[:, 4], -1e300, 1e300) * np.repeat(factors, len(sample))
    others = np.flatnonzero(reference & (totals(image[sample], len(partners)) > 0)[image])
    variants = prepare(work.given_rows(rows, tried), work.shape)
    join = plan_join(
        variants, work.boxes.take(others, axis=0), iou_loops(work.shape), 0.0, (image[tried], image[others])
    )
    found = find_pairs(join, budget)
    annotation = work.annotation[others[found.cols]]
    keys, where = np.unique(found.rows * len(work.image) + annotation, return_inverse=True)
    best = np.zeros(len(keys))
    np.maximum.at(best, where, found.values * (annotation != work.annotation[tried[found.rows]]))
    scores = (totals(keys // len(work.image), len(tried), best) / partners[image[tried]]).reshape(4, -1)

    sizes = totals(labeler[sample], count)
    means, squares = (
        np.array([totals(labeler[sample], count, row) for row in table]) / np.maximum(sizes, 1)
        for table in (scores, (scores - scores[0]) ** 2)
    )
    change, everyone = means.argmax(axis=0), np.arange(count)
    gain = means[change, everyone] - means[0]
    error = np.sqrt(np.maximum(squares[change, everyone] - gain**2, 0) / np.maximum(sizes - 1, 1))
    suspicions = {}
    for at in np.flatnonzero((sizes >= _FEWEST) & (gain > np.maximum(_FAR_BETTER, 2.5 * error))).tolist():
        mistake = list(_CHANGES)[change[at] - 1]
        words = _CHANGES[mistake].format(unit="radians" if work.convention.degrees else "degrees")
        suspicions[at] = Suspicion(
            mistake,
            f"Labeler {work.labeler_names[at]!r} would agree far better with {words} (IoU with the others' closest "
            f"boxes {means[change[at], at]:.2f}, not {means[0, at]:.2f}). Check their export first.",
        )
    return suspicions
