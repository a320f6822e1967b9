"""Checks the rows of all records in bulk, a format at a time, and brings them into one format in pixels."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

import rotiou
from rotiou.inputs.arrays import Floats, Ints
from rotiou.inputs.conventions import FORMATS
from rotiou_service.exports.options import Size, option
from rotiou_service.exports.pairing import Table, some
from rotiou_service.exports.records import Reading, Rows, Skipped, Work, file_error, number

_FAULTS = {
    "self_crossing": "quads that cross themselves",
    "negative_size": "boxes with a negative size or reversed corners",
    "finite_number": "boxes with a number that is missing, unreadable or not finite",
}
# Where no size is known and every box is a fraction of the image, the image is taken to be this. IoU is unchanged.
UNIT_SIZE = 1.0, 1.0


class LaidOut(NamedTuple):
    images: list[dict[str, Any]]
    format: str
    unscaled: list[str]


@dataclass(slots=True)
class _Batch:
    """The records of one format."""

    works: list[Work] = field(default_factory=list)
    rows: list[Rows] = field(default_factory=list)
    annotations: list[int] = field(default_factory=list)
    sizes: list[Size] = field(default_factory=list)


def _check_without_size(image: str, works: list[Work]) -> bool:
    """Whether the boxes on an image of unknown size are fractions. They cannot be compared with pixels."""
    formats = {format: work for work in works for format in work.by_format}
    relative = [work for format, work in formats.items() if FORMATS[format].whole]
    if relative and (len(relative) < len(formats) or "label_studio" in formats):
        why = "Label Studio's angles need it" if "label_studio" in formats else "another labeler's are in pixels"
        message = (
            f"These boxes are fractions of the image {image!r:.80}, whose size no export states, and {why}. "
            f"Set {option('image_size')} to WIDTHxHEIGHT"
        )
        raise file_error(relative[0].file, relative[0].place, message, "ambiguous")
    return bool(relative)


def _numbers(batch: _Batch, width: int) -> Floats:
    parts = [rows.numbers for rows in batch.rows]
    try:
        return np.fromiter(chain.from_iterable(parts), np.float64, sum(map(len, parts))).reshape(-1, width)
    except (TypeError, ValueError, OverflowError):
        return np.fromiter(map(number, chain.from_iterable(parts)), np.float64).reshape(-1, width)


def _drop(batch: _Batch, faults: list[rotiou.InputError], counts: list[int], reading: Reading) -> list[int]:
    """Takes invalid boxes out of their records' lists, and reports them. Returns their positions in the batch."""
    boxes = [int(fault.loc[1]) for fault in faults]
    starts = np.cumsum([0, *counts])
    gone: dict[int, set[int]] = {}
    for box, owner, fault in zip(boxes, (np.searchsorted(starts, boxes, "right") - 1).tolist(), faults, strict=True):
        work, at = batch.works[owner], box - int(starts[owner])
        reading.skipped.append(Skipped(work.file, work.place_of(batch.rows[owner].ids[at]), _FAULTS[fault.type]))
        gone.setdefault(owner, set()).add(at)
    for owner, positions in gone.items():
        for column in batch.rows[owner][1:]:
            column[:] = [value for at, value in enumerate(column) if at not in positions]
    return boxes


def _converted(batch: _Batch, format: str, target: str, reading: Reading) -> tuple[Floats, Ints]:
    """The valid rows, and the annotation of each."""
    rows, counts = _numbers(batch, FORMATS[format].width), [len(rows.ids) for rows in batch.rows]
    owners = np.repeat(batch.annotations, counts)
    sizes = np.repeat(batch.sizes, counts, axis=0) if FORMATS[format].whole else None
    if faults := rotiou.find_faults(rows, format=format, image_size=sizes):
        invalid = _drop(batch, faults, counts, reading)
        rows, owners = np.delete(rows, invalid, axis=0), np.delete(owners, invalid)
        sizes = None if sizes is None else np.delete(sizes, invalid, axis=0)
    if not len(rows):
        return np.empty((0, FORMATS[target].width)), owners
    return rows if format == target else rotiou.convert(
        rows, {"format": target}, format=format, image_size=sizes
    ), owners


def _distinct(ids: list[Any]) -> list[Any]:
    if not set(map(type, ids)) <= {str, int}:
        ids = [id if type(id) in (str, int) else f"{id!s:.80}" for id in ids]
    if len(set(ids)) == len(ids):
        return ids
    counts = Counter(ids)
    return [id if counts[id] == 1 else f"{id} ({at})" for at, id in enumerate(ids, 1)]


def _join_lists(annotations: list[dict[str, Any]], batches: list[_Batch], with_labels: bool) -> None:
    for batch in batches:
        for at, rows in zip(batch.annotations, batch.rows, strict=True):
            annotation = annotations[at]
            annotation["labels"] += rows.labels
            annotation["ids"] += rows.ids
            annotation["ignore"] += rows.ignore
    for annotation in annotations:
        annotation["ids"] = _distinct(annotation["ids"])
        if not any(annotation["ignore"]):
            del annotation["ignore"]
        if not with_labels:
            del annotation["labels"]


def lay_out(table: Table, reading: Reading) -> LaidOut:
    """The images as `rotiou.agreement` takes them. Each annotation's boxes are a slice of one array."""
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    batches: dict[str, _Batch] = {}
    default, unscaled, resized = reading.options.size(), [], []
    for image, by_labeler in table.items():
        works = list(chain.from_iterable(by_labeler.values()))
        stated = [work.size for work in works if work.size]
        size, first = stated[0] if stated else default, len(annotations)
        if len(set(stated)) > 1:
            resized.append(image)
        if size is None and _check_without_size(image, works):
            unscaled.append(image)
        for labeler, own in by_labeler.items():
            for work in own:
                for format, rows in work.by_format.items():
                    batch = batches.get(format) or batches.setdefault(format, _Batch())
                    batch.works.append(work)
                    batch.rows.append(rows)
                    batch.annotations.append(len(annotations))
                    batch.sizes.append(work.size or size or UNIT_SIZE)
            annotations.append({"labeler": labeler, "labels": [], "ids": [], "ignore": []})
        images.append({"id": image, "annotations": annotations[first:]} | ({"image_size": size} if size else {}))
    if resized:
        reading.note(f"The exports state different sizes for {some(resized)}, so their boxes may not be comparable.")

    target = "quad" if any(FORMATS[format].width == 8 for format in batches) else "opencv"
    parts = [_converted(batch, format, target, reading) for format, batch in batches.items()]
    boxes = np.concatenate([np.empty((0, FORMATS[target].width)), *(rows for rows, _ in parts)])
    owners = np.concatenate([np.empty(0, np.int64), *(owners for _, owners in parts)])
    if len(parts) > 1:
        boxes = boxes[np.argsort(owners, kind="stable")]
    ends = np.cumsum(np.bincount(owners, minlength=len(annotations))).tolist()
    for annotation, start, end in zip(annotations, [0, *ends], ends, strict=False):
        annotation["boxes"] = boxes[start:end]
    _join_lists(annotations, list(batches.values()), reading.options.classes != "ignore")
    return LaidOut(images, target, unscaled)
