"""IoU losses with exact gradients."""

from functools import cache
from typing import Literal, NamedTuple, Unpack

import numpy as np
from numpy.typing import ArrayLike

from rotiou.cpu.backend import run_pairs
from rotiou.cpu.loops import address_of, loss_loop
from rotiou.errors import InputError
from rotiou.geometry.gradients import COUNTER_CLOCKWISE, IN_DEGREES, loss_step
from rotiou.geometry.reading import CENTRE
from rotiou.inputs.arrays import Floats
from rotiou.inputs.conventions import FORMATS
from rotiou.inputs.preparing import given_rows, two_conventions
from rotiou.inputs.scoring import PENALTIES, Enclosure, choose_scoring
from rotiou.overlap import PairFields, check_aligned
from rotiou.runtime.budget import current_budget

LossMetric = Literal["iou", "giou", "diou", "ciou"]
_FORMATS = [name for name, known in FORMATS.items() if known.width == 5 and known.layout == CENTRE]
# In pairs of a dense matrix.
_COST = 4


class Loss(NamedTuple):
    """`values` is (N,). `gradient` is (N, 5): by the prediction's own numbers, in its own angle unit and sign."""

    values: Floats
    gradient: Floats


@cache
def _address(penalty: str | None, enclosure: str) -> int:
    step = loss_step(penalty, enclosure)
    return address_of(loss_loop(step), step.__name__)


def loss(
    pred: ArrayLike,
    target: ArrayLike,
    metric: LossMetric = "giou",
    *,
    enclosure: Enclosure | None = None,
    **fields: Unpack[PairFields],
) -> Loss:
    """1 - metric for pred[i] against target[i], and its true derivative: CIoU's weight is not held constant."""
    own, other = two_conventions(fields, fields.pop("b_convention", None))
    if own.format not in _FORMATS:
        raise InputError(("format",), f"A loss needs a centre, two sides and an angle: one of {', '.join(_FORMATS)}")
    if other.shape != "rectangle":
        raise InputError(
            ("b_convention", "format"), "A loss needs rectangles; convert quads and polygons with fit first"
        )
    if metric != "iou" and metric not in tuple(PENALTIES):
        raise InputError(("metric",), "Expected one of iou, giou, diou, ciou")
    scoring = choose_scoring(own, other, metric, enclosure)
    moving, fixed = given_rows(pred, own, "pred"), given_rows(target, other, "target")
    check_aligned(moving, fixed)
    count = len(moving.rows)
    current_budget().spend(count * _COST, count * 6)
    flag = scoring.flag | (IN_DEGREES if own.degrees else 0) | (0 if own.clockwise else COUNTER_CLOCKWISE)
    loops, gradient = (_address(PENALTIES.get(metric), scoring.enclosure or "hull"), 0, flag), np.empty((count, 5))
    return Loss(run_pairs(moving, fixed, "rectangle", loops, _COST, gradient), gradient)
