"""Finds the shapes of a run that meet: within each annotation, and between those that are compared."""

from typing import NamedTuple

import numpy as np

from rotiou.cpu.culling import GATHER_WORK
from rotiou.cpu.intrinsics import Pointer, on_stack, pointer
from rotiou.cpu.loops import RUN, RUN_SIZE, copy_box, run_loop
from rotiou.cpu.measures import bounds_of, core_of
from rotiou.cpu.polygon_work import found_edge_work
from rotiou.cpu.tree import Tree, search, search_space, tree_over
from rotiou.geometry.shapes import Bounds
from rotiou.inputs.arrays import Flags, Floats, Ints
from rotiou.inputs.scoring import TOLERANCE
from rotiou.review.arranging import arranged
from rotiou.review.records import EDGE, UNPAIRED, Records
from rotiou.runtime.compiling import helper, kernel, stage

# In the budget's values of eight bytes, and in its steps of work.
COMPARISON_VALUES, EDGE_VALUES = 16, 3
_COMPARISON_WORK = 20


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
    images: Records
    annotations: Records
    shapes: Records
    boxes: Floats
    tree: Tree
    # By annotation: its group in the tree, and whether its image has a shape flagged `ignore`.
    group: Ints
    near_flags: Flags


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
def _keep_scored(
    scene: _Scene, rule: _Search, run_u: Pointer, run_v: Pointer, lanes: int, edges: Records, count: int
) -> int:
    """Score the pairs that wait after edges[:count], keep those that matter, and return the new count."""
    values, kept = on_stack(RUN), count
    run_loop(rule.overlap_loop, run_u, run_v, values, lanes, 0)
    for lane in range(lanes):
        waiting, iou = edges[np.uint64(count + lane)], values[lane]
        u, v, covers = waiting.u, waiting.v, False
        if scene.shapes[u].ignore != scene.shapes[v].ignore and iou > 0.0:
            flagged, other = (u, v) if scene.shapes[u].ignore else (v, u)
            covers = share_inside(iou, scene.shapes[other].size, scene.shapes[flagged].size) > 0.5 - TOLERANCE
        close = rule.tolerance > 0.0 and _alike(bounds_of(scene.boxes, u), bounds_of(scene.boxes, v), rule.tolerance)
        edge = edges[np.uint64(kept)]
        edge.u, edge.v, edge.iou, edge.close, edge.covers, edge.kind = u, v, iou, close, covers, UNPAIRED
        kept += (iou > rule.floor) | covers | close
    return kept


@helper
def _search_on(scene: _Scene, rule: _Search, found: Ints, edges: Records, state: Ints) -> None:
    """Search from each position in turn, until `edges` may not hold the next. `state` is position, count and work."""
    tree, boxes, fields = scene.tree, scene.boxes, scene.boxes.shape[1]
    run_u, run_v, lanes = on_stack(RUN_SIZE), on_stack(RUN_SIZE), 0
    position, count, work = state[0], state[1], state[2]
    while position < len(boxes) and work <= rule.max_work:
        own = tree.order[np.uint64(position)]
        annotation = scene.shapes[np.uint64(own)].annotation
        image, group = scene.images[scene.annotations[annotation].image], scene.group[annotation]
        # The shape's own group from here on, and then gold's if that is another.
        gold_group = scene.group[image.first_annotation] if image.has_gold else group
        most = tree.starts[group + 1] - position + tree.starts[gold_group + 1] - tree.starts[gold_group]
        if count + lanes + most > len(edges):
            break
        left, top, right, bottom = core_of(boxes, own, 0.0 if scene.near_flags[annotation] else rule.floor)
        if rule.tolerance > 0.0:
            left, top, right, bottom = bounds_of(boxes, own)
        reach = left - rule.tolerance, top - rule.tolerance, right + rule.tolerance, bottom + rule.tolerance
        for in_gold in range(0 if rule.for_review or not image.has_gold else 1, 1 + (gold_group != group)):
            start = tree.starts[gold_group] if in_gold else position + 1
            begin, end = search(tree, reach, start, tree.starts[(gold_group if in_gold else group) + 1], found)
            work += end * GATHER_WORK + found_edge_work(boxes, own, boxes, tree.order, found, begin, end)
            for at in range(begin, end if work <= rule.max_work else begin):
                other = tree.order[np.uint64(found[np.uint64(at)])]
                u, v, edge = min(own, other), max(own, other), edges[np.uint64(count + lanes)]
                edge.u, edge.v = u, v
                copy_box(pointer(boxes, 0), u * fields, 1, run_u, lanes, RUN, fields)
                copy_box(pointer(boxes, 0), v * fields, 1, run_v, lanes, RUN, fields)
                lanes += 1
                if lanes == RUN:
                    count, lanes = _keep_scored(scene, rule, run_u, run_v, lanes, edges, count), 0
        position += 1
    state[0], state[1], state[2] = position, _keep_scored(scene, rule, run_u, run_v, lanes, edges, count), work


