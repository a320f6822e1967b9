"""What `--to label_studio` writes follows the project that the export came from."""

import json

import numpy as np
import pytest

from rotiou_service.exports import ReadOptions, fuse_project, read_uploads
from rotiou_service.options import ConsensusOptions
from tests.exports import saving

BOX = ("ship", 300, 200, 120, 40, 30)
PENTAGON = [[10, 10], [50, 10], [60, 30], [50, 50], [10, 50]]


def task(*annotations, id=4, **data):
    answers = [{"completed_by": user, "result": results} for user, results in enumerate(annotations, 1)]
    return {"id": id, "data": data or {"photo": "a.jpg"}, "annotations": answers}


def read(*files):
    return read_uploads(
        [(f"export{at}.json", json.dumps(one).encode()) for at, one in enumerate(files)], ReadOptions(), 10**9, 10**9
    )


def fuse(*files, **options):
    fused = fuse_project(read(*files), ConsensusOptions(to="label_studio", **options))
    return json.loads(fused.content), " ".join(fused.warnings)


def tagged(results):
    return [(one["type"], one["from_name"], one["value"].get(one["type"])) for one in results]


def polygon(box, from_name="outline"):
    points = [[100 * x / saving.WIDTH, 100 * y / saving.HEIGHT] for x, y in saving.corners(box)]
    value = {"points": points, "polygonlabels": [box[0]]}
    return saving.result(box, type="polygonlabels", from_name=from_name, value=value)


def test_predictions_go_to_the_exports_tasks_unless_new_tasks_are_wanted():
    export = [task(*[[saving.result(BOX, from_name="kind")]] * 2)]
    (prediction,), warnings = fuse(export)
    assert (prediction["task"], "data" in prediction, "import/predictions" in warnings) == (4, False, True)
    (new,), _ = fuse(export, new_tasks=True)
    assert (new["data"], new["predictions"][0]["result"]) == ({"photo": "a.jpg", "review": 0}, prediction["result"])


def test_a_polygon_keeps_its_class_under_the_polygon_tag():
    (prediction,), _ = fuse([task([saving.result(BOX, from_name="kind")], [polygon(BOX)])])
    assert tagged(prediction["result"]) == [("polygonlabels", "outline", ["ship"])]


def test_each_class_goes_under_its_own_tag_with_its_choices_as_they_were_saved():
    both = saving.result(("", 700, 300, 50, 20, 0), "b", from_name="marks")
    both["value"]["rectanglelabels"] = ["red", "C++"]
    lit = both | {"type": "choices", "from_name": "lit", "value": {"choices": ["True"]}}
    (prediction,), _ = fuse([task(*[[saving.result(BOX, from_name="vessels"), both, lit]] * 2)])
    assert tagged(prediction["result"]) == [
        ("rectanglelabels", "vessels", ["ship"]),
        ("rectanglelabels", "marks", ["red", "C++"]),
        ("choices", "lit", ["True"]),
    ]


def test_what_the_project_has_no_tag_for_is_fitted_or_left_out_with_a_warning():
    shape = {"label": "ship", "points": PENTAGON, "attributes": {"moored": True}}
    labelme = {"imagePath": "a.jpg", "imageWidth": saving.WIDTH, "imageHeight": saving.HEIGHT, "shapes": [shape]}
    (prediction,), warnings = fuse([task([saving.result(BOX, from_name="kind")])], labelme, min_votes=1)
    assert tagged(prediction["result"]) == [("rectanglelabels", "kind", ["ship"])] * 2
    assert "smallest rectangle" in warnings
    assert "attributes 'moored'" in warnings


def test_a_rectangle_becomes_four_corners_where_the_project_has_only_polygons():
    box = {"label": "ship", "points": [[10, 10], [60, 30]], "shape_type": "rectangle"}
    labelme = {"imagePath": "a.jpg", "imageWidth": saving.WIDTH, "imageHeight": saving.HEIGHT, "shapes": [box]}
    (prediction,), _ = fuse([task([polygon(BOX)])], labelme, min_votes=1)
    assert tagged(prediction["result"]) == [("polygonlabels", "outline", ["ship"])] * 2
    points = min(one["value"]["points"] for one in prediction["result"])
    np.testing.assert_allclose(points, [[1, 2], [6, 2], [6, 6], [1, 6]])


def test_a_region_without_a_class_gets_none():
    bare = saving.result(BOX, type="rectangle", from_name="bbox")
    del bare["value"]["rectanglelabels"]
    (prediction,), _ = fuse([task([bare], [bare])])
    assert tagged(prediction["result"]) == [("rectangle", "bbox", None)]


@pytest.mark.parametrize(
    ("data", "views"),
    [
        ({"left": "l.jpg", "right": "r.jpg"}, [{"to_name": "left"}, {"to_name": "right"}]),
        ({"pages": ["l.jpg", "r.jpg"]}, [{"to_name": "pages", "item_index": at} for at in (0, 1)]),
    ],
)
def test_a_task_with_two_pictures_gets_one_prediction_which_reads_back(data, views):
    results = [saving.result(BOX, f"r{at}", from_name="kind", **view) for at, view in enumerate(views)]
    (prediction,), _ = fuse([task(results, results, **data)])
    assert [{key: one[key] for key in views[0]} for one in prediction["result"]] == views
    assert len({one["id"] for one in prediction["result"]}) == 2
    assert read([prediction]).table.image_ids == ["l", "r"]


@pytest.mark.parametrize("rotation", [80, 90, 265])
def test_a_long_turned_box_on_a_portrait_picture_has_no_number_over_100(rotation):
    value = {"x": 50, "y": 90 if rotation > 180 else 10, "width": 150, "height": 5, "rotation": rotation}
    result = saving.result(BOX, from_name="kind", original_width=400, original_height=800)
    export = [task(*[[result | {"value": value | {"rectanglelabels": ["ship"]}}]] * 2)]
    (prediction,), _ = fuse(export)
    written = prediction["result"][0]["value"]
    assert max(written[name] for name in ("x", "y", "width", "height")) <= 100

    def corners(box):
        cos, sin = np.cos(np.radians(box["rotation"])), np.sin(np.radians(box["rotation"]))
        steps = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * [4 * box["width"], 8 * box["height"]]
        return sorted((steps @ [[cos, sin], [-sin, cos]] + [4 * box["x"], 8 * box["y"]]).round(6).tolist())

    assert corners(written) == corners(value)
