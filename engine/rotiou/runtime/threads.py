"""Runs slices of a large call on a shared pool. Numba's own `parallel=True` can abort when two threads call it."""

import math
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from functools import cache
from pathlib import Path

from rotiou.errors import InputError

# Waking a thread costs about 50 microseconds, which is the time of some 20,000 pairs.
_WORK_FOR_A_THREAD = 75_000
# Cores differ in speed when their host is busy, so a quick one must be able to take more slices.
_SLICES_FOR_A_THREAD = 8
_chosen: int | None = None


def available_cores(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """The cores that this process may use, within its container's CPU quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):
            quota, period = map(int, " ".join((cgroup / name).read_text() for name in names).split())
            if quota > 0:
                return min(cores, math.ceil(quota / period))
    return cores


@cache
def _default_threads() -> int:
    setting = os.environ.get("ROTIOU_THREADS")
    if not setting:
        return available_cores()
    if not setting.isdecimal() or int(setting) < 1:
        raise InputError(("ROTIOU_THREADS",), "Expected a whole number of at least 1")
    return int(setting)


def get_threads() -> int:
    """The most threads that one call uses."""
    return _chosen or _default_threads()


def set_threads(count: int | None) -> None:
    """Set the most threads that one call uses. None restores ROTIOU_THREADS, or else every available core."""
    global _chosen
    if count is not None and not (isinstance(count, int) and count >= 1):
        raise InputError(("count",), "Expected a whole number of at least 1, or None")
    _chosen = count


@cache
def _pool(size: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(size, thread_name_prefix="rotiou")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


def in_slices[Result](task: Callable[[int, int], Result], count: int, work: int) -> list[Result]:
    """`task(start, stop)` over slices that cover range(count), in order. `work` is the total, in pairs."""
    if work < 2 * _WORK_FOR_A_THREAD or (threads := min(get_threads(), count, work // _WORK_FOR_A_THREAD)) < 2:
        return [task(0, count)]
    slices = min(count, threads * min(_SLICES_FOR_A_THREAD, max(1, work // (2 * threads * _WORK_FOR_A_THREAD))))
    waiting = iter(range(slices))
    results: dict[int, Result] = {}
    errors: list[BaseException] = []

    def drain() -> None:
        try:
            for index in waiting:
                if not errors:
                    results[index] = task(count * index // slices, count * (index + 1) // slices)
        except BaseException as error:
            errors.append(error)

    # The caller works too, so a pool that is busy with other calls delays nobody. Its budget binds the helpers.
    helpers = [_pool(get_threads() - 1).submit(copy_context().run, drain) for _ in range(threads - 1)]
    drain()
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    if errors:
        # An error that stayed here would be in a cycle with its traceback, and keep all that the call had allocated.
        del errors[1:]
        raise errors.pop()
    return [results[index] for index in range(slices)]
