"""Every way in gives one table, and a table may mix kinds of shape."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import rotiou
from tests.engine.simulation import annotations_by, careful_project, messy_project, one_image, with_attributes
from tests.engine.writing import DEG

BOX = [0.0, 0.0, 10.0, 10.0, 0.0]
NAMES = {
    "box": "boxes",
    "label": "labels",
    "id": "ids",
    "ignore": "ignore",
    "score": "scores",
    "attributes": "attributes",
}
WAYS = {
    "dict": dict,
    "arrays": lambda columns: {k: np.array(v) if k in ("image", "labeler") else v for k, v in columns.items()},
    "pandas": pd.DataFrame,
    "pandas with categories": lambda columns: pd.DataFrame(columns).astype({"image": "category"}).convert_dtypes(),
    "polars": pl.DataFrame,
    "arrow": pa.table,
    "arrow in pieces": lambda columns: pa.concat_tables([pa.table(columns)[:2], pa.table(columns)[2:]]),
}


def columns_of(rng, project):
    """The annotations are shuffled, and an empty one is a row with a null box."""
    rows = [
        {"image": image["id"], "labeler": one["labeler"]}
        | {name: None if at is None else one[nested][at] for name, nested in NAMES.items()}
        for image, one in rng.permutation([(image, one) for image in project for one in image["annotations"]])
        for at in range(len(one["boxes"])) or [None]
    ]
    return {name: [row[name] for row in rows] for name in rows[0]}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("format", ["opencv", "polygon", "geojson"])
def test_columns_give_what_nested_images_do(rng, way, format):
    project = [image for image in with_attributes(rng, messy_project(rng, images=12)) if image["annotations"]]
    for one in (one for image in project for one in image["annotations"]):
        one.update(
            boxes=rotiou.convert(one["boxes"], format, **DEG).tolist(), scores=rng.random(len(one["ids"])).tolist()
        )
    table, options = WAYS[way](columns_of(rng, project)), {"format": format, "min_score": 0.2}
    assert rotiou.agreement(table, **options) == rotiou.agreement(project, **options)
    found = sorted(rotiou.consensus(table, **options).images, key=lambda image: image.id)
    assert found == sorted(rotiou.consensus(project, **options).images, key=lambda image: image.id)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    ("change", "loc", "words"),
    [
        ({"box": [None, BOX, BOX[:4]]}, ("box", 2), "5 numbers a box, got 4"),
        ({"box": [None, [0.0, 0.0, -1.0, 1.0, 0.0], BOX]}, ("box", 1), "negative"),
        ({"label": [None, None, "ship"]}, ("label", 1), "for all boxes, or for none"),
        ({"label": [1.0, 1.0, 1.5]}, ("label", 2), "string or an integer"),
        ({"score": [0.5, 0.5, np.inf]}, ("score", 2), "finite"),
        ({"labels": ["a", "a", "a"]}, ("labels",), "Unknown column"),
        ({"image_size": [[5, 5], None, [6, 5]]}, ("image_size", 2), "another size"),
    ],
)
def test_a_bad_row_is_named(way, change, loc, words):
    columns = {"image": ["x", "y", "x"], "labeler": ["B", "A", "A"], "box": [None, BOX, BOX]} | change
    with pytest.raises(rotiou.InputError, match=words) as caught:
        rotiou.agreement(WAYS[way](columns), **DEG)
    assert caught.value.loc == ("images", *loc)


@pytest.mark.parametrize(
    ("columns", "loc"),
    [
        ({"image": [1], "box": [BOX]}, ("labeler",)),
        ({"image": [1], "labeler": [1, 2], "box": [BOX]}, ("labeler",)),
        ({"image": [1, None], "labeler": [1, 2], "box": [BOX, BOX]}, ("image", 1)),
        ({"image": [1, True], "labeler": [1, 2], "box": [BOX, BOX]}, ("image", 1)),
        ({"image": "x", "labeler": [1], "box": [BOX]}, ("image",)),
    ],
)
def test_bad_columns_are_named(columns, loc):
    with pytest.raises(rotiou.InputError) as caught:
        rotiou.as_table(columns, **DEG)
    assert caught.value.loc == ("images", *loc)


def test_relative_boxes_take_each_images_size():
    columns = {"image": [1, 1], "labeler": ["A", "B"], "box": np.array([[0.5, 0.5, 0.2, 0.2], [0.51, 0.5, 0.2, 0.2]])}
    report = rotiou.agreement(columns | {"image_size": [(1000, 500), None]}, format="yolo")
    assert report.labelers[1].bias.x == pytest.approx(10)
    with pytest.raises(rotiou.InputError, match="image_size"):
        rotiou.agreement(columns, format="yolo")


def test_no_rows_are_a_project_without_images():
    assert rotiou.agreement({"image": [], "labeler": [], "box": [], "label": []}, **DEG).images == []


def test_no_frame_library_is_imported_unasked():
    script = "import rotiou, sys; rotiou.agreement({'image': [1], 'labeler': [1], 'box': [None]}, format='xyxy');"
    script += "assert not {'pyarrow', 'pandas', 'polars', 'rapidfuzz'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


def mixed(project, formats):
    """The project as a table in which each labeler's shapes are written in their own format."""
    table = rotiou.as_table(project, **DEG)
    labeler, groups = np.repeat(table.labeler, np.diff(table.first_shape)), []
    for format in dict.fromkeys(formats):
        own = np.flatnonzero(np.array(formats)[labeler] == format)
        groups.append(rotiou.ShapeGroup({"format": format}, table.rows_as(format, own), own))
    return replace(table, groups=groups)


