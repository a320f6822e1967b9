"""How each labeler's boxes differ from their partners' in size, angle and position."""

import math
from typing import get_args

import numpy as np

from rotiou.geometry.shapes import UNIT
from rotiou.inputs.arrays import Floats, Ints
from rotiou.review.annotations import Annotations
from rotiou.review.columns import totals
from rotiou.review.pairing import Edges, Pairing
from rotiou.review.report import Bias, Tendency
from rotiou.review.statistics import t_quantile
from rotiou.review.tallies import PairsOfLabelers
from rotiou.runtime.compiling import kernel

# The least that is worth a word: 3% in size, 2 degrees, and 3% of the box's size across and down.
_NOTABLE = np.array([[math.log(1.03)], [2.0], [0.03], [0.03]])
_TENDENCIES = np.array(get_args(Tendency)).reshape(4, 2)
_FEWEST_PAIRS = 5
# Rows of a table of differences: their count; the sums of the four above; the shift in pixels.
_COUNT, _JUDGED, _PIXELS, _ROWS = 0, slice(1, 5), slice(5, 7), 7


def _size_and_angle(work: Annotations) -> tuple[Floats, Floats]:
    """The root of each box's area, and the direction of its sides in degrees, to within quarter turns."""
    unit = work.boxes[:, UNIT]
    if work.shape == "rectangle":
        half_w, half_h, cos, sin = work.boxes[:, 6:].T
        return 2 * np.sqrt(half_w) * np.sqrt(half_h), np.degrees(np.arctan2(sin, cos))
    p0, p1, p2, p3 = (work.boxes[:, 6:] * unit[:, None]).view(np.complex128).T
    # The fourth power makes the four directions of a rectangle one, and gives long sides the most say.
    turn = sum(np.square(np.square(side)) for side in (p1 - p0, p2 - p1, p3 - p2, p0 - p3))
    return np.sqrt(np.abs(((p2 - p0).conj() * (p3 - p1)).imag) / 2) / unit, np.degrees(np.angle(turn)) / 4


@kernel
def _sum_differences(
    edges: Edges, paired: Ints, boxes: Floats, size: Floats, log_size: Floats, angle: Floats, count: int
) -> Floats:
    """The table for each comparison, first side less second; below it, the sums of squares of the four."""
    sums = np.zeros((count, _ROWS + 4))
    for edge in paired:
        u, v, row = edges.u[edge], edges.v[edge], edges.comparison[edge]
        x = (boxes[u, 0] - boxes[v, 0]) + (boxes[u, 2] - boxes[v, 2])
        y = (boxes[u, 1] - boxes[v, 1]) + (boxes[u, 3] - boxes[v, 3])
        turn, scale = angle[u] - angle[v], 2 / (size[u] + size[v])
        judged = log_size[u] - log_size[v], turn - 90 * np.rint(turn / 90), x * scale, y * scale
        sums[row, 0] += 1
        sums[row, 5] += x
        sums[row, 6] += y
        for at in range(4):
            sums[row, 1 + at] += judged[at]
            sums[row, _ROWS + at] += judged[at] * judged[at]
    return sums


def labeler_biases(work: Annotations, pairing: Pairing, pairs: PairsOfLabelers) -> list[Bias | None]:
    (first, second, _), (size, angle), count = pairing.comparisons, _size_and_angle(work), len(work.labeler_names)
    size, paired = np.maximum(size, np.finfo(float).tiny), np.flatnonzero(pairing.kind > 0)
    table = _sum_differences(pairing.edges, paired, work.boxes, size, np.log(size), angle, len(first)).T
    # Each comparison once from either side.
    mirrored = table.copy()
    mirrored[1:_ROWS] *= -1
    table, labeler = np.hstack((table, mirrored)), work.labeler[np.concatenate((first, second))]
    sums = np.array([totals(labeler, count, row) for row in table])
    measured = sums[_COUNT].astype(np.int64)
    means = sums / np.maximum(measured, 1)
    judged = means[_JUDGED]
    # A box that is paired with many labelers is still one observation.
    is_paired = np.zeros(len(size), np.bool_)
    is_paired[pairing.edges.u[paired]] = is_paired[pairing.edges.v[paired]] = True
    boxes = totals(work.labeler[work.annotation], count, is_paired)
    error = np.sqrt(np.maximum(means[_ROWS:] - judged**2, 0) / np.maximum(boxes - 1, 1))
    steady = (np.abs(judged) > np.maximum(_NOTABLE, t_quantile(boxes) * error)) & (boxes >= _FEWEST_PAIRS)

    # One biased labeler shifts everyone's mean. Only theirs is shifted against most partners.
    view = 2 * np.tile(pairs.of_comparison, 2) + (labeler == np.tile(pairs.second[pairs.of_comparison], 2))
    viewer = np.column_stack((pairs.first, pairs.second)).ravel()
    met, *against = (totals(view, len(viewer), row) for row in table[: _JUDGED.stop])
    leaning = np.array(against) * np.sign(judged[:, viewer]) > _NOTABLE / 2 * met
    steady &= np.array([2 * totals(viewer, count, row) > totals(viewer, count, met > 0) for row in leaning])

    words = np.where(judged > 0, _TENDENCIES[:, :1], _TENDENCIES[:, 1:])
    figures = np.array([np.exp(judged[0]), judged[1], *means[_PIXELS]]).T.tolist()
    return [
        Bias(*figures[at], int(measured[at]), words[steady[:, at], at].tolist()) if measured[at] else None  # type: ignore[call-arg]
        for at in range(count)
    ]
