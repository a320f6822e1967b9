"""Reads nested images into a table, a column at a time, and names the place of whatever is wrong."""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import accumulate, chain, compress
from typing import Any, NamedTuple, NoReturn

import numpy as np

from rotiou.errors import InputError, Location
from rotiou.inputs.arrays import Floats, Ints, Name, all_are, as_name, as_names, check_length, flattened, packed
from rotiou.inputs.conventions import as_image_sizes
from rotiou.inputs.extras import as_attribute_columns, as_flags, as_optional_scores
from rotiou.inputs.outlines import concatenate_rows
from rotiou.inputs.rows import checked_rows
from rotiou.table import ShapeGroup, Table

_IMAGE_FIELDS = frozenset({"id", "annotations", "image_size"})
_ANNOTATION_FIELDS = frozenset({"labeler", "boxes", "labels", "ids", "ignore", "scores", "attributes"})
# From here on, NumPy codes numbered classes sooner than a dict does.
_MANY_BOXES = 500


class _Walked(NamedTuple):
    """The input in its own order."""

    image_ids: list[Name]
    viewers: list[int]
    annotations: list[dict[str, Any]]
    labelers: list[Name]
    boxes: list[Any]
    fields: set[str]  # Those that any annotation has.

    def loc(self, annotation: int, *rest: str | int) -> Location:
        starts = list(accumulate(self.viewers, initial=0))
        image = bisect_right(starts, annotation) - 1
        return "images", image, "annotations", annotation - starts[image], *rest


def _check_record(record: Any, allowed: frozenset[str], required: tuple[str, str], loc: Location) -> None:
    if not isinstance(record, Mapping):
        raise InputError(loc, f"Expected an object with {' and '.join(required)}")
    for name in record.keys() - allowed:
        raise InputError((*loc, str(name)), "Unknown field", "extra_forbidden")
    for name in required:
        if record.get(name) is None:
            raise InputError((*loc, name), "This field is required", "missing")


def _first_repeat(names: list[Name]) -> int:
    seen: dict[Name, int] = {}
    return next(index for index, name in enumerate(names) if seen.setdefault(name, index) != index)


def _checked_image(image: Any, index: int) -> dict[str, Any]:
    """The same in plain dicts, lists and names."""
    _check_record(image, _IMAGE_FIELDS, ("id", "annotations"), ("images", index))
    if not isinstance(image["annotations"], list | tuple):
        raise InputError(("images", index, "annotations"), "Expected a list")
    id, seen = as_name(image["id"], ("images", index, "id")), {}
    for at, one in enumerate(image["annotations"]):
        loc = "images", index, "annotations", at
        if not (type(one) is dict and one.keys() <= _ANNOTATION_FIELDS and "labeler" in one and "boxes" in one):
            _check_record(one, _ANNOTATION_FIELDS, ("labeler", "boxes"), loc)
        if (name := as_name(one["labeler"], (*loc, "labeler"))) in seen:
            message = f"The labeler {name!r:.80} is listed twice for the image {id!r:.80}"
            raise InputError((*loc, "labeler"), message, "duplicate")
        seen[name] = {**one, "labeler": name}
    return {"id": id, "annotations": list(seen.values())}


def _walk_plain(images: Sequence[Any]) -> _Walked | None:
    """With few checks for each image, and none for each annotation. None unless all is plainly right."""
    walked = image_ids, viewers, annotations, labelers, boxes, fields = _Walked([], [], [], [], [], set())
    try:
        for image in images:
            own = image["annotations"]
            names = [one["labeler"] for one in own]
            if type(own) is not list or len(set(names)) < len(names) or not image.keys() <= _IMAGE_FIELDS:
                return None
            image_ids.append(image["id"])
            viewers.append(len(own))
            annotations += own
            labelers += names
        boxes += [one["boxes"] for one in annotations]
        fields.update(*annotations)
    except TypeError, LookupError, AttributeError:
        return None
    is_plain = fields <= _ANNOTATION_FIELDS and all_are(annotations, dict)
    return walked if is_plain and {*map(type, image_ids + labelers)} <= {str, int} else None


def _walk(images: Sequence[Any]) -> _Walked:
    walked = _walk_plain(images) or _walk_plain([_checked_image(image, index) for index, image in enumerate(images)])
    assert walked is not None
    if len(set(walked.image_ids)) < len(walked.image_ids):
        at = _first_repeat(walked.image_ids)
        message = f"The image {walked.image_ids[at]!r:.80} is listed twice; put all its annotations in one entry"
        raise InputError(("images", at, "id"), message, "duplicate")
    return walked


def _blame_boxes(walked: _Walked, format: str) -> NoReturn:
    for index, boxes in enumerate(walked.boxes):
        try:
            checked_rows(boxes, format, ())
        except InputError as error:
            raise InputError(walked.loc(index, "boxes", *error.loc), error.msg, error.type) from None
    raise InputError(("images",), "The boxes cannot be read")