@stage
def _scene(images: Records, annotations: Records, shapes: Records, given: Floats, between_peers: bool) -> _Scene:
    """An image whose annotations are all compared with each other is one group. In any other, each is its own."""
    boxes, count = np.empty(given.shape), len(annotations) - 1
    group, starts, near_flags = np.empty(count, np.int64), np.empty(count + 1, np.int64), np.zeros(count, np.bool_)
    fields, groups = given.shape[1], 0
    for at in range(len(shapes)):
        copy_box(pointer(given, 0), shapes[at].source * fields, 1, pointer(boxes, 0), at * fields, 1, fields)
    for image in images:
        first, last, flagged = image.first_annotation, image.first_annotation + image.viewers, False
        for at in range(annotations[first].first_shape, annotations[last].first_shape):
            flagged |= shapes[at].ignore
        for at in range(first, last):
            if at == first or image.has_gold or not between_peers:
                starts[groups] = annotations[at].first_shape
                groups += 1
            group[at], near_flags[at] = groups - 1, flagged
    starts[groups] = len(shapes)
    return _Scene(images, annotations, shapes, boxes, tree_over(boxes, starts[: groups + 1]), group, near_flags)


@kernel
def find_overlaps(
    nesting: tuple[Ints, Ints, Ints],
    columns: tuple[Ints, Flags, Records],
    boxes: Floats,
    label_keys: Ints,
    id_keys: Ints,
    options: tuple[int, bool, bool, bool, int, float, float, int, int],
) -> tuple[tuple[Records, Records, Records, Records], bool, int, int]:
    """The fields of a `Run`, whether ids would change its order, the work done and the values held.

    `options` are those of a `_Search`. Past either of its limits, the run is not complete.
    """
    rule = _Search(*options)
    images, annotations, shapes, tied = arranged(
        nesting, columns, label_keys, id_keys, rule.gold, rule.against_gold, rule.between_peers, rule.for_review
    )
    comparisons, edges = annotations[-1].first_comparison, np.empty(3 * len(shapes), EDGE)
    state = np.zeros(3, np.int64)
    state[2], held = comparisons * _COMPARISON_WORK, comparisons * COMPARISON_VALUES
    if len(shapes) and held <= rule.max_values:
        scene = _scene(images, annotations, shapes, boxes, rule.between_peers)
        found = np.empty(search_space(scene.tree), np.int64)
        while True:
            _search_on(scene, rule, found, edges, state)
            if state[0] == len(shapes) or state[2] > rule.max_work or held + state[1] * EDGE_VALUES > rule.max_values:
                break
            most = (rule.max_values - held) // EDGE_VALUES + 2 * len(shapes) + 1
            larger = np.empty(min(4 * len(edges), most), EDGE)
            for at in range(state[1]):
                larger[at] = edges[at]
            edges = larger
    return (images, annotations, shapes, edges[: state[1]]), tied, state[2], held + state[1] * EDGE_VALUES
