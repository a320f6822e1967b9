"""Ranks the places where a model's disagreement suggests that the labels are wrong."""

from typing import NamedTuple

import numpy as np

from rotiou.cpu.ranking import best_first
from rotiou.evaluation.matcher import BACKGROUND, WRONG_CLASS
from rotiou.evaluation.outcomes import Detections, Matched
from rotiou.evaluation.results import Suspect, SuspectType
from rotiou.inputs.arrays import Floats, Ints, Name, select, stacked
from rotiou.review.shapes import common_shape
from rotiou.suppression import nms

_TYPES: tuple[SuspectType, ...] = "missing_label", "wrong_label", "unfound_label"
_FORMATS = {"rectangle": "opencv", "quad": "quad", "polygon": "geojson"}
# Detections that are looked at for each place in the list, since several may lie on one object.
_COPIES = 20
# Below this IoU, two shapes are taken for different objects.
_APART = 0.25


class _Candidates(NamedTuple):
    type: Ints
    confidence: Floats
    truth: Ints  # Shapes of the table, or -1.
    detection: Ints


def _candidates(type: SuspectType, confidence: Floats, truth: Ints | int, detection: Ints | int) -> _Candidates:
    count = len(confidence)
    return _Candidates(np.full(count, _TYPES.index(type)), confidence, np.full(count, truth), np.full(count, detection))


def _unlabeled(matched: Matched, found: Detections, scores: Floats, most: int) -> _Candidates:
    """Detections with no truth near them: the best of those on each object."""
    at = np.flatnonzero(~found.is_hit & (found.outcomes["iou"] < _APART))[: _COPIES * most]
    format, shapes = _FORMATS[common_shape(matched.table)], found.shapes[at]
    rows = matched.table.rows_as(format, shapes)
    at = at[nms(rows, scores[at], _APART, labels=matched.image[shapes], max_keep=most, format=format).keep]
    return _candidates("missing_label", scores[at], -1, found.shapes[at])


def _mislabeled(matched: Matched, found: Detections, scores: Floats) -> _Candidates:
    """For each truth, the best detection of another class, by how far it outscores the best of the truth's own."""
    truth, error = found.outcomes["truth"], found.outcomes["error"]
    is_wrong, agreeing = ~found.is_hit & (error == WRONG_CLASS), np.zeros(len(matched.image))
    agrees = found.is_hit | ((error != WRONG_CLASS) & (error != BACKGROUND))
    np.maximum.at(agreeing, truth[agrees], scores[agrees])
    at = np.flatnonzero(is_wrong)[np.unique(truth[is_wrong], return_index=True)[1]]
    at = at[(agreeing[truth[at]] == 0) | (scores[at] > agreeing[truth[at]])]
    return _candidates("wrong_label", scores[at] - agreeing[truth[at]], truth[at], found.shapes[at])


def _unfound(matched: Matched, found: Detections, cut: float) -> _Candidates:
    """Truths with no detection near them. A miss is weaker evidence than a detection that one would pre-label with,
    and the weaker the more of its class the model misses."""
    is_near = np.zeros(len(matched.image) + 1, np.bool_)
    is_near[found.outcomes["truth"]] = True
    labels, near = matched.table.label[matched.truths], is_near[matched.truths]
    share = np.bincount(labels, near) / np.maximum(np.bincount(labels), 1)
    return _candidates("unfound_label", cut - abs(cut) * (1 - share[labels[~near]]), matched.truths[~near], -1)


def rank_suspects(matched: Matched, found: Detections, best_score: float | None, most: int) -> list[Suspect]:
    if not most or not (len(found.shapes) or len(matched.truths)):
        return []
    table, scores = matched.table, np.ones(len(found.shapes)) if found.scores is None else found.scores
    cut = float(scores.min(initial=1.0)) if best_score is None else best_score
    parts = _unlabeled(matched, found, scores, most), _mislabeled(matched, found, scores), _unfound(matched, found, cut)
    candidates = stacked(parts)
    chosen = select(candidates, best_first(candidates.confidence)[:most])

    def id_and_label(shape: int) -> tuple[Name | None, Name | None]:
        return (None, None) if shape < 0 else (table.shape_id(shape), table.label_names[table.label[shape]])

    return [
        Suspect(
            _TYPES[type],
            table.image_ids[matched.image[max(truth, detection)]],
            confidence,
            *id_and_label(truth),
            *id_and_label(detection),
            None if detection < 0 or found.scores is None or table.scores is None else float(table.scores[detection]),
        )
        for type, confidence, truth, detection in zip(*(column.tolist() for column in chosen), strict=True)
    ]
