"""Chooses the back end. Nothing of CUDA is imported until it is asked for."""

import os
from functools import cache
from types import NoneType
from typing import Any, Literal

import numpy as np

from rotiou.cpu import backend as cpu_backend
from rotiou.errors import DeviceError, InputError
from rotiou.geometry.kinds import SHAPES, Shape
from rotiou.inputs.arrays import is_on_gpu

Device = Literal["cpu", "cuda"]
_ON_HOST = frozenset((np.ndarray, list, NoneType))


@cache
def cuda_backend() -> Any:
    try:
        from rotiou.cuda import backend
    except ImportError as error:
        raise DeviceError(f"CUDA needs the extra rotiou[cuda]: {error}") from error
    backend.device_name()
    return backend


@cache
def _default_device() -> str:
    device = os.environ.get("ROTIOU_DEVICE") or "cpu"
    if device not in ("cpu", "cuda"):
        raise InputError(("ROTIOU_DEVICE",), "Expected cpu or cuda")
    return device


def backend_for(device: Device | None, shape: Shape, a: Any = None, b: Any = None) -> Any:
    """A module with `given_rows`, `pairs`, `dense` and `sparse`. Arrays that are on a GPU are scored there."""
    on_gpu = (type(a) not in _ON_HOST and is_on_gpu(a)) or (type(b) not in _ON_HOST and is_on_gpu(b))
    if device not in (None, "cpu", "cuda"):
        raise InputError(("device",), "Expected cpu or cuda")
    if on_gpu and device == "cpu":
        raise InputError(("device",), "These boxes are on a GPU; copy them to the host to score them on the CPU")
    if not on_gpu and (device or _default_device()) == "cpu":
        return cpu_backend
    if on_gpu and not SHAPES[shape].self_contained:
        raise InputError(("device",), "Polygons are scored on the CPU; copy these boxes to the host")
    backend = cuda_backend()
    return backend if SHAPES[shape].self_contained else cpu_backend
