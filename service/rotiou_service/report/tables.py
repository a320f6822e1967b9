"""The report's figures, as the page reads them.

Names become text, because JavaScript would round a long integer. Tables refer to labelers and classes by index.
"""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from itertools import accumulate, chain
from operator import attrgetter
from typing import Any, get_args

from rotiou import Agreement
from rotiou.inputs.arrays import Name
from rotiou.review.report import Conflict, ConflictType

_HEADLINE = ("f1", "f1_interval", "matches", "boxes", "mean_iou", "class_alpha", "threshold", "target", "warnings")


def indices(names: Iterable[Name | None]) -> dict[Name | None, int]:
    return {name: index for index, name in enumerate(names)}


def starts(counts: Iterable[int]) -> list[int]:
    """Where each run begins, and then the total."""
    return list(accumulate(counts, initial=0))


def _columns(records: Sequence[object], *names: str) -> dict[str, list[Any]]:
    return {name: list(map(attrgetter(name), records)) for name in names}


def _conflicts(conflicts: list[Conflict], labeler_index: dict[Name | None, int]) -> dict[str, Any]:
    columns, types = _columns(conflicts, "type", "labeler", "labelers", "box_ids", "iou"), get_args(ConflictType)
    return {
        "types": types,
        "type": list(map(types.index, columns["type"])),
        "blamed": [int(name is not None) for name in columns["labeler"]],
        "iou": [round(iou, 4) for iou in columns["iou"]],
        "first_party": starts(map(len, columns["labelers"])),
        "party_labeler": list(map(labeler_index.__getitem__, chain.from_iterable(columns["labelers"]))),
        "party_box": [None if box is None else str(box) for box in chain.from_iterable(columns["box_ids"])],
    }


def report_tables(report: Agreement) -> dict[str, Any]:
    labeler_index = indices(one.labeler for one in report.labelers)
    label_index = indices(one.label for one in report.labels)
    return {name: getattr(report, name) for name in _HEADLINE} | {
        "gold": labeler_index.get(report.gold),
        "thresholds": [asdict(one) for one in report.thresholds],
        "labelers": [asdict(one) | {"labeler": str(one.labeler)} for one in report.labelers],
        "pairs": _columns(report.pairs, "f1", "mean_iou", "images")
        | {"labelers": [[labeler_index[name] for name in one.labelers] for one in report.pairs]},
        "labels": [asdict(one) | {"label": None if one.label is None else str(one.label)} for one in report.labels],
        "confusion": [
            {
                "label": label_index[row.label],
                "drawn_as": [(label_index[cell.label], cell.count) for cell in row.drawn_as],
                "missed": row.missed,
                "extra": row.extra,
            }
            for row in report.confusion
        ],
        "images": _columns(report.images, "f1", "mean_iou")
        | {
            "id": [str(one.id) for one in report.images],
            "first_conflict": starts(one.conflicts for one in report.images),
        },
        "conflicts": _conflicts(report.conflicts, labeler_index),
    }
