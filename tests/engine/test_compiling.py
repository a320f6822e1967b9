"""The loops are vector code, and cached code is never stale."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

import rotiou
from rotiou.cpu import loops
from rotiou.cpu.gathering import gather
from rotiou.cpu.intrinsics import LANES, on_stack, pointer
from rotiou.geometry.reading import READERS
from rotiou.geometry.steps import overlap_step, penalty_step
from rotiou.runtime.compiling import compile_loop
from rotiou.runtime.pointers import CHECKED

# Products of several doubles at once: x86, then Arm's NEON in both syntaxes, and SVE.
PACKED = re.compile(r"\bv?mulpd\b|\bfmul\s+v\d+\.2d|\bfmul\.2d|\bfmul\s+z\d+\.d")
SCALAR = re.compile(r"\bv?mulsd\b|\bfmul\s+d\d+")
STEPS = [
    (shape, step)
    for shape in ("rectangle", "quad")
    for step in (
        overlap_step(shape),
        *(
            penalty_step(shape, penalty, enclosure)
            for penalty in ("area", "distance")
            for enclosure in ("hull", "aabb")
        ),
    )
]


def assert_vectorised(loop):
    if CHECKED:
        pytest.skip("checks of bounds keep loops scalar")
    # What is cached keeps no assembly.
    assembly = compile_loop(loop, "inspected", cached=False)._library.get_asm_str()
    # Scalar code remains for the remainder and for what is worked out once a row.
    assert len(PACKED.findall(assembly)) > len(SCALAR.findall(assembly)) / 4


@pytest.mark.parametrize("broadcast", [False, True])
@pytest.mark.parametrize(("shape", "step"), STEPS)
def test_pair_loops_are_vector_code(shape, step, broadcast):
    assert_vectorised(loops.pair_loop(shape, step, broadcast))


def test_blocks_of_edges_are_compared_in_vector_code():
    assert_vectorised(loops.pair_loop("polygon", overlap_step("polygon"), True))


@pytest.mark.parametrize("name", READERS)
def test_readers_are_vector_code(name):
    assert_vectorised(loops.reader_loop(name))


def test_a_loop_uses_no_gather_instruction():
    def shuffle(places, values, out, count, flag):
        taken = on_stack(64)
        for at in range(count):
            taken[at] = values[int(places[at])] * places[at]
        for at in range(count):
            out[at] = taken[count - at]

    assert not re.search(r"\bvp?(gather|scatter)[dq]", compile_loop(shuffle, "shuffle", False)._library.get_asm_str())


# Not `kernel`, whose cache would not notice a change to what a function outside the engine calls.
@numba.njit
def gather_all(boxes, run):
    gather(boxes, None, None, 0, len(boxes), pointer(run, 0))


@pytest.mark.parametrize("count", [1, LANES - 1, LANES, LANES + 1, loops.RUN - 1, loops.RUN])
def test_the_lanes_that_a_run_leaves_over_hold_zeros_or_its_last_box(count):
    boxes, run = np.arange(1.0, 10 * count + 1).reshape(count, 10), np.full((10, loops.RUN), 5e-324)
    gather_all(boxes, run)
    assert np.array_equal(run[:, :count], boxes.T)
    for lane in run[:, count : count + -count % LANES].T:
        assert not lane.any() or np.array_equal(lane, boxes[-1])


HOST = """
import numba, numpy as np, rotiou

def own(count, at):
    return min(np.arange(count)[at], len(np.empty(count))) + np.zeros(count).sum()

