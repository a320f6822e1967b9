"""Puts a run's annotations and shapes in an order that comes from their content."""

import math
from typing import Any

import numpy as np

from rotiou.cpu.intrinsics import pointer
from rotiou.cpu.measures import root_area
from rotiou.cpu.ordering import sort_span
from rotiou.geometry.scalars import aspect_angle
from rotiou.geometry.shapes import QUAD_FIELDS, RECTANGLE_FIELDS, UNIT, load_rectangle
from rotiou.inputs.arrays import Flags, Floats, Ints
from rotiou.review.records import ANNOTATION, IMAGE, SHAPE, TRAITS, Records
from rotiou.runtime.compiling import helper, kernel, stage

# The low bits of a sort key decide only between shapes, or annotations, that are drawn exactly alike.
TIE_BITS = 20
_ANNOTATION_ID_BITS = 12


@helper
def _mixed(state: int, value: Any) -> int:
    bits = (np.uint64(state) ^ np.uint64(value)) * np.uint64(0x9E3779B97F4A7C15)
    return np.int64(bits ^ (bits >> np.uint64(29)))  # type: ignore[return-value]


@helper
def _quad_angle(boxes: Floats, index: int) -> float:
    """The fourth power makes the four directions of a rectangle one, and gives long sides the most say."""
    turn, unit = 0j, boxes[index, UNIT]
    for corner in range(4):
        start, end = QUAD_FIELDS - 8 + 2 * corner, QUAD_FIELDS - 8 + 2 * ((corner + 1) % 4)
        x, y = boxes[index, end] - boxes[index, start], boxes[index, end + 1] - boxes[index, start + 1]
        side = complex(x * unit, y * unit)
        turn += (side * side) * (side * side)
    return math.degrees(math.atan2(turn.imag, turn.real)) / 4


@helper
def _rectangle_angle(boxes: Floats, index: int) -> float:
    box = load_rectangle(pointer(boxes, index * RECTANGLE_FIELDS), 0, 1)
    cos, sin = box.cos, box.sin
    angle = 45.0 + math.degrees(aspect_angle(abs(sin), abs(cos)))
    return (angle - 90.0 * (angle > 45.0)) * (1.0 * (cos * sin > 0.0) - 1.0 * (cos * sin < 0.0))


@kernel
def shape_traits(rows: Floats, boxes: Floats, sizes_only: bool) -> Records:
    """Of shapes that are prepared as their own kind. The fingerprint is of `rows`."""
    traits = np.zeros(len(rows), TRAITS)
    for index in range(len(rows)):
        traits[index].size = root_area(boxes, index)
    if sizes_only:
        return traits
    for index in range(len(rows)):
        state = 0
        for field in range(rows.shape[1]):
            state = _mixed(state, np.float64(rows[index, field]).view(np.int64))
        traits[index].fingerprint = state
    # A loop of its own, so that it is vectorised.
    if boxes.shape[1] == RECTANGLE_FIELDS:
        for index in range(len(rows)):
            angle = _rectangle_angle(boxes, index)
            traits[index].angle, traits[index].tilt = angle, angle * angle
    else:
        for index in range(len(rows)):
            traits[index].angle = _quad_angle(boxes, index) if boxes.shape[1] == QUAD_FIELDS else math.nan
    return traits


@helper
def _has_tie(keys: Ints, order: Ints, first: int, last: int, bits: int) -> bool:
    tied = False
    for at in range(first + 1, last):
        tied |= keys[order[at]] >> bits == keys[order[at - 1]] >> bits
    return tied


