"""Finds what a reviewer should look at, object by object."""

from typing import NamedTuple, get_args

import numpy as np

from rotiou.inputs.arrays import Flags, Floats, Ints
from rotiou.review.comparisons import Comparisons, floor_for
from rotiou.review.objects import Objects, abstentions, labels_of, plurality, roll_call
from rotiou.review.records import INDEX, MATCH, Records, Run, record
from rotiou.review.report import ConflictType
from rotiou.runtime.compiling import helper, stage

CONFLICT_TYPES: tuple[ConflictType, ...] = get_args(ConflictType)
MISSING, EXTRA, WRONG_LABEL, NEARLY, DUPLICATE, HEADING, ATTRIBUTE = range(len(CONFLICT_TYPES))
# A conflict is about a `shape`, or a gap (-1), in one annotation. It involves the shape `other` and the members of
# `object`, each unless it is -1. `detail` is the label that was expected, or the aspect that differs.
FINDING = record(
    type=np.uint8, blamed=bool, annotation=INDEX, shape=np.int32, other=np.int32, object=np.int32, detail=np.int32,
    iou=float,
)  # fmt: skip
# Two shapes of one labeler that overlap this much are one object twice, whatever the others drew.
_PLAIN_COPY = 0.9


class _Findings(NamedTuple):
    """Holds no more than it has room for, but counts all."""

    rows: Records
    total: Ints


@helper
def _add(found: _Findings, type: int, annotation: int, shape: int, object: int) -> Records:
    row = found.rows[min(found.total[0], len(found.rows) - 1)]
    found.total[0] += 1
    row.type, row.annotation, row.shape, row.object = type, annotation, shape, object
    row.blamed, row.other, row.detail, row.iou = True, -1, -1, 0.0
    return row


@helper
def _has_gold(run: Run, shape: int) -> bool:
    return run.images[run.annotations[run.shapes[shape].annotation].image].has_gold  # type: ignore[no-any-return]


@helper
def _is_wanted(run: Run, leader: int, drawn: int, viewers: int) -> bool:
    """Whether an object should have been drawn: gold did, or else half of the labelers."""
    if _has_gold(run, leader):
        return run.annotations[run.shapes[leader].annotation].earlier == 0  # type: ignore[no-any-return]
    return 2 * drawn >= viewers


@stage
def _judge(run: Run, objects: Objects, abstained: tuple[Ints, Ints]) -> tuple[Flags, Flags, Flags]:
    """By object: whether someone missed it, whether it is extra, and whether it is one shape without a partner."""
    count, present = len(objects.starts) - 1, np.full(len(run.annotations), -1)
    missed, extra, lone = np.zeros(count, np.bool_), np.zeros(count, np.bool_), np.zeros(count, np.bool_)
    for index in range(count):
        leader, drawn = objects.members[objects.starts[index]], objects.starts[index + 1] - objects.starts[index]
        annotation, has_gold = run.annotations[run.shapes[leader].annotation], _has_gold(run, leader)
        if run.shapes[leader].ignore or annotation.earlier + annotation.later == 0:
            continue
        viewers = run.images[annotation.image].viewers + 0
        is_flagged = abstained[1][index + 1] > abstained[1][index]
        viewers = roll_call(run, objects, abstained, index, present) if is_flagged else viewers
        wanted = _is_wanted(run, leader, drawn, viewers)
        if viewers > 1 and not (has_gold and is_flagged and not wanted):
            missed[index], extra[index] = wanted and drawn < viewers, not wanted
            lone[index] = drawn == 1 and not (has_gold and wanted)
    return missed, extra, lone


@stage
def _originals(run: Run, own_edges: Records, objects: Objects, lone: Flags, thresholds: Floats) -> Ints:
    """For each shape that repeats another of its labeler's, their edge. The copy is the lone one, or else the later."""
    repeats = np.full(len(run.shapes), -1)
    for at, edge in enumerate(own_edges):
        u, v = run.shapes[edge.u], run.shapes[edge.v]
        lone_u, lone_v = lone[objects.of_shape[edge.u]], lone[objects.of_shape[edge.v]]
        threshold = min(_PLAIN_COPY, thresholds[u.label]) if lone_u or lone_v else _PLAIN_COPY
        if u.label == v.label and not (u.ignore or v.ignore) and edge.iou > floor_for(threshold):
            copy = edge.u if lone_u and not lone_v else edge.v
            if repeats[copy] < 0 or edge.iou > own_edges[repeats[copy]].iou:
                repeats[copy] = at
    return repeats


