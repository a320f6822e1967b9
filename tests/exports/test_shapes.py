"""What each reader makes of the shapes that are not plain rotated boxes."""

from itertools import groupby

import numpy as np
import pytest
import shapely
from shapely import affinity

from rotiou import InputError
from rotiou_service.exports import score_project
from tests.exports.saving import SQUARE, annotations, counts, only, read


def test_invalid_boxes_are_reported_with_their_lines_and_the_rest_keep_their_ids():
    lines = [f"{SQUARE} a", "0 0 9 9 9 0 0 9 b", f"{SQUARE} d 1", "nan 2 3 4 5 6 7 8 e", f"{SQUARE} f"]
    project = read({"one/img.txt": "\n".join(lines)})
    found = [only(project)[name] for name in ("ids", "labels", "ignore")]
    assert found == [[1, 2, 3, 5], ["a", "b", "d", "f"], [False, True, True, False]]
    assert score_project(project).warnings[:2] == [
        "Skipped quads that cross themselves, whose bounds became ignored regions (1): one/img.txt, line 2.",
        "Skipped boxes with a number that is missing, unreadable or not finite (1): one/img.txt, line 4.",
    ]


def coco(*annotations):
    listed = [{"image_id": 1, "category_id": 1, "bbox": [10, 20, 30, 40], **one} for one in annotations]
    return {"images": [{"id": 1, "file_name": "a.jpg"}], "annotations": listed, "categories": []}


VOC = "<object><name>a</name><difficult>{}</difficult><bndbox><xmin>10</xmin><ymin>20</ymin><xmax>40</xmax>"
VOC += "<ymax>60</ymax></bndbox></object>"
CORNERS = {"label": "a", "shape_type": "rectangle", "points": [[40, 20], [10, 60]]}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("dota.txt", f"{SQUARE} ship 0\n{SQUARE} ship 2"),
        ("icdar.txt", "10,10,50,10,50,50,10,50,a,###\n10,10,50,10,50,50,10,50,###"),
        ("icdar.txt", f"{SQUARE} Pier\n{SQUARE} ###"),
        ("coco.json", coco({"iscrowd": 0}, {"iscrowd": 1})),
        ("voc.xml", f"<annotation>{VOC.format(0)}{VOC.format(1)}</annotation>"),
        ("labelme.json", {"shapes": [CORNERS, CORNERS | {"difficult": True}]}),
    ],
)
def test_difficult_crowd_and_unreadable_boxes_are_ignored(name, content):
    assert only(read({name: content}))["ignore"] == [False, True]


def test_a_confidence_of_one_is_not_the_difficult_flag():
    assert "ignore" not in only(read({"a.txt": f"{SQUARE} ship 1.0\n{SQUARE} ship 0.8"}))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("yolo.txt", "0 0.25 0.2 0.3 0.2"),
        ("yolo.txt", "0 0.25 0.2 0.3 0.2 0.97"),
        ("Task2_ship.txt", "a 0.97 10 20 40 60"),
        ("coco.json", coco({})),
        ("coco.json", coco({"segmentation": [[10, 20, 40, 20, 40, 60, 10, 60]]})),
        ("voc.xml", f"<annotation>{VOC.format(0)}</annotation>"),
        ("labelme.json", {"shapes": [CORNERS]}),
    ],
)
def test_upright_boxes(name, content):
    np.testing.assert_allclose(only(read({name: content}, image_size="100x200"))["boxes"], [[25, 40, 30, 40, 0]])


def test_boxes_and_polygons_of_one_image_keep_their_classes():
    shapes = """<polygon label="p" points="0,0;4,0;5,5;0,4"/><box label="b" xtl="1" ytl="2" xbr="3" ybr="4"/>
        <polyline label="e"/><tag label="day"/><polygon label="closed" points="0,0;2,0;2,2;0,2;0,0"/>"""
    images = "".join(f'<image name="{name}">{shapes}</image>' for name in "ab")
    project = read({"x.xml": f"<annotations>{images}</annotations>"})
    for one in annotations(project).values():
        assert dict(zip(one["labels"], one["boxes"].tolist(), strict=True)) == {
            "p": [0, 0, 4, 0, 5, 5, 0, 4],
            "b": [1, 2, 3, 2, 3, 4, 1, 4],
            "closed": [0, 0, 2, 0, 2, 2, 0, 2],
        }
    assert [one.place for one in project.skipped] == ["image a, shape 3", "image b, shape 3"]


