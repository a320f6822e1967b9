"""Parquet, with the columns of CSV. A file is read whole; or it is indexed, and then read some images at a time."""

import math
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from io import BytesIO
from itertools import accumulate, chain
from typing import Any

import numpy as np
import orjson

from rotiou_service.exports.export import Export
from rotiou_service.exports.files import File
from rotiou_service.exports.format import ANY_SHAPE, SIGNATURE, Format, Writer, Writing
from rotiou_service.exports.formats.csv import HEADER, names_of_titles, table_rows
from rotiou_service.exports.reading import Stretch
from rotiou_service.exports.rows.batches import OWNER_COLUMNS, Works, add_batch, import_arrow, owners_of
from rotiou_service.exports.rows.columns import layout_of
from rotiou_service.options import option

_BATCH = 1 << 16
# A file can be a thousandth of what it holds.
_BYTES_A_BOX = 400
_REPEATING, _TEXT_TYPES = ("image", "labeler", "class", "format"), ("string", "large_string")


def _column_names(export: Export, table: Any) -> tuple[str, ...]:
    reading, titles, described = export.reading, table.schema_arrow.names, table.metadata
    size = sum(described.row_group(at).total_byte_size for at in range(described.num_row_groups))
    if described.num_rows > 2 * reading.max_boxes or size > _BYTES_A_BOX * reading.max_boxes + (1 << 20):
        raise reading.over_limit("shapes")
    if export.columns:
        names = tuple(layout_of(export.columns, reading.options).columns.split(","))
    else:
        names = names_of_titles(export, ["_" if title.startswith("__index") else title for title in titles])
    if len(names) != len(titles) or not {"points", "frame", "scored"}.isdisjoint(names):
        message = (
            f"{option('columns')} must name each of its {len(titles)} columns, and none as points, frame or scored"
        )
        raise export.error(message)
    if "text" in names:
        reading.text_attributes.add("text")
    export.lists_images &= "labeler" in names or "box" in names
    return names


@contextmanager
def _opened(export: Export, file: File, **options: Any) -> Iterator[Any]:
    arrow = import_arrow("files")
    try:
        source = file.on_disk or arrow.BufferReader(file.read())
        with arrow.parquet.ParquetFile(source, buffer_size=1 << 20, pre_buffer=False, **options) as table:
            yield table
    except (arrow.ArrowException, OSError) as error:
        raise export.error(f"This cannot be read as a table in Parquet: {error!s:.200}") from None


@contextmanager
def _with_names(export: Export, file: File) -> Iterator[tuple[Any, tuple[str, ...]]]:
    """The table, and what each of its columns is. Those that repeat a few names stay coded, as the file has them."""
    file = file._replace(read=cache(file.read))
    with _opened(export, file) as table:
        names, metadata = _column_names(export, table), table.metadata
        fields = zip(names, table.schema_arrow, strict=True)
        coded = [field.name for name, field in fields if name in _REPEATING and field.type in _TEXT_TYPES]
    with _opened(export, file, metadata=metadata, read_dictionary=coded) as table:
        yield table, names


def count_rows(export: Export, file: File) -> int:
    with _opened(export, file) as table:
        return int(table.metadata.num_rows)


def _bundles(table: Any) -> Iterator[tuple[list[int], range]]:
    """Row groups that together have at least a batch of rows, unless the file has fewer; and those rows."""
    stops = list(accumulate(table.metadata.row_group(group).num_rows for group in range(table.num_row_groups)))
    groups, start = [], 0
    for group, stop in enumerate(stops):
        groups.append(group)
        if stop > start and (stop == stops[-1] or min(stop - start, stops[-1] - stop) >= _BATCH):
            yield groups, range(start, stop)
            groups, start = [], stop


def _without_views(batch: Any) -> Any:
    """Arrow cannot take some of the rows of text that is stored as views."""
    for at, field in enumerate(batch.schema):
        if field.type == "string_view":
            batch = batch.set_column(at, field.name, batch.column(at).cast("large_string"))
    return batch


