"""Inputs of other shapes than the targets', on one thread."""

import json
from functools import partial
from pathlib import Path

import numpy as np
import shapely
from shapely.geometry import shape

import rotiou
from benchmarks import workloads
from benchmarks.engine import matrix_row, nms_row
from benchmarks.peer import Peer
from benchmarks.timing import duration, heading, in_turns, megabytes, peak_memory, require, row, versus
from benchmarks.workloads import AERIAL, CROWDED, SCENE, boxes, far_clusters, harbour, with_huge
from rotiou_service.exports import ReadOptions, read_paths

SAMPLES = Path(__file__).parents[2] / "shared" / "samples"


def dota(name):
    """The smallest rectangles around an image's labels, since the peer takes no quads."""
    quads = np.loadtxt(SAMPLES / "dota" / f"{name}.txt", skiprows=2, usecols=range(8))
    return rotiou.convert(quads, {"format": "opencv"}, fit=True, format="quad")


def matrices():
    heading("Unusual matrices, 1 thread", "IoU matrix", "rotiou", "powerboxes", "Ratio", "Target")
    for name, side in ("crowded", CROWDED), ("scene", SCENE), ("aerial", AERIAL):
        matrix_row(f"50,000 x 7, {name}", boxes(50_000, side, 1), boxes(7, side, 2), 2)
        matrix_row(f"7 x 50,000, {name}", boxes(7, side, 1), boxes(50_000, side, 2), 2)
    for count in 30, 60, 100, 300:
        matrix_row(f"{count} x {count}, aerial", boxes(count, AERIAL, 1), boxes(count, AERIAL, 2), 1)
    matrix_row("1000 x 1000, ten huge boxes", *(with_huge(boxes(1000, AERIAL, seed), seed=seed) for seed in (1, 2)), 1)
    matrix_row("1000 x 1000, ships in a harbour", harbour(1000, 1), harbour(1000, 2), 1)
    clusters = far_clusters(boxes(2000, SCENE), reach=1e6)
    matrix_row("1000 x 1000, far-apart clusters", clusters[:1000], clusters[1000:], 1)
    for name in ("P0003", "P0706") if SAMPLES.is_dir() else ():
        rows = dota(name)
        matrix_row(f"DOTA's {name}, {len(rows)} boxes", rows, workloads.jittered(rows, np.random.default_rng(0)), 1)


def containers():
    """The peer takes only contiguous float64, so its time includes NumPy's conversion."""
    for name, wrap in {
        "lists": np.ndarray.tolist,
        "float32": partial(np.asarray, dtype=np.float32),
        "strided": lambda rows: np.hstack([rows, rows])[:, :5],
    }.items():
        for count in 30, 1000:
            a, b = (wrap(boxes(count, SCENE, seed)) for seed in (1, 2))
            ours, theirs = partial(rotiou.matrix, a, b, format="opencv"), Peer("converted_distance", a, b)
            require(np.abs(ours() + theirs() - 1).max() < 1e-6, name)
            versus(f"{count} x {count}, scene, {name}", *in_turns(ours, theirs), 1)


def changed_detections(change, seed):
    rows, scores = workloads.detections(10_000, seed)
    return change(rows), scores


def suppression():
    heading("Unusual NMS, 1 thread", "10,000 detections", "rotiou", "powerboxes", "Ratio", "Target")
    nms_row("Ten huge boxes", partial(changed_detections, with_huge), 5)
    nms_row("Ships in a harbour", partial(changed_detections, lambda rows: harbour(len(rows))), None)
    nms_row("Far-apart clusters", partial(changed_detections, partial(far_clusters, reach=1e6)), None)
    nms_row(
        "Scattered, so that nearly all stay", partial(changed_detections, lambda rows: boxes(len(rows), 30_000)), None
    )
    nms_row("All in one heap", partial(changed_detections, lambda rows: boxes(len(rows), CROWDED)), None)


def projects():
    heading("Unusual projects, 1 thread", "Agreement", "rotiou", "Plain loop", "Ratio", "Peak memory")
    for name, images in {
        "1,000 classes": workloads.project(classes=1000),
        "100,000 images of one box": workloads.project(100_000, 1),
        "50 labelers on each of 10 images": workloads.project(10, labelers=50),
        "One image of 3,000 objects": workloads.project(1, 3000, side=AERIAL),
        **({"The crowd sample": crowd()} if SAMPLES.is_dir() else {}),
    }.items():
        ours, theirs = partial(rotiou.agreement, images, format="opencv"), Peer("loop", images)
        require(abs(ours().f1 - theirs()) < 1e-3, name)
        mine, plain = in_turns(ours, theirs, rounds=3)
        row(name, duration(mine), duration(plain), f"{plain / mine:.1f}x", megabytes(peak_memory(ours)))


def real_polygons():
    """CTW1500's lines of curved text, with 14 corners, against a detector's traced outlines: each image's matrix."""
    heading("Real polygons, 1 thread", "CTW1500", "rotiou", "shapely", "Ratio", "Target")
    table = read_paths([SAMPLES / "ctw1500" / name for name in ("gt.zip", "detections.zip")], ReadOptions()).table
    sides = [[one["boxes"] for one in image["annotations"]] for image in table.nested("geojson")]
    sides = [pair for pair in sides if len(pair) == 2 and all(map(len, pair))]
    shapes = [[shapely.make_valid([shape(one) for one in side.tolist()]) for side in pair] for pair in sides]

    def ours():
        return [rotiou.matrix(a, b, format="geojson").ravel() for a, b in sides]

    def theirs():
        shared = [shapely.area(shapely.intersection(a[:, None], b)) for a, b in shapes]
        totals = [shapely.area(a)[:, None] + shapely.area(b) for a, b in shapes]
        return [(part / (total - part)).ravel() for part, total in zip(shared, totals, strict=True)]

    require(np.abs(np.concatenate(ours()) - np.concatenate(theirs())).max() < 1e-9, "CTW1500")
    versus(f"The matrices of {len(sides)} images", *in_turns(ours, theirs, rounds=3))
    versus("Their whole agreement report", *in_turns(partial(rotiou.agreement, table), theirs, rounds=3))


def crowd():
    request = json.loads((SAMPLES / "crowd" / "request.json").read_text())
    for annotation in (one for image in request["images"] for one in image["annotations"]):
        annotation["boxes"] = rotiou.convert(annotation["boxes"], {"format": "opencv"}, format=request["format"])
        annotation["labels"] = np.zeros(len(annotation["boxes"]), int)
    return request["images"]


def main():
    rotiou.set_threads(1)
    matrices()
    containers()
    suppression()
    projects()
    if SAMPLES.is_dir():
        real_polygons()
    rotiou.set_threads(None)