@pytest.mark.parametrize("other", ["quad", "polygon", "geojson"])
def test_a_mix_of_shapes_scores_as_rectangles_do(rng, other):
    project = messy_project(rng, images=30)
    expected = rotiou.agreement(project, tolerance=3, **DEG)
    found = rotiou.agreement(mixed(project, ["opencv", other, "opencv", "quad"]), tolerance=3)
    assert (found.matches, found.boxes, found.mean_iou) == (
        expected.matches,
        expected.boxes,
        pytest.approx(expected.mean_iou),
    )
    assert [one.bias.size for one in found.labelers] == pytest.approx([one.bias.size for one in expected.labelers])


@pytest.mark.parametrize("other", ["quad", "polygon"])
def test_rectangles_keep_their_angles_beside_other_shapes(rng, other):
    project = careful_project(rng, "ABC")
    for one in annotations_by(project, "C"):
        one["boxes"][:, 4] *= -1
    report = rotiou.agreement(mixed(project, [other, other, "opencv"]))
    assert [one.export_mistake for one in report.labelers] == [None, None, "angle_sign"]
    assert (report.labelers[0].bias.angle is None) == (other == "polygon")


@pytest.mark.parametrize("other", ["quad", "polygon"])
def test_a_fused_object_is_of_the_simplest_kind_that_holds_its_members(other):
    far = [99, 0, 20, 10, 30]
    (image,) = rotiou.consensus(
        mixed(one_image(A=[BOX, far], B=[BOX, far], C=[BOX]), ["opencv", "opencv", other])
    ).images
    assert [(one.format, one.votes) for one in image.objects] == [(other, 3), ("opencv", 2)]
    assert image.objects[1].box == pytest.approx(far)
    assert rotiou.iou([image.objects[0].box], [BOX], format=other, b_convention=DEG) == pytest.approx(1)


def test_min_score_leaves_boxes_out_and_the_rest_keep_their_ids():
    model = {"boxes": [[50, 0, 9, 9, 0], BOX, [99, 0, 9, 9, 0]], "scores": [0.1, 0.9, 0.5], "labels": ["a", "b", "b"]}
    report = rotiou.agreement(one_image(A={"boxes": [BOX], "labels": ["b"]}, M=model), gold="A", min_score=0.5, **DEG)
    assert (report.boxes, [one.box_ids for one in report.conflicts], [one.label for one in report.labels]) == (
        3,
        [[2]],
        ["b"],
    )


def test_label_map_merges_classes_first():
    drawn = {
        name: {"boxes": [BOX], "labels": [label]} for name, label in zip("ABC", ["ship", "vessel", 3], strict=True)
    }
    report = rotiou.agreement(one_image(**drawn), label_map={"vessel": "ship", "3": "ship", "tugg": "ship"}, **DEG)
    assert (report.f1, [one.label for one in report.labels]) == (1, ["ship"])
    assert report.warnings[-1] == "label_map names classes that no box has: 'tugg'."
