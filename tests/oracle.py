"""The metrics in 60-digit arithmetic, by clipping polygons. It shares no code and no method with the engine."""

from itertools import combinations, pairwise

import mpmath

mp = mpmath.mp.clone()
mp.dps = 60

UPRIGHT = {"xyxy", "xywh", "cxcywh", "yolo"}
RADIANS = {"mmrotate", "ultralytics"}
COUNTER_CLOCKWISE = {"detectron2", "torchvision"}


def corners(row, format, angle_unit=None, clockwise=True, image_size=None):
    row = [mp.mpf(float(value)) for value in row]
    if format in ("yolo", "yolo_obb", "label_studio"):
        whole = 100 if format == "label_studio" else 1
        for at in range(8 if format == "yolo_obb" else 4):
            row[at] *= mp.mpf(float(image_size[at % 2])) / whole
    if len(row) == 8:
        return [mp.mpc(x, y) for x, y in zip(row[::2], row[1::2], strict=True)]
    x, y, w, h = row[:4]
    if format in ("xyxy", "cvat"):
        w, h = w - x, h - y
    half_turns = row[4] / (mp.pi if format in RADIANS or angle_unit == "rad" else 180) if len(row) == 5 else 0
    turn = mp.expjpi(half_turns if clockwise and format not in COUNTER_CLOCKWISE else -half_turns)
    outline = [mp.mpc(0), mp.mpc(w, 0), mp.mpc(w, h), mp.mpc(0, h)]
    if format == "label_studio":
        return [mp.mpc(x, y) + point * turn for point in outline]
    half = mp.mpc(w, h) / 2
    centre = mp.mpc(x, y) + (half if format in ("xyxy", "cvat", "xywh") else 0)
    return [centre + (point - half) * turn for point in outline]


def side(p, q, r):
    return ((q - p).conjugate() * (r - p)).imag


def signed_area(polygon):
    return sum((side(polygon[0], p, q) for p, q in pairwise(polygon[1:])), mp.mpf(0)) / 2


def clip(polygon, triangle):
    for p, q in zip(triangle, triangle[1:] + triangle[:1], strict=True):
        kept = []
        for start, end in zip(polygon, polygon[1:] + polygon[:1], strict=True):
            before, after = side(p, q, start), side(p, q, end)
            if before >= 0:
                kept.append(start)
            if before * after < 0:
                kept.append(start + (end - start) * before / (before - after))
        polygon = kept
    return polygon


def triangles(quad):
    """Two triangles, wound positively, on a diagonal that lies inside."""
    p, q, r, s = quad if signed_area(quad) >= 0 else quad[::-1]
    halves = [[p, q, r], [p, r, s]] if min(side(p, q, r), side(p, r, s)) >= 0 else [[q, r, s], [q, s, p]]
    return [half for half in halves if signed_area(half) > 0]


def hull(points):
    def chain(ordered):
        kept = []
        for point in ordered:
            while len(kept) > 1 and side(kept[-2], kept[-1], point) <= 0:
                kept.pop()
            kept.append(point)
        return kept[:-1]

    ordered = sorted(points, key=lambda point: (point.real, point.imag))
    return chain(ordered) + chain(ordered[::-1])


def aspect(quad, upright):
    w, h = abs(quad[1] - quad[0]) + abs(quad[2] - quad[3]), abs(quad[3] - quad[0]) + abs(quad[2] - quad[1])
    return mp.atan2(w, h) if upright else mp.atan2(max(w, h), min(w, h))


def metrics(a, b, convention, b_convention=None):
    """Every metric of two boxes with area, under the names of the shared vectors: iou, giou_hull, ..."""
    b_convention = b_convention or convention
    p, q = corners(a, **convention), corners(b, **b_convention)
    shared = sum((signed_area(clip(s, t)) for s in triangles(p) for t in triangles(q)), mp.mpf(0))
    union = abs(signed_area(p)) + abs(signed_area(q)) - shared
    iou = shared / union
    xs, ys = [point.real for point in p + q], [point.imag for point in p + q]
    width, height = max(xs) - min(xs), max(ys) - min(ys)
    upright = {convention["format"], b_convention["format"]} <= UPRIGHT
    v = 4 / mp.pi**2 * (aspect(p, upright) - aspect(q, upright)) ** 2
    found = {"iou": iou, "iof": shared / abs(signed_area(p))}
    found["ios"] = shared / min(abs(signed_area(p)), abs(signed_area(q)))
    for name, area, span in (
        ("hull", signed_area(hull(p + q)), max(abs(s - t) for s, t in combinations(p + q, 2))),
        ("aabb", width * height, mp.hypot(width, height)),
    ):
        found[f"giou_{name}"] = iou - (area - union) / area
        found[f"diou_{name}"] = iou - (abs(sum(p) - sum(q)) / 4 / span) ** 2
        found[f"ciou_{name}"] = found[f"diou_{name}"] - (v * v / (1 - iou + v) if v > 1e-50 else 0)
    return {name: float(value) for name, value in found.items()}
