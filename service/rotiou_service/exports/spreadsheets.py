"""Reports as CSV files, for a spreadsheet."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from operator import attrgetter
from typing import Any, get_args

import numpy as np

from rotiou import (
    Agreement,
    Conflict,
    ConflictType,
    Evaluation,
    InputError,
    Ints,
    LabelerScore,
    LazyConflicts,
    Name,
    Table,
)
from rotiou_service.exports.csv_files import csv_bytes, csv_pieces
from rotiou_service.exports.project import Project

_TYPES = get_args(ConflictType)
_HEADERS = {
    "labelers.csv": (
        *("labeler", "f1", "f1_low", "f1_high", "verdict", "precision", "recall", "mean_iou", "images", "drawn"),
        *("f1_against_gold", "images_against_gold", "f1_between_peers", "images_between_peers"),
        *(*_TYPES, "confusions", "tendencies"),
    ),
    "classes.csv": ("class", "f1", "mean_iou", "matches", "boxes"),
    "images.csv": ("image", "task", "f1", "mean_iou", "matches", "boxes", "labelers", "conflicts", "link"),
    "conflicts.csv": (
        *("image", "task", "type", "labeler", "class", "box_id", "x", "y", "iou"),
        *("other_labelers", "other_classes", "other_box_ids", "attribute", "values", "link"),
    ),
}
_image_figures = attrgetter("f1", "mean_iou", "matches", "boxes", "labelers", "conflicts")
_COUNTS = "precision", "recall", "f1", "matches", "truths", "detections", "best_f1", "best_score"
_ERRORS = "duplicate", "wrong_class", "badly_placed", "background", "missed"
_MAPS = "map", "map50", "map75", "map_small", "map_medium", "map_large"
_SUSPECT = "type", "confidence", "truth_id", "truth_label", "detection_id", "detection_label", "score"
_EVALUATION_HEADERS = {
    "models.csv": ("model", *_MAPS, *_COUNTS, *_ERRORS),
    "classes.csv": ("model", "class", "ap", *_COUNTS, *_ERRORS),
    "curves.csv": ("model", "class", "recall", "precision", "score"),
    "suspects.csv": ("model", "image", "task", *_SUSPECT, "link"),
    "differences.csv": ("model", "other_model", "difference", "low", "high"),
}


def is_spreadsheet(start: bytes, end: bytes) -> bool:
    """Whether a file that starts so is one of these."""
    return start.startswith(
        tuple(csv_bytes(header, ()) for header in (*_HEADERS.values(), *_EVALUATION_HEADERS.values()))
    )


def _joined(values: Any) -> str:
    return " | ".join("-" if value is None else str(value) for value in values)


def _labeler(one: LabelerScore) -> list[Any]:
    row = [one.labeler, one.f1, *(one.f1_interval or (None, None)), one.verdict, one.precision, one.recall]
    row += [one.mean_iou, one.images, one.drawn]
    for part in one.against_gold, one.between_peers:
        row += [part.f1, part.images] if part else [None, None]
    confusions = _joined(f"{mixup.label} as {mixup.drawn_as}: {mixup.count}" for mixup in one.confusions)
    return [
        *row,
        *(one.conflicts.get(type, 0) for type in _TYPES),
        confusions,
        _joined(one.bias.tendencies if one.bias else ()),
    ]


def _first_shapes(table: Table, conflicts: list[Conflict]) -> Ints:
    """The place in the table of each conflict's first box."""
    spans, ids = list(pairwise(table.first_shape.tolist())), table.shape_ids()
    annotations = dict(zip(table.image_ids, pairwise(table.first_annotation.tolist()), strict=True))
    shapes, image, known = [], None, dict[tuple[Name, Name], int]()
    for conflict in conflicts:
        if conflict.image != image:
            image, known = conflict.image, {}
            for annotation in range(*annotations[image]):
                labeler = table.labeler_names[table.labeler[annotation]]
                known |= {(labeler, ids[shape]): shape for shape in range(*spans[annotation])}
        shapes.append(
            next(
                known[name, id] for name, id in zip(conflict.labelers, conflict.box_ids, strict=True) if id is not None
            )
        )
    return np.array(shapes, np.int64)


