"""Reads columns with one row a shape, in any order, into a table."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from rotiou.errors import InputError
from rotiou.inputs.arrays import Flags, Floats, Ints, Name, as_names, name_order, offsets_of, ranges_of
from rotiou.inputs.conventions import as_image_sizes
from rotiou.inputs.extras import as_attribute_columns, as_flags, as_optional_scores
from rotiou.inputs.frames import box_rows, coded_names, is_column, listed, stretch_starts, whole_numbers
from rotiou.table import ShapeGroup, Table, coded_labels

_REQUIRED = "image", "labeler", "box"
_OPTIONAL = "label", "id", "ignore", "score", "attributes", "image_size"
# The columns that need no Python object for each row, if they are arrays of this kind.
_ARRAY_KINDS = {"score": "f", "ignore": "b"}


def _check_names_and_lengths(columns: Mapping[str, Any]) -> None:
    if "annotations" in columns:
        raise InputError(("images",), "Expected a list of images; put a single image in a list")
    for name in columns:
        if name not in _REQUIRED + _OPTIONAL:
            message = f"Unknown column; leave it out. A table has {', '.join(_REQUIRED + _OPTIONAL)}"
            raise InputError(("images", str(name)), message, "extra_forbidden")
    for name in _REQUIRED:
        if name not in columns:
            raise InputError(("images", name), "This column is required", "missing")
    for name in "image", *columns:
        if not is_column(columns[name]):
            raise InputError(("images", name), "Expected a list, with one entry for each row")
        if len(columns[name]) != len(columns["image"]):
            message = f"Expected {len(columns['image'])} rows as in image, got {len(columns[name])}"
            raise InputError(("images", name), message, "length")


def _required_names(columns: Mapping[str, Any], name: str, starts: Ints) -> tuple[Ints, list[Name]]:
    codes, names = coded_names(columns[name], name, starts)
    if len(codes) and codes.min() < 0:
        raise InputError(("images", name, int(starts[np.argmin(codes)])), "This value is required", "missing")
    return codes, names


def _sorted_codes(codes: Ints, names: list[Name], all_used: bool = True) -> tuple[Ints, list[Name]]:
    """Codes into the names that are used, sorted."""
    used = list(range(len(names))) if all_used else np.flatnonzero(np.bincount(codes)).tolist()
    used.sort(key=lambda code: name_order(names[code]))
    places = np.zeros(len(names), np.int64)
    places[used] = np.arange(len(used))
    return places.take(codes), [names[code] for code in used]


def _labels(column: Any, rows: Ints) -> tuple[Ints, list[Any]]:
    if len(rows) and (numbers := whole_numbers(column)) is not None:
        return coded_labels(numbers.take(rows))
    codes, names = (np.full(0, -1), []) if column is None else coded_names(column, "label")
    if not names or not len(rows) or (codes := codes.take(rows)).max() < 0:
        return np.zeros(len(rows), np.int64), [None]
    if codes.min() < 0:
        message = "Other boxes have labels, so this could match none of them; give labels for all boxes, or for none"
        raise InputError(("images", "label", int(rows[codes < 0].min())), message, "missing")
    return _sorted_codes(codes, names, len(rows) == len(column))


def _checked(columns: Mapping[str, Any], name: str, rows: Ints, check: Callable[[Any], Any]) -> Any:
    if (column := columns.get(name)) is None:
        return None
    try:
        if name in _ARRAY_KINDS and type(column) is not list and np.asarray(column).dtype.kind == _ARRAY_KINDS[name]:
            return check(np.asarray(column).take(rows))
        return check(list(map(listed(column).__getitem__, rows.tolist())))
    except InputError as error:
        shape, *rest = error.loc
        raise InputError(("images", name, int(rows[int(shape)]), *rest), error.msg, error.type) from None


def _flags(values: Any) -> Flags:
    return values if isinstance(values, np.ndarray) else as_flags([False if one is None else one for one in values])


def _image_sizes(column: Any, image: Ints, lengths: Ints, count: int, default: Floats | None) -> Floats | None:
    """`image` and `lengths` are by stretch."""
    if column is None and default is None:
        return None
    sizes = np.full((count, 2), 0.0 if default is None else default)
    stated: dict[int, Any] = {}
    for row, (code, size) in enumerate(
        () if column is None else zip(image.repeat(lengths).tolist(), listed(column), strict=True)
    ):
        size = size.tolist() if isinstance(size, np.ndarray) else list(size) if isinstance(size, tuple) else size
        if size is not None and code not in stated:
            stated[code], sizes[code] = size, as_image_sizes(size, ("images", "image_size", row), single=True)
        elif size is not None and size != stated[code]:
            raise InputError(("images", "image_size", row), "An earlier row gives this image another size")
    return sizes


def _by_annotation(image: Ints, labeler: Ints, labeler_count: int) -> tuple[Ints | None, Ints]:
    """An order of the stretches that groups them, or None if they are grouped; and where each annotation starts."""
    keys = image * labeler_count + labeler
    firsts = np.flatnonzero(np.diff(keys, prepend=-1))
    if (image[1:] >= image[:-1]).all() and np.diff(np.sort(keys[firsts], kind="stable")).all():
        return None, firsts
    order = np.argsort(keys, kind="stable")
    return order, np.flatnonzero(np.diff(keys[order], prepend=-1))


def read_columns(columns: Mapping[str, Any], convention: Mapping[str, Any], default_size: Floats | None) -> Table:
    """Images keep the order in which they first occur, and so do the shapes of an annotation."""
    _check_names_and_lengths(columns)
    # Rows mostly come annotation by annotation, so only the first of each stretch is looked up.
    starts = stretch_starts(columns["image"], columns["labeler"])
    image, image_ids = _required_names(columns, "image", starts)
    labeler, labeler_names = _sorted_codes(*_required_names(columns, "labeler", starts))
    boxes, drawn = box_rows(columns["box"], convention["format"])

    edges, (order, firsts) = np.append(starts, len(drawn)), _by_annotation(image, labeler, len(labeler_names))
    rows, bounds = (np.arange(len(drawn)), edges) if order is None else ranges_of(starts[order], edges[order + 1])
    bounds, heads = bounds[np.append(firsts, len(starts))], firsts if order is None else order[firsts]
    if not drawn.all():
        rows, bounds = rows[drawn[rows]], offsets_of(drawn[rows])[bounds]
    label, label_names = _labels(columns.get("label"), rows)
    ignore = _checked(columns, "ignore", rows, _flags)
    table = Table(
        image_ids,
        _image_sizes(columns.get("image_size"), image, np.diff(edges), len(image_ids), default_size),
        offsets_of(np.bincount(image[heads], minlength=len(image_ids))),
        labeler_names,
        labeler[heads],
        bounds,
        [ShapeGroup(convention, boxes if order is None else boxes[(np.cumsum(drawn) - 1)[rows]])],
        label_names,
        label,
        np.zeros(len(rows), np.bool_) if ignore is None else ignore,
        scores=_checked(columns, "score", rows, as_optional_scores),
        attributes=_checked(columns, "attributes", rows, as_attribute_columns),
        source_rows=rows,
    )

    def ids_or_places(ids: list[Any]) -> list[Name]:
        if None in ids:
            ids = [place if id is None else id for id, place in zip(ids, table.shape_ids(), strict=True)]
        return as_names(ids, ())

    table.ids = _checked(columns, "id", rows, ids_or_places)
    return table
