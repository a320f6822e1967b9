"""Ranks the places where a model's disagreement suggests that the labels are wrong."""

from typing import NamedTuple

import numpy as np

from rotiou.cpu.ranking import best_first
from rotiou.evaluation.detections import MATCHED, Detections, pointed_to
from rotiou.evaluation.matcher import APART, BADLY_PLACED, DUPLICATE, WRONG_CLASS
from rotiou.evaluation.outcomes import Matched
from rotiou.evaluation.results import Suspect, SuspectType
from rotiou.inputs.arrays import Floats, Ints, Name, select, stacked
from rotiou.review.shapes import common_shape
from rotiou.suppression import nms
from rotiou.table import Table

_TYPES: tuple[SuspectType, ...] = "missing_label", "wrong_label", "unfound_label"
_FORMATS = {"rectangle": "opencv", "quad": "quad", "polygon": "geojson"}
# Detections that are looked at for each place in the list, since several may lie on one object.
_COPIES = 20


class _Candidates(NamedTuple):
    type: Ints
    confidence: Floats
    truth: Ints  # Shapes of the table, or -1.
    detection: Ints


def _candidates(type: SuspectType, confidence: Floats, truth: Ints | int, detection: Ints | int) -> _Candidates:
    count = len(confidence)
    return _Candidates(np.full(count, _TYPES.index(type)), confidence, np.full(count, truth), np.full(count, detection))


def _unlabeled(table: Table, found: Detections, scores: Floats, most: int) -> _Candidates:
    """Detections with no truth near them: the best of those on each object."""
    format, shapes = _FORMATS[common_shape(table)], found.strays[: _COPIES * most]
    rows, images = table.rows_as(format, shapes), table.images_of(shapes)
    shapes = shapes[nms(rows, scores[shapes], APART, labels=images, max_keep=most, format=format).keep]
    return _candidates("missing_label", scores[shapes], -1, shapes)


def _mislabeled(matched: Matched, found: Detections, scores: Floats) -> _Candidates:
    """For each truth, the best detection of another class, by how far it outscores the best of the truth's own."""
    numbers = np.flatnonzero(pointed_to(found, WRONG_CLASS))
    firsts = found.firsts[numbers]
    wrong, ranks = found.ranked[firsts[:, WRONG_CLASS]], firsts[:, [MATCHED, DUPLICATE, BADLY_PLACED]].min(axis=1)
    agreeing = np.where(ranks < len(found.ranked), np.maximum(scores[found.ranked.take(ranks, mode="clip")], 0), 0)
    at = (agreeing == 0) | (scores[wrong] > agreeing)
    return _candidates("wrong_label", (scores[wrong] - agreeing)[at], matched.truths[numbers[at]], wrong[at])


def _unfound(matched: Matched, found: Detections, cut: float) -> _Candidates:
    """Truths with no detection near them. A miss is weaker evidence than a detection that one would pre-label with,
    and the weaker the more of its class the model misses."""
    labels, near = matched.table.label[matched.truths], pointed_to(found, *range(MATCHED + 1))
    share = np.bincount(labels, near) / np.maximum(np.bincount(labels), 1)
    return _candidates("unfound_label", cut - abs(cut) * (1 - share[labels[~near]]), matched.truths[~near], -1)


def rank_suspects(matched: Matched, found: Detections, best_score: float | None, most: int) -> list[Suspect]:
    if not most or not (len(found.shapes) or len(matched.truths)):
        return []
    table = matched.table
    scores = table.scores if found.has_scores and table.scores is not None else np.ones(len(table.label))
    lowest = found.tallies[-1]["last_score"] if found.has_scores and found.tallies[-1]["detections"] else 1.0
    cut = min(float(lowest), 1.0) if best_score is None else best_score
    parts = _unlabeled(table, found, scores, most), _mislabeled(matched, found, scores), _unfound(matched, found, cut)
    candidates = stacked(parts)
    chosen = select(candidates, best_first(candidates.confidence)[:most])
    images = table.images_of(np.maximum(chosen.truth, chosen.detection))

    def id_and_label(shape: int) -> tuple[Name | None, Name | None]:
        return (None, None) if shape < 0 else (table.shape_id(shape), table.label_names[table.label[shape]])

    return [
        Suspect(
            _TYPES[type],
            table.image_ids[image],
            confidence,
            *id_and_label(truth),
            *id_and_label(detection),
            float(scores[detection]) if detection >= 0 and found.has_scores else None,
        )
        for type, confidence, truth, detection, image in zip(*(one.tolist() for one in (*chosen, images)), strict=True)
    ]
