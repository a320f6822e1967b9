"""The boundary: a caller's rows are checked and brought into the prepared form, once."""

from collections.abc import Mapping
from typing import Any, NamedTuple, NoReturn, Unpack

import numpy as np

from rotiou.cpu.dense import prepare_rows
from rotiou.cpu.loops import reader_address
from rotiou.errors import InputError, Location
from rotiou.geometry.kinds import SHAPES, Shape
from rotiou.geometry.reading import (
    CROSSED,
    LARGEST,
    NEGATIVE_SIZE,
    OUT_OF_RANGE,
    TOO_FEW_CORNERS,
    TOO_INTRICATE,
    TOO_TANGLED,
    TWO_CORNERS,
)
from rotiou.geometry.shapes import UNIT
from rotiou.inputs.arrays import Floats, Ints
from rotiou.inputs.conventions import Convention, ConventionFields, resolve, resolve_second
from rotiou.inputs.polygon_rows import polygon_rows, quads_as_polygons
from rotiou.inputs.rows import as_rows, checked_rows
from rotiou.runtime.threads import in_slices

_FAULTS = {
    OUT_OF_RANGE: (f"Every number must be finite, and within {LARGEST:g} of zero", "finite_number"),
    NEGATIVE_SIZE: ("The width and the height must not be negative", "negative_size"),
    CROSSED: ("The quad crosses itself; list its corners in order around its outline", "self_crossing"),
    TOO_FEW_CORNERS: ("An outline needs at least 3 corners, and so does each of its holes and parts", "row_length"),
    TOO_INTRICATE: (
        "Thousands of this outline's edges lie above one another, too many to score; simplify it",
        "too_intricate",
    ),
    TOO_TANGLED: ("This outline crosses itself, and is too intricate to untangle; simplify it", "too_intricate"),
}
CHANGED = "The boxes were changed while they were being read"
# In pairs of a dense matrix.
PREPARE_WORK = 3
_FEW_ROWS = 50_000


class GivenRows(NamedTuple):
    """Checked rows, how to read them, and where the caller gave them."""

    rows: Any
    """An (N, width) array, or `Outlines`."""
    convention: Convention
    loc: Location


def given_rows(boxes: Any, convention: Convention, name: str) -> GivenRows:
    width, loc = convention.width, (name,)
    rows = as_rows(boxes, width, loc) if width else checked_rows(boxes, convention.format, loc)
    if convention.relative:
        check_size_count(convention, len(rows))
    # As `GivenRows(...)`, in half the time.
    return tuple.__new__(GivenRows, (rows, convention, loc))


def check_size_count(convention: Convention, count: int) -> None:
    if len(convention.image_sizes) not in (1, count):
        raise InputError(("image_size",), f"Expected one size, or one for each of the {count} boxes", "length")


def two_conventions(fields: Mapping[str, Any], b_convention: Any) -> tuple[Convention, Convention]:
    first = resolve(fields)
    return first, first if b_convention is None else resolve_second(b_convention, fields, "b_convention")


def shape_of(a: Convention, b: Convention) -> Shape:
    """The kind of shape that can hold both."""
    return a.shape if SHAPES[a.shape].fields >= SHAPES[b.shape].fields else b.shape


def part_of(given: GivenRows, which: slice | Ints) -> GivenRows:
    """Some of the rows, each with its own image size."""
    convention = given.convention
    if len(convention.image_sizes) > 1:
        convention = convention.sized(convention.image_sizes[which], ())
    return GivenRows(given.rows[which], convention, given.loc)


def corner_count(given: GivenRows) -> int:
    return len(given.rows.points) if given.convention.shape == "polygon" else 4 * len(given.rows)


def reader_name(own: Shape, shape: Shape) -> str:
    """Of the reader that prepares rows of one kind of box as the same or a wider one."""
    if shape == "rectangle":
        return "read_rectangle"
    return "read_quad" if own == "quad" else "read_rectangle_as_quad"


def prepare_unchecked(given: GivenRows, shape: Shape, for_penalty: bool = False) -> tuple[Floats, bool]:
    """One prepared row a box, and whether all are valid. If not, the rows tell nothing but their faults."""
    if shape == "polygon":
        if given.convention.shape == "polygon":
            return polygon_rows(given.rows, for_penalty)
        quads, valid = prepare_unchecked(given, "quad")
        return quads_as_polygons(quads, for_penalty) if valid else quads, valid
    rows, reading, reader = (
        given.rows,
        given.convention.reading,
        reader_address(reader_name(given.convention.shape, shape)),
    )
    count = len(rows)
    out = np.empty((count, SHAPES[shape].fields))
    if count < _FEW_ROWS:
        return out, prepare_rows(rows, reading, reader, out, 0, count, for_penalty)

    def prepare_some(first: int, last: int) -> bool:
        return prepare_rows(rows, reading, reader, out, first, last, for_penalty)

    return out, all(in_slices(prepare_some, count, count * PREPARE_WORK))


def prepare(given: GivenRows, shape: Shape, for_penalty: bool = False) -> Floats:
    """As the format's own kind of shape or any wider one. Polygons are `PolygonRows`.

    Only `for_penalty` do polygons get their hulls, and boxes their aspects.
    """
    prepared, valid = prepare_unchecked(given, shape, for_penalty)
    if not valid:
        raise first_fault(given, prepared)
    return prepared


def first_fault(given: GivenRows, prepared: Floats, start: int = 0) -> InputError:
    """`prepared` holds the rows from `start` on."""
    index = int(np.argmax(prepared[:, UNIT] < 0))
    return fault_error(prepared[index, UNIT], given.convention, (*given.loc, start + index))


def raise_first_fault(shape: Shape, *sources: GivenRows) -> NoReturn:
    """For kernels that say only that some box was refused."""
    for given in sources:
        prepare(given, shape)
    raise InputError((), CHANGED)


def fault_error(fault: float, convention: Convention, loc: Location) -> InputError:
    if fault == NEGATIVE_SIZE and convention.layout == TWO_CORNERS:
        return InputError(loc, "The corners are reversed; the first must have the smaller x and y", "negative_size")
    return InputError(loc, *_FAULTS[fault])


def find_faults(boxes: Any, **convention: Unpack[ConventionFields]) -> list[InputError]:
    """An error for each box that other calls would refuse, with the `loc` ("boxes", index)."""
    given = given_rows(boxes, resolve(convention), "boxes")
    faults = prepare_unchecked(given, given.convention.shape)[0][:, UNIT]
    return [fault_error(faults[at], given.convention, ("boxes", at)) for at in np.flatnonzero(faults < 0).tolist()]
