"""Rows of text under a header, or whose columns the option `columns` names."""

from collections.abc import Iterable, Iterator
from typing import Any

import orjson

from rotiou_service.exports.csv_files import csv_bytes
from rotiou_service.exports.export import Export
from rotiou_service.exports.format import ANY_SHAPE, REVIEW, Format, Writer, Writing
from rotiou_service.exports.rows.columns import Layout, Unclear, known_name, layout_of, resolved
from rotiou_service.exports.rows.reader import read_rows
from rotiou_service.exports.rows.text import Text
from rotiou_service.exports.values import whole
from rotiou_service.options import option

HEADER = "image", "label", "format", "box", "score", REVIEW, "attributes", "image_width", "image_height"


def names_of_titles(export: Export, titles: list[str]) -> tuple[str, ...]:
    try:
        return resolved(titles, export.reading.options)
    except Unclear as error:
        draft = ",".join(known_name(title) or f"@{title.strip()}" for title in titles)
        message = f"{error}. Name the columns with {option('columns')}, starting from {draft:.1000}"
        raise export.error(message, "ambiguous") from None


def _recognises(export: Export, text: Text) -> bool:
    """Over the lines of one image, a header that is unclear may be no more than a title."""
    if export.columns or not text.header:
        return bool(export.columns and (text.sample or text.header))
    names = set(map(known_name, text.header))
    if "image" in names or "labeler" in names:
        return not names.isdisjoint(("box", "x", "x1", "xmin", "cx", "points"))
    try:
        resolved(text.header, export.reading.options)
    except Unclear:
        return False
    return all(len(fields) == len(text.header) for _, fields in text.sample)


def _read(export: Export, text: Text) -> None:
    if export.columns:
        layout = layout_of(export.columns, export.reading.options)
    elif text.header is None:
        raise export.error(f"It has no header that names its columns; set {option('columns')}", "ambiguous")
    else:
        export.place = f"line {text.header_line}"
        names = names_of_titles(export, text.header)
        layout, export.place = Layout(",".join(names), is_text="text" in names and "class" not in names), ""
    read_rows(export, text, layout)


def table_rows(writing: Writing) -> Iterator[tuple[Any, ...]]:
    """By `HEADER`. An image without objects has a row without a box."""
    for picture in writing.pictures:
        name, size = picture.own_name("csv"), map(whole, picture.size) if picture.size else (None, None)
        width, height = size
        for one in picture.objects:
            yield name, one.label, one.format, one.row, one.score, one.review, one.attributes or None, width, height
        if not picture.objects:
            yield name, None, None, None, None, None, None, width, height


def _write_in_turn(writings: Iterable[Writing]) -> bytes:
    def cell(value: Any) -> Any:
        return orjson.dumps(value).decode() if isinstance(value, list | dict | bool) else value

    return csv_bytes(HEADER, (list(map(cell, row)) for writing in writings for row in table_rows(writing)))


def _write(writing: Writing) -> bytes:
    return _write_in_turn([writing])


def _wrote(start: bytes, end: bytes) -> bool:
    return start.startswith(csv_bytes(HEADER, ()))


_WRITER = Writer("csv", _write, ANY_SHAPE, False, ".csv", "text/csv", _wrote, _write_in_turn)
FORMAT = Format("text", _recognises, _read, True, _WRITER)
