"""From the records of conflicts to their fields: as objects, or as columns from which to write JSON."""

import math
from typing import NamedTuple

import numpy as np

from rotiou.inputs.arrays import Floats, Ints, Name, named, offsets_of
from rotiou.json_text.objects import Column
from rotiou.review.attributes import Attribute
from rotiou.review.conflicts import CONFLICT_TYPES
from rotiou.review.records import Records, as_tuples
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


def _names(subject: Subject) -> tuple[list[Name | None], list[Name | None], list[str | None]]:
    """Of labelers, labels and aspects. The code -1 takes the None at the end of each."""
    table, headings, attributes = subject
    aspects = [None] * (headings is not None) + [attribute.name for attribute in attributes]
    return [*table.labeler_names, None], [*table.label_names, None], [*aspects, None]


def as_objects(subject: Subject, conflicts: Listed) -> list[Conflict]:
    (labeler_names, label_names, aspects), (rows, parties, ids, values) = _names(subject), conflicts
    labelers, labels = named(labeler_names, parties["labeler"]), named(label_names, parties["label"])
    images, objects, stop = subject.table.image_ids, [], 0
    for (type, labeler, aspect, count, image, iou), own in zip(as_tuples(rows), values, strict=True):
        start, stop = stop, stop + count
        conflict = Conflict(
            CONFLICT_TYPES[type], images[image], labeler_names[labeler], labelers[start:stop], ids[start:stop],
            labels[start:stop], iou, aspects[aspect], own,
        )  # fmt: skip
        objects.append(conflict)
    return objects


def as_columns(subject: Subject, conflicts: Listed) -> dict[str, Column]:
    (labelers, labels, aspects), (rows, parties, ids, values) = _names(subject), conflicts
    return {
        "type": Column(CONFLICT_TYPES, rows["type"]),
        "image": Column(subject.table.image_ids, rows["image"]),
        "labeler": Column(labelers, rows["labeler"]),
        "labelers": Column(labelers, parties["labeler"], True),
        "box_ids": Column(ids, None, True),
        "labels": Column(labels, parties["label"], True),
        "iou": Column(rows["iou"].tolist()),
        "attribute": Column(aspects, rows["aspect"]),
        "values": Column(values),
    }
