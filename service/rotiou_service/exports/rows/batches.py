"""Adds a batch of Arrow's rows to an export, a column at a time."""

from array import array
from collections.abc import Container
from itertools import repeat
from typing import Any

import numpy as np
import orjson

from rotiou import FORMATS, InputError, Ints
from rotiou_service.exports.export import Export
from rotiou_service.exports.reading import Work
from rotiou_service.exports.rows.columns import DEGREES, box_of
from rotiou_service.exports.rows.reader import add_box, box_format
from rotiou_service.exports.rows.text import are_fractions
from rotiou_service.exports.values import name_of, size_of

Columns = dict[str, Any]
Works = dict[tuple[str, str], Work]
"""A file's, by image and labeler."""

OWNER_COLUMNS = "image", "labeler", "image_width", "image_height"


def import_arrow(flag: str) -> Any:
    try:
        import pyarrow.compute
        import pyarrow.parquet
    except ImportError:
        raise InputError((flag,), "Parquet needs PyArrow: pip install 'rotiou[parquet]'") from None
    return pyarrow


def _as_dictionary(column: Any) -> Any:
    """With null as one of its values."""
    if not hasattr(column, "dictionary"):
        return column.dictionary_encode("encode")
    return column.dictionary_decode().dictionary_encode("encode") if column.null_count else column


def _used(codes: Any, dictionary: Any) -> tuple[Ints, list[Any]]:
    """Without the values that no code names: a file's dictionary also has those of other batches."""
    codes, is_used = codes.astype(np.int64), np.zeros(len(dictionary), np.bool_)
    is_used[codes] = True
    if is_used.all():
        return codes, dictionary.to_pylist()
    return (np.cumsum(is_used) - 1).take(codes), dictionary.filter(is_used).to_pylist()


def _coded(column: Any) -> tuple[Ints, list[Any]]:
    """A code for each row, and the values that the codes index."""
    column = _as_dictionary(column)
    return _used(column.indices.to_numpy(), column.dictionary)


def _in_runs(columns: Columns, count: int) -> tuple[Ints, dict[str, tuple[Ints, list[str]]]]:
    """The rows at which any of these columns changes; and for each column, its codes at those rows and their names.

    The rows of an image or a work mostly stand together, and only the first of them needs a look.
    """
    coded, changes = {name: _as_dictionary(column) for name, column in columns.items()}, np.zeros(count, np.bool_)
    changes[:1] = True
    for column in coded.values():
        codes = column.indices.to_numpy()
        changes[1:] |= codes[1:] != codes[:-1]
    starts = np.flatnonzero(changes)
    used = {name: _used(column.indices.to_numpy()[starts], column.dictionary) for name, column in coded.items()}
    return starts, {name: (codes, list(map(name_of, values))) for name, (codes, values) in used.items()}


def _floats(column: Any) -> Any:
    return column.cast("float64", safe=False).to_numpy(zero_copy_only=False)


def owners_of(export: Export, columns: Columns, works: Works, count: int) -> Any:
    """The number of each row's work, as int32."""
    named = ["image"] if export.reading.options.labeler_names == "path" else ["image", "labeler"]
    starts, coded = _in_runs({name: columns[name] for name in named if name in columns}, count)
    image, images = coded.get("image", (np.zeros_like(starts), [name_of(export.stem)]))
    labeler, labelers = coded.get("labeler", (np.zeros_like(starts), [name_of(export.name)]))
    if "" in images or "" in labelers:
        raise export.error("A row does not name its image or its labeler")
    _, firsts, pair = np.unique(image * len(labelers) + labeler, return_index=True, return_inverse=True)
    order = np.argsort(firsts)
    runs = firsts[order]
    rows = starts[runs]
    sides = [_floats(columns[name])[rows].tolist() for name in ("image_width", "image_height") if name in columns]
    sizes = map(size_of, *sides, strict=True) if sides[1:] else repeat(None, len(rows))
    keys = zip(
        map(images.__getitem__, image[runs].tolist()), map(labelers.__getitem__, labeler[runs].tolist()), strict=True
    )
    found = []
    for key, size in zip(keys, sizes, strict=True):
        if (work := works.get(key)) is None:
            work = works[key] = export.start(key[0], size, key[1])
        found.append(work.number)
    numbers = np.empty(len(firsts), np.int32)
    numbers[order] = found
    return np.repeat(numbers[pair], np.diff(starts, append=count))


def _attributes(columns: Columns) -> dict[str, list[Any]]:
    """Each cell refers to one of its column's distinct values."""
    plain = {name.lstrip("@"): column for name, column in columns.items() if name[0] == "@" or name == "text"}
    if (given := columns.get("attributes")) is not None and given.null_count < len(given):
        arrow = import_arrow("files")
        if arrow.types.is_struct(given.type):
            plain |= {field.name: part for field, part in zip(given.type, given.flatten(), strict=True)}
        elif arrow.types.is_map(given.type):
            plain |= {key: arrow.compute.map_lookup(given, key, "first") for key in given.keys.unique().to_pylist()}
        else:
            codes, texts = _coded(given)
            maps = [orjson.loads(text or "{}") for text in texts]
            names = dict.fromkeys(name for one in maps for name in one)
            return {name: [maps[code].get(name) for code in codes.tolist()] for name in names} | _spread(plain)
    return _spread(plain)


