"""Gathers paired boxes into objects, each with at most one box from a labeler."""

from typing import NamedTuple

import numpy as np

from rotiou.cpu.ranking import best_first
from rotiou.cpu.tree import group_by
from rotiou.inputs.arrays import Floats, Ints
from rotiou.review.annotations import Annotations
from rotiou.review.pairing import MATCH, OTHER_LABEL, Pairing, excused_boxes
from rotiou.runtime.budget import Budget
from rotiou.runtime.compiling import kernel


class Objects(NamedTuple):
    """Boxes flagged `ignore` are objects of their own."""

    of_box: Ints
    members: Ints  # The boxes, object by object.
    starts: Ints  # Where each object starts among them, and then the count.
    sizes: Ints
    leader: Ints  # Each object's first box, which is gold's if gold has one.


class Links(NamedTuple):
    u: Ints
    v: Ints
    iou: Floats


@kernel
def _merge(head: Ints, following: Ints, links: Links, annotation: Ints, marks: Ints, max_work: int) -> int:
    """Join the ends of each link in turn, unless one labeler has a box in both. Returns the work done.

    An object is a ring of boxes through `following`, and its lowest box is the `head` of all.
    """
    work = 0
    for link in range(len(links.u)):
        first, second = min(head[links.u[link]], head[links.v[link]]), max(head[links.u[link]], head[links.v[link]])
        if first == second or work > max_work:
            continue
        clash = False
        for start in first, second:
            box = start
            while True:
                clash |= marks[annotation[box]] == link
                marks[annotation[box]], box = link, following[box]
                work += 1
                if box == start:
                    break
        if not clash:
            box = second
            while head[box] == second:
                head[box], box = first, following[box]
            following[first], following[second] = following[second], following[first]
    return work


def links_of(pairing: Pairing, *kinds: int) -> Links:
    """Kind by kind, and within a kind the closest first."""
    edges = pairing.edges
    chosen = [np.flatnonzero(pairing.kind == kind) for kind in kinds]
    order = np.concatenate([at[best_first(edges.iou[at])] for at in chosen])
    return Links(edges.u[order], edges.v[order], edges.iou[order])


class Gathering:
    """Starts from the pairs that reach the threshold, and can take in more."""

    def __init__(self, work: Annotations, pairing: Pairing, budget: Budget) -> None:
        self._work, self._budget = work, budget
        self._head, self._following = np.arange(len(work.boxes)), np.arange(len(work.boxes))
        self.links = links_of(pairing, MATCH, OTHER_LABEL)
        self.objects = self.extended(self.links)

    def extended(self, links: Links) -> Objects:
        head, marks = self._head, np.full(len(self._work.image), -1)
        self._budget.spend(_merge(head, self._following, links, self._work.annotation, marks, self._budget.work))
        is_head = head == np.arange(len(head))
        of_box = (np.cumsum(is_head) - 1)[head]
        members, starts = group_by(of_box, int(np.count_nonzero(is_head)))
        return Objects(of_box, members, starts, np.diff(starts), members[starts[:-1]])


def abstentions(work: Annotations, pairing: Pairing, objects: Objects) -> tuple[Ints, Ints]:
    """Sorted (object, annotation) pairs: the labeler flagged the object `ignore`, so neither drew it nor missed it."""
    boxes, flagged = excused_boxes(work, pairing)
    count = max(1, len(work.image))
    keys = np.unique(objects.of_box[boxes] * count + work.annotation[flagged])
    if len(keys):
        keys = np.setdiff1d(keys, objects.of_box * count + work.annotation)
    return keys // count, keys % count


def viewers_of(work: Annotations, objects: Objects, abstained: Ints) -> Ints:
    """For each object, how many labelers could have drawn it."""
    image = work.image[work.annotation[objects.leader]]
    return np.diff(work.first_annotation)[image] - np.bincount(abstained, minlength=len(image))


@kernel
def plurality(objects: Objects, values: Ints, value_count: int) -> Ints:
    """Four rows, by object: its commonest value, the lowest if tied; how many hold it; 1 if tied; and how many
    ordered pairs of its boxes hold equal values."""
    out, tally = np.zeros((4, len(objects.starts) - 1), np.int64), np.zeros(value_count, np.int64)
    for index in range(out.shape[1]):
        for at in range(objects.starts[index], objects.starts[index + 1]):
            value = values[objects.members[at]]
            out[3, index] += 2 * tally[value]
            tally[value] += 1
            if tally[value] > out[1, index]:
                out[0, index], out[1, index], out[2, index] = value, tally[value], 0
            elif tally[value] == out[1, index]:
                out[0, index], out[2, index] = min(value, out[0, index]), 1
        for at in range(objects.starts[index], objects.starts[index + 1]):
            tally[values[objects.members[at]]] = 0
    return out
