"""Counts a run's matches and shapes by image, annotation, labeler, pair, class and size."""

import math

import numpy as np

from rotiou.cpu.ordering import distinct
from rotiou.geometry.scalars import clamp, greater
from rotiou.inputs.arrays import Floats, Ints
from rotiou.review.comparisons import Comparisons, excused_side
from rotiou.review.objects import Objects, plurality
from rotiou.review.records import EXACT, EXCUSED, INDEX, MATCH, OTHER_LABEL, Records, Run, exact, record
from rotiou.runtime.compiling import helper, kernel, stage

COUNT = np.int64
COMPARISON = record(
    image=np.int64, first=INDEX, second=INDEX, first_labeler=INDEX, second_labeler=INDEX, matches=INDEX,
    first_boxes=INDEX, second_boxes=INDEX, iou=float,
)  # fmt: skip
BY_IMAGE = record(matches=COUNT, boxes=COUNT, iou=float, viewers=INDEX, conflicts=INDEX, has_gold=bool)
BY_ANNOTATION = record(matches=COUNT, boxes=COUNT, labeler=INDEX, has_gold=bool)
# `paired` counts shapes that have any partner. The two tilts are of all that were compared, and of those.
BY_LABELER = record(images=COUNT, drawn=COUNT, paired=COUNT, tilt=EXACT, paired_tilt=EXACT)
# Under the key lower * labelers + higher.
BY_PAIR = record(matches=COUNT, iou=EXACT, lower_boxes=COUNT, higher_boxes=COUNT, images=COUNT)
# `agreed`, `missed` and `extra` are the confusion matrix's. `shared` and `coinciding` are the margin and the diagonal
# of Krippendorff's coincidences.
BY_LABEL = record(
    matches=COUNT, iou=EXACT, boxes=COUNT, agreed=COUNT, missed=COUNT, extra=COUNT, shared=COUNT, coinciding=EXACT
)
SIZES = (0, 16, 32, 96)
# Columns of the differences between two labelers' paired shapes, the lower labeler's less the higher's: how many
# pairs, and how many with angles; four that are judged; the shift in pixels; and the squares of the four.
PAIRED, TURNED, LOG_SIZE, TURN, ACROSS, DOWN, X, Y, SQUARES, DIFFERENCES = 0, 1, 2, 3, 4, 5, 6, 7, 8, 12


@stage
def count_comparisons(run: Run, compared: Comparisons, first_image: int) -> Records:
    drawn, rows = np.zeros(len(run.annotations), np.int64), np.empty(len(compared.starts) - 1, COMPARISON)
    for shape in run.shapes:
        drawn[shape.annotation] += not shape.ignore
    for second, annotation in enumerate(run.annotations):
        for place in range(annotation.earlier):
            first, at = run.images[annotation.image].first_annotation + place, annotation.first_comparison + place
            matches, iou, first_boxes, second_boxes = 0, 0.0, drawn[first], drawn[second]
            for edge in compared.edges[compared.starts[at] : compared.starts[at + 1]]:
                matches, iou = matches + (edge.kind == MATCH), iou + edge.iou * (edge.kind == MATCH)
                if edge.kind == EXCUSED:
                    first_boxes -= run.shapes[edge.v].ignore
                    second_boxes -= run.shapes[edge.u].ignore
            row = rows[at]
            row.image, row.first, row.second = first_image + annotation.image, first, second
            row.first_labeler, row.second_labeler = run.annotations[first].labeler, annotation.labeler
            row.matches, row.iou, row.first_boxes, row.second_boxes = matches, iou, first_boxes, second_boxes
    return rows


@stage
def by_image_and_annotation(run: Run, comparisons: Records) -> tuple[Records, Records]:
    images, annotations = np.zeros(len(run.images), BY_IMAGE), np.zeros(len(run.annotations) - 1, BY_ANNOTATION)
    for at, image in enumerate(run.images):
        images[at].viewers, images[at].has_gold = image.viewers, image.has_gold
    for at, row in enumerate(annotations):
        row.labeler, row.has_gold = run.annotations[at].labeler, run.images[run.annotations[at].image].has_gold
    for one in comparisons:
        boxes, image = one.first_boxes + one.second_boxes, images[run.annotations[one.first].image]
        image.matches, image.boxes, image.iou = image.matches + one.matches, image.boxes + boxes, image.iou + one.iou
        for row in annotations[one.first], annotations[one.second]:
            row.matches, row.boxes = row.matches + one.matches, row.boxes + boxes
    return images, annotations


