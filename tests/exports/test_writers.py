"""`rotiou consensus` writes boxes that read back the same."""

import json
from pathlib import Path

import numpy as np
import pytest
import yaml

import rotiou
from rotiou_service.cli import main
from rotiou_service.exports import ReadOptions, read_paths, score_project
from tests.exports import saving
from tests.exports.saving import SQUARE

OUTPUTS = {
    "label_studio": "fused.json",
    "cvat": "fused.xml",
    "coco": "fused.json",
    "dota": "fused",
    "yolo_obb": "fused",
}
OUTPUTS |= {to: f"fused.{to}" for to in ("geojson", "csv", "parquet")}
EARLIER = Path(__file__).with_name("earlier_consensus")


def fuse(tmp_path, files, to, *more):
    paths, output = saving.write(tmp_path / "in", files), tmp_path / OUTPUTS[to]
    return main(["consensus", *map(str, paths), "--to", to, "-o", str(output), *more]), paths, output


def corners(boxes, format):
    return rotiou.convert(boxes, {"format": "quad"}, format=format)


@pytest.mark.parametrize("to", OUTPUTS)
@pytest.mark.parametrize("third", [saving.rolabelimg, saving.dota], ids=["rectangles", "quads"])
def test_the_fused_boxes_read_back_the_same(tmp_path, to, third):
    status, paths, output = fuse(tmp_path, saving.saved(saving.simulate(), saving.label_studio, saving.cvat, third), to)
    project, back = read_paths(paths, ReadOptions()), read_paths([output], ReadOptions(image_size="1000x500"))
    fused = rotiou.consensus(project.table).images
    found = {image: one for (image, _), one in saving.annotations(back).items()}
    assert (status, back.skipped, set(found)) == (0, [], {image.id for image in fused})
    assert sum(len(image.objects) for image in fused) > 20
    for image in fused:
        wanted = np.reshape([corners([one.box], one.format) for one in image.objects], (-1, 8))
        np.testing.assert_allclose(corners(found[image.id]["boxes"], back.format), wanted, rtol=0, atol=1e-9)
        assert found[image.id]["labels"] == [one.label for one in image.objects]


@pytest.mark.parametrize("name", ["label_studio.json", "cvat.xml", "dota", "yolo_obb"])
@pytest.mark.parametrize("shapes", ["rectangles", "quads"])
def test_what_version_0_1_wrote_reads_back(shapes, name):
    back = read_paths([EARLIER / shapes / name], ReadOptions(image_size="1000x500"))
    found = {image: one for (image, _), one in saving.annotations(back).items()}
    wanted = json.loads((EARLIER / shapes / "objects.json").read_text())
    assert (found.keys(), back.skipped) == (wanted.keys(), [])
    for image, objects in wanted.items():
        assert found[image]["labels"] == [label for label, _ in objects]
        np.testing.assert_allclose(
            corners(found[image]["boxes"], back.format).ravel(), np.ravel([row for _, row in objects])
        )


def labelme(label, points, **fields):
    shape = {"label": label, "points": points, "description": "=AURORA", "attributes": {"moored": True}, **fields}
    return {"imagePath": "tile_0.5.png", "imageWidth": 100, "imageHeight": 100, "shapes": [shape]}


PENTAGON = [[10, 10], [50, 10], [60, 30], [50, 50], [10, 50]]


@pytest.mark.parametrize("to", [to for to in OUTPUTS if OUTPUTS[to] != "fused"])
def test_polygons_attributes_and_a_tie_are_in_the_file(tmp_path, to):
    status, _, output = fuse(
        tmp_path,
        {"a/1.json": labelme("tug", PENTAGON), "b/1.json": labelme("barge", PENTAGON)},
        to,
        "--classes=compare",
    )
    back = read_paths([output], ReadOptions())
    found = saving.only(back)
    assert (status, back.table.image_ids, found.get("scores", [0.5])) == (0, ["tile_0.5"], [0.5])
    np.testing.assert_allclose(list(found["boxes"]), [np.ravel(PENTAGON)])
    if to == "label_studio":
        (task,) = json.loads(output.read_text())
        found["attributes"][0]["review"] = task["predictions"][0]["result"][0]["meta"] == {"text": ["review"]}
        assert task["data"] == {"image": "tile_0.5.png", "review": 1}
    assert found["attributes"] == [{"text": "=AURORA", "moored": True, "review": True}]


def test_text_files_get_a_quad_around_a_polygon_and_a_list_to_review(tmp_path, capsys):
    _, _, output = fuse(
        tmp_path,
        {"a/1.json": labelme("tug", PENTAGON), "b/1.json": labelme("barge", PENTAGON)},
        "yolo_obb",
        "--classes=compare",
    )
    assert (output / "review.csv").read_text().splitlines()[1] == '"labels/tile_0.5.txt",1,"barge",0.5'
    assert yaml.safe_load((output / "data.yaml").read_text())["names"] == {0: "barge"}
    assert "1 outline became the smallest quad" in capsys.readouterr().err


