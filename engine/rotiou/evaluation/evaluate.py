"""Scores detectors against the truth."""

from collections.abc import Iterator, Mapping
from typing import Unpack

import numpy as np

from rotiou.errors import InputError
from rotiou.evaluation.detections import detections_of
from rotiou.evaluation.differences import differences
from rotiou.evaluation.figures import model_result
from rotiou.evaluation.outcomes import check_detections, match_table
from rotiou.evaluation.protocols import PROTOCOLS, Protocol
from rotiou.evaluation.results import Evaluation, ModelResult
from rotiou.evaluation.suspects import rank_suspects
from rotiou.inputs.arrays import Name, as_count, name_order
from rotiou.inputs.conventions import ConventionFields
from rotiou.inputs.tables import Annotations, as_table
from rotiou.review.explanations import some
from rotiou.review.rules import as_scored, unused_labels
from rotiou.runtime.budget import current_budget
from rotiou.table import Table

# What a model's class, with its curve, and a suspect take of the budget's values.
_CLASS_VALUES, _SUSPECT_VALUES = 330, 10


def _warnings(table: Table, gold: int, results: list[ModelResult]) -> Iterator[str]:
    flagged = np.repeat(table.labeler != gold, np.diff(table.first_shape)) & table.ignore
    if flagged.any():
        yield f"Detections that are flagged ignore count nowhere ({np.count_nonzero(flagged):,})."
    if not results[0].truths:
        yield "map and recall are undefined, because the truth has no box that is not flagged ignore."
        return
    if strange := list(dict.fromkeys(one.label for model in results for one in model.labels if not one.truths)):
        yield f"ap is undefined for classes that the truth lacks, and map leaves them out: {some(strange)}."
    if lost := [model.labeler for model in results if model.detections and not model.matches]:
        yield f"No detection of {some(lost)} matches a truth. Check their format, classes and scale."


def evaluate(
    images: Annotations,
    *,
    gold: Name,
    protocol: Protocol,
    max_detections: int | None = None,
    min_score: float | None = None,
    label_map: Mapping[Name, Name] | None = None,
    intervals: bool = False,
    max_suspects: int = 100,
    **convention: Unpack[ConventionFields],
) -> Evaluation:
    """AP, its curves, the errors and the probable label errors of every labeler but `gold`, as a model.

    `images` is anything that `as_table` takes. `max_detections` is for each image and class. With `intervals`, each
    difference between two models gets one. docs/evaluation.md defines the protocols.
    """
    if not isinstance(protocol, str) or protocol not in PROTOCOLS:
        raise InputError(("protocol",), f"Expected one of {', '.join(PROTOCOLS)}")
    if not isinstance(intervals, bool | np.bool_):
        raise InputError(("intervals",), "Expected true or false")
    settings, given, most = (
        PROTOCOLS[protocol],
        as_table(images, **convention),
        as_count(max_suspects, "max_suspects", 0),
    )
    limit = None if max_detections is None else as_count(max_detections, "max_detections", 1)
    if (truth := given.labeler_code(gold, "gold")) < 0:
        raise InputError(("gold",), "Name the labeler who is the truth", "missing")
    if not (models := [code for code in range(len(given.labeler_names)) if code != truth]):
        raise InputError(("images",), "Only the truth is here; list each model for at least one image", "missing")
    check_detections(given, truth, needs_scores=settings.recalls is not None)
    table = as_scored(given, min_score, label_map, gold)
    count, most = len(table.label), min(most, len(table.label))
    for_a_model = len(table.label_names) * _CLASS_VALUES + most * _SUSPECT_VALUES
    current_budget().spend(len(models) * (count + 20_000), len(models) * for_a_model, "send fewer models or classes")

    matched, results = match_table(table, truth, settings, limit), []
    for model in models:
        found = detections_of(matched, model)
        results.append(model_result(matched, table.labeler_names[model], found, settings))
        results[-1].suspects = rank_suspects(matched, found, results[-1].best_score, most)
    listed = np.searchsorted(table.first_annotation, np.flatnonzero(table.labeler == truth), "right") - 1
    evaluation = Evaluation(protocol, table.labeler_names[truth], len(listed), results, None, [])
    if intervals:
        by_id = np.array(sorted(listed.tolist(), key=lambda image: name_order(table.image_ids[image])))
        evaluation.differences = differences(matched, models, results, by_id, settings)
    evaluation.warnings += [*_warnings(table, truth, results), *unused_labels(given, label_map, table, None)]
    return evaluation
