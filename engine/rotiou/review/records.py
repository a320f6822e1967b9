"""The records that the kernels of a review pass to each other, and the sums that do not depend on their order."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from rotiou.inputs.arrays import Floats
from rotiou.runtime.compiling import helper

Records = Any  # An array of one of the record types here. Kernels read a field as an attribute.


def record(**fields: Any) -> np.dtype[Any]:
    return np.dtype(list(fields.items()), align=True)


def as_tuples(records: Records) -> Iterable[Any]:
    """NumPy is quick to start on whole records, and twice as quick per record on their columns."""
    if len(records) < 12:
        return records.tolist()  # type: ignore[no-any-return]
    return zip(*[records[name].tolist() for name in records.dtype.names], strict=True)


# Unsigned, so that indexing with one needs no check for a negative.
INDEX = np.uint32
# `size` is the root of the area. `angle` is in degrees, to within quarter turns, and NaN for a polygon. `tilt` is
# its square if the caller gave it as a number, which may have the wrong sign or unit, and else 0.
TRAITS = record(fingerprint=np.int64, size=float, angle=float, tilt=float)
# As the shape was given, `source` is its place in the run, and `place` that in its annotation.
SHAPE = record(
    source=INDEX, place=INDEX, annotation=INDEX, label=INDEX, ignore=bool, size=float, angle=float, tilt=np.float32
)
# An annotation is compared with `earlier` of those before it on its image, starting from the image's first, and with
# `later` of those after it. `first_comparison` is its comparison with the image's first.
ANNOTATION = record(
    labeler=INDEX, image=INDEX, first_shape=INDEX, earlier=INDEX, later=INDEX, first_comparison=np.int64
)
IMAGE = record(first_annotation=INDEX, viewers=INDEX, has_gold=bool)
# Two shapes that meet, u before v. They are `close` if within the tolerance of each other. One `covers` the other if
# it alone is flagged `ignore`, and holds at least half of the other. A slot is one shape within one comparison.
EDGE = record(u=INDEX, v=INDEX, iou=float, u_slot=INDEX, v_slot=INDEX, close=bool, covers=bool, kind=np.uint8)
UNPAIRED, EXCUSED, MATCH, OTHER_LABEL, NEAR_MISS = range(5)


class Run(NamedTuple):
    """Whole images, in an order that comes from each image's own content, and their shapes that meet.

    Everything later follows that order, so no tie is broken by the order of the input or by the split into runs.
    Gold's annotation is the first of its image. `annotations` ends with one more, whose `first_shape` is the count.
    """

    images: Records
    annotations: Records
    shapes: Records
    edges: Records


Found = tuple[Records, Records, Records, Records]  # The fields of a `Run`, as Python gets them.
# Rows that a kernel is still to prepare, with their `Convention.reading` and their reader's address, or 0 for none.
Unread = tuple[Floats, Floats, int]

# A sum of floats is kept in two parts, each on a grid on which addition does not round, so that runs can be merged in
# any order. A complex number serves as the pair. Parts of a term below 1e-16 are lost.
EXACT = complex
_COARSE, _FINE = 1.5 * 2.0**26, 0.75


@helper
def exact(value: float) -> complex:
    coarse = (value + _COARSE) - _COARSE
    return complex(coarse, ((value - coarse) + _FINE) - _FINE)


@helper
def rounded(total: complex) -> float:
    return total.real + total.imag
