"""Puts the shapes in the order of their images and labelers, which makes them the engine's table."""

from array import array
from collections import Counter
from itertools import pairwise
from typing import Any

import numpy as np

from rotiou import Ints, ShapeGroup, Table, concatenate_rows
from rotiou_service.exports.checking import Checked, Checker
from rotiou_service.exports.missing import Images
from rotiou_service.exports.reading import Reading
from rotiou_service.exports.sizes import find_sizes
from rotiou_service.exports.values import attribute_value

FORMATS_BY_REACH = "opencv", "quad", "polygon", "geojson"

Order = Ints | None
"""For each place in the table, the shape's position in reading. None if they are the same."""


def _picked(column: list[Any], order: Order) -> list[Any]:
    return column if order is None else list(map(column.__getitem__, order.tolist()))


def _taken(column: Any, order: Order) -> Any:
    return column if order is None else column[order]


def _order(annotations: Ints, parts: list[Checked]) -> Order:
    """Stable, so that each annotation keeps the order of its file. Shapes that are invalid or unused drop out."""
    if sum(len(part.positions) for part in parts) == len(annotations) and annotations.min(initial=0) >= 0:
        return None if (annotations[1:] >= annotations[:-1]).all() else np.argsort(annotations, kind="stable")
    is_valid = np.zeros(len(annotations), np.bool_)
    for part in parts:
        is_valid[part.positions] = True
    kept = np.flatnonzero(is_valid & (annotations >= 0))
    return kept[np.argsort(annotations[kept], kind="stable")]


def _groups(parts: list[Checked], order: Order, count: int) -> list[ShapeGroup]:
    if order is None and len(parts) == 1:
        return [ShapeGroup({"format": parts[0].format}, parts[0].rows)]
    groups = []
    for format in FORMATS_BY_REACH:
        if own := [part for part in parts if part.format == format]:
            rows = own[0].rows if len(own) == 1 else concatenate_rows([part.rows for part in own])
            row_of_shape = np.full(count, -1, np.int32)
            row_of_shape[np.concatenate([part.positions for part in own])] = np.arange(len(rows), dtype=np.int32)
            row_of_place = _taken(row_of_shape, order)
            if len(places := np.flatnonzero(row_of_place >= 0)):
                is_all = len(places) == len(row_of_place)
                groups.append(ShapeGroup({"format": format}, rows[row_of_place[places]], None if is_all else places))
    return groups or [ShapeGroup({"format": "opencv"}, np.empty((0, 5)))]


def _distinct_ids(ids: list[Any], first_shape: Ints) -> list[Any]:
    """Within each annotation. A shape without an id takes its index."""
    are_plain = set(map(type, ids)) <= {str, int}
    for start, stop in pairwise(first_shape.tolist()):
        own = ids[start:stop]
        if not are_plain:
            own = [at if id is None else id if type(id) in (str, int) else f"{id!s:.80}" for at, id in enumerate(own)]
        elif len(set(own)) == len(own):
            continue
        counts = Counter(own)
        ids[start:stop] = [id if counts[id] == 1 else f"{id} ({at})" for at, id in enumerate(own, 1)]
    return ids


def _attribute(reading: Reading, name: str, order: Order) -> list[Any]:
    shapes, is_text = reading.shapes, name in reading.text_attributes
    reading.spend_cells(len(shapes.owners) - len(shapes.attributes[name]))
    column = shapes.attribute_from(name, len(shapes.owners))
    distinct = set(column) - {None}
    if all(isinstance(value, str) for value in distinct):  # Otherwise True and 1 would be one key.
        column[:] = map({value: attribute_value(value, is_text) for value in distinct}.get, column)
    else:
        column[:] = [None if value is None else attribute_value(value, is_text) for value in column]
    if knowing := [work.number for export in reading.exports if name in export.flags for work in export.works]:
        for position in np.flatnonzero(np.isin(np.asarray(shapes.owners), knowing)).tolist():
            column[position] = column[position] or False
    return _picked(column, order)


def _labels(table: Table, codes: Ints, names: list[str]) -> None:
    used = np.zeros(len(names), np.bool_)
    used[codes] = True
    table.label_names = distinct = sorted({name for name, is_used in zip(names, used.tolist(), strict=True) if is_used})
    number = {name: at for at, name in enumerate(distinct)}
    table.label = np.array([number.get(name, 0) for name in names])[codes]


def _arranged(reading: Reading, images: Images) -> tuple[Table, Order, list[str]]:
    """The table with its shapes and their flags."""
    shapes = reading.shapes
    annotation_of_work, labelers = [-1] * len(reading.works), list[str]()
    for by_labeler in images.values():
        for labeler, works in by_labeler.items():
            for work in works:
                annotation_of_work[work.number] = len(labelers)
            labelers.append(labeler)
    viewers = list(map(len, images.values()))
    image_of_work = np.append(np.repeat(np.arange(len(images)), viewers), -1)[annotation_of_work]
    sizes = find_sizes(reading, images, image_of_work)
    parts = Checker(reading, sizes.of_works).checked()
    annotations = np.asarray(shapes.owners)
    if annotation_of_work != list(range(len(labelers))):  # One sorted table needs no second column of this length.
        annotations = np.array(annotation_of_work, np.int32)[annotations]
    order = _order(annotations, parts)
    counts = np.diff(np.searchsorted(_taken(annotations, order), np.arange(len(labelers) + 1, dtype=np.int32)))
    groups, ignore = _groups(parts, order, len(annotations)), _taken(np.frombuffer(shapes.ignore, np.bool_), order)
    table = Table.of(list(images), viewers, labelers, counts, groups, image_sizes=sizes.of_images, ignore=ignore)
    return table, order, sizes.unscaled


def assemble(reading: Reading, images: Images, label_names: list[str]) -> tuple[Table, list[str]]:
    """Also the images whose shapes are still fractions. The reading's columns are used up."""
    shapes, count = reading.shapes, len(reading.shapes.owners)
    table, order, unscaled = _arranged(reading, images)
    shapes.rows.clear()
    table.attributes = {name: _attribute(reading, name, order) for name in list(shapes.attributes)} or None
    shapes.owners = array("i")
    if len(table.ignore) and reading.options.classes != "ignore":
        _labels(table, _taken(np.asarray(shapes.labels), order), label_names)
    if shapes.ids:
        table.ids = _distinct_ids(_picked(shapes.ids_from(count), order), table.first_shape)
    if shapes.scores:
        scores = _taken(np.asarray(shapes.scores_from(count)), order)
        scores[np.isinf(scores)] = np.nan
        table.scores = scores
    return table, unscaled