def test_rest_tracks_are_filled_in_between_key_frames():
    keys = [
        {"type": "rectangle", "frame": 0, "points": [0, 0, 10, 10], "rotation": 350},
        {"type": "rectangle", "frame": 2, "points": [20, 0, 30, 10], "rotation": 20},
        {"type": "rectangle", "frame": 3, "points": [20, 0, 30, 10], "outside": True},
    ]
    reply = {"shapes": [], "tracks": [{"id": 5, "label_id": 41, "shapes": keys}]}
    found = annotations(read({"job.json": reply}, class_names="41=ship"))
    assert [image for image, _ in found] == ["frame_000000", "frame_000001", "frame_000002"]
    middle = found["frame_000001", "job"]
    assert middle["labels"] == ["ship"]
    np.testing.assert_allclose(middle["boxes"], [[15, 5, 10, 10, 5]])


def test_every_frame_of_a_video_job_was_seen_and_no_other():
    def video(last, *frames):
        boxes = "".join(f'<box frame="{frame}" xtl="0" ytl="0" xbr="5" ybr="5"/>' for frame in frames)
        meta = f"<meta><job><start_frame>0</start_frame><stop_frame>{last}</stop_frame></job></meta>"
        return f'<annotations>{meta}<track id="0" label="a">{boxes}</track></annotations>'

    found = counts(read({"short.xml": video(4), "long.xml": video(10**12, 3, 7)}))
    assert (found["frame_000003", "short"], found["frame_000007", "long"]) == (0, 1)
    assert ("frame_000007", "short") not in found


def image(shape):
    return f'<annotations><image name="a">{shape}</image></annotations>'


def labelme(type, *points):
    return {"imagePath": "a.jpg", "shapes": [{"label": "a", "shape_type": type, "points": points}]}


def label_studio(**value):
    result = {"original_width": 100, "original_height": 200, "value": value | {"labels": ["a"]}}
    return [{"data": {"image": "a.jpg"}, "annotations": [{"result": [result]}]}]


def brush(rows, columns, width, height):
    """As Label Studio packs RGBA values: here every run is of one value, with 16 bits for its length."""
    pixels = np.zeros((height, width, 4), np.uint8)
    pixels[rows, columns] = 255
    runs = [(value, len(list(run))) for value, run in groupby(pixels.ravel().tolist())]
    bits = f"{pixels.size:032b}{7:05b}{2:04b}{3:04b}{7:04b}{15:04b}"
    bits += "".join(f"111{length - 1:016b}{value:08b}" for value, length in runs)
    return [int(bits[at : at + 8].ljust(8, "0"), 2) for at in range(0, len(bits), 8)]


MASK_RUNS = [10 * 200 + 20, *[40, 160] * 29, 40, 140 + 60 * 200]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("b.xml", image('<mask label="a" left="10" top="20" width="30" height="40" rle="0, 1200"/>')),
        ("b.xml", image('<polygon label="a" points="10,20;40,60;40,20;10,60"/>')),
        ("b.xml", image('<box label="a" xtl="40" ytl="20" xbr="10" ybr="60"/>')),
        ("b.json", coco({"segmentation": {"counts": MASK_RUNS, "size": [200, 100]}, "bbox": []})),
        ("b.json", coco({"segmentation": {"counts": "To1X1P5" + "0" * 57 + "\\f;", "size": [200, 100]}, "bbox": []})),
        ("b.json", labelme("mask", [10, 20], [39, 59])),
        ("b.json", label_studio(rle=brush(slice(20, 60), slice(10, 40), 100, 200))),
    ],
)
def test_a_shape_that_cannot_be_scored_blames_nobody(name, content):
    project = read({"a/a.txt": "12 22 38 22 38 58 12 58 a", name: content}, classes="ignore")
    np.testing.assert_allclose(annotations(project)["a", "b"]["boxes"], [[10, 20, 40, 20, 40, 60, 10, 60]])
    assert "ignored regions" in project.skipped[0].what
    assert score_project(project).boxes == 0


