"""Non-maximum suppression."""

import math
from typing import Any, Literal, NamedTuple, Unpack

import numpy as np

from rotiou.cpu.backend import iou_loops
from rotiou.cpu.ranking import best_first
from rotiou.cpu.suppress import GAUSSIAN, HARD, LINEAR, suppress
from rotiou.cpu.tree import build_tree
from rotiou.errors import InputError
from rotiou.inputs.arrays import NO_INTS, Boxes, Floats, Ints, as_count, as_groups, as_number, as_scores, check_length
from rotiou.inputs.conventions import ConventionFields, resolve
from rotiou.inputs.preparing import given_rows, prepare, shape_of
from rotiou.inputs.scoring import TOLERANCE
from rotiou.runtime.budget import current_budget

Method = Literal["hard", "linear", "gaussian"]
_METHODS = {"hard": HARD, "linear": LINEAR, "gaussian": GAUSSIAN}


class Kept(NamedTuple):
    """The indices of the kept boxes, best first, and their final scores."""

    keep: Ints
    scores: Floats


def _check_scores(scores: Floats, order: Ints, method: Method) -> None:
    """Any score that is not finite has been sorted to one end."""
    best, worst = scores[order[0]], scores[order[-1]]
    if not (math.isfinite(best) and math.isfinite(worst)):
        raise InputError(("scores", int(np.argmin(np.isfinite(scores)))), "Expected a finite number", "finite_number")
    if worst < 0 and method != "hard":
        raise InputError(("scores", int(np.argmax(scores < 0))), "Soft NMS scales scores down, so none may be negative")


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
    **convention: Unpack[ConventionFields],
) -> Kept:
    """Keep the best box, suppress those of its label that overlap it, and repeat. Ties go to the lower index.

    "hard" drops a box whose IoU is above `threshold`, and "linear" multiplies its score by 1 - IoU. "gaussian"
    multiplies every overlapping score by exp(-IoU² / sigma). A box whose final score is below `min_score` is dropped.
    """
    given = given_rows(boxes, resolve(convention), "boxes")
    count = len(given.rows)
    values = as_scores(scores, count)
    if not isinstance(method, str) or method not in _METHODS:
        raise InputError(("method",), "Expected hard, linear or gaussian")
    threshold, sigma = as_number(threshold, "threshold", 0, 1), as_number(sigma, "sigma")
    if sigma <= 0:
        raise InputError(("sigma",), "Expected a number above 0")
    lowest = -math.inf if min_score is None else as_number(min_score, "min_score")
    most = count if max_keep is None else min(count, as_count(max_keep, "max_keep", 0))
    groups = NO_INTS
    if labels is not None:
        check_length(labels, count, ("labels",))
        groups = as_groups(labels, ("labels",))
    if count == 0:
        return Kept(np.empty(0, np.int64), np.empty(0))

    shape = shape_of(given.convention, given.convention)
    prepared, order = prepare(given, shape), best_first(values)
    _check_scores(values, order, method)
    tree = build_tree(prepared, groups, int(groups.max()) + 1 if len(groups) else 1)
    options = 0.0 if method == "gaussian" else threshold + TOLERANCE, sigma, lowest
    budget, overlap, cost = current_budget(), iou_loops(shape, True)[0], 1 if shape == "rectangle" else 2
    keep, final, work = suppress(
        prepared, values, order, groups, tree, overlap, _METHODS[method], options, most, budget.work // cost
    )
    budget.spend(work * cost, len(keep))
    return Kept(keep, final)
