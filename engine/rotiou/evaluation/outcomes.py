"""Checks a table of truths and detections, and matches it a run of images at a time."""

from typing import NamedTuple

import numpy as np

from rotiou.cpu.ranking import best_first
from rotiou.errors import InputError
from rotiou.evaluation.matcher import OUTCOME, STRAY, match_run
from rotiou.evaluation.protocols import FIRST_FREE, Settings
from rotiou.inputs.arrays import Ints
from rotiou.review.records import Records
from rotiou.review.runs import Scope, Search, each_run, name_keys, search_run, shapes_of
from rotiou.runtime.budget import current_budget
from rotiou.table import Table


class Matched(NamedTuple):
    table: Table
    outcomes: Records  # By shape.
    truths: Ints  # The shapes that count as truths, by their number.
    by_model: dict[int, Ints]  # Each one's shapes, best first.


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


def _best_first(table: Table, shapes: Ints) -> Ints:
    """Equal scores keep their order, and shapes without one come last."""
    return shapes if table.scores is None else shapes[best_first(np.fmax(table.scores[shapes], -np.inf))]


def _beyond(most: int, table: Table, order: Ints) -> Ints:
    """The shapes that come after the first `most` of their class in their annotation."""
    annotation = np.repeat(np.arange(len(table.labeler)), np.diff(table.first_shape))
    keys = (annotation * len(table.label_names) + table.label)[order]
    grouped = np.argsort(keys, kind="stable")
    return order[grouped[np.arange(len(keys)) - np.searchsorted(keys[grouped], keys[grouped]) >= min(most, len(keys))]]


def match_table(table: Table, gold: int, settings: Settings, max_detections: int | None) -> Matched:
    count, labeler = len(table.label), table.labeler_of_shapes()
    given = np.arange(count) if table.source_rows is None else np.argsort(table.source_rows, kind="stable")
    owners, ranks, left_out, by_model = labeler[given], np.empty(count, np.int64), table.ignore.copy(), {}
    ranked = 0
    for model in range(len(table.labeler_names)):
        if model != gold:
            own = given[owners == model]
            by_model[model] = _best_first(table, own)
            ranks[own if settings.choice == FIRST_FREE else by_model[model]] = np.arange(ranked, ranked + len(own))
            ranked += len(own)
    if max_detections is not None:
        left_out[_beyond(max_detections, table, np.concatenate(list(by_model.values())))] = True
    truths, numbers = np.flatnonzero((labeler == gold) & ~table.ignore), np.full(count, -1)
    numbers[truths] = np.arange(len(truths))
    search = Search(table, Scope(gold, True, False, False), STRAY, 0.0, name_keys(table.label_names), current_budget())
    outcomes = np.empty(count, OUTCOME)

    def match_one(span: tuple[int, int], shared: bool) -> None:
        own = shapes_of(table, span)
        match_run(
            search_run(search, span, shared), settings[:4], ranks[own], numbers[own], left_out[own], outcomes[own]
        )

    each_run(table, search.scope, match_one)
    return Matched(table, outcomes, truths, by_model)
