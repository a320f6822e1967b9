"""How the library grows: with a second core, with ten times the input, and with a gradient."""

from functools import partial

import rotiou
from benchmarks import workloads
from benchmarks.timing import duration, heading, in_turns, megabytes, peak_memory, row, verdict
from benchmarks.workloads import AERIAL, CROWDED, SCENE
from rotiou.runtime.threads import available_cores

matrix, nms, match, agreement, iou, pairwise, loss = (
    partial(getattr(rotiou, name), format="opencv")
    for name in ("matrix", "nms", "match", "agreement", "iou", "pairwise", "loss")
)


def two(count, side, draw=workloads.boxes):
    return draw(count, side, 1), draw(count, side, 2)


def on_threads(count, call):
    rotiou.set_threads(count)
    call()


def two_cores():
    heading("A second core", "Call", "1 thread", "2 threads", "Ratio", "Target")
    quads = [rotiou.convert(side, {"format": "quad"}, format="opencv") for side in two(3000, CROWDED)]
    for name, call in {
        "IoU matrix, 3000 x 3000, crowded": partial(matrix, *two(3000, CROWDED)),
        "Hull GIoU matrix, the same": partial(matrix, *two(3000, CROWDED), metric="giou"),
        "Quad IoU matrix, the same": partial(rotiou.matrix, *quads, format="quad"),
        "IoU matrix, 3000 x 3000, scene": partial(matrix, *two(3000, SCENE)),
        "IoU of 1,000,000 pairs": partial(iou, *two(1_000_000, CROWDED)),
        "GIoU loss of 1,000,000 pairs": partial(loss, *two(1_000_000, CROWDED)),
        "Sparse matrix, 100,000 x 100,000": partial(matrix, *two(100_000, SCENE, workloads.at_density), min_value=0),
        "Match of 100,000 boxes": partial(match, *workloads.redrawn(100_000)),
        "NMS of 1,000,000 detections": partial(nms, *workloads.detections(1_000_000)),
        "Agreement, 2,000 images": partial(agreement, workloads.project(2000)),
    }.items():
        one, both = in_turns(partial(on_threads, 1, call), partial(on_threads, 2, call), seconds=1.5, rounds=11)
        target = 1.5 if name.startswith("Agreement") else 1.7
        row(name, duration(one), duration(both), f"{one / both:.2f}x", verdict(one / both >= target, f"{target}x"))


def ten_times():
    heading("Ten times the size, 1 thread", "Call", "Time", "Growth (20x)", "Peak memory", "Growth (12x)")
    for name, make in {
        "NMS, 10,000 to 100,000": lambda k: partial(nms, *workloads.detections(10_000 * k)),
        "NMS, 100,000 to 1,000,000": lambda k: partial(nms, *workloads.detections(100_000 * k)),
        "Gaussian NMS, 10,000 to 100,000": lambda k: partial(nms, *workloads.detections(10_000 * k), method="gaussian"),
        "Sparse matrix, 10,000 to 100,000": lambda k: partial(
            matrix, *two(10_000 * k, SCENE, workloads.at_density), min_value=0
        ),
        "Match, 10,000 to 100,000": lambda k: partial(match, *workloads.redrawn(10_000 * k)),
        "Agreement, 200 to 2,000 images": lambda k: partial(agreement, workloads.project(200 * k)),
    }.items():
        calls = make(1), make(10)
        (short, long), (little, much) = in_turns(*calls), map(peak_memory, calls)
        growth = (
            verdict(long <= 20 * short, f"{long / short:.1f}x"),
            verdict(much <= 12 * little, f"{much / little:.1f}x"),
        )
        row(name, duration(long), growth[0], megabytes(much), growth[1])
    heading("Memory of a dense matrix, 4096 x 4096", "Boxes", "Peak over its own bytes")
    for name, side in ("Crowded", CROWDED), ("Scene", SCENE), ("Aerial", AERIAL):
        row(name, f"{peak_memory(partial(matrix, *two(4096, side))) / 8 / 4096**2:.2f}x")


def gradients():
    heading("Losses of 1,000,000 overlapping pairs, 1 thread", "Metric", "Value", "With gradient", "Ratio", "At most")
    pairs = two(1_000_000, CROWDED)
    for metric, enclosure in workloads.SCORES:
        if metric != "iof":
            options = {"metric": metric, "enclosure": enclosure}
            value, both = in_turns(partial(pairwise, *pairs, **options), partial(loss, *pairs, **options))
            name = ", ".join(filter(None, options.values()))
            row(name, duration(value), duration(both), f"{both / value:.1f}x", verdict(both <= 4 * value, "4x"))


def main():
    if available_cores() > 1:
        two_cores()
    rotiou.set_threads(1)
    ten_times()
    gradients()
    rotiou.set_threads(None)
