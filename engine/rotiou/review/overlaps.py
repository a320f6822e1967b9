"""Finds the shapes of a run that meet: within each annotation, and between those that are compared."""

from typing import NamedTuple

import numpy as np

from rotiou.cpu.culling import GATHER_WORK
from rotiou.cpu.dense import copy_values, prepare_rows
from rotiou.cpu.gathering import gather
from rotiou.cpu.intrinsics import on_stack, pointer
from rotiou.cpu.loops import AT_ONCE, RUN, RUN_SIZE, WAITING, run_loop
from rotiou.cpu.measures import bounds_of, core_of
from rotiou.cpu.polygon_work import found_edge_work
from rotiou.cpu.tree import Tree, search, search_space, tree_over
from rotiou.geometry.shapes import Bounds
from rotiou.inputs.arrays import Flags, Floats, Ints
from rotiou.inputs.scoring import TOLERANCE
from rotiou.review.arranging import arranged, shape_traits
from rotiou.review.closeness import Rings, confirm_closeness
from rotiou.review.records import EDGE, UNPAIRED, Found, Records, Unread, record
from rotiou.runtime.compiling import helper, kernel, stage

# In the budget's values of eight bytes, and in its steps of work.
COMPARISON_VALUES, EDGE_VALUES = 16, 3
_COMPARISON_WORK = 20
# The positions in the tree among which an annotation's shapes search, and the share of a shape that a find must cover.
_SPAN = record(start=np.int64, stop=np.int64, floor=float)


# A run's part of the table: its nesting, its shapes' columns, their prepared rows, a key for each label, their
# outlines if there is a tolerance, and the rows from which to fill in the prepared ones and the traits.
Given = tuple[tuple[Ints, Ints, Ints], tuple[Ints, Flags, Records], Floats, Ints, Rings, Unread]
Options = tuple[int, bool, bool, bool, int, float, float, int, int]  # Of a `_Search`.


class _Search(NamedTuple):
    """`arranged` explains the first three. Only `for_review` are shapes ordered by content, and an annotation that is
    compared with gold searched within itself."""

    gold: int
    against_gold: bool
    between_peers: bool
    for_review: bool
    overlap_loop: int
    floor: float  # The IoU that a pair must exceed, unless it is flagged or within the tolerance.
    tolerance: float
    max_work: int
    max_values: int


class _Scene(NamedTuple):
    shapes: Records
    boxes: Floats
    tree: Tree
    spans: Records  # By annotation.


@helper
def share_inside(iou: float, size: float, other_size: float) -> float:
    """How much of a shape lies in another, from their IoU and the roots of their areas."""
    return iou / (1.0 + iou) * (1.0 + (other_size / size) ** 2)


@helper
def _alike(p: Bounds, q: Bounds, tolerance: float) -> bool:
    """Shapes that are within the tolerance of each other have bounds that are too, beside their slight margin."""
    gap = max(max(abs(p[0] - q[0]), abs(p[1] - q[1])), max(abs(p[2] - q[2]), abs(p[3] - q[3])))
    return gap <= tolerance + 1e-8 * (tolerance + (p[2] - p[0]) + (p[3] - p[1]))


@helper
def _keep_scored(scene: _Scene, rule: _Search, edges: Records, count: int, stop: int) -> int:
    """Score edges[count:stop], which hold positions in the tree. Keep those that matter, and return the new count."""
    run_u, run_v, values = on_stack(RUN_SIZE), on_stack(RUN_SIZE), on_stack(RUN)
    for start in range(count, stop, RUN):
        lanes = min(RUN, stop - start)
        for lane in range(lanes):
            edge = edges[start + lane]
            one, other = scene.tree.order[edge.u], scene.tree.order[edge.v]
            edge.u, edge.v = min(one, other), max(one, other)
        gather(scene.boxes, None, edges.u, start, lanes, run_u)
        gather(scene.boxes, None, edges.v, start, lanes, run_v)
        run_loop(rule.overlap_loop, run_u, run_v, values, lanes, 0)
        for lane in range(lanes):
            waiting, iou = edges[start + lane], values[lane]
            u, v, covers, close = waiting.u, waiting.v, False, False
            if scene.shapes[u].ignore != scene.shapes[v].ignore and iou > 0.0:
                flagged, other = (u, v) if scene.shapes[u].ignore else (v, u)
                covers = share_inside(iou, scene.shapes[other].size, scene.shapes[flagged].size) > 0.5 - TOLERANCE
            if rule.tolerance > 0.0:
                close = _alike(bounds_of(scene.boxes, u), bounds_of(scene.boxes, v), rule.tolerance)
            edge = edges[count]
            edge.u, edge.v, edge.iou, edge.close, edge.covers, edge.kind = u, v, iou, close, covers, UNPAIRED
            count += (iou > rule.floor) | covers | close
    return count


