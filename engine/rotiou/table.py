"""The one table of shapes that every reader fills, and that agreement, consensus and the report read."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from rotiou.conversion import convert
from rotiou.errors import InputError, Location
from rotiou.inputs.arrays import Flags, Floats, Ints, Name, as_name, as_number, encode, offsets_of
from rotiou.inputs.conventions import FORMATS
from rotiou.inputs.outlines import concatenate_rows
from rotiou.inputs.rows import checked_rows
from rotiou.runtime.budget import Budget


class ShapeGroup(NamedTuple):
    """The shapes that are written in one convention, so that rectangles stay rectangles beside other shapes."""

    convention: Mapping[str, Any]
    """Such as {"format": "opencv"}. A relative format takes the size of each shape's image."""
    rows: Any
    """An (N, width) array of float64, or the outlines of a format whose rows differ in length."""
    positions: Ints | None = None
    """The rising places of these shapes in the table. None if they are all of it."""


def coded_labels(labels: Sequence[Name] | Ints) -> tuple[Ints, list[Any]]:
    if not isinstance(labels, np.ndarray):
        return encode(labels)
    if 0 <= labels.min() <= labels.max() <= len(labels):
        used = np.bincount(labels) > 0
        return (np.cumsum(used) - 1)[labels], np.flatnonzero(used).tolist()
    return encode(labels.tolist())


def by_label_name(labels: Sequence[Name | None], option: Any, name: str) -> dict[int, tuple[Name, Any]]:
    """For each label that an option names, its key and value there. JSON's keys are text, so "3" names 3 too."""
    if not isinstance(option, Mapping):
        raise InputError((name,), "Expected an object with a class as each key")
    keys = {as_name(key, (name, str(key))): key for key in option}
    found = ((code, label if label in keys else str(label)) for code, label in enumerate(labels) if label is not None)
    return {code: (key, option[keys[key]]) for code, key in found if key in keys}


