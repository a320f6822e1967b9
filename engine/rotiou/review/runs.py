"""Splits a table into runs of whole images, and finds the overlaps of each."""

import threading
import zlib
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from rotiou.errors import InputError
from rotiou.inputs.arrays import NO_INTS, Ints, flattened
from rotiou.inputs.preparing import CHANGED
from rotiou.review.arranging import TIE_BITS
from rotiou.review.overlaps import find_overlaps
from rotiou.review.shapes import prepare_shapes, shapes_for_kernel
from rotiou.runtime.budget import Budget
from rotiou.runtime.threads import get_threads, in_slices
from rotiou.table import Table

# The cost of an image is its shapes, once for each labeler who may overlap them, and its comparisons. A run of this
# cost stays in the processor's cache, and is long enough to make the Python around it negligible.
RUN_COST = 30_000
# In pairs of a dense matrix.
WORK_FOR_A_COST = 10
REMEDY = "send fewer images at a time, or fewer labelers or boxes for each"
_WITHOUT_TOLERANCE = f"leave tolerance out, or {REMEDY}"
_NO_RINGS = np.empty((0, 2)), NO_INTS, NO_INTS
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


class Search(NamedTuple):
    """What all the runs of a call have in common."""

    table: Table
    scope: Scope
    floor: float  # The IoU that a pair must exceed.
    tolerance: float
    label_keys: Ints
    budget: Budget


def split_into_runs(table: Table, scope: Scope, least_cost: int = 0) -> tuple[list[tuple[int, int]], int]:
    """The first and last image of each run, and the cost of all. `least_cost` is what each run has to do anyway."""
    images, annotations = len(table.image_ids), len(table.labeler)
    if (len(table.label) + annotations) * annotations <= RUN_COST:
        return [(0, images)], 0
    viewers = np.diff(table.first_annotation)
    partners = viewers if scope.between_peers else np.minimum(viewers, 2)
    costs = np.cumsum((np.diff(table.first_shape[table.first_annotation]) + viewers) * partners + 1)
    # One thread has nothing to share, and saves a little on fewer runs.
    run_cost = max(RUN_COST * (2 if get_threads() == 1 else 1), least_cost)
    ends = np.flatnonzero(np.diff(costs // run_cost, prepend=0)[:-1]) + 1
    return list(pairwise([0, *ends.tolist(), images])), int(costs[-1])


def name_keys(names: Iterable[Any]) -> Ints:
    """A hash of each name that is the same in every process."""
    return np.array([zlib.crc32(ascii(name).encode()) for name in names], np.int64)


def each_run[Result](table: Table, scope: Scope, score: Callable[[tuple[int, int], bool], Result]) -> list[Result]:
    """`score` is as for `dense_in_turn`."""
    spans, cost = split_into_runs(table, scope)

    def score_some(first: int, last: int) -> list[Result]:
        return [dense_in_turn(score, span) for span in spans[first:last]]

    return flattened(in_slices(score_some, len(spans), cost * WORK_FOR_A_COST))


def dense_in_turn[Result](score: Callable[[tuple[int, int], bool], Result], span: tuple[int, int]) -> Result:
    """For threads: `score(span, shared)` hands `shared` to `search_run`, and only one at a time scores a dense run."""
    try:
        return score(span, True)
    except _TooDenseToShare:
        pass  # Leaving this block lets go of the first try.
    with _dense_turn:
        return score(span, False)


def shapes_of(table: Table, span: tuple[int, int]) -> slice:
    first_shape, first_annotation = table.first_shape, table.first_annotation
    return slice(first_shape.item(first_annotation.item(span[0])), first_shape.item(first_annotation.item(span[1])))


def search_run(search: Search, span: tuple[int, int], shared: bool, kernel: Any = find_overlaps, *more: Any) -> Any:
    """What `kernel` gives first. It takes the arguments of `find_overlaps` and then `more`, and also ends as that does.

    What a run holds counts only while it lasts.
    """
    table, scope, floor, tolerance, label_keys, budget = search
    first_annotation, own = table.first_annotation[span[0] : span[1] + 1], shapes_of(table, span)
    first, last = first_annotation.item(0), first_annotation.item(-1)
    # Outlines are made only of shapes that have been checked.
    shapes, rings = (prepare_shapes if tolerance else shapes_for_kernel)(table, own, not scope.for_review), _NO_RINGS
    if tolerance > 0:
        outlines = table.rows_as("geojson", np.arange(own.start, own.stop))
        rings = outlines.points, outlines.first_point, outlines.first_ring
    nesting = first_annotation, table.first_shape[first : last + 1], table.labeler[first:last]
    columns = table.label[own], table.ignore[own], shapes.traits
    given = nesting, columns, shapes.boxes, label_keys, rings, shapes.unread
    most = min(budget.max_values, _SHARED_VALUES if shared else _MOST_VALUES)
    options = *scope, shapes.overlap_loop, floor, tolerance, budget.work, most
    result, tied, work, held = kernel(given, NO_INTS, options, *more)
    if held < 0:
        prepare_shapes(table, own)  # It finds the place and the cause.
        raise InputError((), CHANGED)
    if tied and table.ids is not None and held <= most:
        result = kernel(given, name_keys(table.ids[own]) >> 32 - TIE_BITS, options, *more)[0]
    if shared and held > most:
        raise _TooDenseToShare
    budget.spend(work, remedy=_WITHOUT_TOLERANCE if tolerance > 0 else REMEDY)
    if held > most:
        counts = np.diff(table.first_shape[first_annotation]) + np.diff(first_annotation)
        fullest = table.image_ids[span[0] + int(np.argmax(counts))]
        cause = f"the image {fullest!r:.80} has too many labelers, or too many shapes that overlap each other"
        budget.hold(held, f"{cause}; {REMEDY}")
        Budget(values=_MOST_VALUES).hold(held, f"{cause}; thin them with nms or min_score, or split the image")
    return result
