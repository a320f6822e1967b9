"""Pairs and matrices on an NVIDIA GPU. A result stays on the device if either input was there."""

import warnings
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba import config, cuda

from rotiou.cpu.pairs import Pairs, concatenate
from rotiou.cuda.kernels import SEGMENT, count_above, gather_above, prepare_kernel, score_kernel
from rotiou.cuda.placement import as_resident, on_their_gpu
from rotiou.cuda.transfers import download, upload
from rotiou.errors import DeviceError
from rotiou.geometry.kinds import SHAPES, Shape
from rotiou.inputs import preparing
from rotiou.inputs.arrays import is_on_gpu
from rotiou.inputs.conventions import Convention
from rotiou.inputs.preparing import GivenRows, check_size_count, fault_error, reader_name
from rotiou.inputs.scoring import Scoring
from rotiou.runtime.budget import Budget

_BLOCK = 128
# Cells scored at once for a sparse result.
_STRIP = 1 << 24
_NO_FAULT = 2**62

# Small launches are expected here, and there is nothing that a caller could do about the warning.
warnings.filterwarnings("ignore", "Grid size .* will likely result in GPU under-utilization")


@cache
def device_name() -> str:
    if config.ENABLE_CUDASIM:
        return "CUDA simulator"
    try:
        name = cuda.current_context().device.name
    except Exception as error:
        raise DeviceError(f"CUDA was asked for, but there is no working NVIDIA GPU and driver: {error}") from error
    return str(name.decode() if isinstance(name, bytes) else name)


def given_rows(rows: Any, convention: Convention, name: str) -> GivenRows:
    if not is_on_gpu(rows):
        return preparing.given_rows(rows, convention, name)
    rows = as_resident(rows, convention.width, (name,))
    check_size_count(convention, len(rows))
    return GivenRows(rows, convention, (name,))


def _stays_on_gpu(a: GivenRows, b: GivenRows) -> bool:
    return not (isinstance(a.rows, np.ndarray) and isinstance(b.rows, np.ndarray))


def _launch(kernel: Any, threads: int, *arguments: Any, stream: Any = 0) -> None:
    if threads:
        kernel[-(-threads // _BLOCK), min(threads, _BLOCK), stream](*arguments)


def _prepare(given: GivenRows, shape: Shape) -> Any:
    count = len(given.rows)
    out = cuda.device_array(SHAPES[shape].fields * count)
    if count:
        rows = upload(given.rows) if isinstance(given.rows, np.ndarray) else given.rows
        reading, first_fault = cuda.to_device(given.convention.reading), cuda.to_device(np.array([_NO_FAULT]))
        _launch(prepare_kernel(reader_name(given.convention.shape, shape)), count, rows, reading, out, first_fault)
        # This waits for the kernel too, so every stream may use its result.
        if (fault := int(first_fault.copy_to_host()[0])) != _NO_FAULT:
            raise fault_error(-(fault % 4), given.convention, (*given.loc, fault // 4))
    return out


def _scorer(a: GivenRows, b: GivenRows, scoring: Scoring, aligned: bool) -> Callable[[int, Any, Any], None]:
    """Prepares each box once, and returns a function that scores any tile of the result."""
    rows = _prepare(a, scoring.shape)
    cols, kernel = (
        rows if b is a else _prepare(b, scoring.shape),
        score_kernel(scoring.shape, scoring.overlap, scoring.penalty),
    )

    def fill(first: int, out: Any, stream: Any) -> None:
        _launch(
            kernel, len(out), rows, len(a.rows), cols, len(b.rows), aligned, scoring.flag, first, out, stream=stream
        )

    return fill


def _all_cells(a: GivenRows, b: GivenRows, scoring: Scoring, shape: tuple[int, ...]) -> Any:
    fill, count = _scorer(a, b, scoring, len(shape) == 1), int(np.prod(shape))
    if not _stays_on_gpu(a, b):
        return download(fill, count).reshape(shape)
    out = cuda.device_array(shape)
    if count:
        fill(0, out.reshape(count), 0)
        cuda.synchronize()
    return out


def pairs(a: GivenRows, b: GivenRows, scoring: Scoring) -> Any:
    with on_their_gpu(a, b) as sides:
        return _all_cells(*sides, scoring, (len(a.rows),))


def dense(a: GivenRows, b: GivenRows, scoring: Scoring) -> Any:
    with on_their_gpu(a, b) as sides:
        return _all_cells(*sides, scoring, (len(a.rows), len(b.rows)))


def _empty_pairs(count: int) -> Any:
    return Pairs(cuda.device_array(count, np.int64), cuda.device_array(count, np.int64), cuda.device_array(count))


def _joined_on_device(parts: list[Any]) -> Any:
    if len(parts) == 1:
        return parts[0]
    whole, start = _empty_pairs(sum(len(part.values) for part in parts)), 0
    for part in parts:
        for target, column in zip(whole, part, strict=True):
            target[start : start + len(column)].copy_to_device(column)
        start += len(part.values)
    return whole


def _cells_above(a: GivenRows, b: GivenRows, scoring: Scoring, floor: float, budget: Budget) -> Pairs:
    """Every pair is scored, a strip at a time, and only the cells above `floor` leave the device."""
    count, resident = len(a.rows) * len(b.rows), _stays_on_gpu(a, b)
    budget.spend(count * scoring.cost)
    fill, strip, parts = _scorer(a, b, scoring, False), cuda.device_array(min(count, _STRIP)), []
    for first in range(0, count, _STRIP):
        values = strip[: min(_STRIP, count - first)]
        fill(first, values, 0)
        counts = cuda.device_array(-(-len(values) // SEGMENT), np.int64)
        _launch(count_above, len(counts), values, floor, counts)
        sizes = counts.copy_to_host()
        if found := int(sizes.sum()):
            budget.spend(values=found)
            part, starts = _empty_pairs(found), cuda.to_device(np.cumsum(sizes) - sizes)
            _launch(gather_above, len(counts), values, floor, starts, first, len(b.rows), *part)
            parts.append(part if resident else Pairs(*(column.copy_to_host() for column in part)))
    result: Pairs = _joined_on_device(parts) if resident else concatenate(parts)
    cuda.synchronize()
    return result


def sparse(a: GivenRows, b: GivenRows, scoring: Scoring, floor: float, budget: Budget) -> Pairs:
    with on_their_gpu(a, b) as sides:
        return _cells_above(*sides, scoring, floor, budget)