@pytest.mark.parametrize(("to", "status"), [("geojson", 0), ("csv", 0), ("parquet", 0), ("coco", 2), ("cvat", 2)])
def test_a_hole_is_kept_or_refused(tmp_path, to, status):
    geometry = {"type": "Polygon", "coordinates": [PENTAGON, [[20, 20], [20, 30], [30, 30]]]}
    found, paths, output = fuse(tmp_path, {"a/1.geojson": {"type": "Feature", "geometry": geometry}}, to)
    assert found == status
    if not status:
        assert score_project(read_paths([*paths, output], ReadOptions(classes="ignore"))).mean_iou == 1


def test_label_studio_gets_its_own_tags_and_its_ground_truth_wins(tmp_path):
    def answer(user, label, **fields):
        box = {
            name: value for name, value in saving.region(("", 300, 200, 120, 40, 30)).items() if "labels" not in name
        }
        parts = ("rectangle", "bbox", box), ("labels", "kind", box | {"labels": [label]})
        results = [
            {"id": "r", "type": type, "from_name": name, "to_name": "page", "value": value, **saving.SIZE}
            for type, name, value in parts
        ]
        return {"completed_by": user, "result": results, **fields}

    answers = [answer(1, "tug", ground_truth=True), answer(2, "barge"), answer(3, "barge")]
    _, _, output = fuse(
        tmp_path, {"p.json": [{"data": {"ocr": "s3://b/a.jpg"}, "annotations": answers}]}, "label_studio"
    )
    (task,) = json.loads(output.read_text())
    results = task["predictions"][0]["result"]
    assert [(one["type"], one["from_name"], one["to_name"]) for one in results] == [
        ("rectangle", "bbox", "page"),
        ("labels", "kind", "page"),
    ]
    assert (task["data"]["ocr"], results[1]["value"]["labels"]) == ("s3://b/a.jpg", ["tug"])


@pytest.mark.parametrize(
    ("to", "text"), [("label_studio", "0a1b2c3d-frame_000001.jpg"), ("cvat", "day/frame_000001.PNG")]
)
def test_each_tool_gets_its_own_image_names_and_rectangles_on_request(tmp_path, to, text):
    files = saving.saved(saving.simulate(), saving.label_studio, saving.cvat, saving.dota)
    _, _, output = fuse(tmp_path, files, to, "--rectangles")
    assert text in output.read_text(encoding="utf-8")
    assert read_paths([output], ReadOptions()).format == "opencv"


def test_yolo_keeps_its_class_numbers_and_needs_no_size(tmp_path):
    line = "2 0.25 0.25 0.5 0.25 0.5 0.5 0.25 0.5\n"
    _, _, output = fuse(tmp_path, {"a/1.txt": line, "b/1.txt": line, "a/classes.txt": "z\ny\nx\n"}, "yolo_obb")
    assert ((output / "labels/1.txt").read_text(), (output / "classes.txt").read_text()) == (line, "z\ny\nx\n")


def test_min_votes(tmp_path, capsys):
    fuse(tmp_path, {"a/1.txt": f"{SQUARE} ship", "b/1.txt": ""}, "dota", "--min-votes", "2")
    assert (tmp_path / "fused/1.txt").read_text() == ""
    assert "1 with too few votes" in capsys.readouterr().out


BOX = '<box label="a" xtl="0" ytl="0" xbr="5" ybr="5"/>'


@pytest.mark.parametrize(
    ("files", "to", "more", "words"),
    [
        ({"a/1.txt": f"{SQUARE} ship"}, "yolo_obb", [], "--image-size"),
        ({"a/1.txt": f"{SQUARE} ship"}, "label_studio", [], "--image-size"),
        ({"a/1.txt": "0 0.5 0.5 0.1 0.1"}, "dota", [], "--image-size"),
        ({"a/1.txt": f"{SQUARE} sh\x01ip"}, "cvat", [], "control character"),
        (
            {"a.xml": f'<annotations><image name="../out">{BOX}</image></annotations>'},
            "dota",
            ["--pair-by=path"],
            "name a file",
        ),
    ],
)
def test_what_cannot_be_written_is_refused_before_anything_is(tmp_path, capsys, files, to, more, words):
    assert fuse(tmp_path, files, to, *more)[0] == 2
    assert words in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["in"]


def test_a_folder_with_old_files_is_refused(tmp_path):
    assert [fuse(tmp_path, {"a/1.txt": f"{SQUARE} ship"}, "dota")[0] for _ in range(2)] == [0, 2]
