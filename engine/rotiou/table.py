"""The one table of shapes that every reader fills, and that agreement, consensus and the report read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from rotiou.conversion import convert
from rotiou.inputs.arrays import Flags, Floats, Ints, Name, encode
from rotiou.inputs.conventions import FORMATS


class ShapeGroup(NamedTuple):
    """The shapes that are written in one convention, so that rectangles stay rectangles beside other shapes."""

    convention: Mapping[str, Any]
    """Such as {"format": "opencv"}. A relative format takes the size of each shape's image."""
    rows: Any
    """An (N, width) array of float64, or the outlines of a format whose rows differ in length."""
    positions: Ints | None = None
    """The rising places of these shapes in the table. None if they are all of it."""


def _offsets(counts: Sequence[int] | Ints) -> Ints:
    if isinstance(counts, np.ndarray):
        return np.concatenate(([0], np.cumsum(counts, dtype=np.int64)))
    return np.fromiter(accumulate(counts, initial=0), np.int64, len(counts) + 1)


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
        labels: Sequence[Name] | None = None,
        ignore: Flags | None = None,
        **columns: Any,
    ) -> "Table":
        """From names and counts that are known to be right: the annotations of each image, and the labeler and the
        shapes of each annotation. `as_table` is the way in that checks."""
        first_shape = _offsets(shape_counts)
        count, (labeler, labeler_names) = first_shape[-1], encode(labelers)
        label, label_names = (np.zeros(count, np.int64), [None]) if labels is None or not count else encode(labels)
        flags = np.zeros(count, np.bool_) if ignore is None else ignore
        by_image = image_ids, image_sizes, _offsets(viewers)
        return cls(*by_image, labeler_names, labeler, first_shape, groups, label_names, label, flags, **columns)

    def image_of_shapes(self) -> Ints:
        return np.repeat(np.arange(len(self.image_ids)), np.diff(self.first_shape[self.first_annotation]))

    def sized_convention(self, group: ShapeGroup) -> dict[str, Any]:
        """The keywords with which the library's other calls read a group's rows."""
        if not FORMATS[group.convention["format"]].whole or self.image_sizes is None:
            return dict(group.convention)
        images = self.image_of_shapes()
        sizes = self.image_sizes[images if group.positions is None else images[group.positions]]
        return {**group.convention, "image_size": sizes}

    def rows_as(self, format: str) -> Any:
        """Every shape as a row of one format in pixels, which must be able to hold them all."""
        parts = [
            group.rows
            if group.convention["format"] == format
            else convert(group.rows, {"format": format}, **self.sized_convention(group))
            for group in self.groups
        ]
        if len(parts) == 1:
            return parts[0]
        rows = np.empty((len(self.label), FORMATS[format].width))
        for group, part in zip(self.groups, parts, strict=True):
            rows[group.positions] = part
        return rows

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
