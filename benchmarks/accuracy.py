"""Counts each library's wrong IoUs on the hard families, against 60-digit arithmetic."""

import cv2
import numpy as np
import shapely

import rotiou
from benchmarks.peer import Peer
from benchmarks.timing import heading, row
from tests import families, oracle

PAIRS = 300
# Far looser than our own 1e-9, so that OpenCV's float32 is not wrong for its rounding alone.
WRONG = 1e-4


def ours(a, b):
    return rotiou.iou([a], [b], format="opencv")[0]


def with_powerboxes(a, b):
    return 1 - Peer("iou_distance", a[None], b[None])()[0, 0]


def with_opencv(a, b):
    _, points = cv2.rotatedRectangleIntersection(*(((x, y), (w, h), angle) for x, y, w, h, angle in (a, b)))
    shared = 0 if points is None else cv2.contourArea(cv2.convexHull(points))
    return shared / (a[2] * a[3] + b[2] * b[3] - shared)


def with_shapely(a, b):
    p, q = shapely.polygons(families.as_quads(np.array([a, b])).reshape(2, 4, 2))
    shared = p.intersection(q).area
    return shared / (p.area + q.area - shared)


PEERS = {"powerboxes": with_powerboxes, "OpenCV": with_opencv, "shapely": with_shapely}


def error(library, a, b, exact):
    """A failure, or a NaN, counts as a wrong answer."""
    try:
        return np.nan_to_num(abs(library(a, b) - exact), nan=np.inf)
    except Exception:
        return np.inf


def main():
    heading(f"IoUs off by more than {WRONG:g}, of {PAIRS}", "Pairs", "rotiou", *PEERS, "rotiou's worst error")
    for name, draw in families.FAMILIES.items():
        pairs = zip(*draw(np.random.default_rng(0), PAIRS), strict=True)
        cases = [(a, b, oracle.metrics(a, b, {"format": "opencv"})["iou"]) for a, b in pairs]
        errors = np.array([[error(library, *case) for case in cases] for library in (ours, *PEERS.values())])
        row(name.replace("_", " ").capitalize(), *(errors > WRONG).sum(axis=1), f"{errors[0].max():.0e}")
