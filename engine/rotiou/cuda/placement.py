"""Which GPU a call runs on, and arrays that other libraries hold there."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import cuda

from rotiou.errors import InputError, Location
from rotiou.inputs.arrays import from_tensor
from rotiou.inputs.preparing import GivenRows


@dataclass(frozen=True, slots=True)
class Resident:
    """Rows on some GPU, described by an interface of shape (N, width). `owner` keeps their memory."""

    interface: dict[str, Any]
    owner: Any

    def __len__(self) -> int:
        return int(self.interface["shape"][0])


def as_resident(boxes: Any, width: int, loc: Location) -> Resident:
    owner = from_tensor(boxes)
    interface = owner.__cuda_array_interface__
    shape, strides, dtype = tuple(interface["shape"]), interface.get("strides"), np.dtype(interface["typestr"])
    if shape[:1] == (0,):
        return Resident({"shape": (0, width)}, owner)
    if width == 8 and shape[1:] == (4, 2) and (strides is None or strides[1] == 2 * strides[2]):
        shape, strides = (shape[0], 8), strides and (strides[0], strides[2])
    if shape[1:] != (width,):
        expected = f"(N, {width})" + (", or (N, 4, 2) with contiguous boxes" if width == 8 else "")
        raise InputError(loc, f"Expected the shape {expected}, got {shape}", "row_length")
    if dtype.kind not in "fiu" or dtype == np.float16:
        raise InputError(loc, f"Expected float32, float64 or integers, got {dtype}", "box_type")
    return Resident({**interface, "shape": shape, "strides": strides}, owner)


def current_gpu() -> int:
    """This thread's. A thread that has chosen none has GPU 0, whatever other threads have chosen."""
    device = cuda.gpus.current
    return 0 if device is None else int(device.id)


def gpu_at(address: int) -> int:
    from numba.cuda.cudadrv.driver import binding, driver

    with cuda.gpus[current_gpu()]:
        ordinal = binding.CUpointer_attribute.CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL
        return int(driver.cuPointerGetAttribute(ordinal, binding.CUdeviceptr(address)))


def _viewed(given: GivenRows) -> GivenRows:
    rows = given.rows
    if not isinstance(rows, Resident):
        return given
    if not len(rows):
        return given._replace(rows=cuda.device_array(rows.interface["shape"]))
    if "stream" not in rows.interface:
        # PyTorch names no stream, so any of its streams may still be writing. Numba waits for one that is named.
        cuda.synchronize()
    return given._replace(rows=cuda.from_cuda_array_interface(rows.interface, owner=rows.owner))


@contextmanager
def on_their_gpu(a: GivenRows, b: GivenRows) -> Iterator[tuple[GivenRows, GivenRows]]:
    """Makes current the GPU that holds the rows, if any does, and gives them as Numba's arrays, ready to be read."""
    held = [side.rows for side in (a, b) if isinstance(side.rows, Resident) and len(side.rows)]
    gpus = [gpu_at(rows.interface["data"][0]) for rows in held] or [current_gpu()]
    if gpus[0] != gpus[-1]:
        raise InputError(b.loc, f"These boxes are on GPU {gpus[-1]} and the others on GPU {gpus[0]}; move them to one")
    with cuda.gpus[gpus[0]]:
        rows = _viewed(a)
        yield rows, rows if b is a else _viewed(b)
