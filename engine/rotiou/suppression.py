"""Non-maximum suppression."""

import math
from itertools import pairwise
from typing import Any, Literal, NamedTuple, Unpack, overload

import numpy as np

from rotiou.cpu.backend import loops_for
from rotiou.cpu.loops import reader_address
from rotiou.cpu.ordering import group_by
from rotiou.cpu.peaks import SORTED_UP_TO, keep_peaks, peak_memory
from rotiou.cpu.ranking import best_first
from rotiou.cpu.suppress import GAUSSIAN, HARD, LINEAR, suppress
from rotiou.cpu.tree import build_tree
from rotiou.errors import InputError
from rotiou.geometry.kinds import SHAPES
from rotiou.inputs.arrays import NO_INTS, Boxes, Floats, Ints, as_count, as_groups, as_number, as_scores, check_length
from rotiou.inputs.conventions import ConventionFields, resolve
from rotiou.inputs.preparing import GivenRows, given_rows, prepare, reader_name
from rotiou.inputs.scoring import TOLERANCE, scoring_for
from rotiou.reshaping.fusion import fuse
from rotiou.reshaping.unions import unite
from rotiou.runtime.budget import current_budget

Method = Literal["hard", "linear", "gaussian"]
NmsMetric = Literal["iou", "ios"]
Merge = Literal["union", "average"]
_METHODS = {"hard": HARD, "linear": LINEAR, "gaussian": GAUSSIAN}
# In pairs of a dense matrix, for each box.
_MERGE_WORK = 100


class Kept(NamedTuple):
    """The indices of the kept boxes, best first, and their final scores."""

    keep: Ints
    scores: Floats


class Merged(NamedTuple):
    """As `Kept`, with a row in the input's format for each kept box, and the indices behind each, best first."""

    keep: Ints
    scores: Floats
    boxes: Any
    groups: list[list[int]]


def _not_finite(scores: Floats) -> InputError:
    return InputError(("scores", int(np.argmin(np.isfinite(scores)))), "Expected a finite number", "finite_number")


def _check_scores(scores: Floats, order: Ints, method: Method) -> None:
    """Any score that is not finite has been sorted to one end."""
    best, worst = scores[order[0]], scores[order[-1]]
    if not (math.isfinite(best) and math.isfinite(worst)):
        raise _not_finite(scores)
    if worst < 0 and method != "hard":
        raise InputError(("scores", int(np.argmax(scores < 0))), "Soft NMS scales scores down, so none may be negative")


def _check_choices(method: Any, metric: Any, merge: Any) -> None:
    if not isinstance(method, str) or method not in _METHODS:
        raise InputError(("method",), "Expected hard, linear or gaussian")
    if metric not in ("iou", "ios"):
        raise InputError(("metric",), "Expected iou or ios")
    if merge not in (None, "union", "average"):
        raise InputError(("merge",), "Expected union or average")
    if merge and method != "hard":
        raise InputError(("merge",), "Soft NMS drops no box into a group; merge needs the method hard")


def _merged(given: GivenRows, scores: Floats, order: Ints, kept: Kept, keepers: Ints, merge: Merge) -> Merged:
    """`order` holds the boxes that take part, best first. `keepers` is -1 for a box that no kept box dropped."""
    group_of = np.full(len(scores) + 1, -1)
    group_of[kept.keep] = np.arange(len(kept.keep))
    keepers[kept.keep] = kept.keep
    groups = group_of[keepers[order]]
    places, starts = group_by(groups[groups >= 0], len(kept.keep))
    members = order[groups >= 0][places]
    if merge == "average" and (scores[members] < 0).any():
        index = int(members[scores[members] < 0].min())
        raise InputError(("scores", index), "An average is weighted by the scores, so none may be negative")
    current_budget().spend(len(members) * _MERGE_WORK, len(members))
    boxes = unite(given, members, starts) if merge == "union" else fuse(given, members, starts, kept.keep, scores)
    current_budget().spend(values=boxes.points.size if given.convention.shape == "polygon" else boxes.size)
    indices = members.tolist()
    return Merged(*kept, boxes, [indices[first:stop] for first, stop in pairwise(starts.tolist())])


