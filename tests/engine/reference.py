"""Matching and agreement by exhaustive search, written from their definitions. Only the IoUs are the engine's."""

from collections import Counter
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
import shapely

import rotiou
from tests.engine.writing import DEG


def reaches(ious, threshold):
    return (ious > 0) & (ious >= threshold - 1e-9)


def best_matching(ious, allowed):
    """The most pairs, and among those the most total IoU."""

    @cache
    def search(row, used):
        if row == len(ious):
            return 0, 0.0, ()
        options = [search(row + 1, used)]
        for col in set(np.flatnonzero(allowed[row]).tolist()) - used:
            count, total, pairs = search(row + 1, used | {col})
            options.append((count + 1, total + ious[row, col], ((row, col), *pairs)))
        return max(options)

    return list(search(0, frozenset())[2])


class Outcome(NamedTuple):
    """What became of one counted box in one comparison."""

    image: str
    labeler: str
    partner: str
    label: int
    iou: float | None  # Of its match.
    partner_label: int | None  # Of its match, or else of a box of another class in its place.
    size: float  # The root of its area, or the mean of that and its match's.


def outlines(annotation):
    return shapely.polygons(rotiou.convert(annotation["boxes"], "quad", **DEG).reshape(-1, 4, 2))


def within_tolerance(one, other, tolerance):
    def furthest(corners, outline):
        return shapely.distance(shapely.points(corners.exterior.coords), outline.exterior).max()

    return max(furthest(one, other), furthest(other, one)) <= tolerance


def compare(image, a, b, threshold, label_thresholds=None, tolerance=0):
    ious, shapes_a, shapes_b = rotiou.matrix(a["boxes"], b["boxes"], **DEG), outlines(a), outlines(b)
    needed = ([(label_thresholds or {}).get(label, threshold) for label in side["labels"]] for side in (a, b))
    near = reaches(ious, np.minimum.outer(*needed))
    for row, col in np.ndindex(ious.shape if tolerance else (0, 0)):
        near[row, col] |= within_tolerance(shapes_a[row], shapes_b[col], tolerance)
    shared = shapely.area(shapely.intersection(shapes_a[:, None], shapes_b))
    a_inside, b_inside = shared >= shapely.area(shapes_a)[:, None] / 2, shared >= shapely.area(shapes_b) / 2
    flags_a, flags_b = np.array(a["ignore"], bool), np.array(b["ignore"], bool)
    matches = best_matching(ious, near & np.equal.outer(a["labels"], b["labels"]) & np.outer(~flags_a, ~flags_b))
    free_a, free_b = ~flags_a & ~a_inside[:, flags_b].any(axis=1), ~flags_b & ~b_inside[flags_a].any(axis=0)
    for row, col in matches:
        free_a[row] = free_b[col] = False
    confused = best_matching(ious, near & np.outer(free_a, free_b))
    for own, other, free, way in (a, b, free_a, 1), (b, a, free_b, -1):
        names = image, own["labeler"], other["labeler"]
        for pair in matches:
            label = own["labels"][pair[::way][0]]
            size = (shapes_a[pair[0]].area ** 0.5 + shapes_b[pair[1]].area ** 0.5) / 2
            yield Outcome(*names, label, ious[pair], label, size)
        partners = {pair[::way][0]: other["labels"][pair[::way][1]] for pair in confused}
        for box in np.flatnonzero(free):
            yield Outcome(*names, own["labels"][box], None, partners.get(box), outlines(own)[box].area ** 0.5)


def comparisons(project, gold):
    return [
        (image["id"], a, b)
        for image in project
        for a, b in combinations(image["annotations"], 2)
        if gold in (None, a["labeler"], b["labeler"])
    ]


def outcomes(project, threshold, gold, **rules):
    return [outcome for one in comparisons(project, gold) for outcome in compare(*one, threshold, **rules)]


def mean(values):
    values = list(values)
    return sum(values) / len(values) if values else None


def figures(some):
    """F1, mean IoU, matches and boxes."""
    ious = [one.iou for one in some if one.iou is not None]
    return mean(one.iou is not None for one in some), mean(ious), len(ious) // 2, len(some)


def confusion(everything, gold):
    """Counts by (reference label, other label), with None for a missing box."""
    cells = Counter((one.label, one.partner_label) for one in everything if gold in (None, one.labeler))
    return cells + Counter((None, one.label) for one in everything if one.partner_label is None and one.labeler != gold)
