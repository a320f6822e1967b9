"""Matches two sets of boxes, one to one."""

from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from rotiou.cpu.assignment import best_matching
from rotiou.cpu.backend import iou_loops
from rotiou.cpu.join import find_pairs, plan_join
from rotiou.errors import InputError
from rotiou.inputs.arrays import Boxes, Ints, as_names, as_number, check_length, encode, select
from rotiou.inputs.preparing import given_rows, prepare, shape_of, two_conventions
from rotiou.inputs.scoring import TOLERANCE
from rotiou.overlap import PairFields
from rotiou.runtime.budget import current_budget
from rotiou.runtime.collector import collector_paused


@dataclass(slots=True)
class Match:
    """Two boxes that stand for one object."""

    a: int
    """The index of one in `a`."""
    b: int
    """The index of the other in `b`."""
    iou: float
    """Their IoU."""


@dataclass(slots=True)
class Matching:
    """`a` is the reference. A figure with nothing to divide by is null."""

    matches: list[Match]
    """In the order of `a`."""
    unmatched_a: list[int]
    """The indices in `a` that have no match, rising."""
    unmatched_b: list[int]
    """The indices in `b` that have no match, rising."""
    precision: float | None
    """The share of `b` that is matched."""
    recall: float | None
    """The share of `a` that is matched."""
    f1: float | None
    """The share of all boxes that is matched."""
    mean_iou: float | None
    """Over the matches."""


def floor_for(threshold: float) -> float:
    """The IoU that a pair must exceed to reach a threshold. Boxes that do not overlap never match."""
    return max(threshold - TOLERANCE, 0.0)


def share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None


def _label_groups(labels_a: Any, count_a: int, labels_b: Any, count_b: int) -> tuple[Ints, Ints] | None:
    if labels_a is None and labels_b is None:
        return None
    names = []
    for labels, count, field in (labels_a, count_a, "labels_a"), (labels_b, count_b, "labels_b"):
        if labels is None and count:
            raise InputError((field,), "Give labels for both sides, or for neither", "missing")
        if labels is not None:
            check_length(labels, count, (field,))
            names += as_names(labels, (field,))
    codes = encode(names)[0]
    return codes[:count_a], codes[count_a:]


def _unmatched(matched: Ints, count: int) -> list[int]:
    indices: list[int] = np.flatnonzero(np.bincount(matched, minlength=count) == 0).tolist()
    return indices


@collector_paused()
def match(
    a: Boxes,
    b: Boxes,
    threshold: float = 0.5,
    *,
    labels_a: Any = None,
    labels_b: Any = None,
    **fields: Unpack[PairFields],
) -> Matching:
    """The most pairs that have equal labels and reach the threshold, and among those the most total IoU."""
    convention_a, convention_b = two_conventions(fields, fields.pop("b_convention", None))
    shape, floor = shape_of(convention_a, convention_b), floor_for(as_number(threshold, "threshold", 0, 1))
    rows, cols = prepare(given_rows(a, convention_a, "a"), shape), prepare(given_rows(b, convention_b, "b"), shape)
    groups, budget = _label_groups(labels_a, len(rows), labels_b, len(cols)), current_budget()
    pairs = find_pairs(plan_join(rows, cols, iou_loops(shape), floor, groups), budget)
    chosen, work = best_matching(pairs.rows, pairs.cols + len(rows), pairs.values, len(rows) + len(cols), budget.work)
    budget.spend(work)
    in_a, in_b, ious = select(pairs, chosen)
    return Matching(
        matches=list(map(Match, in_a.tolist(), in_b.tolist(), ious.tolist(), strict=True)),
        unmatched_a=_unmatched(in_a, len(rows)),
        unmatched_b=_unmatched(in_b, len(cols)),
        precision=share(len(ious), len(cols)),
        recall=share(len(ious), len(rows)),
        f1=share(2 * len(ious), len(rows) + len(cols)),
        mean_iou=share(np.sort(ious).sum(), len(ious)),
    )
