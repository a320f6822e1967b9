"""Splits a table into runs of whole images, and finds the overlaps of each."""

import threading
import zlib
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np

from rotiou.inputs.arrays import NO_INTS, Ints
from rotiou.review.arranging import TIE_BITS
from rotiou.review.closeness import confirm_closeness
from rotiou.review.overlaps import find_overlaps
from rotiou.review.records import Records
from rotiou.review.shapes import PreparedShapes, prepare_shapes
from rotiou.runtime.budget import Budget
from rotiou.table import Table

Result = TypeVar("Result")

# The cost of an image is its shapes, once for each labeler who may overlap them, and its comparisons. A run of this
# cost stays in the processor's cache, and is long enough to make the Python around it negligible.
RUN_COST = 16_000
# In pairs of a dense matrix.
WORK_FOR_A_COST = 10
REMEDY = "send fewer images at a time, or fewer labelers or boxes for each"
# The library has no budget, but dense images are not to take the machine down. To score a run of the most values takes
# about 2 GB, as when 5,000 shapes all overlap. Beside other threads, a run may take a tenth of that.
_MOST_VALUES, _SHARED_VALUES = 40_000_000, 4_000_000
_dense_turn = threading.Lock()


class _TooDenseToShare(Exception):
    pass


class Scope(NamedTuple):
    """Which shapes are compared: the first options of `find_overlaps`."""

    gold: int
    against_gold: bool
    between_peers: bool
    for_review: bool


class Overlaps(NamedTuple):
    fields: tuple[Records, Records, Records, Records]  # Of a `Run`.
    prepared: PreparedShapes
    shapes: slice  # Of the table.


def split_into_runs(table: Table, scope: Scope, least_cost: int = 0) -> tuple[list[tuple[int, int]], int]:
    """The first and last image of each run, and the cost of all. `least_cost` is what each run has to do anyway."""
    images, annotations = len(table.image_ids), len(table.labeler)
    if (len(table.label) + annotations) * annotations <= RUN_COST:
        return [(0, images)], 0
    viewers = np.diff(table.first_annotation)
    partners = viewers if scope.between_peers else np.minimum(viewers, 2)
    costs = np.cumsum((np.diff(table.first_shape[table.first_annotation]) + viewers) * partners + 1)
    ends = np.flatnonzero(np.diff(costs // max(RUN_COST, least_cost), prepend=0)[:-1]) + 1
    return list(pairwise([0, *ends.tolist(), images])), int(costs[-1])


def name_keys(names: Iterable[Any]) -> Ints:
    """A hash of each name that is the same in every process."""
    return np.array([zlib.crc32(ascii(name).encode()) for name in names], np.int64)


def dense_in_turn(score: Callable[[tuple[int, int], bool], Result], span: tuple[int, int]) -> Result:
    """For threads: `score(span, shared)` hands `shared` to `overlaps_of`, and only one at a time scores a dense run."""
    try:
        return score(span, True)
    except _TooDenseToShare:
        pass  # Leaving this block lets go of the first try.
    with _dense_turn:
        return score(span, False)


def overlaps_of(
    table: Table,
    span: tuple[int, int],
    scope: Scope,
    reach: tuple[float, float],
    label_keys: Ints,
    budget: Budget,
    shared: bool = False,
) -> Overlaps:
    """`reach` is the IoU that a pair must exceed, and the tolerance. What a run holds counts only while it lasts."""
    first_annotation = table.first_annotation[span[0] : span[1] + 1]
    first, last = first_annotation.item(0), first_annotation.item(-1)
    start, stop = table.first_shape.item(first), table.first_shape.item(last)
    shapes = prepare_shapes(table, slice(start, stop), not scope.for_review)
    nesting = first_annotation, table.first_shape[first : last + 1], table.labeler[first:last]
    columns = table.label[start:stop], table.ignore[start:stop], shapes.traits
    most = min(budget.max_values, _SHARED_VALUES if shared else _MOST_VALUES)
    search = *scope, shapes.overlap_loop, *reach, budget.work, most
    fields, tied, work, held = find_overlaps(nesting, columns, shapes.boxes, label_keys, NO_INTS, search)
    if tied and table.ids is not None and held <= most:
        id_keys = name_keys(table.ids[start:stop]) >> 32 - TIE_BITS
        fields = find_overlaps(nesting, columns, shapes.boxes, label_keys, id_keys, search)[0]
    if shared and held > most:
        raise _TooDenseToShare
    budget.spend(work, remedy=REMEDY)
    if held > most:
        counts = np.diff(table.first_shape[first_annotation]) + np.diff(first_annotation)
        fullest = table.image_ids[span[0] + int(np.argmax(counts))]
        cause = f"the image {fullest!r:.80} has too many labelers, or too many shapes that overlap each other"
        budget.hold(held, f"{cause}; {REMEDY}")
        Budget(values=_MOST_VALUES).hold(held, f"{cause}; thin them with nms or min_score, or split the image")
    if reach[1] > 0:
        confirm_closeness(fields, table.rows_as("geojson", np.arange(start, stop)), reach[1], budget)
    return Overlaps(fields, shapes, slice(start, stop))
