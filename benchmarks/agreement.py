"""The whole agreement report beside the plain loop, which computes F1 alone."""

from functools import partial
from itertools import combinations

import numpy as np
import powerboxes
from scipy.optimize import linear_sum_assignment

import rotiou
from benchmarks import workloads
from benchmarks.timing import heading, in_turns, require, versus


def plain_loop(images):
    matches = boxes = 0
    for image in images:
        for a, b in combinations(image["annotations"], 2):
            boxes += len(a["boxes"]) + len(b["boxes"])
            if not (len(a["boxes"]) and len(b["boxes"])):
                continue
            iou = 1 - powerboxes.rotated_iou_distance(a["boxes"], b["boxes"])
            allowed = (iou >= 0.5) & (a["labels"][:, None] == b["labels"])
            matches += allowed[linear_sum_assignment(allowed * (iou + len(iou)), maximize=True)].sum()
    return 2 * matches / boxes


def with_columns_as(kind, images):
    return [
        image | {"annotations": [one | {n: kind(one[n]) for n in ("boxes", "labels")} for one in image["annotations"]]}
        for image in images
    ]


def beside_the_loop(name, given, theirs, target, **timing):
    ours = partial(rotiou.agreement, given, format="opencv")
    require(ours().f1 == theirs(), name)
    versus(name, *in_turns(ours, theirs, **timing), target)


def main():
    rotiou.set_threads(1)
    heading("Agreement, 1 thread", "Whole report of", "rotiou", "Plain loop", "Ratio", "Target")
    project = workloads.project()
    lists, loop = with_columns_as(np.ndarray.tolist, project), partial(plain_loop, project)
    beside_the_loop("Project, from lists of arrays", project, loop, 4, seconds=2)
    beside_the_loop(
        "Project, from plain lists", lists, lambda: plain_loop(with_columns_as(np.array, lists)), 4, seconds=2
    )
    beside_the_loop("Project, from a table", workloads.columns(project), loop, 4, seconds=2)
    singles = workloads.project(100_000, objects=1)
    beside_the_loop(
        "100,000 images of one box, from a table",
        workloads.columns(singles),
        partial(plain_loop, singles),
        10,
        rounds=3,
    )
    rotiou.set_threads(None)
