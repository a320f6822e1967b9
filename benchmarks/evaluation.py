"""A detector's COCO evaluation on rotated boxes, beside hotcoco."""

import os
from functools import partial

import numpy as np

import rotiou
from benchmarks import workloads
from benchmarks.timing import duration, heading, in_turns, require, row, seconds_of, versus
from tests.engine.coco import FIGURES, as_coco, figures_of


def main():
    os.environ["RAYON_NUM_THREADS"] = "1"
    import hotcoco

    rotiou.set_threads(1)
    project = workloads.detector()
    table, (dataset, results) = workloads.columns(project), as_coco(project, rotated=True)
    truth, found = hotcoco.COCO(dataset), hotcoco.COCO(dataset | {"annotations": results})
    ours = partial(rotiou.evaluate, table, gold="truth", format="opencv")

    def theirs():
        return figures_of(hotcoco.COCOeval(truth, found, "obb"), len(results))

    (model,) = ours(protocol="coco").models
    require(np.allclose([getattr(model, name) for name in FIGURES], theirs(), rtol=0, atol=1e-6), "evaluate")
    heading("Evaluation, 1 thread", "Detector, from a table", "rotiou", "hotcoco", "Ratio", "Target")
    versus("`coco`", *in_turns(partial(ours, protocol="coco"), theirs, seconds=2, rounds=3), 30)
    for protocol in "dota", "voc", "icdar":
        row(f"`{protocol}`", duration(*in_turns(partial(ours, protocol=protocol))), "", "", "")
    for image in project:
        first = image["annotations"][1]
        image["annotations"].append(first | {"labeler": "second", "boxes": first["boxes"] + 1})
    both = partial(rotiou.evaluate, workloads.columns(project), gold="truth", protocol="coco", format="opencv")
    row("`coco`, two models with `intervals`", duration(seconds_of(partial(both, intervals=True))), "", "", "")
    rotiou.set_threads(None)
