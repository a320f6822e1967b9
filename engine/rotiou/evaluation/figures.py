"""One model's figures, over all classes and for each."""

import math
from typing import Any

import numpy as np

from rotiou.evaluation.accumulator import CURVE_RECALLS, average_precisions
from rotiou.evaluation.detections import MATCHED, Detections, pointed_to
from rotiou.evaluation.matcher import BADLY_PLACED, WRONG_CLASS
from rotiou.evaluation.outcomes import Matched
from rotiou.evaluation.protocols import Settings
from rotiou.evaluation.results import ClassResult, Curve, Errors, ModelResult
from rotiou.inputs.arrays import NO_INTS, Floats, Ints, Name

_AT_75 = 5


def mean_or_none(values: Floats) -> float | None:
    """Over the classes that have truths."""
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else None


def _counts(found: Detections, row: int, types: Ints, missed: int) -> list[Any]:
    """The fields of `Counts`, for one of the tallies."""
    truths, detections, matches, _, *cut = found.tallies[row].item()
    shares = (matches, detections), (matches, truths), (2 * matches, truths + detections)
    errors = Errors(*types[MATCHED - 1 :: -1].tolist(), missed)  # type: ignore[call-arg]
    cut = cut if found.has_scores and matches else [None, None]
    return [*(part / whole if whole else None for part, whole in shares), matches, truths, detections, *cut, errors]


def _precisions(matched: Matched, found: Detections, settings: Settings) -> tuple[list[Floats], list[Curve | None]]:
    """For each range of sizes, AP by class and threshold; and each class's curve."""
    table, count = matched.table, len(matched.table.label_names)
    if settings.recalls is None:
        return [np.full((count, 1), np.nan)], [None] * count
    labels, sizes = table.label[matched.truths], matched.outcomes["sizes"][matched.truths]
    by_size = []
    for size in range(len(settings.sizes)):
        truths = np.bincount(labels[sizes >> size & 1 > 0], minlength=count)
        levels = len(settings.floors)
        by_size.append(average_precisions(found.marks, NO_INTS, found.starts, truths, size, levels, settings.recalls))
    scores, curves = np.empty(0) if table.scores is None else table.scores, []
    for values, heights, places in zip(*by_size[0], strict=True):
        reached = places >= 0
        points = CURVE_RECALLS[reached], heights[reached], scores[found.shapes[places[reached]]]
        curves.append(None if math.isnan(values[0]) else Curve(*(column.tolist() for column in points)))
    return [values for values, _, _ in by_size], curves


def model_result(matched: Matched, name: Name, found: Detections, settings: Settings) -> ModelResult:
    """Without suspects."""
    table, (values, curves) = matched.table, _precisions(matched, found, settings)
    unexplained = matched.truths[~pointed_to(found, MATCHED, WRONG_CLASS, BADLY_PLACED)]
    missed, labels = np.bincount(table.label[unexplained], minlength=len(table.label_names)).tolist(), []
    for label in np.flatnonzero(found.tallies["truths"][:-1] + found.tallies["detections"][:-1]).tolist():
        counts, ap = _counts(found, label, found.types[label], missed[label]), float(values[0][label].mean())
        labels.append(ClassResult(*counts, table.label_names[label], None if math.isnan(ap) else ap, curves[label]))  # type: ignore[call-arg]
    parts: list[float | None] = [None] * 5
    if len(settings.floors) > 1:
        parts = list(map(mean_or_none, [values[0][:, 0], values[0][:, _AT_75], *values[1:]]))
    counts = _counts(found, -1, found.types.sum(axis=0), len(unexplained))
    return ModelResult(*counts, name, mean_or_none(values[0]), *parts, labels, [])  # type: ignore[call-arg]