def _of_size(pieces: Iterator[Any], size: int) -> Iterator[Any]:
    """Arrow cuts a batch wherever a coded column starts a new dictionary."""
    for first in pieces:
        own, count = [first], len(first)
        while count < size and (piece := next(pieces, None)) is not None:
            own.append(piece)
            count += len(piece)
        yield _without_views(import_arrow("files").concat_batches(own) if own[1:] else first)


def _batches(table: Any, rows: list[range] | None, titles: list[str] | None = None) -> Iterator[tuple[int, Any]]:
    """All, or those that hold some of these rows, each with the place of its first row."""
    for groups, own in _bundles(table):
        start, wanted = own.start, [one for one in rows or [own] if one.start in own]
        size = math.ceil(len(own) / max(len(own) // _BATCH, 1))
        for batch in _of_size(table.iter_batches(size, groups, titles, use_threads=False), size) if wanted else ():
            if any(one.start < start + len(batch) and start < one.stop for one in wanted):
                yield start, batch
            if (start := start + len(batch)) >= wanted[-1].stop:
                break


def _index(export: Export, file: File, table: Any, names: tuple[str, ...]) -> Iterator[Stretch]:
    """Starts every work, and reads no shape."""
    titles = {name: title for name, title in zip(names, table.schema_arrow.names, strict=True) if name in OWNER_COLUMNS}
    works, stops = Works(), {own.stop for _, own in _bundles(table)}
    for start, batch in _batches(table, None, list(titles.values())):
        owners = owners_of(export, {name: batch[title] for name, title in titles.items()}, works, len(batch))
        rows = range(start, start + len(batch))
        yield Stretch(export, file, rows, *np.unique(owners, return_counts=True), ends_group=rows.stop in stops)


def read_images(export: Export, file: File, rows: list[range], images: Container[str]) -> None:
    """Only these images, which lie within these rising rows."""
    with _with_names(export, file) as (table, names):
        works = Works()
        for start, batch in _batches(table, rows):
            add_batch(export, batch, names, works, start, images)


def _read(export: Export, file: File) -> None:
    with _with_names(export, file) as (table, names):
        works = Works()
        if export.reading.index is not None:
            export.reading.index += _index(export, file, table, names)
        else:
            for start, batch in _batches(table, None):
                add_batch(export, batch, names, works, start)
    import_arrow("files").default_memory_pool().release_unused()


def _arrow_table(writing: Writing) -> Any:
    """Boxes are lists of numbers. Only where some shape has holes or parts are they JSON."""
    arrow, rows = import_arrow("to"), list(table_rows(writing))
    columns = {name: [row[at] for row in rows] for at, name in enumerate(HEADER)}
    as_json = ["attributes", *["box"] * ("geojson" in columns["format"])]
    for name in as_json:
        columns[name] = [None if value is None else orjson.dumps(value).decode() for value in columns[name]]
    types = dict.fromkeys(("image", "label", "format", *as_json), "string") | {"review": "bool"}
    types.setdefault("box", arrow.list_(arrow.float64()))
    table = arrow.table({name: arrow.array(column, types.get(name, "float64")) for name, column in columns.items()})
    return table.replace_schema_metadata({"generator": SIGNATURE})


def _write_in_turn(writings: Iterable[Writing]) -> bytes:
    tables, sink = map(_arrow_table, writings), BytesIO()
    first = next(tables)
    with import_arrow("to").parquet.ParquetWriter(sink, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)
    return sink.getvalue()


def _write(writing: Writing) -> bytes:
    return _write_in_turn([writing])


def _wrote(start: bytes, end: bytes) -> bool:
    return start.startswith(b"PAR1") and SIGNATURE.encode() in end


_WRITER = Writer(
    "parquet", _write, ANY_SHAPE, False, ".parquet", "application/vnd.apache.parquet", _wrote, _write_in_turn
)
FORMAT = Format("parquet", lambda export, file: True, _read, True, _WRITER)