@dataclass(slots=True)
class Table:
    """An annotation is one labeler's work on one image. Shapes are grouped by annotation, and those by image.

    Each `first_` column holds where each group starts, and then the count. Codes index sorted names.
    """

    # By image.
    image_ids: list[Name]
    image_sizes: Floats | None
    """Width and height, or zeros where they are unknown."""
    first_annotation: Ints
    # By annotation.
    labeler_names: list[Name]
    labeler: Ints
    first_shape: Ints
    # By shape.
    groups: list[ShapeGroup]
    label_names: Sequence[Name | None]
    """[None] if the shapes have no labels."""
    label: Ints
    ignore: Flags
    ids: Sequence[Name] | None = None
    """None names each shape by its index in its annotation."""
    scores: Floats | None = None
    """NaN for a shape without one."""
    attributes: Mapping[str, Sequence[Any]] | None = None
    """A column for each name, with None for a shape that lacks it."""
    source_rows: Ints | None = None
    """Where the shapes came as columns, the row of each, for errors."""

    @classmethod
    def of(
        cls,
        image_ids: list[Name],
        viewers: Sequence[int] | Ints,
        labelers: Sequence[Name],
        shape_counts: Sequence[int] | Ints,
        groups: list[ShapeGroup],
        *,
        image_sizes: Floats | None = None,
        labels: Sequence[Name] | Ints | None = None,
        ignore: Flags | None = None,
        **columns: Any,
    ) -> Table:
        """From names and counts that are known to be right: the annotations of each image, and the labeler and the
        shapes of each annotation. `as_table` is the way in that checks."""
        first_shape = offsets_of(shape_counts)
        count, (labeler, labeler_names) = first_shape.item(-1), encode(labelers)
        label, label_names = (
            (np.zeros(count, np.int64), [None]) if labels is None or not count else coded_labels(labels)
        )
        flags = np.zeros(count, np.bool_) if ignore is None else ignore
        by_image = image_ids, image_sizes, offsets_of(viewers)
        return cls(*by_image, labeler_names, labeler, first_shape, groups, label_names, label, flags, **columns)

    def image_of_shapes(self) -> Ints:
        return np.repeat(np.arange(len(self.image_ids)), np.diff(self.first_shape[self.first_annotation]))

    def labeler_of_shapes(self) -> Ints:
        return np.repeat(self.labeler, np.diff(self.first_shape))

    def images_of(self, shapes: Ints) -> Ints:
        annotations = np.searchsorted(self.first_shape, shapes, "right") - 1
        return np.searchsorted(self.first_annotation, annotations, "right") - 1

    def centres(self, shapes: Ints) -> Floats:
        """Of their bounds, in pixels."""
        low, high = self.rows_as("geojson", shapes).bounds()
        centres: Floats = (low + high) / 2
        return centres

    def shape_loc(self, shape: int, column: str = "boxes") -> Location:
        """Where the caller gave a shape's entry of a nested column."""
        if self.source_rows is not None:
            return "images", {"boxes": "box", "scores": "score"}[column], int(self.source_rows[shape])
        annotation = int(np.searchsorted(self.first_shape, shape, "right")) - 1
        image = int(np.searchsorted(self.first_annotation, annotation, "right")) - 1
        place = annotation - int(self.first_annotation[image])
        return "images", image, "annotations", place, column, shape - int(self.first_shape[annotation])

    def shape_id(self, shape: int) -> Name:
        if self.ids is not None:
            return self.ids[shape]
        return shape - int(self.first_shape[self.first_shape.searchsorted(shape, "right") - 1])

    def shape_ids(self) -> Sequence[Name]:
        """`ids`, or else each shape's index in its annotation."""
        if self.ids is not None:
            return self.ids
        places: list[Name] = (
            np.arange(len(self.label)) - np.repeat(self.first_shape[:-1], np.diff(self.first_shape))
        ).tolist()
        return places

    def labeler_code(self, name: Any, option: str) -> int:
        """-1 for None."""
        if name is None:
            return -1
        if as_name(name, (option,)) not in self.labeler_names:
            raise InputError((option,), f"No annotation is by the labeler {name!r:.80}")
        return self.labeler_names.index(name)

    def filtered(
        self, min_score: float | None = None, label_map: Mapping[Name, Name] | None = None, truth: Name | None = None
    ) -> Table:
        """Without the shapes that score below `min_score`, and with classes renamed. Shapes keep their ids.

        The labeler `truth` keeps every shape: the scores that pre-labels leave there are no reason to drop one.
        """
        table = self
        names: list[Any] = list(self.label_names)
        least = None if min_score is None else as_number(min_score, "min_score")
        if least is not None and self.scores is not None and (low := self.scores < least).any():
            if truth is not None:
                low &= self.labeler_of_shapes() != self.labeler_code(truth, "truth")
            table = replace(self, ids=self.shape_ids()).only(~low)
        if label_map is not None:
            for code, (key, name) in by_label_name(names, label_map, "label_map").items():
                names[code] = as_name(name, ("label_map", str(key)))
        if not len(table.label) or names == [None]:
            return replace(table, label_names=[None])
        used = np.flatnonzero(np.bincount(table.label))
        codes = np.zeros(len(names), np.int64)
        codes[used], label_names = encode([names[code] for code in used.tolist()])
        return replace(table, label_names=label_names, label=codes[table.label])

    def only(self, is_kept: Flags) -> Table:
        """With only some shapes. Images, annotations and names all stay."""
        kept, before = np.flatnonzero(is_kept), np.concatenate(([0], np.cumsum(is_kept)))

        def own(column: Sequence[Any]) -> list[Any]:
            return list(map(column.__getitem__, kept.tolist()))

        def remaining(group: ShapeGroup) -> ShapeGroup:
            if group.positions is None:
                return group._replace(rows=group.rows[kept])
            rows = np.flatnonzero(is_kept[group.positions])
            return ShapeGroup(group.convention, group.rows[rows], before[group.positions[rows]])

        return replace(
            self,
            first_shape=before[self.first_shape],
            groups=list(map(remaining, self.groups)),
            label=self.label[kept],
            ignore=self.ignore[kept],
            ids=None if self.ids is None else own(self.ids),
            scores=None if self.scores is None else self.scores[kept],
            attributes=self.attributes and {name: own(column) for name, column in self.attributes.items()},
            source_rows=None if self.source_rows is None else self.source_rows[kept],
        )

    def parts_at(self, shapes: Ints) -> Iterator[tuple[ShapeGroup, Ints, Ints]]:
        """For each group that has some of these shapes: where they stand among them, and in its own rows."""
        for group in self.groups:
            if group.positions is None:
                yield group, np.arange(len(shapes)), shapes
            elif len(group.positions):
                rows = np.minimum(np.searchsorted(group.positions, shapes), len(group.positions) - 1)
                if len(own := np.flatnonzero(group.positions[rows] == shapes)):
                    yield group, own, rows[own]

    def rows_as(self, format: str, shapes: Ints | None = None) -> Any:
        """Some shapes, or all, as checked rows of one format in pixels. It must be able to hold each of them."""
        shapes = np.arange(len(self.label)) if shapes is None else shapes
        parts, places = [checked_rows([], format)], [shapes[:0]]
        for group, own, rows in self.parts_at(shapes):
            part, convention = group.rows[rows], dict(group.convention)
            if FORMATS[convention["format"]].whole and self.image_sizes is not None:
                convention["image_size"] = self.image_sizes[self.images_of(shapes[own])]
            # A caller's budget has paid for these shapes already.
            with Budget():
                parts.append(part if convention["format"] == format else convert(part, format, **convention))
            places.append(own)
        return parts[1] if len(parts) == 2 else concatenate_rows(parts)[np.argsort(np.concatenate(places))]

    def nested(self, format: str) -> list[dict[str, Any]]:
        """The same as a list of images, with boxes as `rows_as` gives them."""
        columns: dict[str, Any] = {"boxes": self.rows_as(format), "ids": self.ids}
        if self.label_names != [None]:
            columns["labels"] = [self.label_names[code] for code in self.label.tolist()]
        if self.ignore.any():
            columns["ignore"] = self.ignore.tolist()
        if self.scores is not None:
            columns["scores"] = np.where(np.isnan(self.scores), None, self.scores).tolist()  # type: ignore[call-overload]
        if self.attributes:
            columns["attributes"] = [
                {name: value for name, value in zip(self.attributes, values, strict=True) if value is not None}
                for values in zip(*self.attributes.values(), strict=True)
            ]
        annotations = [
            {"labeler": self.labeler_names[labeler]}
            | {name: column[start:stop] for name, column in columns.items() if column is not None}
            for labeler, (start, stop) in zip(self.labeler.tolist(), pairwise(self.first_shape.tolist()), strict=True)
        ]
        sizes = [[0]] * len(self.image_ids) if self.image_sizes is None else self.image_sizes.tolist()
        return [
            {"id": id, "annotations": annotations[start:stop]} | ({"image_size": tuple(size)} if size[0] else {})
            for id, size, (start, stop) in zip(
                self.image_ids, sizes, pairwise(self.first_annotation.tolist()), strict=True
            )
        ]
