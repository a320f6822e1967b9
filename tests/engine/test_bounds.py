"""With NUMBA_BOUNDSCHECK=1, every way in which a kernel reaches memory is checked. Here faults are planted in each."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import rotiou

KERNELS = """
import sys
import numpy as np
from rotiou.cpu.intrinsics import call_loop, moved, on_stack, pointer, recalled, remembered
from rotiou.cpu.vectors import equal_mask, greatest_of, lanes_to_rows, meeting_mask, rows_to_lanes, spread_bits
from rotiou.runtime.compiling import compile_loop, helper, kernel

def fill(a, b, out, count, flag):
    out[count] = 0.0

loop = compile_loop(fill, "fill", cached=False)

@helper
def window(at, size):
    return max(at - size + 1, min(at, 0))

@helper
def four(data, at):
    return pointer(data, 0), pointer(data, 0), pointer(data, 0), pointer(data, at)

@kernel
def reach(way, data, at, address):
    if way == 0: return data[at]
    if way == 1: return pointer(data, 0)[at]
    if way == 2: pointer(data, 60)[at - 60] = 0.0
    if way == 3: return on_stack(64)[at]
    if way == 4: moved(on_stack(64), at)[0] = 0.0
    if way == 5: return recalled(remembered(pointer(data, 1)))[at - 1]
    if way == 6: return float(meeting_mask(pointer(data, window(at, 56)), (0.0, 0.0, 0.0, 0.0)))
    if way == 7: call_loop(address, pointer(data, 0), pointer(data, 0), on_stack(64), at, 0)
    if way == 8: return greatest_of(pointer(data, window(at, 16)), 1)
    if way == 9: return float(equal_mask(pointer(data, window(at, 16)), 0.0))
    if way == 10: spread_bits(0, 0, data.view(np.int64), window(at, 8))
    if way == 11: rows_to_lanes(four(data, window(at, 2)), 0, on_stack(64), 4)
    if way == 12: lanes_to_rows(four(data, 0), 0, pointer(data, window(at, 8)), 4)
    return 0.0

# An error cannot leave a loop, which is called by its address. It goes to this hook, from which pytest fails the test.
sys.unraisablehook = lambda event: caught.append(event.exc_value)
for way in range(13):
    for at in -1, 0, 63, 64:
        caught = []
        try:
            reach(way, np.zeros(200)[50:114], at, loop.address)
        except IndexError as error:
            caught.append(error)
        print("x" if caught else ".", end="")
    print()
"""


def checked_python(folder, *arguments):
    paths = os.pathsep.join([str(folder), *sys.path])
    settings = {"NUMBA_BOUNDSCHECK": "1", "ROTIOU_CACHE_DIR": str(folder / "cache"), "PYTHONPATH": paths}
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=os.environ | settings, capture_output=True, text=True, timeout=300)


def test_one_step_past_either_end_is_caught(tmp_path):
    (tmp_path / "planted.py").write_text(KERNELS)
    done = checked_python(tmp_path, "-m", "planted")
    assert done.stdout.split() == ["x..x"] * 13, done.stderr


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("cpu/dense.py", "count = min(RUN, last - start)", "count = min(RUN, last - start + 1)"),
        ("cpu/loops.py", "(count + lanes - 1) & -lanes", "count + RUN_SIZE"),
    ],
    ids=["in_a_kernel", "in_a_loop"],
)
def test_a_fault_planted_in_the_engine_fails_an_ordinary_test(tmp_path, file, old, new):
    engine = shutil.copytree(Path(rotiou.__file__).parent, tmp_path / "rotiou")
    assert old in (engine / file).read_text()
    (engine / file).write_text((engine / file).read_text().replace(old, new, 1))
    test = f"{Path(__file__).with_name('test_input.py')}::test_no_number_may_be_nan_or_infinite[xyxy]"
    done = checked_python(tmp_path, "-m", "pytest", "-q", test)
    assert done.returncode == 1
    assert "pointer is out of bounds" in done.stdout
