"""Notices a labeler whose angles were exported with the wrong sign or unit."""

import math
from typing import NamedTuple

import numpy as np

from rotiou.cpu.backend import iou_loops
from rotiou.cpu.join import find_pairs, plan_join
from rotiou.inputs.arrays import Flags, Floats, Ints
from rotiou.inputs.conventions import resolve_unsized
from rotiou.inputs.preparing import prepare
from rotiou.review.report import ExportMistake
from rotiou.review.runs import Scope
from rotiou.review.shapes import common_shape, given_at, prepare_shapes
from rotiou.runtime.budget import Budget
from rotiou.table import ShapeGroup, Table

# Images and boxes tried for each labeler: enough to tell a gain of this size from chance.
_IMAGES, _SAMPLE, _FEWEST, _FAR_BETTER = 20, 64, 3, 0.1
_CHANGES: dict[ExportMistake, str] = {
    "angle_sign": "the sign of their angles reversed",
    "angle_unit": "their angles read as {unit}",
    "angle_sign_and_unit": "their angles read as {unit} and the sign reversed",
}
_MIXERS = np.array([0x9E3779B97F4A7C15**power % 2**64 for power in range(1, 6)], np.uint64)


class Suspicion(NamedTuple):
    mistake: ExportMistake
    warning: str


class _Layout(NamedTuple):
    """By annotation; and then each shape's annotation."""

    image: Ints
    is_reference: Flags
    partners: Ints
    of_shape: Ints


def _layout(table: Table, scope: Scope) -> _Layout:
    viewers, is_gold = np.diff(table.first_annotation), table.labeler == scope.gold
    image = np.repeat(np.arange(len(viewers)), viewers)
    has_gold = np.bincount(image[is_gold], minlength=len(viewers)) > 0
    partners = np.where(has_gold, 1, (viewers - 1) * scope.between_peers)[image]
    of_shape = np.repeat(np.arange(len(image)), np.diff(table.first_shape))
    return _Layout(image, is_gold | ~has_gold[image], partners, of_shape)


def _lowest(keys: np.ndarray, owner: Ints, most: int) -> Ints:
    """The entries with each owner's lowest keys. Keys that come from the content make a sample that ignores order."""
    order = np.lexsort((keys, owner))
    return order[np.arange(len(order)) - np.searchsorted(owner[order], owner[order]) < most]


def _sample(table: Table, group: ShapeGroup, layout: _Layout, suspects: list[int]) -> tuple[Ints, Ints, Ints]:
    """First a few annotations of each labeler; then, within them, rows of the group and their shapes."""
    shapes = np.arange(len(group.rows)) if group.positions is None else group.positions
    is_tried = np.isin(table.labeler, suspects) & (layout.partners > 0)
    rows = np.flatnonzero(is_tried[layout.of_shape[shapes]] & ~table.ignore[shapes] & (group.rows[:, 4] != 0))
    bits = group.rows[rows].view(np.uint64)
    keys, annotation = ((bits ^ bits >> 32) * _MIXERS).sum(axis=1), layout.of_shape[shapes[rows]]
    firsts = np.flatnonzero(np.diff(annotation, prepend=-1))
    chosen = _lowest(np.add.reduceat(keys, firsts) if len(rows) else keys, table.labeler[annotation[firsts]], _IMAGES)
    within = np.flatnonzero(np.isin(annotation, annotation[firsts[chosen]]))
    rows = rows[within[_lowest(keys[within], table.labeler[annotation[within]], _SAMPLE)]]
    return annotation[firsts[chosen]], rows, shapes[rows]


def sampled_part(scope: Scope, suspects: list[int], table: Table) -> Table:
    """Of a part of a project, the shapes of each image that the whole project's sample may fall on."""
    layout, is_sampled = _layout(table, scope), np.zeros(len(table.image_ids), np.bool_)
    for group in table.groups:
        if resolve_unsized(group.convention).width == 5:
            is_sampled[layout.image[_sample(table, group, layout, suspects)[0]]] = True
    return table.only(is_sampled[layout.image][layout.of_shape])


def _closest(table: Table, variants: Floats, tried: Ints, layout: _Layout, budget: Budget) -> Floats:
    """For each variant of a shape, its mean IoU with the closest shape of each partner."""
    own = layout.of_shape[tried]
    on_their_images = np.isin(layout.image, layout.image[own])
    others = np.flatnonzero((layout.is_reference & on_their_images)[layout.of_shape] & ~table.ignore)
    prepared, theirs = prepare_shapes(table, others), layout.of_shape[others]
    images = layout.image[own], layout.image[theirs]
    found = find_pairs(plan_join(variants, prepared.boxes, iou_loops(common_shape(table)), 0.0, images), budget)
    keys, where = np.unique(found.rows * len(table.labeler) + theirs[found.cols], return_inverse=True)
    best = np.zeros(len(keys))
    np.maximum.at(best, where, found.values * (theirs[found.cols] != own[found.rows]))
    return np.bincount(keys // len(table.labeler), best, len(tried)) / layout.partners[own]


def _suspicion(name: object, scores: Floats, other_unit: str) -> Suspicion | None:
    """`scores` has a row for the angles as given, and one for each change."""
    means = scores.mean(axis=1)
    change = int(means.argmax())
    gains = scores[change] - scores[0]
    if len(gains) < _FEWEST or gains.mean() <= max(_FAR_BETTER, 2.5 * gains.std() / math.sqrt(len(gains) - 1)):
        return None
    mistake = list(_CHANGES)[change - 1]
    return Suspicion(
        mistake,
        f"Labeler {name!r} would agree far better with {_CHANGES[mistake].format(unit=other_unit)} (IoU with the "
        f"others' closest boxes {means[change]:.2f}, not {means[0]:.2f}). Check their export first.",
    )


def suspect_angles(table: Table, scope: Scope, suspects: list[int], budget: Budget) -> dict[int, Suspicion]:
    """Scores a sample of these labelers' rectangles against the others' shapes, under each reading of the angle."""
    layout, suspicions = _layout(table, scope), {}
    for group in table.groups:
        convention = resolve_unsized(group.convention)
        if convention.width != 5:
            continue
        _, rows, shapes = _sample(table, group, layout, suspects)
        if not len(rows):
            continue
        unit, other_unit = (180 / math.pi, "radians") if convention.degrees else (math.pi / 180, "degrees")
        changed, tried = group.rows[np.tile(rows, 4)], np.tile(shapes, 4)
        changed[:, 4] = np.clip(changed[:, 4], -1e300, 1e300) * np.repeat((1.0, -1.0, unit, -unit), len(rows))
        variants = prepare(given_at(table, group, changed, tried), common_shape(table))
        scores = _closest(table, variants, tried, layout, budget).reshape(4, -1)
        labelers, firsts = np.unique(table.labeler[layout.of_shape[shapes]], return_index=True)
        for labeler, own in zip(labelers.tolist(), np.split(scores, firsts[1:], axis=1), strict=True):
            if suspicion := _suspicion(table.labeler_names[labeler], own, other_unit):
                suspicions[labeler] = suspicion
    return suspicions
