"""Other tools read what we write. ROTIOU_OTHER_READERS names a Python that has Datumaro and supervision."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import shapely

import rotiou
from rotiou_service.cli import main
from rotiou_service.exports import ReadOptions, read_paths
from tests.exports import saving

PYTHON = os.environ.get("ROTIOU_OTHER_READERS")
PLACES = {"cvat": "cvat/default.xml", "coco": "coco/annotations/instances_default.json"}
PLACES |= {"dota": "dota/train/labelTxt", "yolo_obb": "yolo_obb"}


@pytest.fixture(scope="module", params=[saving.rolabelimg, saving.dota], ids=["rectangles", "quads"])
def written(request, tmp_path_factory):
    """The folder of outputs, and the objects of each image. A name has a dot, and some classes are disputed."""
    project, folder = saving.simulate(), tmp_path_factory.mktemp("written")
    project["labeler1"] = {image: [("ship", *box[1:]) for box in boxes] for image, boxes in project["labeler1"].items()}
    del project["labeler2"]
    files = saving.saved(project, saving.cvat, request.param)
    renamed = {name.replace("frame_", "tile_0."): text.replace("frame_", "tile_0.") for name, text in files.items()}
    paths = saving.write(
        folder / "in",
        {
            name: text.replace("storage tank", "tank").replace("day/", "").replace("PNG", "png")
            for name, text in renamed.items()
        },
    )
    for to, place in (PLACES | {"geojson": "fused.geojson"}).items():
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        assert main(["consensus", *map(str, paths), "--to", to, "-o", str(folder / place)]) == 0
    return folder, {
        image.id: image.objects for image in rotiou.consensus(read_paths(paths, ReadOptions()).table).images
    }


def assert_same(found, wanted, least_iou):
    assert found.keys() == wanted.keys()
    for image, objects in wanted.items():
        assert [one["label"] for one in found[image]] == [one.label for one in objects]
        for shape, one in zip(found[image], objects, strict=True):
            theirs = shapely.Polygon(np.reshape(shape["points"], (-1, 2)))
            ours = shapely.Polygon(rotiou.convert([one.box], "quad", format=one.format).reshape(4, 2))
            assert theirs.intersection(ours).area / theirs.union(ours).area > least_iou
            assert shape.get("review") in (None, one.review)


@pytest.mark.skipif(not PYTHON, reason="ROTIOU_OTHER_READERS is not set")
def test_datumaro_and_supervision(written):
    folder, wanted = written
    script = Path(__file__).with_name("other_readers.py")
    found = json.loads(subprocess.check_output([PYTHON, "-I", script, folder]))
    for to in PLACES:
        # Datumaro rounds to hundredths and fits a rectangle to DOTA's quads. supervision rounds to whole pixels.
        assert_same(found[to], wanted, 0.999 if to in ("cvat", "coco") else 0.95)
    for to in "cvat", "coco", "dota":
        assert {one["review"] for shapes in found[to].values() for one in shapes} == {True, False}


def test_shapely_reads_our_geojson(written):
    folder, wanted = written
    found = {image: [] for image in wanted}
    for feature in json.loads((folder / "fused.geojson").read_text())["features"]:
        if feature["geometry"]:
            outline, about = shapely.from_geojson(json.dumps(feature)).exterior, feature["properties"]
            assert outline.is_ccw
            found[about["image"].removesuffix(".png")].append(
                {"label": about["class"], "points": outline.coords, **about}
            )
    assert_same(found, wanted, 1 - 1e-12)
