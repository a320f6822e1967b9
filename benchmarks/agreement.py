"""The whole agreement report beside the plain loop, which computes F1 alone."""

from functools import partial

import numpy as np

import rotiou
from benchmarks import workloads
from benchmarks.peer import Peer
from benchmarks.timing import heading, in_turns, require, versus

# A shared machine changes its pace from second to second, and the median of a few turns with it.
LONG = {"seconds": 9, "rounds": 31}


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
    lists, loop = with_columns_as(np.ndarray.tolist, project), Peer("loop", project)
    beside_the_loop("Project, from lists of arrays", project, loop, 4, **LONG)
    beside_the_loop("Project, from plain lists", lists, Peer("loop_from_lists", lists), 4, **LONG)
    beside_the_loop("Project, from a table", workloads.columns(project), loop, 4, **LONG)
    singles = workloads.project(100_000, objects=1)
    beside_the_loop(
        "100,000 images of one box, from a table",
        workloads.columns(singles),
        Peer("loop", singles),
        10,
        rounds=3,
    )
    rotiou.set_threads(None)
