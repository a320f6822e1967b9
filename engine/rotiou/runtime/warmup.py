"""Calls every kernel once, for programs that must never wait for a compile later."""

from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import llvmlite.binding
import numpy as np

import rotiou
from rotiou.cpu.fetching import FAR_FROM_CACHE
from rotiou.inputs.scoring import ENCLOSURES
from rotiou.json_text.objects import Column, objects_as_json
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


def _read_and_write() -> None:
    rotiou.mostly_zero_rows(np.eye(20), True)
    rotiou.survey_lists(b"")
    rotiou.checked_rows([[0, 0, 1, 1]], "xyxy")
    objects_as_json({"one": Column([1])}, np.ones(1))


def _search() -> None:
    for most in None, 1:
        rotiou.nms(_chain(200), np.ones(200), max_keep=most, **_RECTANGLE)
    for count, min_value in (400, None), (80, 0), (FAR_FROM_CACHE, 0):
        rotiou.matrix(_chain(count), min_value=min_value, device="cpu", **_RECTANGLE)


def _match() -> None:
    rotiou.match(_chain(3), _chain(3, 1.5), labels_a=[0] * 3, labels_b=[0] * 3, **_RECTANGLE)


def _outlines() -> None:
    polygons, scores = rotiou.convert(_chain(80), "polygon", **_RECTANGLE), np.ones(80)
    for metric, enclosure, min_value in product(("giou", "diou"), ENCLOSURES, (None, 0)):
        options: dict[str, Any] = {"metric": metric, "enclosure": enclosure, "min_value": min_value, **_POLYGON}
        rotiou.matrix(polygons, device="cpu", **options)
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


def _images() -> list[dict[str, Any]]:
    def annotation(labeler: int) -> dict[str, Any]:
        attributes = [{"text": "ab"[: labeler + 1], "state": labeler}] * 3
        columns = {"labels": [0, 1, labeler], "scores": [0.9, 0.8, 0.7], "attributes": attributes}
        return {"labeler": labeler, "boxes": _chain(3, labeler), **columns}

    return [{"id": image, "annotations": list(map(annotation, range(3)))} for image in range(2)]


def _agree() -> None:
    rotiou.agreement(_images(), tolerance=1, max_turn=1, target=0.9, text_attributes=["text"], **_RECTANGLE)
    # So many comparisons are scored in several runs, which are then merged.
    crowd = [{"labeler": labeler, "boxes": _chain(1, labeler)} for labeler in range(30)]
    rotiou.agreement([{"id": image, "annotations": crowd} for image in range(80)], **_RECTANGLE)


def _vote() -> None:
    rotiou.consensus(_images(), tolerance=1, **_RECTANGLE)


def _evaluate() -> None:
    rotiou.evaluate(_images(), gold=0, protocol="coco", intervals=True, **_RECTANGLE)


def _in_turn(*steps: Callable[[], None]) -> None:
    for step in steps:
        step()


def warm_up_steps() -> list[Callable[[], None]]:
    """For the CPU. They can be run in any order, or shared among processes that have one cache.

    Two processes that take every other step finish at about the same time, and compile little of the same.
    """
    return [
        _agree,
        partial(_in_turn, partial(_score, _RECTANGLE), partial(_score, _QUAD), _search, _learn),
        partial(_in_turn, _vote, _evaluate, _match, _read_and_write),
        partial(_in_turn, _outlines, _fuse, _reshape),
    ]


def start_device(device: Device, warm: bool = True) -> str:
    """The device's name. For CUDA this starts the GPU or raises `DeviceError`, and loads its kernels."""
    if device == "cpu":
        return str(llvmlite.binding.get_host_cpu_name())
    name = str(cuda_backend().device_name())
    for convention in (_RECTANGLE, _QUAD) if warm else ():
        _score(convention, device)
    return name
