"""Lays the images of a request out as flat columns in an order of their own.

Everything later is a function of that order. It comes from the content alone, so that neither the order of the
input nor a labeler's name can break a tie.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rotiou.errors import InputError
from rotiou.geometry.kinds import Shape
from rotiou.geometry.shapes import UNIT
from rotiou.inputs.arrays import Flags, Floats, Ints, Name, as_name, name_order
from rotiou.inputs.conventions import Convention, resolve_unsized
from rotiou.inputs.preparing import GivenRows, fault_error, prepare_unchecked, shape_of
from rotiou.review.given import Images, box_ids, box_labels, box_rows, ignore_flags, image_sizes, name_codes, walk
from rotiou.runtime.compiling import kernel


@dataclass(slots=True)
class Annotations:
    """An annotation is one labeler's work on one image. Boxes are grouped by annotation, and those by image."""

    image_ids: list[Name]
    labeler_names: list[Name]
    label_names: Sequence[Name | None]
    gold: int  # A labeler, or -1. Gold's annotation is the first of its image.
    convention: Convention  # With a size for each image, if it is relative.
    shape: Shape
    # By image.
    given_order: Ints  # The images as the caller listed them.
    first_annotation: Ints  # And then the count.
    # By annotation.
    image: Ints
    labeler: Ints
    # By box.
    annotation: Ints
    label: Ints
    ignore: Flags
    rows: Floats
    boxes: Floats
    fingerprint: Ints
    ids: np.ndarray  # The caller's id, or else the box's index in its annotation.

    def given_rows(self, rows: Floats, boxes: Ints) -> GivenRows:
        """Rows that stand for the given boxes, each with the size of its image."""
        sizes = self.convention.image_sizes[self.image[self.annotation[boxes]]] if self.convention.relative else None
        return GivenRows(rows, self.convention.sized(sizes, ()), ("images",))


@kernel
def _fingerprints(bits: Ints, label: Ints, ignore: Flags, annotation: Ints, count: int) -> tuple[Ints, Ints]:
    """A hash of each box, and one of each annotation that does not depend on the order of its boxes."""
    of_box, of_annotation = np.empty(len(bits), np.int64), np.zeros(count, np.int64)
    for box in range(len(bits)):
        mixed = np.uint64(2 * label[box] + ignore[box])
        for value in bits[box]:
            mixed = (mixed ^ (mixed >> np.uint64(29)) ^ np.uint64(value)) * np.uint64(0x9E3779B97F4A7C15)
        of_box[box] = (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(1)
        of_annotation[annotation[box]] += of_box[box]
    return of_box, of_annotation


def _box_order(annotation: Ints, fingerprint: Ints, ids: np.ndarray) -> Ints:
    bits = int(annotation.max(initial=0)).bit_length()
    keys = annotation << (63 - bits) | fingerprint >> bits
    order = np.argsort(keys)
    # Copies of one box differ only in their ids.
    tied = np.flatnonzero(np.diff(keys[order]) == 0)
    if len(tied):
        tied = np.union1d(tied, tied + 1)
        order[tied] = sorted(order[tied], key=lambda box: (keys[box], fingerprint[box], name_order(ids[box])))
    return order


def read_annotations(images: Images, fields: Mapping[str, Any], gold: Any = None) -> Annotations:
    convention, given = resolve_unsized(fields), walk(images)
    image_codes, image_ids, labeler, labeler_names = name_codes(given)
    if gold is not None and as_name(gold, ("gold",)) not in labeler_names:
        raise InputError(("gold",), f"No annotation is by the labeler {gold!r:.80}")
    gold_code = -1 if gold is None else labeler_names.index(gold)
    rows, counts = box_rows(given, convention.width)
    (label, label_names), ids, ignore = box_labels(given, counts), box_ids(given, counts), ignore_flags(given, counts)
    image, annotation = np.repeat(image_codes, given.viewers), np.repeat(np.arange(len(counts)), counts)
    sizes = image_sizes(given, convention, fields.get("image_size"))[np.argsort(image_codes)]

    fingerprint, content = _fingerprints(rows.view(np.int64), label, ignore, annotation, len(counts))
    # Two labelers who drew the same on one image are told apart by the rest of their work.
    career = np.zeros(len(labeler_names), np.int64)
    np.add.at(career, labeler, (content ^ 0x5851F42D4C957F2D) * (2 * image + 1))
    annotation_order = np.lexsort((labeler, career[labeler], content, labeler != gold_code, image))
    renumbered = np.repeat(np.argsort(annotation_order), counts)
    order, image = _box_order(renumbered, fingerprint, ids), image[annotation_order]
    rows, renumbered, shape = rows.take(order, axis=0), renumbered[order], shape_of(convention, convention)

    by_box = convention.sized(sizes[image[renumbered]], ()) if convention.relative else convention
    boxes, valid = prepare_unchecked(GivenRows(rows, by_box, ()), shape)
    if not valid:
        at = np.argmin(np.where(boxes[:, UNIT] < 0, order, len(order)))
        box = order[at]
        index = int(box - np.searchsorted(annotation, annotation[box]))
        raise fault_error(boxes[at, UNIT], convention, given.loc(annotation[box], "boxes", index))
    return Annotations(
        image_ids=image_ids,
        labeler_names=labeler_names,
        label_names=label_names,
        gold=gold_code,
        convention=convention.sized(sizes, ()) if convention.relative else convention,
        shape=shape,
        given_order=image_codes,
        first_annotation=np.searchsorted(image, np.arange(len(image_ids) + 1)),
        image=image,
        labeler=labeler[annotation_order],
        annotation=renumbered,
        label=label[order],
        ignore=ignore[order],
        rows=rows,
        boxes=boxes,
        fingerprint=fingerprint[order],
        ids=ids[order],
    )
