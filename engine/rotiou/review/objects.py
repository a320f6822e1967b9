"""Gathers paired shapes into objects, each with at most one shape from a labeler."""

from typing import NamedTuple

import numpy as np

from rotiou.cpu.ordering import group_by, rising, sort_key
from rotiou.inputs.arrays import Ints
from rotiou.review.comparisons import excused_side
from rotiou.review.records import EXCUSED, MATCH, NEAR_MISS, OTHER_LABEL, Records, Run
from rotiou.runtime.compiling import helper, stage


class Objects(NamedTuple):
    """Shapes flagged `ignore` are objects of their own. Gold's shape is the first of its object."""

    of_shape: Ints
    members: Ints  # The shapes, object by object.
    starts: Ints  # Where each object starts among them, and then the count.


class _Rings(NamedTuple):
    """Objects while they grow: each is a ring of shapes through `following`, whose lowest is the `head` of all."""

    head: Ints
    following: Ints
    marks: Ints  # By annotation, the last join that met it; and then the count of joins, and of their steps.


@helper
def _join(run: Run, rings: _Rings, edge: Records) -> bool:
    """Make one object of an edge's ends. False if one labeler has a shape in both."""
    head, following, marks = rings
    first, second = min(head[edge.u], head[edge.v]), max(head[edge.u], head[edge.v])
    if first == second:
        return True
    marks[-2] += 1
    clash = False
    for start in first, second:
        shape = start
        while True:
            annotation = run.shapes[shape].annotation
            clash |= marks[annotation] == marks[-2]
            marks[annotation], shape = marks[-2], following[shape]
            marks[-1] += 1
            if shape == start:
                break
    if not clash:
        shape = second
        while head[shape] == second:
            head[shape], shape = first, following[shape]
        following[first], following[second] = following[second], following[first]
    return not clash


@helper
def _image_of(run: Run, shape: int) -> int:
    return run.annotations[run.shapes[shape].annotation].image  # type: ignore[no-any-return]


@stage
def _join_closest_first(run: Run, rings: _Rings, edges: Records, links: Ints, boost: float, max_work: int) -> None:
    keys = np.empty(len(links), np.int64)
    for at, link in enumerate(links):
        keys[at] = -sort_key(edges[link].iou * (boost if edges[link].kind == MATCH else 1.0))
    for at in rising(keys):
        if rings.marks[-1] <= max_work:
            _join(run, rings, edges[links[at]])


@stage
def _objects(head: Ints) -> Objects:
    of_shape, count = np.empty(len(head), np.int64), 0
    for shape in range(len(head)):
        of_shape[shape] = count if head[shape] == shape else of_shape[head[shape]]
        count += head[shape] == shape
    members, starts = group_by(of_shape, count)
    return Objects(of_shape, members, starts)


@stage
def gather(run: Run, edges: Records, boost: float, max_work: int) -> tuple[Objects, Objects, int]:
    """The objects of the pairs that reach the threshold; the same once near misses have joined; and the work done.

    Links are taken closest first, with the IoU of a match times `boost`. That order matters only on an image where a
    link is refused, so only such an image's are sorted.
    """
    count = len(run.shapes)
    rings = _Rings(np.arange(count), np.arange(count), np.zeros(len(run.annotations) + 2, np.int64))
    refused, links = np.zeros(len(run.images), np.bool_), np.empty(len(edges) + 1, np.int64)
    any_refused, waiting = False, 0
    for edge in edges:
        is_link = edge.kind == MATCH or edge.kind == OTHER_LABEL
        if is_link and rings.marks[-1] <= max_work and not _join(run, rings, edge):
            refused[_image_of(run, edge.u)] = any_refused = True
    if any_refused:
        for shape in range(count):
            if refused[_image_of(run, shape)]:
                rings.head[shape] = rings.following[shape] = shape
        for at, edge in enumerate(edges):
            links[waiting] = at
            waiting += ((edge.kind == MATCH) | (edge.kind == OTHER_LABEL)) & refused[_image_of(run, edge.u)]
        _join_closest_first(run, rings, edges, links[:waiting], boost, max_work)
    firm, waiting = _objects(rings.head), 0
    for at, edge in enumerate(edges):
        links[waiting], waiting = at, waiting + (edge.kind == NEAR_MISS)
    if not waiting:
        return firm, firm, rings.marks[-1]
    _join_closest_first(run, rings, edges, links[:waiting], boost, max_work)
    return firm, _objects(rings.head), rings.marks[-1]


@stage
def abstentions(run: Run, edges: Records, objects: Objects) -> tuple[Ints, Ints]:
    """The annotations that flagged each object `ignore`, and so neither drew nor missed it, and where each starts."""
    count = 0
    for edge in edges:
        count += edge.kind == EXCUSED
    owners, flaggers, count = np.empty(count, np.int64), np.empty(count, np.int64), 0
    for edge in edges[: len(edges) if len(owners) else 0]:
        if edge.kind == EXCUSED:
            covered = excused_side(run, edge)[0]
            owners[count], flaggers[count] = objects.of_shape[covered], run.shapes[edge.u + edge.v - covered].annotation
            count += 1
    order, starts = group_by(owners, len(objects.starts) - 1)
    for at in range(count):
        order[at] = flaggers[order[at]]
    return order, starts


@helper
def roll_call(run: Run, objects: Objects, abstained: tuple[Ints, Ints], index: int, present: Ints) -> int:
    """How many labelers could have drawn an object. `present` gets its index for each who drew or flagged it."""
    viewers = run.images[_image_of(run, objects.members[objects.starts[index]])].viewers + 0
    for at in range(objects.starts[index], objects.starts[index + 1]):
        present[run.shapes[objects.members[at]].annotation] = index
    flaggers, starts = abstained
    for at in range(starts[index], starts[index + 1]):
        viewers -= present[flaggers[at]] != index
        present[flaggers[at]] = index
    return viewers  # type: ignore[no-any-return]


@helper
def plurality(objects: Objects, index: int, values: Ints, counts: Ints) -> tuple[int, int, bool, int, int]:
    """Of an object's values that are not negative: the commonest, the lowest if tied; how many hold it; whether it is
    tied; how many there are; and how many ordered pairs of them are equal. `counts` is zeros, by value."""
    winner, most, tied, total, equal_pairs = -1, 0, False, 0, 0
    for at in range(objects.starts[index], objects.starts[index + 1]):
        value = values[objects.members[at]]
        if value >= 0:
            held = counts[value] + 1
            counts[value], total, equal_pairs = held, total + 1, equal_pairs + 2 * (held - 1)
            if held >= most:
                winner, most, tied = min(value, winner) if held == most else value, held, held == most
    for at in range(objects.starts[index], objects.starts[index + 1]):
        counts[max(values[objects.members[at]], 0)] = 0
    return winner, most, tied, total, equal_pairs


@stage
def labels_of(run: Run) -> Ints:
    labels = np.empty(len(run.shapes), np.int64)
    for at, shape in enumerate(run.shapes):
        labels[at] = shape.label
    return labels
