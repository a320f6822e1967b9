"""Polygons, and boxes in each spelling, over HTTP."""

import json

import numpy as np
import pytest
import shapely

import rotiou
from tests.service.checks import problem

SQUARE = [[0, 0], [4, 0], [4, 4], [0, 4]]
HOLED = {"type": "Polygon", "coordinates": [[*SQUARE, [0, 0]], [[1, 1], [3, 1], [3, 3], [1, 3], [1, 1]]]}


def stars(count, corners):
    rng = np.random.default_rng(count)
    for size in rng.choice(corners, count):
        angles, radii = np.linspace(0, 2 * np.pi, size, endpoint=False), rng.uniform(10, 40, size)
        yield rng.uniform(0, 60, 2) + radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])


SPELLINGS = {
    "numbers": ("polygon", lambda ring, _: ring.ravel().tolist()),
    "corners": ("polygon", lambda ring, _: ring.tolist()),
    "mixed": ("polygon", lambda ring, at: (ring if at % 2 else ring.ravel()).tolist()),
    "geojson": ("geojson", lambda ring, _: shapely.geometry.mapping(shapely.Polygon(ring))),
}


@pytest.mark.parametrize("corners", [[4], [3, 5, 30]], ids=["even", "ragged"])
@pytest.mark.parametrize("count", [3, 60])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_polygons_agree_with_shapely_alone_and_in_a_batch(post, spelling, count, corners):
    (name, write), rings = SPELLINGS[spelling], list(stars(count, corners))
    body = {"format": name, "a": [write(ring, at) for at, ring in enumerate(rings)], "metric": "ios"}
    shapes = np.array([shapely.Polygon(ring) for ring in rings])
    areas = shapely.area(shapes)
    expected = shapely.area(shapely.intersection(shapes[:, None].copy(), shapes)) / np.minimum.outer(areas, areas)
    reply = post("/matrix", **body).json()
    np.testing.assert_allclose(reply["values"], expected, rtol=0, atol=1e-9)
    assert post("/batch", requests=[{"path": "/matrix", "body": body}]).json()["results"][0]["body"] == reply


def test_each_spelling_of_a_box_is_that_box(post):
    for name, box in (
        ("quad", SQUARE),
        ("opencv", [[2, 2], [4, 4], 90]),
        ("geojson", {"type": "MultiPolygon", "coordinates": [[SQUARE]], "bbox": [0, 0, 4, 4]}),
    ):
        reply = post("/iou", format="geojson", a=[HOLED], b=[box], b_convention=name)
        assert reply.json()["values"] == [pytest.approx(0.75)]


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("quad", SQUARE, [*SQUARE, [0, 2]]),
        ("quad", SQUARE, [[0, 0, 4], [0], [4, 4], [0, 4]]),
        ("polygon", SQUARE, [[0, 0], [4, [0]], [4, 4]]),
        ("polygon", SQUARE, [[0, 0], [4, True], [4, 4]]),
        ("polygon", SQUARE, [[0, 0], [4, 0]]),
        ("polygon", SQUARE, []),
        ("polygon", SQUARE, HOLED),
        ("polygon", [0, 0, 4, 0, 4, 4], [0, 0, 4, 0, 4, 4, 0]),
        ("polygon", [0, 0, 4, 0, 4, 4], [0, 0, 4, 0, 4, 4, 0, 1e308]),
        ("geojson", HOLED, SQUARE),
        ("geojson", HOLED, {"type": "Point", "coordinates": [0, 0]}),
        ("geojson", HOLED, {"type": "Polygon", "coordinates": SQUARE}),
        ("geojson", HOLED, {"type": "Polygon", "coordinates": [[[0, 0], [4, "0"], [4, 4]]]}),
        ("geojson", HOLED, {"type": "Polygon", "coordinates": [[[0, 0], [4, True], [4, 4]]]}),
        ("geojson", HOLED, {"type": "Polygon", "coordinates": [[[0, 0], [4, [0]], [4, 4]]]}),
        ("geojson", HOLED, {"type": "Polygon", "coordinates": [[[0, 0], [4, 0]]]}),
        ("geojson", HOLED, {"type": "Polygon", "coordinates": "text"}),
        ("geojson", HOLED, {"type": "MultiPolygon", "coordinates": [SQUARE]}),
        ("mmrotate", [0, 0, 4, 4, 0], [[0, 0], [4, 4], 45]),
    ],
)
def test_the_loc_reaches_a_bad_shape(post, name, good, bad):
    assert problem(post("/matrix", format=name, a=[good, bad]), 422)["loc"][:3] == ["body", "a", 1]


def test_ciou_and_losses_refuse_polygons(post):
    for path in "/ciou", "/loss":
        problem(post(path, format="polygon", a=[SQUARE], b=[SQUARE]), 422)


def test_convert_takes_a_name_and_its_options(post):
    def converted(**body):
        return post("/convert", **body).json()["boxes"]

    assert converted(format="geojson", boxes=[HOLED], to="geojson") == [HOLED]
    assert converted(format="geojson", boxes=[HOLED], to="xyxy", fit=True) == [[0, 0, 4, 4]]
    assert converted(format="xyxy", boxes=[[0, 0, 4, 4]], to="polygon") == [np.ravel(SQUARE).tolist()]
    assert converted(format="opencv", boxes=[[0, 0, 2, 6, 30]], to="opencv", angle_range="le90") == [[0, 0, 6, 2, -60]]


def test_nms_merges_a_box_that_a_tile_cut_off(post):
    body = {"format": "xyxy", "boxes": [[0, 0, 10, 2], [7, 0, 11, 2], [50, 0, 60, 2]], "scores": [0.9, 0.8, 0.7]}
    assert post("/nms", **body).json() == {"keep": [0, 1, 2], "scores": body["scores"]}
    assert post("/nms", **body, metric="ios", merge="union").json() == {
        "keep": [0, 2],
        "scores": [0.9, 0.7],
        "boxes": [[0, 0, 11, 2], [50, 0, 60, 2]],
        "groups": [[0, 1], [2]],
    }


@pytest.mark.parametrize("merge", ["union", "average"])
def test_merged_polygons_are_the_librarys(post, merge):
    rows = [ring.ravel().tolist() for ring in stars(12, [5, 8])]
    body = {"format": "polygon", "boxes": rows, "scores": np.linspace(1, 0.1, 12).tolist(), "threshold": 0.2}
    expected, reply = rotiou.nms(**body, merge=merge), post("/nms", **body, merge=merge).json()
    assert (reply["boxes"], reply["groups"]) == (expected.boxes.tolist(), expected.groups)
    assert len(reply["groups"]) < 12


def test_the_two_geojson_labelers(post, samples):
    files = sorted((samples / "geojson").glob("*/*json"))
    a, b = ([feature["geometry"] for feature in json.loads(file.read_text())["features"]] for file in files)
    assert (len(post("/match", format="geojson", a=a, b=b).json()["matches"]), len(a) + len(b)) == (110, 331)
