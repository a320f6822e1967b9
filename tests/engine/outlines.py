"""Families of hard pairs of outlines, and their metrics from shapely."""

import numpy as np
import shapely
from scipy.spatial import ConvexHull
from scipy.spatial.distance import pdist

from tests.engine.writing import SCORES

POLYGON, GEOJSON = {"format": "polygon"}, {"format": "geojson"}
POLYGON_SCORES = {name: options for name, options in SCORES.items() if options["metric"] != "ciou"}


def blob(rng, corners=None, spread=30):
    """A simple, concave outline as (n, 2)."""
    corners = corners or rng.integers(4, 70)
    angle = (np.arange(corners) + rng.uniform(0, 0.9, corners)) * 2 * np.pi / corners
    radius = rng.uniform(20, 50) * (1 + 0.3 * np.sin(3 * angle + rng.uniform(0, 7))) * rng.uniform(0.8, 1, corners)
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)]) + rng.uniform(0, spread, 2)


def comb(teeth, length=1.0):
    """Teeth along x from a spine at x < 0, which cover half of 0 < y < 1. Its area is length / 2 + 1 / 8."""
    y = np.arange(2 * teeth) / (2 * teeth)
    x = np.tile([length, length, 0, 0], teeth)
    return np.vstack([[[-0.125, 0]], np.column_stack([x, np.append(np.repeat(y, 2)[1:], 1)]), [[-0.125, 1]]])


def turned(points, degrees):
    c, s = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return points @ np.array([[c, s], [-s, c]])


def staircase(rng):
    """Upright edges on whole pixels, as the contour of a mask has."""
    heights = rng.integers(1, 6, rng.integers(2, 12))
    x = np.repeat(np.arange(len(heights) + 1), 2)
    return np.column_stack([x, [0, *np.repeat(heights, 2), 0]]) + rng.integers(0, 3, 2).astype(float)


def rewritten(rng):
    a = blob(rng)
    return a, np.roll(a[::-1], rng.integers(len(a)), axis=0)


def repeated_points(rng):
    a, b = blob(rng), blob(rng)
    return np.repeat(a, rng.integers(1, 4, len(a)), axis=0), np.vstack([b, b[:1]])


def shared_edges(rng):
    a = blob(rng, 30, 0)
    return np.vstack([a[:20], [[0, 0]]]), np.vstack([a[10:28], [[0, 0]]])


def touching(rng):
    a = blob(rng, 30, 0)
    return np.vstack([a[:13], [[0, 0]]]), np.vstack([a[12:25], [[0, 0]]])


def nearly_identical(rng):
    a = blob(rng)
    return a, a + rng.normal(0, 10.0 ** rng.uniform(-14, -3), a.shape)


def nearly_upright(rng):
    angle = 10.0 ** rng.uniform(-16, -6)
    return turned(staircase(rng), angle), turned(staircase(rng), -angle) + rng.random(2)


def spiked(rng):
    a = blob(rng)
    return np.vstack([a, [a[0], 3 * a[0], a[0]]]), blob(rng)


def slivers(rng):
    angle = rng.uniform(0, 360)
    return turned(blob(rng) * [1, 1e-4], angle), turned(blob(rng) * [1, 1e-4], angle)


OUTLINE_FAMILIES = {
    "blobs": lambda rng: (blob(rng), blob(rng)),
    "triangles": lambda rng: (rng.random((3, 2)), rng.random((3, 2))),
    "apart": lambda rng: (blob(rng, spread=300), blob(rng, spread=300)),
    "speck": lambda rng: (blob(rng) * 1e-4 + 15, blob(rng)),
    "combs": lambda rng: (turned(comb(20), rng.uniform(0, 3)), turned(comb(17), rng.choice([0, 45, 90])) + 0.25),
    "staircases": lambda rng: (staircase(rng), staircase(rng)),
    "self_crossing": lambda rng: (rng.random((rng.integers(4, 12), 2)), rng.random((rng.integers(4, 12), 2))),
    "wound_twice": lambda rng: (np.tile(blob(rng, 9), (2, 1)), blob(rng)),
    **{
        family.__name__: family
        for family in (
            rewritten, repeated_points, shared_edges, touching, nearly_identical, nearly_upright, spiked, slivers
        )
    },
}  # fmt: skip


def drawn(family, rng, count):
    return tuple(zip(*(OUTLINE_FAMILIES[family](rng) for _ in range(count)), strict=True))


def covered(outline):
    """The area that an (n, 2) outline, a flat row or a geometry covers."""
    if isinstance(outline, dict):
        outline = shapely.geometry.shape(outline)
    shape = outline if isinstance(outline, shapely.Geometry) else shapely.Polygon(np.reshape(outline, (-1, 2)))
    return shapely.make_valid(shape)


def iou_of(a, b):
    p, q = covered(a), covered(b)
    return p.intersection(q).area / p.union(q).area


def metrics(a, b):
    """A value for each of POLYGON_SCORES."""
    p, q = covered(a), covered(b)
    shared, both = p.intersection(q).area, shapely.GeometryCollection([p, q])
    union = p.area + q.area - shared
    found = {"iou": shared / union, "iof": shared / p.area, "ios": shared / min(p.area, q.area)}
    # GEOS 3.14 misses corners of the hulls of slivers, so this one is Qhull's.
    points = shapely.get_coordinates(both)
    for name, enclosure in ("hull", shapely.Polygon(points[ConvexHull(points).vertices])), ("aabb", both.envelope):
        span = pdist(shapely.get_coordinates(enclosure)).max()
        found[f"giou_{name}"] = shared / union - (enclosure.area - union) / enclosure.area
        found[f"diou_{name}"] = shared / union - (p.centroid.distance(q.centroid) / span) ** 2
    return [found[name] for name in POLYGON_SCORES]