@stage
def _content_order(
    first_annotation: Ints, first_shape: Ints, labeler: Ints, gold: int, keys: Ints, id_keys: Ints
) -> tuple[Ints, Ints, bool]:
    """The order of each image's annotations and of each annotation's shapes, and whether any are drawn alike.

    Without `keys`, only gold moves.
    """
    content, by_content = np.empty(len(labeler), np.int64), np.empty(len(labeler), np.int64)
    by_key, scratch, tied = np.empty(len(keys), np.int64), np.empty(max(len(keys), len(labeler)), np.int64), False
    for annotation in range(len(labeler)):
        first, last = first_shape[annotation] - first_shape[0], first_shape[annotation + 1] - first_shape[0]
        last = last if len(keys) else first
        total = ids = 0
        for shape in range(first, last):
            id_key = id_keys[shape] if len(id_keys) else 0
            total, ids = total + keys[shape], ids + id_key
            keys[shape] = keys[shape] >> TIE_BITS << TIE_BITS | id_key
        sort_span(keys, first, last, by_key, scratch)
        tied |= _has_tie(keys, by_key, first, last, TIE_BITS)
        drawing = (total >> 34 & 0x3FFFFFFF) << _ANNOTATION_ID_BITS | ids & ((1 << _ANNOTATION_ID_BITS) - 1)
        content[annotation] = -1 if labeler[annotation] == gold else drawing << TIE_BITS | labeler[annotation]
    for image in range(len(first_annotation) - 1):
        first, last = first_annotation[image] - first_annotation[0], first_annotation[image + 1] - first_annotation[0]
        sort_span(content, first, last, by_content, scratch)
        # Empty annotations come first, and have no ids to tell them apart.
        while first < last and content[by_content[first]] >> TIE_BITS <= 0:
            first += 1
        tied |= _has_tie(content, by_content, first, last, TIE_BITS + _ANNOTATION_ID_BITS)
    return by_content, by_key, tied


@stage
def arranged(
    nesting: tuple[Ints, Ints, Ints],
    columns: tuple[Ints, Flags, Records],
    label_keys: Ints,
    id_keys: Ints,
    gold: int,
    against_gold: bool,
    between_peers: bool,
    by_content: bool,
) -> tuple[Records, Records, Records, bool]:
    """A run's images, annotations and shapes, and whether `id_keys` are needed to settle their order.

    `nesting` and `columns` are the run's part of the table. An image with gold is compared only `against_gold`, if
    that is set. Any other is compared `between_peers`, or not at all.
    """
    (first_annotation, first_shape, labeler), (label, ignore, traits) = nesting, columns
    keys = np.empty(len(label) if by_content else 0, np.int64)
    for shape in range(len(keys)):
        keys[shape] = _mixed(traits[shape].fingerprint, 2 * label_keys[label[shape]] + ignore[shape])
    in_order, by_key, tied = _content_order(first_annotation, first_shape, labeler, gold, keys, id_keys)
    images, annotations = np.empty(len(first_annotation) - 1, IMAGE), np.zeros(len(labeler) + 1, ANNOTATION)
    shapes, count, comparisons = np.empty(len(label), SHAPE), 0, 0
    for index in range(len(images)):
        image, first = images[index], first_annotation[index] - first_annotation[0]
        viewers = first_annotation[index + 1] - first_annotation[index]
        image.first_annotation, image.viewers = first, viewers
        image.has_gold = against_gold and viewers > 0 and labeler[in_order[first]] == gold
        for place in range(viewers):
            annotation, given = annotations[first + place], in_order[first + place]
            annotation.labeler, annotation.image = labeler[given], index
            annotation.first_shape, annotation.first_comparison = count, comparisons
            if image.has_gold:
                annotation.earlier, annotation.later = min(place, 1), 0 if place else viewers - 1
            elif between_peers:
                annotation.earlier, annotation.later = place, viewers - 1 - place
            comparisons += annotation.earlier
            begin, end = first_shape[given] - first_shape[0], first_shape[given + 1] - first_shape[0]
            for at in range(begin, end):
                shape, source = shapes[count], by_key[at] if by_content else at
                shape.source, shape.place, shape.annotation = source, np.int64(source) - begin, first + place
                shape.label, shape.ignore = label[source], ignore[source]
                shape.size, shape.angle, shape.tilt = traits[source].size, traits[source].angle, traits[source].tilt
                count += 1
    annotations[-1].first_shape, annotations[-1].first_comparison = count, comparisons
    return images, annotations, shapes, tied
