"""Timing in turns, and the tables that the benchmarks print."""

import math
import os
import statistics
import time
import tracemalloc
from contextlib import contextmanager, nullcontext

# The cells of each row so far, by the title of its table and its name.
PRINTED = {}


def seconds_of(call, repeats=1):
    """A call in another process has `seconds`, and times itself."""
    if hasattr(call, "seconds"):
        return call.seconds(repeats)
    start = time.perf_counter()
    for _ in range(repeats):
        call()
    return time.perf_counter() - start


@contextmanager
def _on_one_core():
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def in_turns(*calls, seconds=0.6, rounds=7):
    """The median time of each call. They take turns, so that a drift in the machine touches all alike.

    A peer of one thread in another process takes its turns on our core, as it would in our process.
    """
    with _on_one_core() if any(getattr(call, "is_serial", False) for call in calls) else nullcontext():
        repeats = []
        for call in calls:
            seconds_of(call)
            repeats.append(max(1, int(seconds / rounds / len(calls) / seconds_of(call))))
        times = [[] for _ in calls]
        for _ in range(rounds):
            for call, count, taken in zip(calls, repeats, times, strict=True):
                taken.append(seconds_of(call, count) / count)
    return [statistics.median(taken) for taken in times]


def duration(seconds):
    for unit, scale in ("s", 1), ("ms", 1e-3):
        if seconds >= scale:
            return f"{seconds / scale:.3g} {unit}" if seconds / scale < 999 else f"{seconds / scale:.0f} {unit}"
    return f"{seconds * 1e6:.3g} µs"


def heading(title, *columns):
    PRINTED.pop(title, None)
    PRINTED[title] = {}
    print(f"\n### {title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}", flush=True)


def row(*cells):
    next(reversed(PRINTED.values()))[str(cells[0])] = list(map(str, cells[1:]))
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def verdict(met, target):
    return f"{target}" if met else f"{target} **missed**"


def versus(name, ours, theirs, target=None):
    row(
        name,
        duration(ours),
        duration(theirs),
        f"{theirs / ours:.1f}x",
        verdict(theirs / ours >= target, f"{target}x") if target else "",
    )


def require(condition, what):
    if not condition:
        raise SystemExit(f"Not timed, because the answers differ: {what}")


def megabytes(size):
    return f"{size / 1e6:.{0 if size >= 1e7 else 1}f} MB"


def peak_memory(call):
    """The most that a call in this process allocates at once, arrays and kernels' own memory included."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def ranked(title, results):
    """`results` holds names, each with (time, floor, peak memory) at three sizes, or None for a size that is past a
    limit. The widest gap comes first."""

    def gap(size):
        return size[0] / size[1] if size else math.inf

    results = sorted(results, key=lambda result: -gap(result[1][-1]))
    heading(title, "Operation", "Small", "Usual", "Ten times", "Peak memory")
    for name, sizes in results:
        times = (f"{duration(size[0])} ({gap(size):.1f}x)" if size else "refused" for size in sizes)
        row(name, *times, megabytes(sizes[-1][2]) if sizes[-1] else "")