def _centres(conflicts: Any, table: Table) -> Iterable[list[float]]:
    """Of the bounds of each conflict's first box."""
    if isinstance(conflicts, LazyConflicts):
        return conflicts.centres()
    return table.centres(_first_shapes(table, conflicts)).tolist() if conflicts else []


def _task(project: Project | None, image: Name, labeler: Name | None = None) -> str | None:
    """The labeler's own task, or else all those of the image."""
    works = project.works_on(image, labeler) if project else []
    return _joined(dict.fromkeys(work.task for work in works if work.task)) or None


def _link(project: Project | None, image: Name, labeler: Name | None = None) -> str | None:
    """One alone, so that a spreadsheet can follow it."""
    return next(iter(project.task_links(image, labeler)), None) if project else None


def _conflicts(conflicts: list[Conflict], table: Table, project: Project | None) -> Iterator[list[Any]]:
    for one, (x, y) in zip(conflicts, _centres(conflicts, table), strict=True):
        others = int(one.labeler is not None)
        own = [one.labeler, one.labels[0], one.box_ids[0]] if others else [None] * 3
        rest = (_joined(column[others:]) for column in (one.labelers, one.labels, one.box_ids))
        row = [one.image, _task(project, one.image, one.labeler), one.type, *own, x, y, one.iou, *rest]
        yield [*row, one.attribute, _joined(one.values or ()), _link(project, one.image, one.labeler)]


def spreadsheet_pieces(report: Agreement, source: Project | Table) -> dict[str, Iterator[bytes]]:
    """By file name, each made as it is written. Only a project knows the ids of tasks."""
    if report.labelers is None or report.labels is None or report.images is None or report.conflicts is None:
        raise InputError(("include",), "Spreadsheets need the sections labelers, labels, images and conflicts")
    project, table = (source, source.table) if isinstance(source, Project) else (None, source)
    rows = (
        map(_labeler, report.labelers),
        ([one.label, one.f1, one.mean_iou, one.matches, one.boxes] for one in report.labels),
        ([one.id, _task(project, one.id), *_image_figures(one), _link(project, one.id)] for one in report.images),
        _conflicts(report.conflicts, table, project),
    )
    return {name: csv_pieces(header, own) for (name, header), own in zip(_HEADERS.items(), rows, strict=True)}


def spreadsheets(report: Agreement, source: Project | Table) -> dict[str, bytes]:
    """By file name."""
    return {name: b"".join(pieces) for name, pieces in spreadsheet_pieces(report, source).items()}


def evaluation_spreadsheets(evaluation: Evaluation, project: Project | None = None) -> dict[str, bytes]:
    """By file name."""
    counts, maps = attrgetter(*_COUNTS, *(f"errors.{name}" for name in _ERRORS)), attrgetter(*_MAPS)
    classes = [(model.labeler, one) for model in evaluation.models for one in model.labels]
    rows = (
        ([model.labeler, *maps(model), *counts(model)] for model in evaluation.models),
        ([model, one.label, one.ap, *counts(one)] for model, one in classes),
        (
            [model, one.label, *point]
            for model, one in classes
            if one.curve
            for point in zip(one.curve.recall, one.curve.precision, one.curve.score, strict=True)
        ),
        (
            [
                model.labeler,
                one.image,
                _task(project, one.image, evaluation.gold),
                *attrgetter(*_SUSPECT)(one),
                _link(project, one.image, evaluation.gold),
            ]
            for model in evaluation.models
            for one in model.suspects
        ),
        ([*one.models, one.difference, *(one.interval or (None, None))] for one in evaluation.differences or ()),
    )
    return {name: csv_bytes(header, own) for (name, header), own in zip(_EVALUATION_HEADERS.items(), rows, strict=True)}
