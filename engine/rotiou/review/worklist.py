"""The sections that tell a reviewer where to look: the images, worst first, and their conflicts."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from rotiou.cpu.ordering import group_by
from rotiou.cpu.ranking import best_first
from rotiou.inputs.arrays import Floats, Ints, name_order, offsets_of, ranges_of
from rotiou.review.attributes import Attribute
from rotiou.review.conflicts import CONFLICT_TYPES, HEADING, MISSING
from rotiou.review.merging import Lists
from rotiou.review.records import Records
from rotiou.review.report import Conflict, ConflictType, ImageScore
from rotiou.table import Table

_PIECE = 4096


def _rows(records: Records) -> Iterable[Any]:
    """NumPy is quick to start on whole records, and twice as quick per record on their columns."""
    if len(records) < 12:
        return records.tolist()  # type: ignore[no-any-return]
    return zip(*[records[name].tolist() for name in records.dtype.names], strict=True)


def _image_order(ids: list[Any], images: Records) -> Ints:
    """By F1, then by the most unmatched boxes, then by the loosest matches, then by id. Unscored images come last."""
    matches, boxes = images["matches"], images["boxes"]
    f1 = np.where(boxes > 0, 2 * matches / np.maximum(boxes, 1), 2.0)
    criteria = -images["iou"] / np.maximum(matches, 1), boxes - 2.0 * matches, -f1
    order = np.arange(len(ids))
    for scores in criteria:
        order = order[best_first(scores[order])]
    is_new = np.ones(len(order) + 1, np.bool_)
    is_new[1:-1] = np.any([np.diff(scores[order]) != 0 for scores in criteria], axis=0)
    if len(tied := np.flatnonzero(~(is_new[:-1] & is_new[1:]))):
        names = [name_order(ids[image]) for image in order[tied].tolist()]
        by_id = tied[sorted(range(len(names)), key=names.__getitem__)]
        order[tied] = order[by_id[np.argsort(np.cumsum(is_new)[by_id], kind="stable")]]
    return order


def worst_first(table: Table, lists: Lists) -> tuple[Ints, Ints] | tuple[None, None]:
    """The order in which to review the images, and the conflicts. None if that is the order that they have."""
    if (count := len(table.image_ids)) < 2:
        return None, None
    order, rank = _image_order(table.image_ids, lists.images), np.empty(count, np.int64)
    rank[order] = np.arange(count)
    return order, group_by(rank[lists.conflicts["image"]], count)[0]


def in_order(records: list[Any], order: Ints | None) -> list[Any]:
    if order is None:
        return records
    return np.fromiter(records, object, len(records)).take(order).tolist()  # type: ignore[no-any-return]


def named(names: Sequence[Any], codes: np.ndarray) -> list[Any]:
    if len(codes) < 60 or len(codes) < len(names):
        return [names[code] for code in codes.tolist()]
    return np.array(names, object).take(codes).tolist()  # type: ignore[no-any-return]


def image_scores(ids: list[Any], images: Records) -> list[ImageScore]:
    return [
        ImageScore(
            id,
            2 * matches / boxes if boxes else None,
            iou / matches if matches else None,
            matches,
            boxes,
            by,
            conflicts,
        )
        for id, (matches, boxes, iou, by, conflicts, _) in zip(ids, _rows(images), strict=True)
    ]


def _add_values(
    conflict: Conflict, shapes: Ints, aspect: int, headings: Floats | None, attributes: list[Attribute]
) -> None:
    if headings is not None and aspect == 0:
        conflict.values = [None if math.isnan(degrees) else degrees for degrees in headings[shapes].tolist()]
    else:
        attribute = attributes[aspect - (headings is not None)]
        conflict.attribute = attribute.name
        conflict.values = [attribute.values[max(code, 0)] for code in attribute.codes[shapes].tolist()]


def listed_conflicts(
    table: Table, rows: Records, parties: Records, headings: Floats | None, attributes: list[Attribute]
) -> list[Conflict]:
    image_ids = table.image_ids
    if not len(rows):
        return []
    # A gap has the label -1, and so takes the None at the end.
    labelers, labels = (
        named(table.labeler_names, parties["labeler"]),
        named([*table.label_names, None], parties["label"]),
    )
    ids: list[Any] = parties["place"].tolist() if table.ids is None else named(table.ids, parties["shape"])
    conflicts: list[Conflict] = []
    start = 0
    for type, blamed, aspect, count, image, iou in _rows(rows):
        stop = start + count
        if type == MISSING:
            ids[start] = None
        conflict = Conflict(
            CONFLICT_TYPES[type], image_ids[image], labelers[start] if blamed else None, labelers[start:stop],
            ids[start:stop], labels[start:stop], iou, None, None,
        )  # fmt: skip
        if type >= HEADING:
            _add_values(conflict, parties["shape"][start:stop], aspect, headings, attributes)
        conflicts.append(conflict)
        start = stop
    return conflicts


class LazyConflicts(Sequence[Conflict]):
    """A report's conflicts, kept as compact records. Each becomes an object only when it is asked for."""

    def __init__(
        self, table: Table, lists: Lists, order: Ints | None, headings: Floats | None, attributes: list[Attribute]
    ) -> None:
        self.table = table
        """It has every shape that a conflict names. Of a project in parts, it has no other."""
        self._rows, self._parties, self._aspects = lists.conflicts, lists.parties, (headings, attributes)
        self._order = np.arange(len(self._rows)) if order is None else order
        self._starts = offsets_of(self._rows["parties"])

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: Any) -> Any:
        chosen = np.atleast_1d(self._order[index])
        parties = self._parties.take(ranges_of(self._starts[chosen], self._starts[chosen + 1])[0])
        conflicts = listed_conflicts(self.table, self._rows.take(chosen), parties, *self._aspects)
        return conflicts if isinstance(index, slice) else conflicts[0]

    def __iter__(self) -> Iterator[Conflict]:
        for piece in self.pieces():
            yield from self[piece]

    def pieces(self) -> list[slice]:
        """Slices that cover it, each of a size that is quick to make and light to hold."""
        return [slice(start, start + _PIECE) for start in range(0, len(self), _PIECE)]

    def first_shapes(self, piece: slice) -> Ints:
        """The place in `table` of each conflict's first box."""
        chosen = self._order[piece]
        shapes: Ints = self._parties["shape"][self._starts[chosen] + (self._rows["type"][chosen] == MISSING)]
        return shapes

    def counts(self) -> dict[ConflictType, int]:
        """By type, in the order in which the types first occur."""
        types, firsts, counts = np.unique(self._rows["type"][self._order], return_index=True, return_counts=True)
        return {CONFLICT_TYPES[types[at]]: int(counts[at]) for at in np.argsort(firsts)}