def _hard(
    given: GivenRows, scores: Floats, groups: Ints, group_count: int, loops: tuple[int, int, int],
    floor: float, lowest: float, cost: int,
) -> Kept:  # fmt: skip
    """Without `max_keep` or `merge`, the boxes need not be visited in the order of their scores."""
    convention, (overlap, _, flag), budget = given.convention, loops, current_budget()
    shape, fields = convention.shape, SHAPES[convention.shape].fields
    if shape == "polygon":
        rows, reader = prepare(given, shape), 0
    else:
        rows, reader = given.rows, reader_address(reader_name(shape, shape))
    keep, final, work = keep_peaks(
        rows, convention.reading, reader, fields, scores, groups, group_count, peak_memory(len(rows), fields),
        overlap, flag, floor, lowest, budget.work // cost,
    )  # fmt: skip
    if work < 0:
        # This raises if a box is at fault.
        prepare(given, shape)
        raise _not_finite(scores)
    budget.spend(work * cost, len(keep))
    if len(keep) <= SORTED_UP_TO:
        return Kept(keep, final)
    order = best_first(final)
    return Kept(keep[order], final[order])


@overload
def nms(
    boxes: Boxes, scores: Any, threshold: float = ..., *, labels: Any = ..., min_score: float | None = ...,
    max_keep: int | None = ..., method: Method = ..., sigma: float = ..., metric: NmsMetric = ..., merge: None = ...,
    **convention: Unpack[ConventionFields],
) -> Kept: ...  # fmt: skip
@overload
def nms(
    boxes: Boxes, scores: Any, threshold: float = ..., *, labels: Any = ..., min_score: float | None = ...,
    max_keep: int | None = ..., method: Method = ..., sigma: float = ..., metric: NmsMetric = ..., merge: Merge,
    **convention: Unpack[ConventionFields],
) -> Merged: ...  # fmt: skip
def nms(
    boxes: Boxes,
    scores: Any,
    threshold: float = 0.5,
    *,
    labels: Any = None,
    min_score: float | None = None,
    max_keep: int | None = None,
    method: Method = "hard",
    sigma: float = 0.5,
    metric: NmsMetric = "iou",
    merge: Merge | None = None,
    **convention: Unpack[ConventionFields],
) -> Kept | Merged:
    """Keep the best box, suppress those of its label that overlap it, and repeat. Ties go to the lower index.

    "hard" drops a box whose IoU is above `threshold`, and "linear" multiplies its score by 1 - IoU. "gaussian"
    multiplies every overlapping score by exp(-IoU² / sigma). A box whose final score is below `min_score` is dropped.
    The `metric` "ios" stands in for IoU where tiles cut objects. `merge` makes one box of each kept box and those that
    it dropped: "union" the smallest around them, and "average" their fusion, weighted by score.
    """
    given = given_rows(boxes, resolve(convention), "boxes")
    count = len(given.rows)
    values = as_scores(scores, count)
    _check_choices(method, metric, merge)
    threshold, sigma = as_number(threshold, "threshold", 0, 1), as_number(sigma, "sigma")
    if sigma <= 0:
        raise InputError(("sigma",), "Expected a number above 0")
    lowest = -math.inf if min_score is None else as_number(min_score, "min_score")
    most = count if max_keep is None else min(count, as_count(max_keep, "max_keep", 0))
    groups = NO_INTS
    if labels is not None:
        check_length(labels, count, ("labels",))
        groups = as_groups(labels, ("labels",))
    shape, budget, keepers = given.convention.shape, current_budget(), np.full(count, -1) if merge else NO_INTS
    if count == 0:
        kept = Kept(np.empty(0, np.int64), np.empty(0))
        return Merged(*kept, given.rows, []) if merge else kept

    group_count = int(groups.max()) + 1 if len(groups) else 1
    floor = 0.0 if method == "gaussian" else threshold + TOLERANCE
    loops, cost = loops_for(scoring_for(shape, metric), True), 2 if shape == "quad" else 1
    if method == "hard" and most == count and not merge:
        return _hard(given, values, groups, group_count, loops, floor, lowest, cost)
    prepared = prepare(given, shape)
    tree, order, options = build_tree(prepared, groups, group_count), best_first(values), (floor, sigma, lowest)
    _check_scores(values, order, method)
    rows = prepared if method == "hard" else prepared.take(tree.order, axis=0)
    keep, final, work = suppress(
        rows, values, order, groups, tree, loops, _METHODS[method], options, most, budget.work // cost, keepers
    )
    budget.spend(work * cost, len(keep))
    if merge:
        return _merged(given, values, order[values[order] >= lowest], Kept(keep, final), keepers, merge)
    return Kept(keep, final)
