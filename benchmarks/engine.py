"""The library beside powerboxes, the fastest peer, on one thread and on all cores."""

from functools import partial

import llvmlite.binding
import numpy as np

import rotiou
from benchmarks import workloads
from benchmarks.peer import Peer, PeerError
from benchmarks.timing import duration, heading, in_turns, require, row, versus
from benchmarks.workloads import AERIAL, CROWDED, SCENE
from rotiou.runtime.threads import available_cores

AVX512 = bool(llvmlite.binding.get_host_cpu_features().get("avx512f"))


def peer_for(metric, a, b):
    return Peer(f"{'parallel_' if rotiou.get_threads() > 1 else ''}{metric}_distance", a, b)


def matrix_row(name, a, b, target, metric="iou", quads=False):
    rows, cols = (rotiou.convert(side, {"format": "quad"}, format="opencv") if quads else side for side in (a, b))
    options = {"format": "quad" if quads else "opencv"}
    # The peer's GIoU has the upright enclosure and a formula of its own, so the IoU is what can be compared.
    differences = np.abs(rotiou.matrix(rows, cols, **options) - (1 - peer_for("iou", a, b)()))
    require(np.mean(differences > 1e-6) < 1e-4, name)
    versus(
        name,
        *in_turns(partial(rotiou.matrix, rows, cols, metric=metric, **options), peer_for(metric, a, b)),
        target,
    )


def nms_row(name, draw, target):
    """The peer panics on some inputs, so they are drawn again."""
    for seed in range(10):
        boxes, scores = draw(seed)
        ours = partial(rotiou.nms, boxes, scores, 0.5, format="opencv")
        theirs = Peer("nms", boxes, scores)
        try:
            expected = theirs()
        except PeerError as error:
            if "PanicException" not in str(error):
                raise
            continue
        require(np.array_equal(ours().keep, expected), name)
        return versus(name, *in_turns(ours, theirs), target)
    row(name, duration(*in_turns(ours)), "panics", "", "")


def main():
    for threads in sorted({1, available_cores()}):
        rotiou.set_threads(threads)
        heading(f"Library, {threads} thread{'s' * (threads > 1)}", "Call", "rotiou", "powerboxes", "Ratio", "Target")
        crowded, scene, aerial = (
            [workloads.boxes(1000, side, seed) for seed in (1, 2)] for side in (CROWDED, SCENE, AERIAL)
        )
        matrix_row("IoU matrix, 1000 x 1000, crowded", *crowded, 40 if AVX512 else 20)
        matrix_row("Hull GIoU matrix, crowded", *crowded, 25 if AVX512 else 12, metric="giou")
        matrix_row("Quad IoU matrix, crowded", *crowded, 15 if AVX512 else 8, quads=True)
        matrix_row("IoU matrix, scene", *scene, 8 if threads == 1 else 5)
        matrix_row("IoU matrix, aerial", *aerial, 3)
        matrix_row("IoU matrix, 30 x 30, scene", scene[0][:30], scene[1][:30], 2)
        if threads == 1:
            for count, target in (1000, 15), (10_000, 20), (100_000, 20):
                nms_row(f"NMS of {count:,} detections", partial(workloads.detections, count), target)
    rotiou.set_threads(None)
