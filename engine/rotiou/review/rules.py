"""What counts as a match: the checked options that agreement and consensus share."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from rotiou.errors import InputError
from rotiou.inputs.arrays import Floats, Name, as_number
from rotiou.review.comparisons import near_miss_floor
from rotiou.review.explanations import some
from rotiou.review.shapes import check_shapes
from rotiou.table import Table, by_label_name


class MatchRule(NamedTuple):
    threshold: float
    thresholds: Floats  # By label.
    floor: float  # The IoU that a pair must exceed to matter.
    tolerance: float


def as_scored(table: Table, min_score: Any, label_map: Any, truth: Any = None) -> Table:
    if min_score is None and label_map is None:
        return table
    # Faults are named by their place as it was given.
    check_shapes(table)
    return table.filtered(min_score, label_map, truth)


def match_rule(table: Table, threshold: Any, label_thresholds: Any, tolerance: Any) -> MatchRule:
    lowest = threshold = as_number(threshold, "threshold", 0, 1)
    thresholds = np.array([threshold] * len(table.label_names))
    if label_thresholds is not None:
        for code, (key, value) in by_label_name(table.label_names, label_thresholds, "label_thresholds").items():
            thresholds[code] = _as_threshold(value, key)
        for key, value in label_thresholds.items():
            _as_threshold(value, key)
        lowest = thresholds.min()
    reach = 0.0 if tolerance is None else as_number(tolerance, "tolerance", 0, 1e300)
    return MatchRule(threshold, thresholds, near_miss_floor(float(lowest)), reach)


def _as_threshold(value: Any, label: Name) -> float:
    try:
        return as_number(value, "", 0, 1)
    except InputError as error:
        raise InputError(("label_thresholds", str(label)), error.msg) from None


def _unused(option: str, by_label: Mapping[Name, Any], table: Table) -> list[str]:
    known = set(map(str, table.label_names))
    unused = [label for label in by_label if str(label) not in known]
    return [f"{option} names classes that no box has: {some(unused)}."] if unused else []


def unused_labels(given: Table, label_map: Any, scored: Table, label_thresholds: Any) -> list[str]:
    """Warnings for the classes that options name and no shape has. That is no error: a task may lack some."""
    warnings = _unused("label_map", label_map, given) if label_map else []
    return warnings + _unused("label_thresholds", label_thresholds, scored) if label_thresholds else warnings