@stage
def by_pair(comparisons: Records, labeler_count: int) -> tuple[Ints, Records, Ints]:
    """The sorted keys of the pairs of labelers, their tallies, and the place of each comparison among them."""
    keys = np.empty(len(comparisons), np.int64)
    for at, one in enumerate(comparisons):
        lower, higher = min(one.first_labeler, one.second_labeler), max(one.first_labeler, one.second_labeler)
        keys[at] = lower * labeler_count + higher
    keys, places = distinct(keys)
    pairs = np.zeros(len(keys), BY_PAIR)
    for at, one in enumerate(comparisons):
        row, in_order = pairs[places[at]], one.first_labeler < one.second_labeler
        row.matches, row.iou, row.images = row.matches + one.matches, row.iou + exact(one.iou), row.images + 1
        row.lower_boxes += one.first_boxes if in_order else one.second_boxes
        row.higher_boxes += one.second_boxes if in_order else one.first_boxes
    return keys, pairs, places


@helper
def _bounded(value: float) -> float:
    return clamp(value, -1e3, 1e3)


@stage
def sum_differences(
    run: Run, compared: Comparisons, comparisons: Records, places: Ints, pair_count: int, boxes: Floats
) -> np.ndarray:
    """`boxes` are the prepared shapes as they were given. Each starts with its centre, as an anchor and an offset."""
    sums = np.zeros((pair_count, DIFFERENCES), np.complex128)
    for at, one in enumerate(comparisons):
        paired = turned = log_size = turn = across = down = x = y = 0.0
        squares = 0.0, 0.0, 0.0, 0.0
        for index in range(compared.starts[at], compared.starts[at + 1]):
            edge = compared.edges[index]
            if edge.kind < MATCH:
                continue
            u, v = run.shapes[edge.u], run.shapes[edge.v]
            dx = (boxes[u.source, 0] - boxes[v.source, 0]) + (boxes[u.source, 2] - boxes[v.source, 2])
            dy = (boxes[u.source, 1] - boxes[v.source, 1]) + (boxes[u.source, 3] - boxes[v.source, 3])
            size_u, size_v, gap = greater(u.size, 1e-300), greater(v.size, 1e-300), u.angle - v.angle
            has_angles, scale = not math.isnan(gap), 2 / (size_u + size_v)
            gap = gap - 90.0 * np.rint(gap * (1 / 90)) if has_angles else 0.0
            a, b, c = _bounded(math.log(size_u / size_v)), _bounded(dx * scale), _bounded(dy * scale)
            paired, turned, x, y = paired + 1, turned + has_angles, x + dx, y + dy
            log_size, turn, across, down = log_size + a, turn + gap, across + b, down + c
            squares = squares[0] + a * a, squares[1] + gap * gap, squares[2] + b * b, squares[3] + c * c
        sign, row = 1.0 - 2.0 * (one.first_labeler > one.second_labeler), places[at]
        own = paired, turned, sign * log_size, sign * turn, sign * across, sign * down, sign * x, sign * y, *squares
        for column in range(DIFFERENCES):
            sums[row, column] += exact(own[column])
    return sums


@stage
def by_labeler(run: Run, edges: Records, labeler_count: int) -> Records:
    rows, is_paired = np.zeros(labeler_count, BY_LABELER), np.zeros(len(run.shapes), np.bool_)
    for edge in edges:
        is_paired[edge.u] |= edge.kind >= MATCH
        is_paired[edge.v] |= edge.kind >= MATCH
    for at, annotation in enumerate(run.annotations[:-1]):
        row, tilt, paired_tilt = rows[annotation.labeler], 0.0, 0.0
        for index in range(annotation.first_shape, run.annotations[at + 1].first_shape):
            shape = run.shapes[index]
            row.drawn, row.paired = row.drawn + (not shape.ignore), row.paired + is_paired[index]
            tilt, paired_tilt = tilt + shape.tilt * (not shape.ignore), paired_tilt + shape.tilt * is_paired[index]
        row.images += 1
        if annotation.earlier + annotation.later:
            row.tilt, row.paired_tilt = row.tilt + exact(tilt), row.paired_tilt + exact(paired_tilt)
    return rows


