"""The service beside the plain one, each with one worker and one thread. All else is as by default."""

import io
import statistics
import tempfile
import time
from functools import partial

import numpy as np

from benchmarks import peer, workloads
from benchmarks.load import as_json, medians_in_turns, seconds_a_request, with_added_memory
from benchmarks.timing import duration, heading, require, row, verdict, versus
from benchmarks.workloads import CROWDED, SCENE
from tests.service.checks import metric
from tests.serving import running_server

PLAIN = [
    peer.PYTHON,
    "-m",
    "uvicorn",
    "benchmarks.plain_service:app",
    "--loop",
    "uvloop",
    "--http",
    "httptools",
    "--no-access-log",
]
JSON, NPY = "application/json", "application/x-npy"


def matrix_body(count, side):
    return {"format": "opencv", "a": workloads.boxes(count, side, 1), "b": workloads.boxes(count, side, 2)}


def post(running, body, accept=JSON, path="/matrix"):
    return running.client.post(
        path, content=as_json(body), headers={"content-type": JSON, "accept": accept}
    ).raise_for_status()


def agreement_body(images, objects, labelers, **options):
    return {"format": "opencv", "images": workloads.project(images, objects, labelers), **options}


def calls():
    """Each with its path, its body, the connections that send it, and its target."""
    yield "`/agreement`, a task of 2 labelers x 10 boxes", "/agreement", agreement_body(1, 10, 2), 16, 1
    yield "`/agreement`, a task of 3 x 30", "/agreement", agreement_body(1, 30, 3), 16, 1.5
    yield "`/agreement`, 3 x 30, `include: []`", "/agreement", agreement_body(1, 30, 3, include=[]), 16, 2
    yield "`/agreement`, Project", "/agreement", agreement_body(200, 30, 3), 2, 5
    yield "`/matrix`, one pair", "/matrix", matrix_body(1, CROWDED), 16, 2
    yield "`/matrix`, 30 x 30, scene", "/matrix", matrix_body(30, SCENE), 16, 2.5
    yield "`/matrix`, 1000 x 1000, scene, JSON", "/matrix", matrix_body(1000, SCENE), 2, 6


def beside_the_plain_service(only="", seconds=2):
    heading("HTTP, time for a request under load", "Call", "rotiou", "Plain service", "Ratio", "Target")
    with running_server(workers=1, threads=1) as ours, running_server(PLAIN, wait="/docs") as plain:
        for name, path, body, connections, target in (call for call in calls() if only in call[0]):
            figure, tolerance = ("f1", 1e-12) if path == "/agreement" else ("values", 1e-6)
            mine, theirs = (np.array(post(one, body, path=path).json()[figure]) for one in (ours, plain))
            require(np.abs(mine - theirs).max() < tolerance, name)
            loads = (
                partial(seconds_a_request, one.url + path, body, JSON, connections, seconds) for one in (ours, plain)
            )
            versus(name, *medians_in_turns(*loads, rounds=7), target)


def json_and_npy():
    """The plain service writes no .npy, so here rotiou is compared with itself."""
    heading("A large matrix as JSON and as `.npy`", "1000 x 1000", "JSON", "`.npy`")
    with running_server(workers=1, threads=1) as running:
        for name, side in ("Scene", SCENE), ("Crowded", CROWDED):
            body = matrix_body(1000, side)
            values = np.load(io.BytesIO(post(running, body, NPY).content))
            require(values.tolist() == post(running, body).json()["values"], name)
            loads = (partial(seconds_a_request, running.url + "/matrix", body, accept, 2) for accept in (JSON, NPY))
            row(name, *map(duration, medians_in_turns(*loads)))


def batching():
    heading(
        "Batching, 64 connections to `/giou`",
        "Pairs a request",
        "Default",
        "Queued and merged",
        "Mean batch",
        "Queued alone",
    )
    one = {"workers": 1, "threads": 1}
    with (
        running_server(**one) as default,
        running_server(inline_bytes=0, **one) as merged,
        running_server(inline_bytes=0, batching=False, **one) as alone,
    ):
        for count in 1, 100, 1000:
            before = [metric(merged, f"rotiou_batch_size_{part}") for part in ("sum", "count")]
            loads = [
                partial(seconds_a_request, s.url + "/giou", matrix_body(count, CROWDED), JSON, 64, 1)
                for s in (default, merged, alone)
            ]
            times = [duration(seconds) for seconds in medians_in_turns(*loads)]
            size = (metric(merged, "rotiou_batch_size_sum") - before[0]) / (
                metric(merged, "rotiou_batch_size_count") - before[1]
            )
            row(count, *times[:2], f"{size:.0f}", times[2])


def seconds_until_ready(cache):
    start = time.perf_counter()
    with running_server(cache_dir=cache):
        return time.perf_counter() - start


def start_and_memory():
    heading("Start and memory of the service", "Measure", "Figure", "Target")
    with tempfile.TemporaryDirectory() as cache:
        for name, target, runs in ("Ready, with no compiled kernels", 45, 1), ("Ready, with them cached", 3, 7):
            seconds = statistics.median(seconds_until_ready(cache) for _ in range(runs))
            row(name, duration(seconds), verdict(seconds <= target, f"{target} s"))
    for name, side, accept in ("scene, JSON", SCENE, JSON), ("crowded, JSON", CROWDED, JSON), ("`.npy`", SCENE, NPY):
        with running_server() as running:
            reply, added = with_added_memory(running, partial(post, running, matrix_body(4096, side), accept))
        ratio = added / len(reply.content)
        row(f"Memory over reply, 4096 x 4096, {name}", f"{ratio:.1f}x", verdict(ratio <= 3, "3x"))


def main():
    beside_the_plain_service()
    json_and_npy()
    batching()
    start_and_memory()