before = numba.njit(own)(5, -2)
rotiou.nms([[0, 0, 1, 1]] * 2, [1, 2], format="xywh")
print(before, numba.njit(own)(5, -2), numba.njit(own, error_model="numpy", nogil=True)(5, -2))
"""


def test_a_program_compiles_its_own_functions_as_ever(tmp_path):
    environment = os.environ | {"ROTIOU_CACHE_DIR": str(tmp_path)}
    assert subprocess.check_output([sys.executable, "-c", HOST], env=environment, timeout=300).split() == [b"3.0"] * 3


# Reading boxes is the least that runs a cached kernel and a cached loop, each with callees in other files.
PROBE = """
import rotiou
from rotiou.cpu.dense import prepare_rows
print(len(rotiou.find_faults([[0, 0, 1, 1]], format="xywh")), sum(prepare_rows.stats.cache_hits.values()))
"""


def probe(folder, cache):
    """The number of boxes refused, and of kernels loaded from the cache, by the engine in `folder`."""
    environment = os.environ | {
        "ROTIOU_CACHE_DIR": str(cache),
        "PYTHONPATH": str(folder),
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    output = subprocess.check_output([sys.executable, "-W", "error", "-c", PROBE], env=environment, timeout=300)
    return tuple(map(int, output.split()))


@pytest.fixture(scope="module")
def warmed(tmp_path_factory):
    """A copy of the engine beside a cache that it has filled."""
    folder = tmp_path_factory.mktemp("warmed")
    shutil.copytree(Path(rotiou.__file__).parent, folder / "rotiou", ignore=shutil.ignore_patterns("__pycache__"))
    assert probe(folder, folder / "cache") == (0, 0)
    return folder


@pytest.fixture
def engine(warmed, tmp_path):
    return shutil.copytree(warmed, tmp_path / "copy")


def cached_files(engine):
    return {path: path.stat().st_mtime_ns for path in (engine / "cache").rglob("*") if path.is_file()}


def edit(path, old, new):
    """Without a change of its time, as a checkout or an image may leave it."""
    stamp, text = path.stat(), path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))
    os.utime(path, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))


def test_a_cached_kernel_loads_without_the_rest_of_the_compiler(engine):
    script = f"{PROBE}import sys; print('numba.np.arraymath' in sys.modules)"
    environment = os.environ | {"ROTIOU_CACHE_DIR": str(engine / "cache"), "PYTHONPATH": str(engine)}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment).split() == [b"0", b"1", b"False"]


def test_an_edit_to_a_file_without_compiled_code_compiles_nothing(engine):
    before = cached_files(engine)
    for name in "overlap.py", "inputs/preparing.py", "inputs/arrays.py":
        edit(engine / "rotiou" / name, '"""', '"""Edited. ')
    assert probe(engine, engine / "cache") == (0, 1)
    assert cached_files(engine) == before


def test_an_edited_callee_is_compiled_again(engine):
    edit(engine / "rotiou/geometry/scalars.py", "return np.int64(0x7FE0", "return -np.int64(0x7FE0")
    assert probe(engine, engine / "cache")[0] == 1


def test_a_constant_from_a_file_without_compiled_code_is_compiled_in_again(engine):
    limits = engine / "rotiou/limits.py"
    limits.write_text("LARGEST = 1e300\n")
    edit(engine / "rotiou/geometry/reading.py", "LARGEST = 1e300", "from rotiou.limits import LARGEST")
    assert probe(engine, engine / "cache")[0] == 0
    edit(limits, "1e300", "1e-30")
    assert probe(engine, engine / "cache") == (1, 1)


@pytest.mark.parametrize(
    "damage", [lambda data: data[: len(data) // 2], lambda data: b"", lambda data: data[:-1] + b"?"]
)
def test_a_damaged_file_is_compiled_again_and_replaced(engine, damage):
    for path in cached_files(engine):
        path.write_bytes(damage(path.read_bytes()))
    assert probe(engine, engine / "cache") == (0, 0)
    assert probe(engine, engine / "cache") == (0, 1)


def test_a_cache_folder_that_cannot_be_written_does_no_harm(tmp_path):
    # Even root cannot make a folder inside a file.
    (tmp_path / "file").touch()
    assert probe(Path(rotiou.__file__).parent.parent, tmp_path / "file" / "cache") == (0, 0)