def _spread(columns: Columns) -> dict[str, list[Any]]:
    coded = {name: _coded(column) for name, column in columns.items() if column.null_count < len(column)}
    return {name: list(map(values.__getitem__, codes.tolist())) for name, (codes, values) in coded.items()}


def _rectangular(export: Export, columns: Columns, names: tuple[str, ...]) -> tuple[str, Any] | None:
    """The format and the numbers, if all rows have one format of a fixed width."""
    box = box_of(names)
    if box.format != "box":
        rows = np.column_stack([_floats(columns[name]) for name in box.columns])
        if box.angle:
            rows = np.column_stack((rows, _floats(columns[box.angle]) * DEGREES[box.angle]))
        if box.format == "turned_xywh":
            rows[:, 2:4] += rows[:, :2]
        return "cvat" if box.format == "turned_xywh" else box.format, rows
    arrow, cells = import_arrow("files"), columns["box"]
    formats = _coded(columns["format"])[1] if "format" in columns else [None]
    format = box_format(export, formats[0])
    if len(formats) > 1 or not hasattr(cells, "flatten") or format in ("polygon", "geojson"):
        return None
    numbers, lengths = cells.flatten(), arrow.compute.list_value_length(cells).unique().to_pylist()
    if arrow.types.is_nested(numbers.type) or lengths != [FORMATS[format].width]:
        return None
    return format, _floats(numbers)


def _add_drawn(export: Export, columns: Columns, names: tuple[str, ...], owners: Ints, numbers: Ints) -> None:
    reading, count = export.reading, len(owners)
    shapes, start = reading.shapes, len(reading.shapes.owners)
    label, labels = _coded(columns["class"]) if "class" in columns else (np.zeros(count, np.int64), [""])
    ignore = np.nan_to_num(_floats(columns["difficult"])) != 0 if "difficult" in columns else np.zeros(count, np.bool_)
    scores = _floats(columns["score"]) if "score" in columns else None
    ids, attributes = columns["id"].to_pylist() if "id" in columns else None, _attributes(columns)
    if (found := _rectangular(export, columns, names)) is None:  # Outlines differ in length, and go one by one.
        formats = columns["format"].to_pylist() if "format" in columns else [None] * count
        for at, box in enumerate(columns["box"].to_pylist()):
            export.place = f"row {numbers[at]}"
            rest = ids and ids[at], bool(ignore[at]), None if scores is None else scores[at]
            box = orjson.loads(box) if isinstance(box, str) else box
            own = {name: column[at] for name, column in attributes.items()}
            format, name = box_format(export, formats[at]), name_of(labels[label[at]])
            add_box(export, reading.works[owners[at]], format, box, name, *rest, own)
        export.place = ""
        return
    format, rows = found
    reading.spend(count)
    codes = np.array([export.label_code(name_of(one)) for one in labels], np.int32)
    shapes.rows[format].numbers.frombytes(rows.ravel().view(np.uint8).data)
    shapes.rows[format].positions.frombytes(np.arange(start, start + count, dtype=np.int32).tobytes())
    shapes.owners.frombytes(owners.tobytes())
    shapes.labels.frombytes(codes.take(label).tobytes())
    shapes.ignore += ignore.tobytes()
    if ids is not None:
        shapes.ids_from(start).extend(ids)
    if scores is not None:
        shapes.scores_from(start).extend(array("d", scores.tobytes()))
    for name, column in attributes.items():
        reading.spend_cells(start + count - len(shapes.attributes[name]))
        shapes.attribute_from(name, start).extend(column)


def _is_in_fractions(export: Export, columns: Columns, names: tuple[str, ...]) -> bool:
    if "box" in names or (found := _rectangular(export, columns, names)) is None:
        return False
    numbers = found[1][:, :4]
    extremes = [np.fmin.reduce(numbers, None), np.fmax.reduce(numbers, None)]
    return are_fractions(extremes) and bool((numbers[~np.isnan(numbers)] % 1).any())


def add_batch(
    export: Export, batch: Any, names: tuple[str, ...], works: Works, done: int, images: Container[str] | None = None
) -> None:
    """`done` rows of the file come before it. With `images`, the rows of all others are passed over."""
    numbers = done + 1 + np.arange(len(batch))
    # All its rows decide, so that an image is read alike in whichever part it is.
    in_fractions = _is_in_fractions(export, dict(zip(names, batch.columns, strict=True)), names)
    if images is not None and "image" in names:
        starts, coded = _in_runs({"image": batch.column(names.index("image"))}, len(batch))
        codes, values = coded["image"]
        is_wanted = np.array([value in images for value in values], np.bool_)
        if not is_wanted.all():
            is_wanted = np.repeat(is_wanted[codes], np.diff(starts, append=len(batch)))
            batch, numbers = batch.filter(is_wanted), numbers[is_wanted]
    columns = dict(zip(names, batch.columns, strict=True))
    owners = owners_of(export, columns, works, len(batch))
    is_drawn = ~columns[box_of(names).columns[0]].is_null(nan_is_null=True).to_numpy(zero_copy_only=False)
    if not is_drawn.all():
        columns = dict(zip(names, batch.filter(is_drawn).columns, strict=True))
        owners, numbers = owners[is_drawn], numbers[is_drawn]
    if len(owners):
        _add_drawn(export, columns, names, owners, numbers)
    for owner in np.unique(owners).tolist() if in_fractions else ():
        export.reading.works[owner].in_fractions = True
