"""Writes boxes in every format, and scores them, without the engine's own conversion."""

import numpy as np

import rotiou
from tests import oracle
from tests.families import as_quads

DEG = {"format": "cxcywha", "angle_unit": "deg"}
QUAD = {"format": "quad"}
SIZE = (1000, 700)
UPRIGHT = [{"format": "xyxy"}, {"format": "xywh"}, {"format": "cxcywh"}, {"format": "yolo", "image_size": SIZE}]
ROTATED = [
    DEG,
    {"format": "cxcywha", "angle_unit": "rad", "clockwise": False},
    *({"format": name} for name in ("opencv", "mmrotate", "ultralytics", "detectron2", "torchvision", "cvat", "quad")),
    *({"format": name, "image_size": SIZE} for name in ("label_studio", "yolo_obb")),
]
CONVENTIONS = ROTATED + UPRIGHT
SCORES = {
    "iou": {"metric": "iou"},
    "iof": {"metric": "iof"},
    "ios": {"metric": "ios"},
    **{
        f"{metric}_{enclosure}": {"metric": metric, "enclosure": enclosure}
        for metric in ("giou", "diou", "ciou")
        for enclosure in ("hull", "aabb")
    },
}


def name_of(convention):
    return convention["format"] + convention.get("angle_unit", "")


def written(rows, convention):
    """Rows of cx, cy, w, h and clockwise degrees in a convention. The upright formats drop the angle."""
    name, rows = convention["format"], np.asarray(rows, float).reshape(-1, 5)
    centre, size, angle, quads = rows[:, :2], rows[:, 2:4], rows[:, 4:], as_quads(rows)
    if name in oracle.RADIANS or convention.get("angle_unit") == "rad":
        angle = np.radians(angle)
    if name in oracle.COUNTER_CLOCKWISE or convention.get("clockwise") is False:
        angle = -angle
    image = np.array(convention.get("image_size", (1, 1)), float)
    columns = {
        "quad": [quads],
        "yolo_obb": [quads / np.tile(image, 4)],
        "xyxy": [centre - size / 2, centre + size / 2],
        "cvat": [centre - size / 2, centre + size / 2, angle],
        "xywh": [centre - size / 2, size],
        "cxcywh": [centre, size],
        "yolo": [centre / image, size / image],
        "label_studio": [100 * quads[:, :2] / image, 100 * size / image, angle],
    }
    return np.hstack(columns.get(name, [centre, size, angle]))


def all_scores(a, b, **convention):
    """A row for each of SCORES."""
    return np.array([rotiou.pairwise(a, b, **options, **convention) for options in SCORES.values()])


def assert_close(found, expected, tolerance=1e-9):
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance, equal_nan=False)


def assert_same_box(a, b, **convention):
    """Only GIoU in the upright enclosure sees empty corners around a turned box and itself."""
    assert_close(all_scores(a, b, **convention)[[name != "giou_aabb" for name in SCORES]], 1)


def assert_exact(a, b, convention, b_convention=None):
    truth = [oracle.metrics(p, q, convention, b_convention) for p, q in zip(a, b, strict=True)]
    expected = [[pair[name] for pair in truth] for name in SCORES]
    assert_close(all_scores(a, b, **convention, b_convention=b_convention), expected)
