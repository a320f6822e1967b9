"""Scores a project's detectors against its truth."""

from dataclasses import replace
from typing import Any

import numpy as np

from rotiou import Evaluation, InputError, Table, evaluate
from rotiou_service.exports.project import Project
from rotiou_service.exports.scoring import match_rules, misread_warning
from rotiou_service.exports.values import some
from rotiou_service.options import EvaluationOptions, option

_AREAS = "map_small", "map_medium", "map_large"


def _people(project: Project) -> list[str]:
    """Those of the first export, unless it has only predictions."""
    return [name for name in project.first_labelers if name not in project.first_models] or project.first_labelers


def _truth(project: Project, given: str | None) -> str:
    if given is not None:
        return project.labeler(given, "gold")
    people = _people(project)
    if project.gold in people:
        return project.gold
    if len(people) != 1:
        message = (
            f"The first export is the truth, but its labelers are {some(people, 10) or 'none'}. Name "
            f"one, or set {option('labeler_names')} to path if they shared the work"
        )
        raise InputError(("gold",), message, "ambiguous")
    return people[0]


def _bystanders(project: Project, truth: str) -> set[str]:
    """Where the first export holds both the truth and predictions, its other people are no detectors."""
    people = set(project.first_labelers) - set(project.first_models)
    return people - {truth} if project.first_models and truth in people else set()


def _without_shapes_of(table: Table, labelers: set[str]) -> Table:
    is_kept = np.array([name not in labelers for name in table.labeler_names])
    return table.only(is_kept[table.labeler_of_shapes()])


def evaluate_project(project: Project, options: EvaluationOptions) -> Evaluation:
    """Read the project with `as_detections`. The truth is its first export, unless `gold` names another labeler."""
    truth, renaming = _truth(project, options.gold), match_rules(project, label_map=options.label_map)["label_map"]
    if project.table.labeler_names == [truth]:
        raise InputError(("files",), "Give the truth, and then the detections of at least one model", "missing")
    keywords: dict[str, Any] = vars(options) | {"gold": truth, "label_map": renaming}
    bystanders = _bystanders(project, truth)
    table = _without_shapes_of(project.table, bystanders) if bystanders else project.table
    try:
        evaluation = evaluate(table, **keywords)
    except InputError as error:
        located = project.located(error)
        if error.type == "unknown_image":
            remedy = f". If the truth leaves out its empty images, set {option('missing_files')} to {truth}=empty"
            located = InputError(located.loc, located.msg + remedy, error.type)
        raise located from None
    warnings = list(project.warnings())
    if bystanders:
        evaluation.models = [one for one in evaluation.models if one.labeler not in bystanders]
        if evaluation.differences is not None:
            evaluation.differences = [one for one in evaluation.differences if bystanders.isdisjoint(one.models)]
        warnings.append(f"The annotations of {some(bystanders, 10)} were left out: they are neither truth nor model.")
    if suspect := [one.labeler for one in evaluation.models if one.truths >= 10 <= one.detections and not one.matches]:
        warnings.append(misread_warning(suspect))
    if options.protocol == "coco" and (project.unscaled or project.dialect.is_on_map):
        evaluation.models = [replace(one, map_small=None, map_medium=None, map_large=None) for one in evaluation.models]
        warnings.append(f"{', '.join(_AREAS)} are undefined: they need pixels. Set {option('image_size')}.")
    evaluation.warnings[:0] = warnings
    return evaluation
