"""Checks the nested images of a request a column at a time, and names the place of whatever is wrong."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, compress
from operator import not_
from types import NoneType
from typing import Any, NoReturn

import numpy as np

from rotiou.errors import InputError, Location
from rotiou.inputs.arrays import Flags, Floats, Ints, Name, as_name, as_names, as_rows, check_length, encode
from rotiou.inputs.conventions import Convention, as_image_sizes

Images = Sequence[Mapping[str, Any]]

_IMAGE_FIELDS = frozenset({"id", "annotations", "image_size"})
_ANNOTATION_FIELDS = frozenset({"labeler", "boxes", "labels", "ids", "ignore"})


@dataclass(slots=True)
class Given:
    """The input in its own order, an entry for each image or each annotation."""

    image_ids: list[Name] = field(default_factory=list)
    sizes: list[Any] = field(default_factory=list)
    viewers: list[int] = field(default_factory=list)
    annotations: list[Mapping[str, Any]] = field(default_factory=list)

    def loc(self, annotation: int, *rest: str | int) -> Location:
        ends = np.cumsum(self.viewers)
        image = int(np.searchsorted(ends, annotation, side="right"))
        return "images", image, "annotations", int(annotation - ends[image] + self.viewers[image]), *rest

    def column(self, name: str) -> list[Any]:
        return [annotation.get(name) for annotation in self.annotations]


def _check_record(record: Any, allowed: frozenset[str], required: tuple[str, str], loc: Location) -> None:
    if not isinstance(record, Mapping):
        raise InputError(loc, f"Expected an object with {' and '.join(required)}")
    for name in record.keys() - allowed:
        raise InputError((*loc, str(name)), "Unknown field", "extra_forbidden")
    for name in required:
        if record.get(name) is None:
            raise InputError((*loc, name), "This field is required", "missing")


def walk(images: Images) -> Given:
    if not isinstance(images, Sequence) or isinstance(images, str):
        raise InputError(("images",), "Expected a list of images")
    given = Given()
    for index, image in enumerate(images):
        if not (type(image) is dict and image.keys() <= _IMAGE_FIELDS and "id" in image and "annotations" in image):
            _check_record(image, _IMAGE_FIELDS, ("id", "annotations"), ("images", index))
        annotations = image["annotations"]
        if not isinstance(annotations, list | tuple):
            raise InputError(("images", index, "annotations"), "Expected a list")
        for at, one in enumerate(annotations):
            if not (type(one) is dict and one.keys() <= _ANNOTATION_FIELDS and "labeler" in one and "boxes" in one):
                _check_record(one, _ANNOTATION_FIELDS, ("labeler", "boxes"), ("images", index, "annotations", at))
        given.image_ids.append(as_name(image["id"], ("images", index, "id")))
        given.sizes.append(image.get("image_size"))
        given.viewers.append(len(annotations))
        given.annotations += annotations
    return given


def _blame(given: Given, name: str, check: Any) -> NoReturn:
    """A whole column failed at once. Find the annotation at fault."""
    for index, values in enumerate(given.column(name)):
        try:
            check(values, ())
        except InputError as error:
            raise InputError(given.loc(index, name, *error.loc), error.msg, error.type) from None
    raise InputError(("images",), f"The {name} cannot be read")


def _joined(parts: list[Any], kinds: str) -> Any:
    """One array if all the parts are arrays of these kinds, or else one list."""
    if set(map(type, parts)) == {np.ndarray} and all(dtype.kind in kinds for dtype in {part.dtype for part in parts}):
        with suppress(ValueError):  # Parts of unlike shapes are blamed one by one, from the list.
            return np.concatenate(parts)
    return list(chain.from_iterable(part.tolist() if hasattr(part, "tolist") else part for part in parts))


def box_rows(given: Given, width: int) -> tuple[Floats, list[int]]:
    column = given.column("boxes")
    try:
        counts = list(map(len, column))
        for boxes in compress(column, map(not_, counts)):
            if type(boxes) is not list:
                as_rows(boxes, width, ())
        return as_rows(_joined(list(compress(column, counts)), "fiu"), width, ()), counts
    except (TypeError, ValueError):
        _blame(given, "boxes", lambda boxes, loc: as_rows(boxes, width, loc))


def _optional(given: Given, name: str, counts: list[int]) -> list[Any] | None:
    """A column whose entries are None or as long as their boxes; None if no box has an entry."""
    column, used = given.column(name), False
    if set(map(type, column)) == {NoneType}:
        return None
    for index, (values, count) in enumerate(zip(column, counts, strict=True)):
        if values is not None:
            used |= count > 0
            if not (type(values) is list or (type(values) is np.ndarray and values.ndim)) or len(values) != count:
                try:
                    check_length(values, count, ())
                except InputError as error:  # Finding a `loc` passes over every image.
                    raise InputError(given.loc(index, name), error.msg, error.type) from None
    return column if used else None


def _names(given: Given, name: str, values: Any) -> list[Name]:
    try:
        return as_names(values, ())
    except InputError:
        _blame(given, name, lambda values, loc: values is None or as_names(values, loc))


def box_labels(given: Given, counts: list[int]) -> tuple[Ints, Sequence[Name | None]]:
    column = _optional(given, "labels", counts)
    if column is None:
        return np.zeros(sum(counts), np.int64), [None]
    for index, labels in enumerate(column):
        if labels is None and counts[index]:
            message = (
                "Other boxes have labels, so these could match none of them; give labels for all boxes, or for none"
            )
            raise InputError(given.loc(index, "labels"), message, "missing")
    labels = _joined(list(compress(column, counts)), "i")
    if isinstance(labels, np.ndarray) and labels.ndim == 1 and 0 <= labels.min() <= labels.max() <= len(labels):
        used = np.bincount(labels) > 0
        return (np.cumsum(used) - 1)[labels], np.flatnonzero(used).tolist()
    return encode(_names(given, "labels", labels))


def box_ids(given: Given, counts: list[int]) -> np.ndarray:
    column = _optional(given, "ids", counts)
    if column is None:
        return np.arange(sum(counts)) - np.repeat(np.cumsum(counts, dtype=np.int64) - counts, counts).astype(np.int64)
    ids = _joined([range(count) if ids is None else ids for ids, count in zip(column, counts, strict=True)], "")
    return np.array(_names(given, "ids", ids), dtype=object)


def _check_flags(flags: Any, loc: Location) -> None:
    for index, flag in enumerate(() if flags is None else flags):
        if not (isinstance(flag, int | np.bool_ | np.integer) and flag in (0, 1)):
            raise InputError((*loc, index), "Expected true or false")


def ignore_flags(given: Given, counts: list[int]) -> Flags:
    column = _optional(given, "ignore", counts)
    if column is None:
        return np.zeros(sum(counts), np.bool_)
    flags = _joined(
        [[False] * count if flags is None else flags for flags, count in zip(column, counts, strict=True)], ""
    )
    try:
        if not set(map(type, flags)) <= {bool}:
            _check_flags(flags, ())
    except InputError:
        _blame(given, "ignore", _check_flags)
    return np.array(flags, np.bool_)


def image_sizes(given: Given, convention: Convention, default: Any) -> Floats:
    """A size for each image, where the format needs one."""
    fallback = None if default is None else as_image_sizes(default, ("image_size",), single=True)
    sizes, known = np.ones((len(given.sizes), 2)), {}
    for index, size in enumerate(given.sizes):
        if size is not None:
            key = tuple(size) if type(size) in (list, tuple) and set(map(type, size)) <= {int, float} else index
            if key not in known:
                known[key] = as_image_sizes(size, ("images", index, "image_size"), single=True)
            sizes[index] = known[key]
        elif convention.relative:
            if fallback is None:
                raise convention.missing_size(("images", index, "image_size"))
            sizes[index] = fallback
    return sizes


def _first_repeat(codes: Ints) -> int:
    order = np.argsort(codes, kind="stable")
    repeats = order[1:][np.diff(codes[order]) == 0]
    return int(repeats.min()) if len(repeats) else -1


def name_codes(given: Given) -> tuple[Ints, list[Name], Ints, list[Name]]:
    """Codes and sorted names, for the images and for each annotation's labeler."""
    images, image_ids = encode(given.image_ids)
    if (at := _first_repeat(images)) >= 0:
        message = f"The image {given.image_ids[at]!r:.80} is listed twice; put all its annotations in one entry"
        raise InputError(("images", at, "id"), message, "duplicate")
    names = given.column("labeler")
    try:
        labelers, labeler_names = encode(as_names(names, ()))
    except InputError:
        _blame(given, "labeler", as_name)
    if (at := _first_repeat(np.repeat(images, given.viewers) * len(labeler_names) + labelers)) >= 0:
        loc = given.loc(at, "labeler")
        message = f"The labeler {names[at]!r:.80} is listed twice for the image {given.image_ids[int(loc[1])]!r:.80}"
        raise InputError(loc, message, "duplicate")
    return images, image_ids, labelers, labeler_names
