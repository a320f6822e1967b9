"""What users would write with powerboxes. It runs in the peer's own environment: see peer.py."""

from itertools import combinations

import numpy as np
import powerboxes
from scipy.optimize import linear_sum_assignment

iou_distance, giou_distance = powerboxes.rotated_iou_distance, powerboxes.rotated_giou_distance
parallel_iou_distance = powerboxes.parallel_rotated_iou_distance
parallel_giou_distance = powerboxes.parallel_rotated_giou_distance


def converted_distance(a, b):
    """It takes only contiguous float64."""
    return powerboxes.rotated_iou_distance(np.ascontiguousarray(a, np.float64), np.ascontiguousarray(b, np.float64))


def nms(boxes, scores):
    return powerboxes.rtree_rotated_nms(boxes, scores, 0.5, 0.0)


def loop(images):
    """F1 alone."""
    matches = boxes = 0
    for image in images:
        for a, b in combinations(image["annotations"], 2):
            boxes += len(a["boxes"]) + len(b["boxes"])
            if not (len(a["boxes"]) and len(b["boxes"])):
                continue
            iou = 1 - powerboxes.rotated_iou_distance(a["boxes"], b["boxes"])
            allowed = (iou >= 0.5) & (a["labels"][:, None] == b["labels"])
            matches += allowed[linear_sum_assignment(allowed * (iou + len(iou)), maximize=True)].sum()
    return 2 * matches / boxes


def loop_from_lists(images):
    return loop([{"annotations": list(map(_with_arrays, image["annotations"]))} for image in images])


def _with_arrays(annotation):
    return {"boxes": np.array(annotation["boxes"]), "labels": np.array(annotation["labels"])}