def _rows(walked: _Walked, format: str) -> tuple[Any, list[int]]:
    """All the boxes, and how many each annotation has. Only boxes that are written in several ways go one by one."""
    column, kinds = walked.boxes, {*map(type, walked.boxes)}
    try:
        if kinds <= {list, np.ndarray}:
            counts = list(map(len, column))
            parts = column if all(counts) else list(compress(column, counts))
            if parts and (list not in kinds or set(map(type, parts)) == {np.ndarray}):
                return checked_rows(np.concatenate(parts, casting="no"), format, ()), counts
            return checked_rows(
                list(chain.from_iterable(parts)) if len(kinds) > 1 else flattened(parts), format, ()
            ), counts
    except TypeError, ValueError:
        pass
    try:
        parts = [checked_rows(boxes, format, ()) for boxes in column]
    except InputError:
        _blame_boxes(walked, format)
    return concatenate_rows(parts), list(map(len, parts))


def _column(
    walked: _Walked, name: str, counts: list[int], check: Callable[[Any], Any], absent: Callable[[int], Any] | None
) -> Any:
    """One checked column from each annotation's entries, or None if no box has one. `absent` stands in for an
    annotation without them, if one may be."""
    values: list[Any] = []
    gaps, used = [], False
    for index, (annotation, count) in enumerate(zip(walked.annotations, counts, strict=True)):
        own = annotation.get(name)
        if own is None:
            gaps += [index] if count else []
            values += absent(count) if absent else ()
            continue
        if not (type(own) is list or (type(own) is np.ndarray and own.ndim)) or len(own) != count:
            try:
                check_length(own, count, ())
            except InputError as error:  # Finding a `loc` passes over every image.
                raise InputError(walked.loc(index, name), error.msg, error.type) from None
        values += own if type(own) is list or not hasattr(own, "tolist") else own.tolist()
        used = used or count > 0
    if gaps and used and not absent:
        message = "Other boxes have labels, so these could match none of them; give labels for all boxes, or for none"
        raise InputError(walked.loc(gaps[0], name), message, "missing")
    try:
        return check(values) if used else None
    except InputError as error:
        starts, (shape, *rest) = list(accumulate(counts, initial=0)), error.loc
        index = bisect_right(starts, int(shape)) - 1
        raise InputError(walked.loc(index, name, int(shape) - starts[index], *rest), error.msg, error.type) from None


def _class_numbers(walked: _Walked, counts: list[int]) -> Ints | None:
    """The labels as one array, if each annotation has them as an array or a list of integers."""
    column: list[Any] = [annotation.get("labels") for annotation in walked.annotations]
    if all_are(column, list) and list(map(len, column)) == counts:
        labels = flattened(column)
        numbers = packed(labels, "q") if type(labels[0]) is int and all_are(labels, int) else None
        return None if numbers is None else numbers.view(np.int64)
    with suppress(TypeError, ValueError):
        if all_are(column, np.ndarray) and list(map(len, column)) == counts:
            numbers = np.concatenate(column, casting="no")
            return numbers.astype(np.int64, copy=False) if numbers.ndim == 1 and numbers.dtype.kind == "i" else None
    return None


def _names(values: list[Any]) -> list[Name]:
    return as_names(values, ())


# For each optional field of an annotation: its check, and what stands in for it.
_COLUMNS: dict[str, tuple[Callable[[Any], Any], Callable[[int], Any] | None]] = {
    "labels": (_names, None),
    "ids": (_names, range),
    "ignore": (as_flags, lambda count: [False] * count),
    "scores": (as_optional_scores, lambda count: [None] * count),
    "attributes": (as_attribute_columns, lambda count: [None] * count),
}


def _sizes(images: Sequence[Any], default: Floats | None) -> Floats | None:
    if default is None and not [image for image in images if "image_size" in image]:
        return None
    given = [image.get("image_size") for image in images]
    sizes, known = np.full((len(given), 2), 0.0 if default is None else default), {}
    for index, size in enumerate(given):
        if size is not None:
            key = tuple(size) if type(size) in (list, tuple) and set(map(type, size)) <= {int, float} else index
            if key not in known:
                known[key] = as_image_sizes(size, ("images", index, "image_size"), single=True)
            sizes[index] = known[key]
    return sizes


def read_nested(images: Sequence[Any], convention: Mapping[str, Any], default_size: Floats | None) -> Table:
    walked = _walk(images)
    rows, counts = _rows(walked, convention["format"])
    columns: dict[str, Any] = {"labels": _class_numbers(walked, counts)} if len(rows) > _MANY_BOXES else {}
    for name in _COLUMNS:
        if name in walked.fields and columns.get(name) is None:
            columns[name] = _column(walked, name, counts, *_COLUMNS[name])
    groups, sizes = [ShapeGroup(convention, rows)], _sizes(images, default_size)
    return Table.of(walked.image_ids, walked.viewers, walked.labelers, counts, groups, image_sizes=sizes, **columns)
