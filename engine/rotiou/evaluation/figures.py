"""One model's figures, over all classes and for each."""

import math
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from rotiou.cpu.tree import group_by
from rotiou.evaluation.accumulator import CURVE_RECALLS, average_precisions, best_cut, curve_points
from rotiou.evaluation.matcher import BADLY_PLACED, DUPLICATE, WRONG_CLASS
from rotiou.evaluation.outcomes import Detections, Matched
from rotiou.evaluation.protocols import Settings
from rotiou.evaluation.results import ClassResult, Curve, Errors, ModelResult
from rotiou.inputs.arrays import Flags, Floats, Ints, Name

_AT_75 = 5
_TYPES = DUPLICATE + 1


class ByClass(NamedTuple):
    """A model's shapes class by class, best first, and where each class starts."""

    shapes: Ints
    starts: Ints


def by_class(matched: Matched, model: int) -> ByClass:
    shapes = matched.by_labeler[model]
    order, starts = group_by(matched.table.label[shapes], len(matched.table.label_names))
    return ByClass(shapes[order], starts)


def mean_or_none(values: Floats) -> float | None:
    """Over the classes that have truths."""
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else None


def _counts(is_hit: Flags, scores: Floats | None, truths: int, errors: Ints, missed: int) -> list[Any]:
    """The fields of `Counts`. `errors` are by type."""
    matches, detections = int(np.count_nonzero(is_hit)), len(is_hit)
    shares = (matches, detections), (matches, truths), (2 * matches, truths + detections)
    cut = best_cut(is_hit, scores, truths) if scores is not None and matches else (None, None)
    by_type = Errors(*errors[::-1].tolist(), missed)  # type: ignore[call-arg]
    return [*(part / whole if whole else None for part, whole in shares), matches, truths, detections, *cut, by_type]


def _errors(matched: Matched, found: Detections) -> tuple[Ints, Ints]:
    """By class: the false detections of each type, and the truths that were missed."""
    table, error, count = matched.table, found.outcomes["error"], len(matched.table.label_names)
    false = np.bincount((found.label * _TYPES + error)[~found.is_hit], minlength=count * _TYPES).reshape(count, _TYPES)
    explained = np.zeros(len(table.label), np.bool_)
    explained[found.outcomes["truth"][found.is_hit | (error == WRONG_CLASS) | (error == BADLY_PLACED)]] = True
    return false, np.bincount(table.label[matched.truths[~explained[matched.truths]]], minlength=count)


def _precisions(matched: Matched, own: ByClass, settings: Settings) -> tuple[list[Floats], list[Curve | None]]:
    """For each range of sizes, AP by class and threshold; and each class's curve."""
    table, count = matched.table, len(matched.table.label_names)
    if settings.recalls is None:
        return [np.full((count, 1), np.nan)], [None] * count
    marks, once = matched.marks.take(own.shapes, axis=0), np.ones(len(own.shapes), np.int64)
    labels, sizes = table.label[matched.truths], matched.outcomes["sizes"][matched.truths]
    # Each detection's two marks move as one number.
    by_size = np.ascontiguousarray(marks.view(np.uint32)[:, :, 0].T)[:, :, None].view(np.uint16)
    truths = [np.bincount(labels[sizes >> size & 1 > 0], minlength=count) for size in range(len(by_size))]
    values = [
        average_precisions(rows, once, own.starts, counts, len(settings.floors), settings.recalls)
        for rows, counts in zip(by_size, truths, strict=True)
    ]
    scores, curves = np.empty(0) if table.scores is None else table.scores, []
    for (first, last), in_class in zip(pairwise(own.starts.tolist()), truths[0].tolist(), strict=True):
        heights, places = curve_points(by_size[0][first:last], once[first:last], in_class)
        points = CURVE_RECALLS[: len(heights)].tolist(), heights.tolist(), scores[own.shapes[first + places]].tolist()
        curves.append(Curve(*points) if in_class else None)
    return values, curves


def model_result(matched: Matched, model: int, name: Name, found: Detections, settings: Settings) -> ModelResult:
    """Without suspects."""
    table, count = matched.table, len(matched.table.label_names)
    truths = np.bincount(table.label[matched.truths], minlength=count).tolist()
    (false, missed), (values, curves) = (
        _errors(matched, found),
        _precisions(matched, by_class(matched, model), settings),
    )
    order, starts = group_by(found.label, count)
    labels = []
    for label, (first, last) in enumerate(pairwise(starts.tolist())):
        if truths[label] or last > first:
            own, ap = order[first:last], float(values[0][label].mean())
            scores = None if found.scores is None else found.scores[own]
            counts = _counts(found.is_hit[own], scores, truths[label], false[label], int(missed[label]))
            labels.append(ClassResult(*counts, table.label_names[label], None if math.isnan(ap) else ap, curves[label]))  # type: ignore[call-arg]
    parts: list[float | None] = [None] * 5
    if len(settings.floors) > 1:
        parts = list(map(mean_or_none, [values[0][:, 0], values[0][:, _AT_75], *values[1:]]))
    counts = _counts(found.is_hit, found.scores, sum(truths), false.sum(axis=0), int(missed.sum()))
    return ModelResult(*counts, name, mean_or_none(values[0]), *parts, labels, [])  # type: ignore[call-arg]
