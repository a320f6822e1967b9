"""IoU and its relatives, for aligned pairs and for matrices."""

from collections.abc import Mapping
from functools import lru_cache
from types import NoneType
from typing import Any, NamedTuple, Unpack, overload

from rotiou.errors import InputError
from rotiou.inputs.arrays import Boxes, Floats, Ints, as_number
from rotiou.inputs.conventions import Convention, ConventionFields
from rotiou.inputs.preparing import GivenRows, two_conventions
from rotiou.inputs.scoring import TOLERANCE, Enclosure, Metric, Scoring, choose_scoring
from rotiou.runtime.budget import current_budget
from rotiou.runtime.devices import Device, backend_for

_FEWER_CELLS = "send fewer boxes at a time, or ask a matrix for fewer cells with min_value"


class PairFields(ConventionFields, total=False):
    """The convention, and that of `b` where it differs."""

    b_convention: str | Mapping[str, Any] | None


class ScoreFields(PairFields, total=False):
    """`device` is by default ROTIOU_DEVICE, or else the CPU. Arrays on a GPU are scored there, and so is the result."""

    device: Device | None


class SparseMatrix(NamedTuple):
    """Cell (rows[k], cols[k]) holds values[k]. The cells are in row order."""

    shape: tuple[int, int]
    rows: Ints
    cols: Ints
    values: Floats


def check_aligned(a: GivenRows, b: GivenRows) -> None:
    if len(a.rows) != len(b.rows):
        message = f"Expected {len(a.rows)} boxes as in {a.loc[0]}, got {len(b.rows)}; a matrix compares all with all"
        raise InputError(b.loc, message, "length")


def _read_options(metric: Any, enclosure: Any, **fields: Any) -> tuple[Any, Scoring, Convention, Convention]:
    device, b_convention = fields.pop("device", None), fields.pop("b_convention", None)
    conventions = two_conventions(fields, b_convention)
    return device, choose_scoring(*conventions, metric, enclosure), *conventions


# Reading the options takes longer than a small matrix. `typed` keeps 1 from passing for True.
_recall_options = lru_cache(maxsize=256, typed=True)(_read_options)


def _plan(a: Boxes, b: Boxes, metric: Any, enclosure: Any, fields: Any) -> tuple[Any, Scoring, Convention, Convention]:
    # Lists and mappings cannot be remembered, and a tuple's numbers are not told apart by type.
    plain = fields.get("image_size") is None and type(fields.get("b_convention")) in (str, NoneType)
    try:
        device, scoring, first, second = (_recall_options if plain else _read_options)(metric, enclosure, **fields)
    except TypeError:
        device, scoring, first, second = _read_options(metric, enclosure, **fields)
    return backend_for(device, scoring.shape, a, b), scoring, first, second


def pairwise(
    a: Boxes,
    b: Boxes,
    *,
    metric: Metric = "iou",
    enclosure: Enclosure | None = None,
    **fields: Unpack[ScoreFields],
) -> Floats:
    """The metric of a[i] against b[i], as an (N,) array."""
    backend, scoring, convention_a, convention_b = _plan(a, b, metric, enclosure, fields)
    rows, cols = backend.given_rows(a, convention_a, "a"), backend.given_rows(b, convention_b, "b")
    check_aligned(rows, cols)
    current_budget().spend(len(rows.rows) * scoring.cost, len(rows.rows))
    values: Floats = backend.pairs(rows, cols, scoring)
    return values


def iou(a: Boxes, b: Boxes, *, enclosure: Enclosure | None = None, **fields: Unpack[ScoreFields]) -> Floats:
    """Shared area over union, for a[i] against b[i]. From 0 to 1."""
    return pairwise(a, b, metric="iou", enclosure=enclosure, **fields)


def iof(a: Boxes, b: Boxes, *, enclosure: Enclosure | None = None, **fields: Unpack[ScoreFields]) -> Floats:
    """Shared area over the area of a[i]. From 0 to 1."""
    return pairwise(a, b, metric="iof", enclosure=enclosure, **fields)


def ios(a: Boxes, b: Boxes, *, enclosure: Enclosure | None = None, **fields: Unpack[ScoreFields]) -> Floats:
    """Shared area over the area of the smaller of a[i] and b[i]. From 0 to 1."""
    return pairwise(a, b, metric="ios", enclosure=enclosure, **fields)


def giou(a: Boxes, b: Boxes, *, enclosure: Enclosure | None = None, **fields: Unpack[ScoreFields]) -> Floats:
    """IoU less the empty share of the enclosure. From -1 to 1.

    The enclosure is "aabb" by default when both formats are upright, and otherwise "hull".
    """
    return pairwise(a, b, metric="giou", enclosure=enclosure, **fields)


def diou(a: Boxes, b: Boxes, *, enclosure: Enclosure | None = None, **fields: Unpack[ScoreFields]) -> Floats:
    """IoU less the squared distance of the centres over the squared span of the enclosure. From -1 to 1."""
    return pairwise(a, b, metric="diou", enclosure=enclosure, **fields)


def ciou(a: Boxes, b: Boxes, *, enclosure: Enclosure | None = None, **fields: Unpack[ScoreFields]) -> Floats:
    """DIoU less a term for unlike aspect ratios. From -1.5 to 1."""
    return pairwise(a, b, metric="ciou", enclosure=enclosure, **fields)


@overload
def matrix(
    a: Boxes, b: Boxes | None = ..., *, metric: Metric = ..., enclosure: Enclosure | None = ...,
    min_value: None = ..., **fields: Unpack[ScoreFields],
) -> Floats: ...  # fmt: skip
@overload
def matrix(
    a: Boxes, b: Boxes | None = ..., *, metric: Metric = ..., enclosure: Enclosure | None = ...,
    min_value: float, **fields: Unpack[ScoreFields],
) -> SparseMatrix: ...  # fmt: skip
def matrix(
    a: Boxes,
    b: Boxes | None = None,
    *,
    metric: Metric = "iou",
    enclosure: Enclosure | None = None,
    min_value: float | None = None,
    **fields: Unpack[ScoreFields],
) -> Floats | SparseMatrix:
    """The metric of every box of `a` against every box of `b`, or of `a` itself, as an (N, M) array.

    With `min_value`, only the cells above it, as a `SparseMatrix`; the dense matrix is never built.
    """
    if b is None and fields.get("b_convention") is not None:
        raise InputError(("b_convention",), "There is no b for this to describe; give b, or leave this out")
    backend, scoring, convention_a, convention_b = _plan(a, b, metric, enclosure, fields)
    rows = backend.given_rows(a, convention_a, "a")
    cols = rows if b is None else backend.given_rows(b, convention_b, "b")
    height, width = len(rows.rows), len(cols.rows)
    if min_value is None:
        current_budget().spend(height * width * scoring.cost, height * width, _FEWER_CELLS)
        values: Floats = backend.dense(rows, cols, scoring)
        return values
    floor = as_number(min_value, "min_value")
    # Separate boxes score exactly 0, so that one floor needs no allowance for rounding.
    return SparseMatrix(
        (height, width), *backend.sparse(rows, cols, scoring, floor and floor + TOLERANCE, current_budget())
    )
