"""Calls every kernel once, for programs that must never wait for a compile later."""

from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import llvmlite.binding
import numpy as np

import rotiou
from rotiou.inputs.scoring import ENCLOSURES
from rotiou.runtime.devices import Device, cuda_backend

_QUAD: dict[str, Any] = {"format": "quad"}
_RECTANGLE: dict[str, Any] = {"format": "opencv"}
_POLYGON: dict[str, Any] = {"format": "polygon"}
_BOW_TIE = [[0, 0, 1, 1, 1, 0, 0, 1]]


def _chain(count: int, shift: float = 0.0) -> np.ndarray:
    """Boxes in a row, each overlapping the next, so that matching them needs a solver."""
    return np.array([[3.0 * at + shift, 0, 10, 10, 1] for at in range(count)])


def _score(convention: dict[str, Any], device: Device = "cpu") -> None:
    rectangles = _chain(80)
    boxes = rotiou.convert(rectangles, convention, **_RECTANGLE)
    for metric, enclosure in product(("giou", "diou"), ENCLOSURES):
        options: dict[str, Any] = {"metric": metric, "enclosure": enclosure, "device": device, **convention}
        rotiou.pairwise(boxes, rectangles, b_convention=_RECTANGLE, **options)
        rotiou.matrix(boxes, **options)
    rotiou.matrix(boxes, min_value=0, device=device, **convention)


def _search() -> None:
    rotiou.nms(_chain(2), [1, 1], **_RECTANGLE)
    for min_value in None, 0:
        rotiou.matrix(_chain(80), min_value=min_value, device="cpu", **_RECTANGLE)


def _match() -> None:
    for count in 3, 300:
        rotiou.match(_chain(count), _chain(count, 1.5), **_RECTANGLE)


def _outlines() -> None:
    polygons, scores = rotiou.convert(_chain(80), "polygon", **_RECTANGLE), np.ones(80)
    for metric, enclosure in product(("giou", "diou"), ENCLOSURES):
        rotiou.matrix(polygons, metric=metric, enclosure=enclosure, device="cpu", **_POLYGON)  # type: ignore[call-overload]
    rotiou.iou(_BOW_TIE, _BOW_TIE, device="cpu", **_POLYGON)
    rotiou.nms(polygons, scores, **_POLYGON)


def _reshape() -> None:
    rotiou.convert(_BOW_TIE, "quad", fit=True, **_POLYGON)


def _fuse() -> None:
    for convention in _RECTANGLE, _POLYGON:
        rotiou.nms(rotiou.convert(_chain(2), convention, **_RECTANGLE), [1, 1], merge="average", **convention)


def _learn() -> None:
    for metric, enclosure in product(("iou", "giou", "diou"), ENCLOSURES):
        rotiou.loss(_chain(1), _chain(1), metric, enclosure=enclosure, **_RECTANGLE)  # type: ignore[arg-type]


def _review() -> None:
    images = [{"id": 0, "annotations": [{"labeler": at, "boxes": _chain(3, at)} for at in range(2)]}]
    rotiou.agreement(images, **_RECTANGLE)
    rotiou.consensus(images, **_RECTANGLE)


def warm_up_steps() -> list[Callable[[], None]]:
    """For the CPU. They can be run in any order, or shared among processes that have one cache."""
    return [
        partial(_score, _RECTANGLE),
        _match,
        partial(_score, _QUAD),
        _review,
        _outlines,
        _learn,
        _reshape,
        _fuse,
        _search,
    ]


def start_device(device: Device, warm: bool = True) -> str:
    """The device's name. For CUDA this starts the GPU or raises `DeviceError`, and loads its kernels."""
    if device == "cpu":
        return str(llvmlite.binding.get_host_cpu_name())
    name = str(cuda_backend().device_name())
    for convention in (_RECTANGLE, _QUAD) if warm else ():
        _score(convention, device)
    return name
