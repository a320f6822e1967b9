"""Which steps of the geometry make each metric."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, get_args

from rotiou.errors import InputError
from rotiou.geometry.kinds import SHAPES, Shape
from rotiou.geometry.steps import (
    KEEP_SIDE_ORDER,
    OVER_A,
    OVER_SMALLER,
    WITH_ASPECT,
    Step,
    overlap_step,
    penalty_step,
)
from rotiou.inputs.conventions import Convention
from rotiou.inputs.preparing import shape_of

Metric = Literal["iou", "iof", "ios", "giou", "diou", "ciou"]
Enclosure = Literal["hull", "aabb"]
METRICS: tuple[Metric, ...] = get_args(Metric)
ENCLOSURES: tuple[Enclosure, ...] = get_args(Enclosure)

# What thresholds allow for rounding.
TOLERANCE = 1e-9
PENALTIES = {"giou": "area", "diou": "distance", "ciou": "distance"}
_FLAGS = {"iof": OVER_A, "ios": OVER_SMALLER, "ciou": WITH_ASPECT}


@dataclass(frozen=True, slots=True, eq=False)
class Scoring:
    metric: Metric
    enclosure: Enclosure | None
    shape: Shape
    overlap: Step
    penalty: Step | None
    flag: int
    cost: int  # Of one pair, beside the IoU of two rectangles.


@lru_cache(maxsize=256)
def scoring_for(
    shape: Shape, metric: Metric = "iou", enclosure: Enclosure | None = None, upright: bool = False
) -> Scoring:
    flag, cost = _FLAGS.get(metric, 0) | (KEEP_SIDE_ORDER if upright else 0), SHAPES[shape].cost
    if metric not in PENALTIES:
        return Scoring(metric, None, shape, overlap_step(shape), None, flag, cost)
    enclosure = enclosure or ("aabb" if upright else "hull")
    penalty = penalty_step(shape, PENALTIES[metric], enclosure)
    return Scoring(metric, enclosure, shape, overlap_step(shape), penalty, flag, 2 * cost)


def choose_scoring(a: Convention, b: Convention, metric: Any, enclosure: Any) -> Scoring:
    if metric not in METRICS:
        raise InputError(("metric",), f"Expected one of {', '.join(METRICS)}")
    if enclosure is not None and enclosure not in ENCLOSURES:
        raise InputError(("enclosure",), "Expected hull or aabb")
    shape = shape_of(a, b)
    if shape == "polygon" and metric == "ciou":
        raise InputError(("metric",), "CIoU compares aspect ratios, which polygons do not have; use diou")
    return scoring_for(shape, metric, enclosure, a.width == 4 and b.width == 4)
