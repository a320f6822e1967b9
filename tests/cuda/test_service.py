"""A real server on a real GPU, beside one on the CPU."""

import io
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import rotiou
from rotiou.runtime.warmup import start_device
from tests import families
from tests.serving import running_server

if os.environ.get("NUMBA_ENABLE_CUDASIM") == "1":
    pytest.skip("the simulator is too slow for a server's start", allow_module_level=True)
try:
    GPU = start_device("cuda", warm=False)
except rotiou.DeviceError:
    pytest.skip("there is no GPU", allow_module_level=True)

BOXES = families.boxes(np.random.default_rng(0), 900, 100)


@pytest.fixture(scope="module")
def client():
    with running_server(device="cuda", cuda_min_pairs=0) as running:
        yield running.client


def test_it_names_the_gpu(client):
    assert client.get("/readyz").json()["device_name"] == GPU


@pytest.mark.parametrize("metric", ["iou", "giou", "ciou"])
def test_dense_and_sparse_matrices_from_several_callers(client, metric):
    body = {"a": BOXES.tolist(), "format": "opencv", "metric": metric}
    expected = rotiou.matrix(BOXES, format="opencv", metric=metric, device="cpu")
    with ThreadPoolExecutor(4) as pool:
        replies = pool.map(lambda _: client.post("/matrix", json=body, headers={"accept": "application/x-npy"}), "1234")
        for reply in replies:
            np.testing.assert_allclose(np.load(io.BytesIO(reply.content)), expected, rtol=0, atol=1e-9)
    sparse = client.post("/matrix", json=body | {"min_value": 0.5}).json()
    np.testing.assert_array_equal([sparse["rows"], sparse["cols"]], np.nonzero(expected > 0.5 + 1e-9))


def test_a_bad_box_is_named_and_the_next_call_is_served(client):
    good, bad = [0, 0, 2, 2, 0], [0, 0, -2, 2, 0]
    refusal = client.post("/iou", json={"a": [good, bad], "b": [good, good], "format": "opencv"})
    assert (refusal.status_code, refusal.json()["detail"][0]["loc"][-2:]) == (422, ["a", 1])
    assert client.post("/iou", json={"a": [good], "b": [good], "format": "opencv"}).json()["values"] == [1]