@stage
def _add_dissent(found: _Findings, type: int, run: Run, edges: Records, objects: Objects, sides: Ints) -> None:
    """A conflict for each shape that is not on gold's side, or on its object's leading side. Where sides tie, one
    for the whole object, about the shape that is closest to another side."""
    closest, divided = np.zeros(len(sides)), np.zeros(len(objects.starts), np.bool_)
    highest = 0
    for edge in edges:
        index = objects.of_shape[edge.u]
        if edge.kind >= MATCH and sides[edge.u] != sides[edge.v] and index == objects.of_shape[edge.v]:
            closest[edge.u], closest[edge.v] = max(closest[edge.u], edge.iou), max(closest[edge.v], edge.iou)
            divided[index], highest = True, max(highest, max(sides[edge.u], sides[edge.v]))
    counts = np.zeros(highest + 1, np.int64)
    for index in range(len(objects.starts) - 1):
        if not divided[index]:
            continue
        members = objects.members[objects.starts[index] : objects.starts[index + 1]]
        winner, _, tied, _, _ = plurality(objects, index, sides, counts)
        if _has_gold(run, members[0]):
            winner, tied = sides[members[0]], False
        subject = members[0]
        for shape in members:
            subject = shape if closest[shape] > closest[subject] else subject
        for shape in members:
            if shape == subject if tied else sides[shape] != winner:
                row = _add(found, type, run.shapes[shape].annotation, shape, index)
                row.blamed, row.detail, row.iou = not tied, winner, closest[shape]


@helper
def _difference(values: Floats, u: int, v: int, wraps: bool) -> float:
    """NaN if either has no value."""
    gap = abs(values[u] - values[v])
    return abs(gap - 360.0 * np.rint(gap / 360.0)) if wraps else gap  # type: ignore[no-any-return]


@stage
def _add_disputes(
    found: _Findings, run: Run, edges: Records, objects: Objects, aspects: Floats, aspect: int, max_turn: float
) -> None:
    """Of two matched shapes that differ in an aspect, blame the one that is not gold's, or that fewer agree with.
    Where neither stands out, one conflict for the whole object."""
    is_heading, values = aspect == 0 and max_turn >= 0.0, aspects[aspect]
    limit, type = (max_turn + 1e-9, HEADING) if is_heading else (0.0, ATTRIBUTE)
    support, settled = np.zeros(len(run.shapes), np.int64), np.zeros(len(run.shapes), np.bool_)
    is_listed = np.zeros(len(objects.starts), np.bool_)
    for phase in range(3):
        for edge in edges:
            if edge.kind != MATCH:
                continue
            u, v = edge.u, edge.v
            gap = _difference(values, run.shapes[u].source, run.shapes[v].source, is_heading)
            if phase == 0:
                support[u], support[v] = support[u] + (gap <= limit), support[v] + (gap <= limit)
            elif gap > limit:
                blamed = _has_gold(run, u) or support[u] != support[v]
                shape, other = (v, u) if _has_gold(run, u) or support[v] < support[u] else (u, v)
                index = objects.of_shape[shape]
                is_new = not settled[shape] and (blamed or not (settled[other] or is_listed[index]))
                if is_new and blamed == (phase == 1):
                    settled[shape], is_listed[index] = blamed, not blamed
                    row = _add(found, type, run.shapes[shape].annotation, shape, index)
                    row.blamed, row.other, row.detail, row.iou = blamed, other, aspect, edge.iou


@stage
def find_conflicts(
    run: Run, compared: Comparisons, firm: Objects, objects: Objects, rules: tuple[Floats, Floats, float], most: int
) -> tuple[Records, int]:
    """The findings, type by type, and their count. If that is over `most`, they are not all there.

    `rules` are each label's threshold, a row of values by given shape for each aspect that is compared, and
    `max_turn`. Unless that is negative, the first aspect is the heading.
    """
    thresholds, aspects, max_turn = rules
    edges, own_edges = compared.edges[: compared.starts[-1]], compared.edges[compared.starts[-1] :]
    abstained = abstentions(run, edges, objects)
    missed, extra, lone = _judge(run, objects, abstained)
    repeats, room = _originals(run, own_edges, objects, lone, thresholds), (4 + len(aspects)) * len(run.shapes)
    for index in range(len(lone)):
        leader = objects.members[objects.starts[index]]
        if lone[index] and repeats[leader] >= 0:
            missed[index] = extra[index] = False
        room += run.images[run.annotations[run.shapes[leader].annotation].image].viewers if missed[index] else 0
    found = _Findings(np.empty(min(room, most) + 1, FINDING), np.zeros(1, np.int64))
    present = np.full(len(run.annotations), -1)
    for index in range(len(missed)):
        if missed[index] and found.total[0] <= most:
            roll_call(run, objects, abstained, index, present)
            image = run.images[run.annotations[run.shapes[objects.members[objects.starts[index]]].annotation].image]
            for annotation in range(image.first_annotation, image.first_annotation + image.viewers):
                if present[annotation] != index:
                    _add(found, MISSING, annotation, -1, index)
    for shape in range(len(run.shapes)):
        if extra[objects.of_shape[shape]]:
            _add(found, EXTRA, run.shapes[shape].annotation, shape, objects.of_shape[shape])
    for type, sides in (WRONG_LABEL, labels_of(run)), (NEARLY, firm.of_shape):
        _add_dissent(found, type, run, edges, objects, sides)
    for shape, at in enumerate(repeats):
        if at >= 0:
            row = _add(found, DUPLICATE, run.shapes[shape].annotation, shape, -1)
            row.other, row.iou = own_edges[at].u + own_edges[at].v - shape, own_edges[at].iou
    for aspect in range(len(aspects)):
        _add_disputes(found, run, edges, objects, aspects, aspect, max_turn)
    return found.rows[: min(found.total[0], most)], found.total[0]
