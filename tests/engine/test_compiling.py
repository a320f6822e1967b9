"""The loops are vector code, and cached code is never stale."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import rotiou
from rotiou.cpu import loops
from rotiou.geometry.reading import READERS
from rotiou.geometry.steps import overlap_step, penalty_step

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


def assert_vectorised(address):
    library = next(loop for loop in loops._compiled if loop.address == address)._library
    # A cached loop keeps no assembly, but it does keep the optimised module that its machine code came from.
    assembly = library.codegen._tm.emit_assembly(library._get_module_for_linking().clone())
    # Scalar code remains for the remainder and for what is worked out once a row.
    assert len(PACKED.findall(assembly)) > len(SCALAR.findall(assembly)) / 4


@pytest.mark.parametrize("broadcast", [False, True])
@pytest.mark.parametrize(("shape", "step"), STEPS)
def test_pair_loops_are_vector_code(shape, step, broadcast):
    assert_vectorised(loops.pair_address(shape, step, broadcast))


@pytest.mark.parametrize("name", READERS)
def test_readers_are_vector_code(name):
    assert_vectorised(loops.reader_address(name))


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


def test_the_cache_is_used_until_a_callee_is_edited(tmp_path):
    shutil.copytree(Path(rotiou.__file__).parent, tmp_path / "rotiou", ignore=shutil.ignore_patterns("__pycache__"))
    assert probe(tmp_path, tmp_path / "cache") == (0, 0)
    assert probe(tmp_path, tmp_path / "cache") == (0, 1)

    callee = tmp_path / "rotiou" / "geometry" / "scalars.py"
    stamp = callee.stat()
    callee.write_text(callee.read_text() + "\n\n@scalar\ndef unit_for(size):\n    return -1.0\n")
    os.utime(callee, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert probe(tmp_path, tmp_path / "cache") == (1, 0)


def test_a_cache_folder_that_cannot_be_written_does_no_harm(tmp_path):
    # Even root cannot make a folder inside a file.
    (tmp_path / "file").touch()
    assert probe(Path(rotiou.__file__).parent.parent, tmp_path / "file" / "cache") == (0, 0)
