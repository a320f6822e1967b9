"""The boundary: a caller's rows are checked and brought into the prepared form, once."""

from collections.abc import Mapping
from typing import Any, NamedTuple, NoReturn, Unpack

import numpy as np

from rotiou.cpu.dense import prepare_rows
from rotiou.cpu.loops import reader_address
from rotiou.errors import InputError, Location
from rotiou.geometry.reading import CROSSED, LARGEST, NEGATIVE_SIZE, TWO_CORNERS
from rotiou.geometry.shapes import QUAD_FIELDS, RECTANGLE_FIELDS, UNIT
from rotiou.geometry.steps import Shape
from rotiou.inputs.arrays import Floats, as_rows
from rotiou.inputs.conventions import Convention, ConventionFields, resolve, resolve_second
from rotiou.runtime.threads import in_slices

FIELDS: dict[Shape, int] = {"rectangle": RECTANGLE_FIELDS, "quad": QUAD_FIELDS}
# In pairs of a dense matrix.
PREPARE_WORK = 3
_FEW_ROWS = 50_000


class GivenRows(NamedTuple):
    """Rows of the right width, how to read them, and where the caller gave them."""

    rows: Floats
    convention: Convention
    loc: Location


def given_rows(boxes: Any, convention: Convention, name: str) -> GivenRows:
    rows = as_rows(boxes, convention.width, (name,))
    if convention.relative:
        check_size_count(convention, len(rows))
    return GivenRows(rows, convention, (name,))


def check_size_count(convention: Convention, count: int) -> None:
    if len(convention.image_sizes) not in (1, count):
        raise InputError(("image_size",), f"Expected one size, or one for each of the {count} boxes", "length")


def two_conventions(fields: Mapping[str, Any], b_convention: Any) -> tuple[Convention, Convention]:
    first = resolve(fields)
    return first, first if b_convention is None else resolve_second(b_convention, fields, "b_convention")


def shape_of(a: Convention, b: Convention) -> Shape:
    return "quad" if a.width == 8 or b.width == 8 else "rectangle"


def reader_name(convention: Convention, shape: Shape) -> str:
    if shape == "rectangle":
        return "read_rectangle"
    return "read_quad" if convention.width == 8 else "read_rectangle_as_quad"


def prepare_unchecked(given: GivenRows, shape: Shape) -> tuple[Floats, bool]:
    """One prepared row a box, and whether all are valid."""
    rows, reading, reader = given.rows, given.convention.reading, reader_address(reader_name(given.convention, shape))
    count = len(rows)
    out = np.empty((count, FIELDS[shape]))
    if count < _FEW_ROWS:
        return out, prepare_rows(rows, reading, reader, out, 0, count)
    return out, all(
        in_slices(lambda *span: prepare_rows(rows, reading, reader, out, *span), count, count * PREPARE_WORK)
    )


def prepare(given: GivenRows, shape: Shape) -> Floats:
    prepared, valid = prepare_unchecked(given, shape)
    if not valid:
        index = int(np.argmax(prepared[:, UNIT] < 0))
        raise fault_error(prepared[index, UNIT], given.convention, (*given.loc, index))
    return prepared


def raise_first_fault(shape: Shape, *sources: GivenRows) -> NoReturn:
    """For kernels that say only that some box was refused."""
    for given in sources:
        prepare(given, shape)
    raise InputError((), "The boxes were changed while they were being read")


def fault_error(fault: float, convention: Convention, loc: Location) -> InputError:
    if fault == CROSSED:
        return InputError(loc, "The quad crosses itself; list its corners in order around its outline", "self_crossing")
    if fault == NEGATIVE_SIZE and convention.layout == TWO_CORNERS:
        return InputError(loc, "The corners are reversed; the first must have the smaller x and y", "negative_size")
    if fault == NEGATIVE_SIZE:
        return InputError(loc, "The width and the height must not be negative", "negative_size")
    return InputError(loc, f"Every number must be finite, and within {LARGEST:g} of zero", "finite_number")


def find_faults(boxes: Any, **convention: Unpack[ConventionFields]) -> list[InputError]:
    """An error for each box that other calls would refuse, with the `loc` ("boxes", index)."""
    given = given_rows(boxes, resolve(convention), "boxes")
    faults = prepare_unchecked(given, shape_of(given.convention, given.convention))[0][:, UNIT]
    return [fault_error(faults[at], given.convention, ("boxes", at)) for at in np.flatnonzero(faults < 0).tolist()]