@helper
def _size_class(size: float) -> int:
    # A square of 32 is not to fall below 32 by rounding.
    size *= 1.0 + 1e-12
    return (size >= SIZES[1]) + (size >= SIZES[2]) + (size >= SIZES[3])


@helper
def _count_unpaired(run: Run, rows: Records, shape: Records, times: int) -> None:
    """Gold is the reference, or else each side is in turn."""
    annotation, row = run.annotations[shape.annotation], rows[shape.label]
    has_gold = run.images[annotation.image].has_gold
    row.missed += 0 if has_gold and annotation.earlier else times
    row.extra += 0 if has_gold and not annotation.earlier else times


@stage
def by_label_and_size(run: Run, edges: Records, label_count: int) -> tuple[Records, Ints, Ints, int]:
    """Also each size's matches and boxes, reference * labels + answer for each confusion, and the count of excused."""
    rows, sizes = np.zeros(label_count, BY_LABEL), np.zeros((len(SIZES), 2), np.int64)
    # For each shape: the comparisons that excuse it, those that pair it at the threshold, and those that match it.
    excused, paired, matched = np.zeros((3, len(run.shapes)), np.int64)
    confused, count, all_excused = np.empty(2 * len(edges), np.int64), 0, 0
    for edge in edges:
        u, v = run.shapes[edge.u], run.shapes[edge.v]
        if edge.kind == MATCH:
            rows[u.label].iou += exact(edge.iou)
            sizes[_size_class(u.size / 2 + v.size / 2), 0] += 1
            matched[edge.u] += 1
            matched[edge.v] += 1
        elif edge.kind == OTHER_LABEL:
            confused[count], confused[count + 1] = u.label * label_count + v.label, v.label * label_count + u.label
            count += 1 if run.images[run.annotations[u.annotation].image].has_gold else 2
            paired[edge.u] += 1
            paired[edge.v] += 1
        elif edge.kind == EXCUSED:
            excused[excused_side(run, edge)[0]] += 1
            all_excused += 1
    for at, shape in enumerate(run.shapes):
        annotation, row = run.annotations[shape.annotation], rows[shape.label]
        times = 0 if shape.ignore else np.int64(annotation.earlier + annotation.later) - excused[at]
        row.boxes, row.matches = row.boxes + times, row.matches + matched[at]
        row.agreed += 0 if run.images[annotation.image].has_gold and annotation.earlier else matched[at]
        sizes[_size_class(shape.size), 1] += times - matched[at]
        _count_unpaired(run, rows, shape, times - matched[at] - paired[at])
    for row in rows:
        row.matches //= 2
    for size in sizes:
        size[1] += 2 * size[0]
    return rows, sizes, confused[:count], all_excused


@kernel
def add_coincidences(objects: Objects, values: Ints, rows: Records) -> None:
    """For Krippendorff's alpha, over the objects that have two values or more."""
    counts = np.zeros(len(rows), np.int64)
    for index in range(len(objects.starts) - 1):
        winner, _, _, total, equal_pairs = plurality(objects, index, values, counts)
        if total > 1:
            # Only the sum of the diagonal is needed.
            rows[winner].coinciding += exact(equal_pairs / (total - 1))
            for shape in objects.members[objects.starts[index] : objects.starts[index + 1]]:
                rows[max(values[shape], 0)].shared += values[shape] >= 0


@stage
def counted(keys: Ints) -> Ints:
    """A row for each distinct key, in rising order: the key, and how often it occurs."""
    values, places = distinct(keys)
    rows = np.zeros((len(values), 2), np.int64)
    for at, place in enumerate(places):
        rows[place, 0] = keys[at]
        rows[place, 1] += 1
    return rows
