"""The vector loops. Each works on a run: up to RUN boxes, laid out field by field so that lanes load together."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

from rotiou.cpu.intrinsics import LANES, Pointer, call_loop, use_whole_vectors
from rotiou.geometry.kinds import SHAPES, Shape
from rotiou.geometry.reading import READERS
from rotiou.geometry.shapes import ASPECT, POLYGON_FIELDS, load_rectangle, store
from rotiou.geometry.steps import Step
from rotiou.runtime.compiling import compile_loop, helper

# Two runs fit a level 1 cache. An odd number of cache lines keeps the fields out of each other's cache sets.
RUN = 248
RUN_SIZE = RUN * POLYGON_FIELDS
# Pairs that are found before they are scored: whole runs, for the most part, that are still in the cache.
WAITING = 4 * RUN
# Finds are written this many at a time, needed or not. A loop of just their number would end at a wrong guess of the
# processor's, and that costs more.
AT_ONCE = 4
# The flags of a reader.
IN_PIXELS, WITH_ASPECTS = 1, 2

Loop = Callable[[Pointer, Pointer, Pointer, int, int], None]


@helper
def whole_vectors(count: int, lanes: int) -> int:
    """A few lanes of ignored leftovers cost far less than a scalar remainder."""
    return (count + lanes - 1) & -lanes


def pair_loop(shape: Shape, step: Step, broadcast: bool) -> Loop:
    """Applies a step to two runs or, with `broadcast`, to one prepared row and a run."""
    # A leftover lane of polygons would hold a stray address.
    load, lanes = SHAPES[shape].load, LANES if SHAPES[shape].self_contained else 1

    def aligned(a: Pointer, b: Pointer, out: Pointer, count: int, flag: int) -> None:
        use_whole_vectors()
        for lane in range(whole_vectors(count, lanes)):
            out[lane] = step(load(a, lane, RUN), load(b, lane, RUN), out[lane], flag)

    def one_to_many(a: Pointer, b: Pointer, out: Pointer, count: int, flag: int) -> None:
        use_whole_vectors()
        box = load(a, 0, 1)
        for lane in range(whole_vectors(count, lanes)):
            out[lane] = step(box, load(b, lane, RUN), out[lane], flag)

    return one_to_many if broadcast else aligned


def loss_loop(step: Callable[..., tuple[float, ...]]) -> Loop:
    """Writes the loss and then its five derivatives, as the fields of a run."""

    def loop(pred: Pointer, target: Pointer, out: Pointer, count: int, flag: int) -> None:
        use_whole_vectors()
        for lane in range(whole_vectors(count, LANES)):
            store(step(load_rectangle(target, lane, RUN), load_rectangle(pred, lane, RUN), flag), out, lane, RUN)

    return loop


def reader_loop(name: str) -> Loop:
    read = READERS[name]

    def loop(rule: Pointer, raw: Pointer, out: Pointer, count: int, flag: int) -> None:
        use_whole_vectors()
        numbers, lanes = (rule[0], rule[1], rule[2], rule[3]), whole_vectors(count, LANES)
        # Three loops, so that the compiler leaves the scaling out of one, and the aspect out of two.
        for lane in range(lanes if flag & IN_PIXELS else 0):
            store(read(raw, lane, RUN, numbers, True), out, lane, RUN)
            out[ASPECT * RUN + lane] = math.nan
        for lane in range(0 if flag & IN_PIXELS else lanes):
            store(read(raw, lane, RUN, numbers, False), out, lane, RUN)
            out[ASPECT * RUN + lane] = math.nan
        for lane in range(lanes if flag & WITH_ASPECTS else 0):
            out[ASPECT * RUN + lane] = read(raw, lane, RUN, numbers, False).aspect

    return loop


# A loop's machine code lives as long as its object. Two threads may compile one loop at once, so all are kept.
_compiled: list[Any] = []


def address_of(loop: Loop, name: str) -> int:
    compiled = compile_loop(loop, name)
    _compiled.append(compiled)
    return int(compiled.address)


@cache
def pair_address(shape: Shape, step: Step, broadcast: bool) -> int:
    return address_of(pair_loop(shape, step, broadcast), f"{step.__name__}_{'broadcast' if broadcast else 'aligned'}")


@cache
def reader_address(name: str) -> int:
    return address_of(reader_loop(name), name)


@helper
def run_loop(address: int, a: Pointer, b: Pointer, out: Pointer, count: int, flag: int) -> None:
    """The loop may read and write on to the next multiple of LANES. The address 0 does nothing."""
    if address:
        call_loop(address, a, b, out, count, flag)
