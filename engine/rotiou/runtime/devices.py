"""Chooses the back end. Nothing of CUDA is imported until it is asked for."""

import os
from functools import cache
from typing import Any, Literal

from rotiou.cpu import backend as cpu_backend
from rotiou.errors import DeviceError, InputError

Device = Literal["cpu", "cuda"]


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


def backend_for(device: Device | None, a: Any = None, b: Any = None) -> Any:
    """A module with `given_rows`, `pairs`, `dense` and `sparse`. Arrays that are on a GPU are scored there."""
    on_gpu = hasattr(a, "__cuda_array_interface__") or hasattr(b, "__cuda_array_interface__")
    if device not in (None, "cpu", "cuda"):
        raise InputError(("device",), "Expected cpu or cuda")
    if on_gpu and device == "cpu":
        raise InputError(("device",), "These boxes are on a GPU; copy them to the host to score them on the CPU")
    return cuda_backend() if on_gpu or (device or _default_device()) == "cuda" else cpu_backend
