"""Prepares some of a table's shapes, whatever mix of formats it holds."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from rotiou.cpu.backend import iou_loops
from rotiou.cpu.loops import reader_address
from rotiou.errors import InputError
from rotiou.geometry.kinds import SHAPES, Shape
from rotiou.inputs.arrays import Floats, Ints
from rotiou.inputs.conventions import FORMATS, resolve_unsized
from rotiou.inputs.polygon_rows import interleaved
from rotiou.inputs.preparing import GivenRows, prepare, reader_name
from rotiou.review.arranging import shape_traits
from rotiou.review.records import TRAITS, Records, Unread
from rotiou.table import ShapeGroup, Table

_NO_TRAITS = np.empty(0, TRAITS)


class PreparedShapes(NamedTuple):
    boxes: Floats
    traits: Records
    overlap_loop: int
    unread: Unread = (np.empty((0, 0)), np.empty(0), 0)


def common_shape(table: Table) -> Shape:
    """The kind that can stand for all of a table's shapes."""
    return max((FORMATS[group.convention["format"]].shape for group in table.groups), key=list(SHAPES).index)


def _places(shapes: Ints | slice) -> Ints:
    return np.arange(shapes.start, shapes.stop) if isinstance(shapes, slice) else shapes


def given_at(table: Table, group: ShapeGroup, rows: Any, shapes: Ints | slice) -> GivenRows:
    """Rows in a group's convention that stand for some shapes of the table, each with the size of its image."""
    convention = resolve_unsized(group.convention)
    if convention.relative and table.image_sizes is not None:
        convention = convention.sized(table.image_sizes[table.images_of(_places(shapes))], ())
    return GivenRows(rows, convention, ())


def _prepare_part(
    table: Table, given: GivenRows, shapes: Ints | slice, shape: Shape, sizes_only: bool
) -> tuple[Floats, Records]:
    own_shape = given.convention.shape
    try:
        boxes = prepare(given, own_shape)
    except InputError as error:
        raise InputError(table.shape_loc(int(_places(shapes)[int(error.loc[0])])), error.msg, error.type) from None
    # A polygon is known by its centroid.
    numbers = np.array(boxes[:, :4]) if own_shape == "polygon" else given.rows
    return boxes if own_shape == shape else prepare(given, shape), shape_traits(numbers, boxes, sizes_only)


def prepare_shapes(table: Table, shapes: Ints | slice, sizes_only: bool = False) -> PreparedShapes:
    """`shapes` rise, and there is at least one unless the table has a single group."""
    if len(table.groups) == 1:
        given = given_at(table, table.groups[0], table.groups[0].rows[shapes], shapes)
        shape = given.convention.shape
        return PreparedShapes(*_prepare_part(table, given, shapes, shape, sizes_only), iou_loops(shape)[0])
    places, shape = _places(shapes), common_shape(table)
    traits, parts, positions = np.empty(len(places), TRAITS), [], []
    for group, own, rows in table.parts_at(places):
        part, traits[own] = _prepare_part(
            table, given_at(table, group, group.rows[rows], places[own]), places[own], shape, sizes_only
        )
        parts.append(part)
        positions.append(own)
    boxes = interleaved(parts, positions) if parts else np.empty((0, SHAPES[shape].fields))
    return PreparedShapes(boxes, traits, iou_loops(shape)[0])


def shapes_for_kernel(table: Table, shapes: slice, sizes_only: bool) -> PreparedShapes:
    """Boxes of one format are left for the kernel to prepare. Each call less is one wait less for the GIL."""
    group = table.groups[0]
    if len(table.groups) > 1 or (shape := FORMATS[group.convention["format"]].shape) == "polygon":
        return prepare_shapes(table, shapes, sizes_only)
    rows, convention, _ = given_at(table, group, group.rows[shapes], shapes)
    unread = rows, convention.reading, reader_address(reader_name(shape, shape))
    return PreparedShapes(np.empty((len(rows), SHAPES[shape].fields)), _NO_TRAITS, iou_loops(shape)[0], unread)


def _each_kind(table: Table) -> Iterator[tuple[Shape, Ints]]:
    for group, own, _ in table.parts_at(np.arange(len(table.label))):
        yield FORMATS[group.convention["format"]].shape, own


def headings(table: Table) -> Floats:
    """Degrees clockwise: a rectangle faces along its angle, and a quad along its first edge. NaN for a polygon."""
    degrees = np.full(len(table.label), np.nan)
    for shape, own in _each_kind(table):
        if shape == "rectangle":
            degrees[own] = table.rows_as("opencv", own)[:, 4] % 360
        elif shape == "quad":
            x0, y0, x1, y1 = table.rows_as("quad", own)[:, :4].T
            degrees[own] = np.degrees(np.arctan2(y1 - y0, x1 - x0)) % 360
    return degrees


def check_shapes(table: Table, piece: int = 1 << 16) -> None:
    """Raise the error of the first shape that cannot be scored."""
    for start in range(0, len(table.label), piece):
        prepare_shapes(table, slice(start, min(start + piece, len(table.label))))
