"""CUDA against the vectors and the CPU: on a GPU where there is one, and in the simulator from test_without_gpu."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest

import rotiou
from rotiou.inputs.conventions import FORMATS
from rotiou.runtime.warmup import start_device
from tests import families

try:
    start_device("cuda", warm=False)
except rotiou.DeviceError:
    pytest.skip("there is no GPU; test_without_gpu.py runs these in the simulator", allow_module_level=True)

from numba import cuda

from rotiou.cuda import backend, transfers

SIMULATED = os.environ.get("NUMBA_ENABLE_CUDASIM") == "1"
# The simulator runs a Python thread for each CUDA thread, in NumPy arithmetic that warns of 0 / 0 and of overflow.
COUNT = 6 if SIMULATED else 3000
pytestmark = pytest.mark.filterwarnings(
    "ignore::RuntimeWarning" if SIMULATED else "error::RuntimeWarning", "ignore:Grid size"
)
needs_gpu = pytest.mark.skipif(SIMULATED, reason="the simulator has no device arrays")
VECTORS = json.loads((Path(__file__).parent.parent / "vectors" / "pairs.json").read_text())
SCORES = [
    *((m, None) for m in ("iou", "iof", "ios")),
    *((m, e) for m in ("giou", "diou", "ciou") for e in ("hull", "aabb")),
]


def assert_like_cpu(function, *boxes, **options):
    found, expected = (function(*boxes, device=device, **options) for device in ("cuda", "cpu"))
    assert found.shape == expected.shape
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-9)
    return found


@pytest.mark.parametrize(("metric", "enclosure"), [score for score in SCORES if score[0] != "ios"])
def test_the_vectors(metric, enclosure):
    name = f"{metric}_{enclosure}" if enclosure else metric
    cases = sorted(
        (case for case in VECTORS if name in case.get("expected", ())), key=lambda case: str(case["convention"])
    )
    assert len(cases) > 40
    for convention, group in groupby(cases, lambda case: case["convention"]):
        a, b, expected = zip(*((case["a"], case["b"], case["expected"][name]) for case in group), strict=True)
        found = rotiou.pairwise(a, b, metric=metric, enclosure=enclosure, device="cuda", **convention)
        np.testing.assert_allclose(found, expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("case", [case for case in VECTORS if case.get("refused")], ids=lambda case: case["kind"])
def test_refused_vectors_give_the_cpus_error(case):
    errors = []
    for device in "cuda", "cpu":
        with pytest.raises(rotiou.InputError) as caught:
            rotiou.iou([case["a"]], [case["b"]], device=device, **case["convention"])
        errors.append(str(caught.value))
    assert errors[0] == errors[1]


def test_the_first_bad_box_is_named():
    b = families.boxes(np.random.default_rng(0), COUNT)
    b[3, 0], b[5, 2] = np.nan, -1
    with pytest.raises(rotiou.InputError, match=r"b\[3\]: Every number must be finite"):
        rotiou.matrix(b[:2], b, format="opencv", device="cuda")


@pytest.mark.parametrize("quads", [False, True])
@pytest.mark.parametrize("family", families.FAMILIES)
def test_hard_families(family, quads):
    a, b = families.FAMILIES[family](np.random.default_rng(1), COUNT)
    a, b, name = (families.as_quads(a), families.as_quads(b), "quad") if quads else (a, b, "opencv")
    for metric, enclosure in SCORES[2::5] if SIMULATED else SCORES:
        assert_like_cpu(rotiou.pairwise, a, b, metric=metric, enclosure=enclosure, format=name)
    assert (rotiou.iou(a, a, format=name, device="cuda") == 1).all()


@pytest.mark.parametrize("name", [name for name in FORMATS if FORMATS[name].width])
def test_every_format_far_from_the_origin_against_quads(name):
    rng = np.random.default_rng(2)
    convention = {"format": name, "image_size": [1234, 777], "angle_unit": "rad" if name == "cxcywha" else None}
    a = rotiou.convert(
        families.boxes(rng, COUNT, 6) * [1, 1, 0.1, 0.1, 1] + [1e10, 1e10, 0, 0, 0],
        convention,
        fit=True,
        format="opencv",
    )
    found = assert_like_cpu(
        rotiou.iou, a, families.free_quads(rng, COUNT) + 1e10, b_convention={"format": "quad"}, **convention
    )
    assert found.max() > 0


@pytest.mark.parametrize("name", ["opencv", "mmrotate"])
def test_extreme_scales_and_angles(name):
    rng = np.random.default_rng(3)
    scale = 10 ** np.column_stack([*[rng.uniform(-290, 290, COUNT)] * 4, rng.uniform(0, 30, COUNT)])
    assert_like_cpu(rotiou.giou, families.boxes(rng, COUNT) * scale, families.boxes(rng, COUNT) * scale, format=name)


@pytest.mark.parametrize("min_value", [0, 0.2, -0.5, 2])
def test_dense_and_sparse_matrices_across_tiles(min_value, monkeypatch):
    rng = np.random.default_rng(4)
    if SIMULATED:
        monkeypatch.setattr(transfers, "TILE", 16)
        monkeypatch.setattr(transfers, "_idle", {})
    monkeypatch.setattr(backend, "_STRIP", 20 if SIMULATED else 1_000_003)
    a, b = families.boxes(rng, COUNT, 100), families.boxes(rng, COUNT + 1, 100)
    dense = assert_like_cpu(rotiou.matrix, a, b, metric="giou", format="opencv")
    sparse = rotiou.matrix(a, b, metric="giou", format="opencv", min_value=min_value, device="cuda")
    rows, cols = np.nonzero(dense > (min_value and min_value + 1e-9))
    for found, expected in (sparse.rows, rows), (sparse.cols, cols), (sparse.values, dense[rows, cols]):
        np.testing.assert_array_equal(found, expected)
    np.testing.assert_array_equal(rotiou.giou(a, b[:-1], format="opencv", device="cuda"), dense.diagonal())


def test_polygons_stay_on_the_cpu():
    triangles = np.random.default_rng(8).random((COUNT, 6))
    assert assert_like_cpu(rotiou.matrix, triangles, format="polygon").max() == 1


def test_empty_inputs():
    one = [[0, 0, 1, 1, 0]]
    assert rotiou.iou([], [], format="opencv", device="cuda").shape == (0,)
    assert rotiou.matrix(one, [], format="opencv", device="cuda").shape == (1, 0)
    assert len(rotiou.matrix([], one, format="opencv", device="cuda", min_value=0).values) == 0


@needs_gpu
def test_large_pairs_from_many_threads():
    a, b = families.ordinary(np.random.default_rng(5), 700_001)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: assert_like_cpu(rotiou.iou, a, b, format="opencv"), range(8)))
    assert all(np.array_equal(result, results[0]) for result in results)


@needs_gpu
@pytest.mark.parametrize("kind", [np.float64, np.float32])
def test_device_arrays_stay_on_the_device(kind, monkeypatch):
    monkeypatch.setattr(backend, "_STRIP", 100_000)
    a = families.boxes(np.random.default_rng(6), 1000, 500).astype(kind)
    strided = cuda.to_device(np.hstack([a, a]))[::2, :5]
    dense = rotiou.matrix(strided, a, format="opencv")
    assert hasattr(dense, "__cuda_array_interface__")
    np.testing.assert_allclose(
        dense.copy_to_host(), rotiou.matrix(a[::2], a, format="opencv", device="cpu"), rtol=0, atol=1e-9
    )
    sparse = rotiou.matrix(strided, a, format="opencv", min_value=0)
    np.testing.assert_array_equal(sparse.values.copy_to_host(), dense.copy_to_host()[dense.copy_to_host() > 0])
    assert (rotiou.iou(strided, strided, format="opencv").copy_to_host() == 1).all()
    with pytest.raises(rotiou.InputError, match="on a GPU"):
        rotiou.matrix(strided, format="opencv", device="cpu")


@needs_gpu
def test_torch_tensors():
    torch = pytest.importorskip("torch")
    a = families.boxes(np.random.default_rng(7), 100)
    found = torch.as_tensor(rotiou.matrix(torch.tensor(a, device="cuda"), format="opencv"), device="cuda")
    np.testing.assert_allclose(found.cpu().numpy(), rotiou.matrix(a, format="opencv", device="cpu"), rtol=0, atol=1e-9)


@needs_gpu
def test_tensors_still_being_written_on_a_side_stream_of_each_gpu():
    torch = pytest.importorskip("torch")
    a = torch.tensor(families.boxes(np.random.default_rng(7), 100), dtype=torch.bfloat16, requires_grad=True)
    expected = rotiou.matrix(a, format="opencv", device="cpu")
    for gpu in range(torch.cuda.device_count()):
        with torch.cuda.device(gpu), torch.cuda.stream(torch.cuda.Stream()):
            source = a.to(gpu)
            torch.cuda._sleep(200_000_000)
            late = source * 1
        found = torch.as_tensor(rotiou.matrix(late, format="opencv"), device=gpu)
        np.testing.assert_allclose(found.cpu().numpy(), expected, rtol=0, atol=1e-9)
        assert rotiou.matrix(late[:0], late, format="opencv").shape == (0, 100)
