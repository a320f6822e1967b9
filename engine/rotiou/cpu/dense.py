"""Kernels that visit every box or every pair."""

from rotiou.cpu.gathering import clear_last_vector, gather, gather_fields, listed, scatter
from rotiou.cpu.intrinsics import LANES, Pointer, moved, on_stack, pointer
from rotiou.cpu.loops import IN_PIXELS, RUN, RUN_SIZE, WITH_ASPECTS, run_loop, whole_vectors
from rotiou.geometry.reading import ANGLE, IMAGE_SIZE, RAW_FIELDS
from rotiou.geometry.scalars import LARGEST_PLAIN_ANGLE, tame_angle
from rotiou.geometry.shapes import UNIT
from rotiou.inputs.arrays import Floats, Ints
from rotiou.runtime.compiling import helper, kernel


@helper
def read_run(
    rows: Floats, order: Ints | None, reading: Floats, reader: int, start: int, count: int, aspects: bool,
    raw: Pointer, run: Pointer,
) -> bool:  # fmt: skip
    """Prepare rows[order[start : start + count]] into a run. False if any is refused.

    `reading` is as `Convention.reading`. Only penalties and losses need `aspects`, which are otherwise NaN.
    """
    width, rule = rows.shape[1], pointer(reading, 0)
    size_step, angles = 2 if len(reading) > 6 else 0, moved(raw, ANGLE * RUN)
    in_pixels = not size_step and rule[1] == rule[4] == rule[5] == 1.0
    gather_fields(rows, order, None, start, count, raw, ANGLE, width)
    clear_last_vector(raw, count, IMAGE_SIZE, RAW_FIELDS)
    wild, whole = 0, whole_vectors(count, LANES)
    for lane in range(whole if width == ANGLE else 0):
        angles[lane] = 0.0
    for lane in range(whole if width == ANGLE + 1 else 0):
        wild += abs(angles[lane]) > LARGEST_PLAIN_ANGLE
    for lane in range(count if wild else 0):
        angles[lane] = tame_angle(angles[lane], rule[2] != 0.0)
    for lane in range(0 if in_pixels and not aspects else count):
        at = 4 + listed(order, start + lane) * size_step
        raw[IMAGE_SIZE * RUN + lane], raw[(IMAGE_SIZE + 1) * RUN + lane] = rule[at], rule[at + 1]
    run_loop(reader, rule, raw, run, count, in_pixels * IN_PIXELS + aspects * WITH_ASPECTS)
    faults = 0
    for lane in range(count):
        faults += run[UNIT * RUN + lane] < 0.0
    return faults == 0


@helper
def copy_values(source: Pointer, target: Pointer, count: int) -> None:
    for lane in range(count):
        target[lane] = source[lane]


@kernel
def prepare_rows(rows: Floats, reading: Floats, reader: int, out: Floats, first: int, last: int, aspects: bool) -> bool:
    """Fill `out` with one prepared row a box. False if any is refused."""
    raw, run = on_stack(RUN_SIZE), on_stack(RUN_SIZE)
    valid = True
    for start in range(first, last, RUN):
        count = min(RUN, last - start)
        valid &= read_run(rows, None, reading, reader, start, count, aspects, raw, run)
        scatter(run, start, count, out)
    return valid


@kernel
def fill_pairs(
    a: tuple[Floats, Floats, int],
    b: tuple[Floats, Floats, int],
    loops: tuple[int, int, int],
    out: Floats,
    gradient: Floats,
    first: int,
    last: int,
) -> bool:
    """Score raw rows pair by pair, a run at a time, so that no prepared box leaves the cache.

    `gradient` has no columns unless the loop is a loss. False if any box is refused.
    """
    overlap, penalty, flag = loops
    aspects = penalty != 0 or gradient.shape[1] > 0
    raw, run_a, run_b, values = on_stack(RUN_SIZE), on_stack(RUN_SIZE), on_stack(RUN_SIZE), on_stack(RUN_SIZE)
    for start in range(first, last, RUN):
        count = min(RUN, last - start)
        if not read_run(a[0], None, a[1], a[2], start, count, aspects, raw, run_a):
            return False
        if not read_run(b[0], None, b[1], b[2], start, count, aspects, raw, run_b):
            return False
        run_loop(overlap, run_a, run_b, values, count, flag)
        run_loop(penalty, run_a, run_b, values, count, flag)
        copy_values(values, pointer(out, start), count)
        for lane in range(count if gradient.shape[1] else 0):
            for field in range(5):
                pointer(gradient, 5 * (start + lane))[field] = values[(1 + field) * RUN + lane]
    return True


@kernel
def fill_prepared_pairs(a: Floats, b: Floats, loops: tuple[int, int, int], out: Floats) -> None:
    """Score polygons pair by pair, with loops for one row against a run."""
    overlap, penalty, flag = loops
    run, fields = on_stack(RUN_SIZE), a.shape[1]
    for row in range(len(a)):
        gather(b, None, None, row, 1, run)
        run_loop(overlap, pointer(a, row * fields), run, pointer(out, row), 1, flag)
        run_loop(penalty, pointer(a, row * fields), run, pointer(out, row), 1, flag)


@kernel
def fill_matrix(a: Floats, b: Floats, loops: tuple[int, int, int], out: Floats) -> None:
    """Score every prepared row of `a` against every one of `b`. Without an overlap loop, `out` holds the IoU."""
    overlap, penalty, flag = loops
    run, values, fields, stride = on_stack(RUN_SIZE), on_stack(RUN), a.shape[1], out.shape[1]
    for start in range(0, len(b), RUN):
        count = min(RUN, len(b) - start)
        gather(b, None, None, start, count, run)
        # Scoring in place hides the result's cache misses, but a last partial vector would overrun the row.
        in_place = count % LANES == 0
        for row in range(len(a)):
            cells = pointer(out, row * stride + start)
            if not (overlap or in_place):
                copy_values(cells, values, count)
            run_loop(overlap, pointer(a, row * fields), run, cells if in_place else values, count, flag)
            run_loop(penalty, pointer(a, row * fields), run, cells if in_place else values, count, flag)
            if not in_place:
                copy_values(values, cells, count)
