"""Converting to and from outlines, and the ranges of angles."""

from itertools import pairwise

import numpy as np
import pytest
import shapely
from scipy.optimize import minimize
from scipy.spatial import ConvexHull

import rotiou
from tests.engine.outlines import GEOJSON, POLYGON, blob, covered, drawn, turned
from tests.engine.test_input import assert_refused
from tests.engine.writing import CONVENTIONS, DEG, QUAD, assert_close, name_of, written
from tests.families import boxes, free_quads

SQUARE, HOLE = [[0, 0], [9, 0], [9, 9], [0, 9], [0, 0]], [[2, 2], [2, 4], [4, 4], [2, 2]]
FRAME = {"type": "Polygon", "coordinates": [SQUARE, HOLE]}
ISLANDS = {"type": "MultiPolygon", "coordinates": [[SQUARE, HOLE], [[[20, 0], [22, 0], [22, 9], [20, 0]]]]}


@pytest.mark.parametrize("format", ["polygon", "geojson"])
@pytest.mark.parametrize("convention", CONVENTIONS, ids=name_of)
def test_boxes_go_to_outlines_and_come_back(rng, convention, format):
    rows = written(boxes(rng, 40), convention)
    outlines = rotiou.convert(rows, format, **convention)
    assert_close(rotiou.iou(rows, outlines.tolist(), b_convention=format, **convention), 1)
    back = rotiou.convert(outlines, convention, format=format)
    assert_close(rotiou.convert(back, "quad", **convention), rotiou.convert(rows, "quad", **convention))


def test_a_polygon_of_four_corners_or_three_is_a_quad_as_drawn(rng):
    quads = free_quads(rng, 50)
    assert np.array_equal(rotiou.convert(np.hstack([quads, quads[:, :2]]), "quad", **POLYGON), quads)
    assert rotiou.convert([[0, 0, 4, 0, 0, 3]], "quad", **POLYGON).tolist() == [[0, 0, 4, 0, 0, 3, 0, 3]]
    extra_click = [[0, 0, 2, 0, 4, 0, 4, 3, 0, 3]]
    assert rotiou.convert(extra_click, "quad", **POLYGON).tolist() == [[0, 0, 4, 0, 4, 3, 0, 3]]


@pytest.mark.parametrize("to", ["quad", "opencv", "xyxy"])
@pytest.mark.parametrize("shape", [[0, 0, 4, 0, 5, 2, 4, 3, 0, 3], [0, 0, 4, 3, 4, 0, 0, 3]])
def test_a_change_of_shape_needs_fit(to, shape):
    assert_refused(lambda: rotiou.convert([[0, 0, 1, 0, 1, 1, 0, 1], shape], to, **POLYGON), ("boxes", 1), "set fit")


def smallest_rectangle_area(points):
    hull = points[ConvexHull(points).vertices]
    angles = np.degrees(np.arctan2(*(np.roll(hull, 1, axis=0) - hull).T[::-1]))
    return min(np.ptp(turned(hull, -angle), axis=0).prod() for angle in angles)


@pytest.mark.parametrize("family", ["blobs", "triangles", "staircases", "nearly_upright", "self_crossing", "slivers"])
def test_fit_gives_the_smallest_box_around_an_outline(rng, family):
    outlines = drawn(family, rng, 60)[0]
    fitted = {to: rotiou.convert(outlines, to, fit=True, **POLYGON) for to in ("xywh", "opencv", "quad")}
    for to, rows in fitted.items():
        assert_close(rotiou.iof(outlines, rows, b_convention=to, **POLYGON), 1)
    assert_close(fitted["xywh"][:, 2:], [np.ptp(points, axis=0) for points in outlines])
    rectangles = fitted["opencv"][:, 2:4].prod(axis=1)
    assert_close(rectangles / list(map(smallest_rectangle_area, outlines)), 1)
    assert (np.array([covered(quad).area for quad in fitted["quad"]]) <= rectangles * (1 + 1e-9)).all()


def test_no_search_finds_a_smaller_quad_than_fit(rng):
    def area(angles, points):
        angles = np.sort(angles % (2 * np.pi))
        if np.diff(angles, append=angles[0] + 2 * np.pi).max() > 3.1 or np.diff(angles).min() < 1e-3:
            return 1e9
        normals = np.column_stack([np.cos(angles), np.sin(angles)])
        reach = (points @ normals.T).max(axis=0)
        sides = np.array(list(pairwise([0, 1, 2, 3, 0])))
        return shapely.Polygon(np.linalg.solve(normals[sides], reach[sides, None])[..., 0]).area

    for corners in 5, 6, 9, 30:
        points = blob(rng, corners)
        starts = [np.arange(4) * np.pi / 2 + turn for turn in np.linspace(0, 1.5, 6)]
        searched = min(minimize(area, start, (points,), "Nelder-Mead").fun for start in starts)
        assert covered(rotiou.convert([points], "quad", fit=True, **POLYGON)).area <= searched * (1 + 1e-9)


def test_outlines_without_area_are_fitted_too():
    flat = [[1, 1, 4, 5, 7, 9], [2, 3] * 3]
    assert_close(
        rotiou.convert(flat, "opencv", **POLYGON), [[4, 5, 10, 0, np.degrees(np.arctan2(4, 3))], [2, 3, 0, 0, 0]]
    )


def test_geojson_to_polygon_fills_holes_and_wraps_parts_only_with_fit():
    plain = {"type": "Polygon", "coordinates": [SQUARE]}
    assert rotiou.convert([plain], "polygon", **GEOJSON).tolist() == [[0, 0, 9, 0, 9, 9, 0, 9]]
    for shape in FRAME, ISLANDS:
        assert_refused(lambda: rotiou.convert([plain, shape], "polygon", **GEOJSON), ("boxes", 1), "set fit")  # noqa: B023
    fitted = rotiou.convert([ISLANDS, FRAME], "polygon", fit=True, **GEOJSON)
    assert [covered(row).area for row in fitted] == [22 * 9, 81]
    assert rotiou.convert([FRAME, ISLANDS], "geojson", **GEOJSON).tolist() == [FRAME, ISLANDS]


@pytest.mark.parametrize(("to", "quarter"), [("mmrotate", np.pi / 2), ("opencv", 90), ("detectron2", 90)])
def test_angle_ranges(rng, to, quarter):
    rows = boxes(rng, 400)
    rows[:200, 4] = rng.integers(-16, 16, 200) * 45 + rng.choice([0, 1e-14, -1e-14], 200)
    for name, low, high in ("le90", -1, 1), ("le135", -0.5, 1.5), ("oc", 0, 1):
        for given, convention in (rows, DEG), (written(rows, QUAD), QUAD):
            found = rotiou.convert(given, to, angle_range=name, **convention)
            assert_close(rotiou.iou(rows, found, b_convention=to, **DEG), 1)
            w, h, angle = found[:, 2:].T
            if name == "oc":
                assert ((angle > 0) & (angle <= quarter)).all()
            else:
                assert ((w >= h) & (angle >= low * quarter) & (angle < high * quarter)).all()


def test_an_angle_range_needs_an_angle():
    assert_refused(lambda: rotiou.convert([], "quad", angle_range="le90", **DEG), ("angle_range",), "mmrotate")
    assert_refused(lambda: rotiou.convert([], "opencv", angle_range="le45", **DEG), ("angle_range",), "le90, le135")
