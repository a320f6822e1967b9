"""The sections that tell a reviewer where to look: the images, worst first, and their conflicts."""

from typing import Any

import numpy as np

from rotiou.cpu.ranking import best_first
from rotiou.inputs.arrays import Ints, flattened, name_order, offsets_of
from rotiou.review.records import Records, as_tuples
from rotiou.review.report import ImageScore


def worst_first(ids: list[Any], images: Records) -> Ints | None:
    """By F1, then by the most unmatched boxes, then by the loosest matches, then by id. Unscored images come last.

    None if there is only one order.
    """
    if len(ids) < 2:
        return None
    matches, boxes = images["matches"], images["boxes"]
    f1 = np.where(boxes > 0, 2 * matches / np.maximum(boxes, 1), 2.0)
    criteria = -images["iou"] / np.maximum(matches, 1), boxes - 2.0 * matches, -f1
    order = np.arange(len(ids))
    for scores in criteria:
        order = order[best_first(scores[order])]
    is_new = np.ones(len(order) + 1, np.bool_)
    is_new[1:-1] = np.any([np.diff(scores[order]) != 0 for scores in criteria], axis=0)
    if len(tied := np.flatnonzero(~(is_new[:-1] & is_new[1:]))):
        names = [name_order(ids[image]) for image in order[tied].tolist()]
        by_id = tied[sorted(range(len(names)), key=names.__getitem__)]
        order[tied] = order[by_id[np.argsort(np.cumsum(is_new)[by_id], kind="stable")]]
    return order


def in_order_of_images(conflicts: list[Any], order: Ints | None, by_image: Ints) -> list[Any]:
    """`conflicts` lie image by image, and `by_image` counts them."""
    if order is None:
        return conflicts
    first, order = offsets_of(by_image), order[by_image[order] > 0]
    spans = zip(first[order].tolist(), first[order + 1].tolist(), strict=True)
    return flattened([conflicts[start:stop] for start, stop in spans])


def in_order(records: list[Any], order: Ints | None) -> list[Any]:
    if order is None:
        return records
    return np.fromiter(records, object, len(records)).take(order).tolist()  # type: ignore[no-any-return]


def image_scores(ids: list[Any], images: Records) -> list[ImageScore]:
    return [
        ImageScore(
            id,
            2 * matches / boxes if boxes else None,
            iou / matches if matches else None,
            matches,
            boxes,
            by,
            conflicts,
        )
        for id, (matches, boxes, iou, by, conflicts, _) in zip(ids, as_tuples(images), strict=True)
    ]
