"""Which GPU each step runs on, and what it waits for. The simulator has one GPU and no foreign arrays, so they are
mocks here, which keep CUDA's rules: each thread has its own current GPU, and memory belongs to one."""

import os
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest

import rotiou
from tests import families

if os.environ.get("NUMBA_ENABLE_CUDASIM") != "1":
    pytest.skip("test_without_gpu.py runs these in the simulator", allow_module_level=True)

from numba import cuda

from rotiou.cuda import backend, placement, transfers
from rotiou.runtime import threads

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
BOXES = families.boxes(np.random.default_rng(0), 4)
EXPECTED = rotiou.matrix(BOXES, format="opencv", device="cpu")


class Gpus(threading.local):
    current = None

    @contextmanager
    def __getitem__(self, index):
        before, self.current = self.current, SimpleNamespace(id=index)
        try:
            yield
        finally:
            self.current = before


class Foreign:
    """An array of another library. Until its GPU is synchronised it holds NaN, as if a stream were yet to write it."""

    def __init__(self, rows, gpu, **interface):
        self.rows, self.gpu, self.memory = rows, gpu, np.full_like(rows, np.nan)
        address = self.memory.ctypes.data if rows.size else 0
        self.__cuda_array_interface__ = self.memory.__array_interface__ | {"data": (address, False), **interface}


@pytest.fixture
def machine(monkeypatch):
    state = SimpleNamespace(arrays=[], launches=[], streams=[])
    launch, alone = backend._launch, threading.Lock()

    def hold(rows, gpu, **interface):
        state.arrays.append(Foreign(rows, gpu, **interface))
        return state.arrays[-1]

    def synchronize():
        for array in state.arrays:
            if array.gpu == placement.current_gpu():
                array.memory[...] = array.rows

    def view(interface, owner):
        assert owner.gpu == placement.current_gpu()
        return cuda.to_device(np.array(SimpleNamespace(__array_interface__=interface | {"version": 3})))

    def stream():
        state.streams.append(SimpleNamespace(gpu=placement.current_gpu(), synchronize=lambda: None))
        return state.streams[-1]

    def noted_launch(*arguments, stream=0):
        assert not stream or stream.gpu == placement.current_gpu()
        state.launches.append((placement.current_gpu(), threading.get_ident()))
        # The simulator runs one kernel at a time.
        with alone:
            launch(*arguments)

    def gpu_at(address):
        return next(array.gpu for array in state.arrays if array.memory.ctypes.data == address)

    mocks = {"gpus": Gpus(), "synchronize": synchronize, "from_cuda_array_interface": view, "stream": stream}
    for name, mock in mocks.items():
        monkeypatch.setattr(cuda, name, mock, raising=False)
    monkeypatch.setattr(placement, "gpu_at", gpu_at)
    monkeypatch.setattr(backend, "_launch", noted_launch)
    monkeypatch.setattr(transfers, "TILE", 2)
    monkeypatch.setattr(transfers, "_idle", {})
    monkeypatch.setattr(threads, "_WORK_FOR_A_THREAD", 1)
    monkeypatch.setattr(threads, "_chosen", 2)
    state.hold = hold
    return state


def assert_expected(found):
    np.testing.assert_allclose(np.array(found), EXPECTED, rtol=0, atol=1e-9)


def test_pool_threads_use_the_callers_gpu_and_its_own_buffers(machine):
    for gpu in 1, 0, 1, 0, 1:
        machine.launches.clear()
        with cuda.gpus[gpu]:
            assert_expected(rotiou.matrix(BOXES, format="opencv", device="cuda"))
        used, on_threads = map(set, zip(*machine.launches, strict=True))
        assert (used, len(on_threads)) == ({gpu}, 2)
    # Two threads with two buffers each, on each GPU, were kept from call to call.
    assert len(machine.streams) <= 8


@pytest.mark.parametrize("host_side", [None, 0, 1])
def test_an_array_is_waited_for_and_scored_on_the_gpu_that_holds_it(machine, host_side):
    sides = [BOXES if side == host_side else machine.hold(BOXES, 1, version=2) for side in range(2)]
    with cuda.gpus[0]:
        assert_expected(rotiou.matrix(*sides, format="opencv").copy_to_host())
        assert len(rotiou.matrix(*sides, format="opencv", min_value=0).values) == np.count_nonzero(EXPECTED)
        assert placement.current_gpu() == 0
    assert {gpu for gpu, _ in machine.launches} == {1}


def test_an_array_that_names_its_stream_is_left_to_numba_to_wait_for(machine):
    with pytest.raises(rotiou.InputError, match="finite"):
        rotiou.matrix(machine.hold(BOXES, 0, stream=7), format="opencv")


def test_corners_as_n_4_2(machine):
    corners = families.as_quads(BOXES).reshape(-1, 4, 2)
    assert_expected(rotiou.matrix(machine.hold(corners, 1), format="quad").copy_to_host())


@pytest.mark.parametrize("shape", [(0,), (0, 5), (0, 4, 2)])
def test_empty_arrays(machine, shape):
    none, some = machine.hold(np.empty(shape), 1), machine.hold(BOXES, 1)
    assert rotiou.iou(none, none, format="opencv").shape == (0,)
    assert rotiou.matrix(some, none, format="opencv").shape == (4, 0)
    assert len(rotiou.matrix(none, some, format="opencv", min_value=0).values) == 0


def test_what_is_refused(machine):
    some = machine.hold(BOXES, 0)
    for call, words in (
        (lambda: rotiou.iou(some, machine.hold(BOXES, 1), format="opencv"), "on GPU 1 and the others on GPU 0"),
        (lambda: rotiou.matrix(some, format="xyxy"), r"\(N, 4\), got \(4, 5\)"),
        (lambda: rotiou.matrix(some, format="polygon"), "scored on the CPU"),
        (lambda: rotiou.nms(some, np.ones(4), format="opencv"), "runs on the CPU"),
    ):
        with pytest.raises(rotiou.InputError, match=words):
            call()


@pytest.mark.parametrize("kind", ["float64", "bfloat16", "float16"])
def test_a_tensor_that_needs_a_gradient_through_pytorchs_own_interface(machine, monkeypatch, kind):
    torch = pytest.importorskip("torch")
    tensor = torch.tensor(BOXES, dtype=getattr(torch, kind), requires_grad=True)
    expected = rotiou.matrix(tensor, format="opencv", device="cpu")
    monkeypatch.setattr(torch.Tensor, "is_cuda", True)
    monkeypatch.setattr(torch.Tensor, "gpu", 1, raising=False)
    monkeypatch.setattr(placement, "gpu_at", lambda address: 1)
    np.testing.assert_allclose(rotiou.matrix(tensor, format="opencv").copy_to_host(), expected, rtol=0, atol=1e-9)