@helper
def _search_on(scene: _Scene, rule: _Search, found: Ints, edges: Records, state: Ints) -> None:
    """Search from each position in turn, until `edges` may not hold the next. `state` is position, count and work."""
    tree, boxes = scene.tree, scene.boxes
    position, count, work = state[0], state[1], state[2]
    waiting = count
    while position < len(boxes):
        own = tree.order[position]
        span = scene.spans[scene.shapes[own].annotation]
        start = max(position + 1, span.start)
        if start >= span.stop:
            position += 1
            continue
        if waiting + span.stop - start + AT_ONCE > len(edges):
            break
        left, top, right, bottom = core_of(boxes, own, span.floor)
        reach = left - rule.tolerance, top - rule.tolerance, right + rule.tolerance, bottom + rule.tolerance
        begin, end = search(tree, reach, start, span.stop, found)
        work += end * GATHER_WORK + found_edge_work(boxes, own, boxes, tree.order, found, begin, end)
        if work > rule.max_work:
            break
        at, to, waiting, position = begin, waiting, waiting + end - begin, position + 1
        while True:
            for step in range(AT_ONCE):
                edge = edges[to + step]
                edge.u, edge.v = position - 1, found[at + step]
            at, to = at + AT_ONCE, to + AT_ONCE
            if at >= end:
                break
        if waiting - count >= WAITING:
            waiting = count = _keep_scored(scene, rule, edges, count, waiting)
    state[0], state[1], state[2] = position, _keep_scored(scene, rule, edges, count, waiting), work


@stage
def _scene(images: Records, annotations: Records, shapes: Records, given: Floats, rule: _Search) -> _Scene:
    """An image whose annotations are all compared with each other is one group. In any other, each is its own."""
    boxes, count = np.empty(given.shape), len(annotations) - 1
    spans, starts = np.empty(count, _SPAN), np.empty(count + 1, np.int64)
    fields, groups = given.shape[1], 0
    for at in range(len(shapes)):
        copy_values(pointer(given, shapes[at].source * fields), pointer(boxes, at * fields), fields)
    for image in images:
        first, last, flagged = image.first_annotation, image.first_annotation + image.viewers, False
        for at in range(annotations[first].first_shape, annotations[last].first_shape):
            flagged |= shapes[at].ignore
        is_one_group = rule.between_peers and not image.has_gold
        for at in range(first, last):
            if at == first or not is_one_group:
                starts[groups] = annotations[at].first_shape
                groups += 1
            span, own_end = spans[at], annotations[at + 1].first_shape
            span.start = own_end if image.has_gold and not rule.for_review else 0
            span.stop = annotations[last].first_shape if is_one_group or (image.has_gold and at == first) else own_end
            span.floor = 0.0 if flagged or rule.tolerance > 0.0 else rule.floor
    starts[groups] = len(shapes)
    return _Scene(shapes, boxes, tree_over(boxes, starts[: groups + 1]), spans)


@kernel
def find_overlaps(given: Given, id_keys: Ints, options: Options) -> tuple[Found, bool, int, int]:
    """The fields of a `Run`, whether ids would change its order, the work done and the values held.

    Past either of the limits, the run is not complete. The values are -1 if a shape was refused.
    """
    (nesting, columns, boxes, label_keys, rings, (rows, reading, reader)), rule = given, _Search(*options)
    valid = not reader or prepare_rows(rows, reading, reader, boxes, 0, len(rows), False)
    if reader:
        columns = columns[0], columns[1], shape_traits(rows, boxes, not rule.for_review)
    images, annotations, shapes, tied = arranged(
        nesting, columns, label_keys, id_keys, rule.gold, rule.against_gold, rule.between_peers, rule.for_review
    )
    comparisons, edges = annotations[-1].first_comparison, np.empty(3 * len(shapes) + AT_ONCE, EDGE)
    state = np.zeros(3, np.int64)
    state[2], held = comparisons * _COMPARISON_WORK, comparisons * COMPARISON_VALUES
    if valid and len(shapes) and held <= rule.max_values:
        scene = _scene(images, annotations, shapes, boxes, rule)
        found = np.empty(search_space(scene.tree), np.int64)
        while True:
            _search_on(scene, rule, found, edges, state)
            if state[0] == len(shapes) or state[2] > rule.max_work or held + state[1] * EDGE_VALUES > rule.max_values:
                break
            most = (rule.max_values - held) // EDGE_VALUES + len(shapes) + AT_ONCE
            larger = np.empty(min(4 * len(edges), most), EDGE)
            for at in range(state[1]):
                larger[at] = edges[at]
            edges = larger
    if rule.tolerance > 0.0:
        state[2] += confirm_closeness(edges[: state[1]], shapes, rings, rule.tolerance, rule.max_work - state[2])
    held = held + state[1] * EDGE_VALUES if valid else -1
    return (images, annotations, shapes, edges[: state[1]]), tied, state[2], held
