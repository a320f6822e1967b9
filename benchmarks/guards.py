"""The largest and the most wasteful requests: how long each takes, and what it does to everyone else.

One worker, so that the small requests cannot go elsewhere. Each process has its address space capped.
"""

import json
import resource
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from itertools import chain
from multiprocessing import get_context

import numpy as np

from benchmarks import workloads
from benchmarks.load import as_json, family_of, with_added_memory
from benchmarks.timing import duration, heading, megabytes, row, verdict
from benchmarks.workloads import AERIAL, CROWDED
from rotiou_service.api.routes import EXAMPLES
from tests.serving import running_server

CAP = 4 << 30
# The process that sends them is forked with these, since passing one to it would stall the small requests here.
_cases = []


def request(**fields):
    return as_json({"format": "opencv", **fields})


def needles(count):
    return np.column_stack(
        [np.zeros((count, 2)), np.full((count, 2), [1000, 0.001]), np.linspace(0, 180, count, endpoint=False)]
    )


def crowd(labelers, boxes):
    return request(images=workloads.project(1, boxes, labelers))


def rounded_project(*size):
    images = workloads.project(*size)
    for annotation in (annotation for image in images for annotation in image["annotations"]):
        annotation["boxes"] = annotation["boxes"].round(2)
    return request(images=images)


def largest():
    half = [workloads.at_density(500_000, AERIAL, seed).round(3) for seed in (1, 2)]
    yield "Dense 4096 x 4096, crowded, JSON", "/matrix", request(a=workloads.boxes(4096, CROWDED))
    yield "Sparse, 16 million cells", "/matrix", request(a=workloads.boxes(4096, CROWDED), min_value=0)
    yield "Sparse, a million boxes", "/matrix", request(a=half[0], b=half[1], min_value=0)
    yield "Loss of 500,000 pairs", "/loss", request(a=half[0], b=half[1])
    boxes, scores = workloads.detections(1_000_000)
    yield "NMS of a million boxes", "/nms", request(boxes=boxes.round(3), scores=scores.round(5))
    turns = np.linspace(0, 2 * np.pi, 100_000, endpoint=False)
    rings = np.column_stack([np.cos(turns), np.sin(turns)]) * np.arange(1000, 1010)[:, None, None]
    yield (
        "Ten pairs of outlines of 100,000 corners",
        "/iou",
        request(format="polygon", a=rings.round(4), b=(rings + 9).round(4)),
    )
    yield "Agreement, a million boxes", "/agreement", rounded_project(11_000)
    yield "Consensus, a million boxes", "/consensus", rounded_project(11_000)
    yield (
        "Batch of 10,000 matrices",
        "/batch",
        as_json({"requests": [{"path": "/matrix", "body": EXAMPLES["/matrix"]}] * 10_000}),
    )


def wasteful():
    yield "NMS of 300,000 needles through a point", "/nms", request(boxes=needles(300_000), scores=np.ones(300_000))
    yield "The same, Gaussian", "/nms", request(boxes=needles(300_000), scores=np.ones(300_000), method="gaussian")
    yield (
        "Sparse, 19,000 boxes that all overlap",
        "/matrix",
        request(a=workloads.boxes(19_000, CROWDED).round(), min_value=0),
    )
    yield "Sparse, 300,000 needles", "/matrix", request(a=needles(300_000), min_value=0.5)
    yield (
        "Match of 3,000 that all overlap",
        "/match",
        request(a=workloads.boxes(3000, CROWDED, 1), b=workloads.boxes(3000, CROWDED, 2)),
    )
    yield "Match of 500,000 that all overlap", "/match", request(a=np.ones((500_000, 5)), b=np.ones((500_000, 5)))
    for labelers, boxes in (500, 30), (1200, 1), (3000, 30), (100_000, 1):
        yield f"{labelers:,} labelers of {boxes} on an image", "/agreement", crowd(labelers, boxes)
    yield (
        "Batch of 10,000 agreements",
        "/batch",
        as_json({"requests": [{"path": "/agreement", "body": EXAMPLES["/agreement"]}] * 10_000}),
    )
    yield "64 MiB of empty lists", "/iou", b'{"a":[' + b"[]," * 22_000_000 + b"[]]}"
    yield "64 MiB of zeros in one box", "/iou", b'{"format":"quad","b":[],"a":[[' + b"0," * 33_000_000 + b"0]]}"
    yield (
        "16 million zeros in one box, then NaN",
        "/iou",
        b'{"format":"quad","b":[],"a":[[' + b"0," * 16_000_000 + b"NaN]]}",
    )
    yield "64 MiB of zeros, then NaN", "/iou", b'{"format":"quad","b":[],"a":[[' + b"0," * 33_000_000 + b"NaN]]}"


def send(port, path, body):
    """The status and the time to the last byte."""
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        start = time.perf_counter()
        connection.request("POST" if body else "GET", path, body)
        reply = connection.getresponse()
        while reply.read(1 << 20):
            pass
        return reply.status, time.perf_counter() - start


def send_case(port, index):
    return send(port, *_cases[index][1:])


def measure(running, sender, index):
    (name, _, body), waits = _cases[index], []

    def watch():
        large = sender.submit(send_case, running.port, index)
        while not large.done() or not waits:
            waits.extend(
                send(running.port, *small) for small in (("/iou", json.dumps(EXAMPLES["/iou"])), ("/healthz", None))
            )
            time.sleep(0.005)
        return large.result()

    (status, seconds), added = with_added_memory(running, watch)
    longest = max(seconds for _, seconds in waits)
    fair = longest <= 0.1 and {status for status, _ in waits} == {200}
    row(
        name,
        megabytes(len(body)),
        status,
        verdict(seconds <= 5, duration(seconds)),
        megabytes(added),
        verdict(fair, duration(longest)),
    )


def all_at_once(running, cases):
    """Each is sent again as a 429 asks, so that the queues stay full until every one has been answered."""

    def insist(case):
        while True:
            if (status := send(running.port, *case[1:])[0]) != 429:
                return status
            time.sleep(1)

    with ThreadPoolExecutor(len(cases)) as pool:
        statuses, added = with_added_memory(running, lambda: set(pool.map(insist, cases)))
    row("All of them at once, three times each", "", ", ".join(map(str, sorted(statuses))), "", megabytes(added), "")


def main():
    heading("Guards", "Request", "Body", "Status", "Time (5 s)", "Added memory", "Longest small request (100 ms)")
    _cases.extend(chain(largest(), wasteful()))
    with ProcessPoolExecutor(1, get_context("fork")) as sender, running_server(workers=1) as running:
        for pid in family_of(running.process.pid):
            resource.prlimit(pid, resource.RLIMIT_AS, (CAP, CAP))
        for index in range(len(_cases)):
            measure(running, sender, index)
        all_at_once(running, 3 * _cases)