@pytest.mark.parametrize(
    ("name", "content", "radii"),
    [
        ("a.xml", image('<ellipse label="a" cx="50" cy="60" rx="30" ry="10" rotation="30"/>'), (30, 10)),
        ("a.json", label_studio(x=50, y=30, radiusX=30, radiusY=5, rotation=30), (30, 10)),
        ("a.json", labelme("circle", [50, 60], [56, 68]), (10, 10)),
    ],
)
def test_ellipses_become_polygons(name, content, radii):
    found = shapely.Polygon(np.reshape(only(read({name: content}))["boxes"][0], (-1, 2)))
    wanted = affinity.rotate(affinity.scale(shapely.Point(50, 60).buffer(1, 256), *radii), 30)
    assert found.intersection(wanted).area / found.union(wanted).area > 0.998


def test_an_outline_with_a_hole_beside_a_rectangle():
    rings = [[10, 20], [40, 20], [40, 60], [10, 60]], [[20, 30], [30, 30], [30, 42], [20, 42]]
    feature = {"type": "Feature", "properties": {"label": "a"}, "geometry": {"type": "Polygon", "coordinates": rings}}
    project = read({"a/a.geojson": feature, "b.json": labelme("rectangle", [10, 20], [40, 60])})
    assert [group.convention["format"] for group in project.table.groups] == ["opencv", "geojson"]
    assert score_project(project).mean_iou == pytest.approx(0.9)


def test_attributes_compare_across_tools():
    entered = '<attribute name="moored">true</attribute><attribute name="masts">2</attribute>'
    box = f'<box label="1" occluded="0" xtl="10" ytl="20" xbr="40" ybr="60">{entered}</box>'
    other = coco({"attributes": {"moored": True, "masts": 2.0, "occluded": True, "rotation": 0}})
    report = score_project(read({"a.xml": image(box), "b.json": other}))
    assert {one.name: one.agreement for one in report.attributes} == {"moored": 1, "masts": 1, "occluded": 0}


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.xml", "<annotation><object><name>a</name><obb>1 2 3 4 5</obb></object></annotation>", "no box.*<obb>"),
        ("a.xml", f"<annotation>{VOC.format(0).replace('<name>', '<rbox/><name>')}</annotation>", "<rbox>.*--kind"),
        ("a.xml", "<annotation><items><a>1</a><b>2</b><c>3</c><d>4</d></items></annotation>", "<items>"),
        ("a.xml", "<annotations><object/></annotations>", "no <object>"),
        ("a.json", coco({"bbox": None, "caption": "a ship"}), "no outline, and no bbox"),
        ("a.json", coco({"rbbox": [1, 2, 3, 4, 5]}), "rbbox.*--coco-shapes"),
        ("a.json", labelme("spline", [1, 2]), "'spline' are not known.*--kind"),
        ("a.json", coco({"angle": 0.5}), "--angle-unit"),
        ("a.json", [{"name": "a.jpg", "boxes": [{"x": 1, "y": 2, "width": 3, "height": 4}]}], "No annotations"),
    ],
)
def test_unknown_geometry_is_refused(name, content, words):
    with pytest.raises(InputError, match=words):
        read({name: content})


def test_cocos_files_for_other_tasks_are_passed_over():
    project = read(
        {"a/instances_val.json": coco({}), "a/captions_val.json": coco({"bbox": None, "caption": "A ship."})}
    )
    assert (len(only(project)["boxes"]), project.skipped[0].file) == (1, "a/captions_val.json")


def test_results_keep_their_scores_and_their_order():
    results = [{"image_id": 1, "category_id": 1, "bbox": [at, 20, 30, 40], "score": at / 10} for at in (3, 9, 1)]
    truth = coco({"segmentation": [[10, 20, 25, 25, 40, 20, 40, 60, 25, 55, 10, 60]]})
    with pytest.raises(InputError, match="--coco-shapes"):
        read({"model.json": results, "truth.json": truth})
    project = read({"model.json": results, "truth.json": truth}, coco_shapes="bbox")
    assert (project.format, annotations(project)["a", "model"]["scores"]) == ("opencv", [0.3, 0.9, 0.1])


@pytest.mark.parametrize("class_names", [None, "tug,ship", "1=tug,2=ship"])
def test_ultralytics_counts_classes_from_1_in_its_predictions_and_from_0_in_its_labels(class_names):
    result = {
        "image_id": "a",
        "category_id": 2,
        "score": 0.5,
        "rbox": [30, 30, 40, 40, 0],
        "poly": list(map(int, SQUARE.split())),
    }
    files = {"predictions.json": [result], "truth/a.txt": "1 0.3 0.3 0.4 0.4", "truth/coco8.yaml": "names: [tug, ship]"}
    assert read(files, image_size="100x100", class_names=class_names).table.label_names == ["ship"]
