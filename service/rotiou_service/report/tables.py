"""The agreement report's figures, as the page reads them. Tables refer to labelers and classes by index."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from itertools import chain
from operator import attrgetter
from typing import Any, get_args

from rotiou import Agreement, Conflict, ConflictType, LabelerScore, Name, offsets_of
from rotiou_service.report.drawings import as_text

_HEADLINE = "f1", "f1_interval", "matches", "mean_iou", "class_alpha", "warnings"


def _indices(names: Iterable[Name | None]) -> dict[Name | None, int]:
    return {name: index for index, name in enumerate(names)}


def _columns(records: Sequence[object] | None, *names: str) -> dict[str, list[Any]]:
    return {name: list(map(attrgetter(name), records or [])) for name in names}


def _details(conflict: Conflict, values: list[Any]) -> dict[str, Any]:
    if conflict.type == "mismatching_heading":
        values = [value if value is None else round(value) for value in values]
    return {"attribute": conflict.attribute, "values": list(map(as_text, values))}


def conflict_tables(report: Agreement, conflicts: Sequence[Conflict], owners: Sequence[Name]) -> dict[str, Any]:
    """What every view needs. `owners` are the labelers, as `conflicts` name them."""
    columns, types = _columns(conflicts, "type", "labeler", "labelers", "box_ids", "labels"), get_args(ConflictType)
    class_index = _indices(one.label for one in report.labels or [])
    return {
        "threshold": report.threshold,
        "target": report.target,
        "partial_gold": report.against_gold is not None or report.between_peers is not None,
        "classes": list(map(as_text, class_index)),
        "conflicts": {
            "types": types,
            "type": list(map(types.index, columns["type"])),
            "blamed": [int(name is not None) for name in columns["labeler"]],
            "iou": [round(one.iou, 4) for one in conflicts],
            "details": {at: _details(one, one.values) for at, one in enumerate(conflicts) if one.values},
            "first_party": offsets_of(list(map(len, columns["labelers"]))).tolist(),
            "party_labeler": list(map(_indices(owners).__getitem__, chain.from_iterable(columns["labelers"]))),
            "party_box": [None if box is None else str(box) for box in chain.from_iterable(columns["box_ids"])],
            "party_class": list(map(class_index.get, chain.from_iterable(columns["labels"]))),
        },
    }


def labeler_row(score: LabelerScore) -> dict[str, Any]:
    confusions = [
        {"label": as_text(one.label), "drawn_as": as_text(one.drawn_as), "count": one.count} for one in score.confusions
    ]
    return asdict(score) | {"labeler": str(score.labeler), "confusions": confusions}


def project_tables(report: Agreement, owners: Sequence[Name]) -> dict[str, Any]:
    """Everybody's figures."""
    labeler_index, class_index = _indices(owners), _indices(one.label for one in report.labels or [])
    scores = {one.labeler: one for one in report.labelers or []}
    images = _columns(report.images, "f1", "mean_iou", "labelers", "boxes", "conflicts")
    parts = {"against_gold": report.against_gold, "between_peers": report.between_peers}
    return {
        **{name: getattr(report, name) for name in _HEADLINE},
        **{name: part and asdict(part) for name, part in parts.items()},
        **{name: list(map(asdict, getattr(report, name) or [])) for name in ("thresholds", "sizes", "attributes")},
        **conflict_tables(report, report.conflicts or [], owners),
        "private": False,
        "gold": labeler_index.get(report.gold),
        "labelers": [labeler_row(scores[name]) for name in owners],
        "pairs": _columns(report.pairs, "f1", "mean_iou", "images")
        | {"labelers": [[labeler_index[name] for name in one.labelers] for one in report.pairs or []]},
        "labels": [asdict(one) | {"label": as_text(one.label)} for one in report.labels or []],
        "confusion": [
            {
                "label": class_index[row.label],
                "drawn_as": [(class_index[cell.label], cell.count) for cell in row.drawn_as],
                "missed": row.missed,
                "extra": row.extra,
            }
            for row in report.confusion or []
        ],
        "images": {
            "f1": images["f1"],
            "mean_iou": images["mean_iou"],
            "viewers": images["labelers"],
            "compared": [int(boxes > 0) for boxes in images["boxes"]],
            "first_conflict": offsets_of(images["conflicts"]).tolist(),
        },
    }
