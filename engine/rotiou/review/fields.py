"""The fields of conflicts, a column each. Both their objects and their JSON are made from these."""

import math
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from rotiou.inputs.arrays import Floats, Ints, Name, named, offsets_of
from rotiou.json_text.objects import Column
from rotiou.review.attributes import Attribute
from rotiou.review.conflicts import CONFLICT_TYPES
from rotiou.review.records import Records
from rotiou.review.report import Conflict, Value
from rotiou.table import Table


class Subject(NamedTuple):
    """What the codes in conflicts refer to. The aspects are the headings, if there are any, and then the attributes."""

    table: Table
    headings: Floats | None
    attributes: list[Attribute]


class Listed(NamedTuple):
    """Conflicts and their parties, with all that they need of the table's shapes."""

    rows: Records
    parties: Records
    ids: list[Name | None]  # By party.
    values: list[list[Value | None] | None]  # By conflict.


def _values(subject: Subject, shapes: Ints, aspect: int) -> list[Value | None]:
    if subject.headings is not None and aspect == 0:
        return [None if math.isnan(degrees) else degrees for degrees in subject.headings[shapes].tolist()]
    attribute = subject.attributes[aspect - (subject.headings is not None)]
    return [attribute.values[max(code, 0)] for code in attribute.codes[shapes].tolist()]


def listed(subject: Subject, rows: Records, parties: Records) -> Listed:
    shapes, given = parties["shape"], subject.table.ids
    ids: list[Name | None] = parties["place"].tolist() if given is None else named(given, shapes)
    for gap in (shapes < 0).nonzero()[0].tolist():
        ids[gap] = None
    values: list[list[Value | None] | None] = [None] * len(rows)
    if subject.attributes or subject.headings is not None:
        starts, aspects = offsets_of(rows["parties"]).tolist(), rows["aspect"].tolist()
        for at in np.flatnonzero(rows["aspect"] >= 0).tolist():
            values[at] = _values(subject, shapes[starts[at] : starts[at + 1]], aspects[at])
    return Listed(rows, parties, ids, values)


def columns_of(subject: Subject, conflicts: Listed) -> dict[str, Column]:
    (table, headings, attributes), (rows, parties, ids, values) = subject, conflicts
    labelers = [*table.labeler_names, None]
    aspects = [None] * (headings is not None) + [attribute.name for attribute in attributes]
    return {
        "type": Column(CONFLICT_TYPES, rows["type"]),
        "image": Column(table.image_ids, rows["image"]),
        "labeler": Column(labelers, rows["labeler"]),
        "labelers": Column(labelers, parties["labeler"], True),
        "box_ids": Column(ids, None, True),
        "labels": Column([*table.label_names, None], parties["label"], True),
        "iou": Column(rows["iou"].tolist()),
        "attribute": Column([*aspects, None], rows["aspect"]),
        "values": Column(values),
    }


def as_objects(subject: Subject, conflicts: Listed) -> list[Conflict]:
    columns: list[Any] = [column.entries() for column in columns_of(subject, conflicts).values()]
    labelers, ids, labels = columns[3:6]
    spans = pairwise(accumulate(conflicts.rows["parties"].tolist(), initial=0))
    return [
        Conflict(type, image, labeler, labelers[start:stop], ids[start:stop], labels[start:stop], iou, name, values)
        for type, image, labeler, iou, name, values, (start, stop) in zip(
            *columns[:3], *columns[6:], spans, strict=True
        )
    ]
