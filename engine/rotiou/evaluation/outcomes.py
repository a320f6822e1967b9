"""Checks a table of truths and detections, and matches it a run of images at a time."""

from typing import NamedTuple

import numpy as np

from rotiou.cpu.ranking import best_first
from rotiou.cpu.tree import group_by
from rotiou.errors import InputError
from rotiou.evaluation.matcher import EVERY_THRESHOLD, HIT, OUTCOME, STRAY, VOID, match_run
from rotiou.evaluation.protocols import FIRST_FREE, Settings
from rotiou.inputs.arrays import Flags, Floats, Ints
from rotiou.review.records import Records
from rotiou.review.runs import WORK_FOR_A_COST, Scope, dense_in_turn, name_keys, overlaps_of, split_into_runs
from rotiou.runtime.budget import current_budget
from rotiou.runtime.threads import in_slices
from rotiou.table import Table


class Matched(NamedTuple):
    """Columns by shape, but for the last two."""

    table: Table
    image: Ints
    outcomes: Records
    marks: np.ndarray
    truths: Ints  # Those that count.
    by_labeler: list[Ints]  # Each one's shapes, best first.


class Detections(NamedTuple):
    """One model's, at the first threshold and best first, without those that count nowhere."""

    shapes: Ints
    label: Ints
    scores: Floats | None  # None unless all have one.
    is_hit: Flags
    outcomes: Records


def check_detections(table: Table, gold: int, needs_scores: bool) -> None:
    counts, image = (
        np.diff(table.first_shape),
        np.repeat(np.arange(len(table.image_ids)), np.diff(table.first_annotation)),
    )
    has_truth = np.bincount(image[table.labeler == gold], minlength=len(table.image_ids)) > 0
    for annotation in np.flatnonzero((counts > 0) & ~has_truth[image])[:1]:
        message = (
            f"{table.labeler_names[table.labeler[annotation]]!r:.80} has detections on the image "
            f"{table.image_ids[image[annotation]]!r:.80}, which the truth lacks; list it in the truth, even if it is "
            "empty, or leave them out"
        )
        raise InputError(table.shape_loc(int(table.first_shape[annotation])), message, "unknown_image")
    if needs_scores:
        unscored = np.repeat(table.labeler != gold, counts) & (True if table.scores is None else np.isnan(table.scores))
        for shape in np.flatnonzero(unscored)[:1].tolist():
            annotation = np.searchsorted(table.first_shape, shape, "right") - 1
            model, where = table.labeler_names[table.labeler[annotation]], table.image_ids[image[annotation]]
            message = (
                f"The detection {table.shape_id(shape)!r:.80} of {model!r:.80} on the image {where!r:.80} has no "
                "score; only the protocol icdar needs none"
            )
            raise InputError(table.shape_loc(shape, "scores"), message, "missing")


def _orders(table: Table) -> tuple[Ints, Ints]:
    """The shapes as they were given, and best first. Equal scores keep their order."""
    given = np.arange(len(table.label)) if table.source_rows is None else np.argsort(table.source_rows, kind="stable")
    if table.scores is None or not len(given):
        return given, given
    return given, given[best_first(np.fmax(table.scores, -np.inf)[given])]


def _beyond(most: int, table: Table, order: Ints) -> Ints:
    """The shapes that come after the first `most` of their class in their annotation."""
    annotation = np.repeat(np.arange(len(table.labeler)), np.diff(table.first_shape))
    keys = (annotation * len(table.label_names) + table.label)[order]
    grouped = np.argsort(keys, kind="stable")
    return order[grouped[np.arange(len(keys)) - np.searchsorted(keys[grouped], keys[grouped]) >= min(most, len(keys))]]


def match_table(table: Table, gold: int, settings: Settings, max_detections: int | None) -> Matched:
    count, (given, by_score) = len(table.label), _orders(table)
    labeler, ranks = np.repeat(table.labeler, np.diff(table.first_shape)), np.empty(count, np.int64)
    ranks[given if settings.choice == FIRST_FREE else by_score] = np.arange(count)
    outcomes, marks = np.empty(count, OUTCOME), np.zeros((count, len(settings.sizes), 2), np.uint16)
    marks[np.flatnonzero(table.ignore), :, VOID] = EVERY_THRESHOLD
    if max_detections is not None:
        marks[_beyond(max_detections, table, by_score), :, VOID] = EVERY_THRESHOLD
    scope, label_keys, budget = Scope(gold, True, False, False), name_keys(table.label_names), current_budget()
    spans, cost = split_into_runs(table, scope)

    def match_one(span: tuple[int, int], shared: bool) -> None:
        fields, _, own = overlaps_of(table, span, scope, (STRAY, 0.0), label_keys, budget, shared)
        match_run(fields, settings[:4], own.start, ranks[own], outcomes[own], marks[own])

    def match_some(first: int, last: int) -> None:
        for span in spans[first:last]:
            dense_in_turn(match_one, span)

    in_slices(match_some, len(spans), cost * WORK_FOR_A_COST)
    order, starts = group_by(labeler[by_score], len(table.labeler_names))
    truths = np.flatnonzero((labeler == gold) & ~table.ignore)
    return Matched(table, table.image_of_shapes(), outcomes, marks, truths, np.split(by_score[order], starts[1:-1]))


def detections_of(matched: Matched, model: int) -> Detections:
    shapes, table = matched.by_labeler[model], matched.table
    marks = matched.marks.take(shapes, axis=0)[:, 0] & 1
    counts = marks[:, VOID] == 0
    shapes = shapes[counts]
    scores = None if table.scores is None else table.scores[shapes]
    scores = None if scores is None or np.isnan(scores).any() else scores
    return Detections(shapes, table.label[shapes], scores, marks[:, HIT][counts] > 0, matched.outcomes.take(shapes))
