"""What can be checked with no GPU: the simulator accepts code that the compiler rejects, so both are run."""

import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

needs_extra = pytest.mark.skipif(not find_spec("numba_cuda"), reason="the extra rotiou[cuda] is not installed")
ROOT = Path(__file__).parent.parent.parent


def python(*arguments, **environment):
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, cwd=ROOT)


def test_the_cpu_path_imports_nothing_of_cuda():
    script = "import sys, rotiou; rotiou.matrix([[0, 0, 1, 1]], format='xyxy');"
    script += "print([m for m in sys.modules if 'cuda' in m.split('.')])"
    assert python("-c", script).stdout == "[]\n"


def test_asking_for_a_missing_gpu_is_an_error():
    done = python(
        "-c",
        "import rotiou; rotiou.matrix([[0, 0, 1, 1]], format='xyxy')",
        ROTIOU_DEVICE="cuda",
        CUDA_VISIBLE_DEVICES="",
    )
    assert "rotiou.errors.DeviceError: CUDA" in done.stderr


@needs_extra
def test_parity_in_the_simulator():
    done = python("-m", "pytest", "-q", "-x", "tests/cuda/test_parity.py", NUMBA_ENABLE_CUDASIM="1")
    assert done.returncode == 0, done.stdout
    assert int(re.search(r"(\d+) passed", done.stdout)[1]) > 50


@needs_extra
def test_placement_on_two_mock_gpus():
    done = python("-m", "pytest", "-q", "-x", "tests/cuda/test_placement.py", NUMBA_ENABLE_CUDASIM="1")
    assert done.returncode == 0, done.stdout
    assert int(re.search(r"(\d+) passed", done.stdout)[1]) >= 8


@needs_extra
def test_the_driver_has_the_query_for_an_arrays_gpu():
    from numba.cuda.cudadrv.driver import binding

    assert callable(binding.cuPointerGetAttribute)
    assert binding.CUpointer_attribute.CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL == 9


@needs_extra
def test_every_kernel_compiles_for_a_real_gpu_without_spills():
    done = python("-m", "benchmarks.registers")
    assert done.returncode == 0, done.stderr
    kernels = re.findall(r"\| (\w+) \| (\d+) \| (\d+) \|", done.stdout)
    assert len(kernels) == 15
    assert [name for name, _, spilled in kernels if spilled != "0"] == []
